import { IDENTITIES, ITEM_MEMBERS } from '../model/case.ts';
import type { JsonObject } from '../model/json.ts';
import { isLegacyRevision, REVISIONS } from '../protocol/revisions.ts';
import { anyObject, count, described, flag, listOf, mapOf, oneOf, oneOrMore, record, text } from '../yaml/schema.ts';
import { AHEAD } from './deadlines.ts';

const status = { type: 'integer', minimum: 100, maximum: 599 };
const headers = mapOf({ type: ['string', 'array', 'null'], items: text });
const message = { type: ['object', 'array', 'string'] };
const milliseconds = { type: 'number' };

const selector = {
  ...record(
    {
      path: text,
      part: described('A part holds {{*}} or {{*time}}, as in "took {{*}} ms".', {
        ...text,
        pattern: '\\{\\{\\*(time)?\\}\\}',
      }),
      pattern: described('A regular expression. Its first group, in the text at the path, is the value.', text),
      type: oneOf('number', 'any'),
      ahead: described('How long after the call the {{*time}} lies, as in 15m, 12h or 7d.', {
        ...text,
        pattern: AHEAD.source,
      }),
    },
    ['path'],
  ),
  type: ['string', 'object'],
};

const checks = described('A JSON Schema for the value at each path.', mapOf({ ...anyObject, minProperties: 1 }));

export const markKeys = {
  capture: described('Variables for later steps, each from a path in the response.', mapOf(selector)),
  mayDiffer: described('Values, or parts of texts, that need not be the stated ones.', listOf(selector)),
  anyOrder: described('The paths of lists whose order is free.', listOf(text)),
  checks,
};

const answer = record({
  status: oneOrMore(
    described('A status is a code, or a class such as 4xx.', {
      ...status,
      type: ['integer', 'string'],
      pattern: '^[1-5]xx$',
    }),
  ),
  error: oneOrMore(
    described('An error is a JSON-RPC code, or "any".', { type: ['integer', 'string'], pattern: '^any$' }),
  ),
  reply: oneOf('result', 'success', 'tool-error', 'input-required', 'refusal', 'none', 'stream', 'closed', 'any'),
  body: described('Members that the response must hold.', anyObject),
  headers: described('A value, or whether the header is present.', mapOf({ type: ['string', 'boolean'] })),
  events: described('Messages that must appear on the stream, in this order.', listOf(anyObject)),
  checks,
  because: text,
  severity: described('The answer is tolerated, but reported.', oneOf('warning', 'info')),
});

const sent = {
  httpMethod: described('An HTTP method is written in capitals.', { ...text, pattern: '^[A-Z]+$' }),
  headers: described('A list repeats a header; null removes a derived one.', headers),
  request: described('The JSON-RPC message.', message),
};

export const liveKeys = {
  rule: described('The rule that an unacceptable answer breaks.', text),
  when: described('The step is only for items whose members have these values.', anyObject),
  meta: described('Merged into params._meta; null removes a key.', anyObject),
  set: described('Members to set, by path in the message.', anyObject),
  omit: described('Paths to leave out of the message.', listOf(text)),
  body: described('Raw text, sent in place of the message.', text),
  expect: described('The acceptable answer, or a list of them.', oneOrMore(answer)),
  overlaps: described('Sends the step without waiting for the answer to the one before it.', flag),
  delayMs: described('How long to wait before the step.', { ...count, maximum: 600_000 }),
};

const received = {
  path: text,
  responseStatus: status,
  responseHeaders: headers,
  responseBody: described('The JSON-RPC message, or raw text.', { type: [...message.type, 'null'] }),
  responseEvents: described('Stream events or stdout lines, in order.', listOf(message)),
  end: oneOf(
    'complete',
    'held-open',
    'cancelled',
    'timeout',
    'reset',
    'unreachable',
    'malformed',
    'limit',
    'interrupted',
  ),
  sentAt: milliseconds,
  endedAt: milliseconds,
};

const originTrip = record({ ...sent, ...received });

export const recordedKeys = {
  ...received,
  origin: described(
    'What the origin behind a proxy received and answered; an empty list if nothing reached it.',
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    { ...oneOrMore(originTrip), then: listOf(originTrip) },
  ),
};

const step = {
  label: text,
  identity: described(`Who asks: ${IDENTITIES.join(', ')}, or in a recorded transcript firstIdentity.`, text),
  connection: described('Gives the case, or the step, a connection or a process of its own.', oneOf('new')),
  ...sent,
  ...markKeys,
  ...liveKeys,
  ...recordedKeys,
};

export const transcriptSchema: JsonObject = record(
  {
    version: described('The version of this format.', oneOf(1)),
    name: described('A name holds letters, digits, "-", "_", "." and "/".', { ...text, pattern: '^[\\w./-]{1,200}$' }),
    description: text,
    era: oneOf('modern', 'legacy', 'both'),
    revision: described(
      'The revision of a recorded legacy exchange.',
      oneOf(...REVISIONS.filter(isLegacyRevision).reverse()),
    ),
    transport: oneOf('http', 'stdio'),
    requires: described('What the server must have, or with "no " lack, for the case to apply.', oneOrMore(text)),
    each: described('Repeats the case over what discovery found, as {{item}}.', oneOf(...Object.keys(ITEM_MEMBERS))),
    findings: described('The rules that a recorded transcript must break.', listOf(text)),
    recordedValues: described(
      'What each captured variable of a recorded transcript was.',
      mapOf({ type: ['string', 'number'] }),
    ),
    supply: described(
      'What to send in place of a placeholder, such as redacted-1.',
      mapOf({ type: ['string', 'number', 'boolean'] }),
    ),
    continues: described('The name of the recorded transcript whose steps come before these.', text),
    steps: { ...listOf(record(step)), minItems: 1 },
    ...step,
  },
  ['name', 'era'],
);
