import { validateHeaderName, validateHeaderValue } from 'node:http';
import { dirname } from 'node:path';
import { transcriptFiles } from '../../cases/files.ts';
import { exchangesOf, headersOf } from '../../cases/recorded.ts';
import { liveKeys, transcriptSchema } from '../../cases/schema.ts';
import type { Era, RecordedCase, RecordedStep } from '../../model/case.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { dig, type JsonObject } from '../../model/json.ts';
import { packagePath } from '../../model/package.ts';
import type { Trip } from '../../model/wire.ts';
import { isListMethod } from '../../protocol/constants.ts';
import { readTrip } from '../../protocol/view.ts';
import type { Path } from '../../yaml/mistakes.ts';
import { type Loaded, readYaml } from '../../yaml/read.ts';
import { anyObject, described, flag, listOf, positive, record, text } from '../../yaml/schema.ts';
import { ALLOWLISTED_PATH, type Call, isRetry } from './observed.ts';

export interface Step extends Trip {
  chunkBytes?: number;
}

export interface Scenario {
  name: string;
  era: Era;
  revision?: string;
  endpoint: string;
  calls: Call[];
  steps: Step[];
  /** It is built in, and so known to leave a client fit for the next one. */
  shares?: boolean;
}

type WrittenStep = RecordedStep & { result?: JsonObject; chunkBytes?: number };
type Written = WrittenStep &
  Omit<RecordedCase, 'steps' | 'era'> & { era: Era | 'both'; steps?: WrittenStep[] } & Partial<
    Pick<Scenario, 'calls' | 'endpoint'>
  >;

const stepKeys = {
  result: described('Short for a responseBody that holds this result.', anyObject),
  chunkBytes: described('Sends the reply in pieces of this many bytes.', positive),
};
const call = record({ method: text, params: anyObject, rule: text, optional: flag }, ['method']);

const scenarioSchema = record(
  {
    ...(transcriptSchema.properties as Record<string, JsonObject>),
    ...stepKeys,
    steps: listOf(
      record({ ...(dig(transcriptSchema, 'properties', 'steps', 'items', 'properties') as object), ...stepKeys }),
    ),
    calls: described('What the probe is asked to do.', { ...listOf(call), minItems: 1 }),
    endpoint: described('An endpoint is a path such as /mcp.', { ...text, pattern: '^(/[\\w-]+)+$' }),
  },
  ['name', 'era'],
);

const REPLY_KEYS = ['result', 'responseStatus', 'responseBody', 'responseEvents', 'end'];
const ORDINARY_CALLS = ['tools/call', 'resources/read', 'prompts/get', 'completion/complete'];

function checkStep(step: WrittenStep, path: Path, { fail }: Loaded<Written>): void {
  const liveKey = Object.keys(liveKeys).find((key) => key in step);
  if (liveKey) fail([...path, liveKey], `${liveKey} belongs in a live case, which tests a server`);
  if (!REPLY_KEYS.some((key) => key in step))
    fail(path, 'a scenario needs a recorded reply: add responseBody or result');
  if (step.request === undefined && (step.httpMethod ?? 'POST') === 'POST') fail(path, 'the key request is missing');
  if ([step.result, step.responseBody, step.responseEvents].filter(Boolean).length > 1)
    fail(path, 'a reply has one of result, responseBody and responseEvents');
  if (dig(step.responseBody, 'jsonrpc') === 2)
    fail([...path, 'responseBody', 'jsonrpc'], 'jsonrpc: 2.0 is the number 2; write "2.0" in quotes');
  for (const [name, value] of headersOf(step.responseHeaders)) {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch (error) {
      fail([...path, 'responseHeaders', name], messageOf(error));
    }
  }
}

function inFull({ result, ...step }: WrittenStep): RecordedStep {
  const envelope = result && { jsonrpc: '2.0', id: dig(step.request, 'id') ?? 1, result };
  const answered = envelope || step.responseBody !== undefined || step.responseEvents;
  return { responseStatus: answered ? 200 : undefined, responseBody: envelope, ...step };
}

/** The calls that made a client send these requests: later pages and retries follow from them. */
function callsBehind(steps: Step[]): Call[] {
  const calls = steps.flatMap((step): Call[] => {
    const { method = '', params: sent } = readTrip(step);
    const { _meta, ...params } = sent;
    const begins = isListMethod(method) ? params.cursor === undefined : ORDINARY_CALLS.includes(method);
    if (!begins || isRetry(params)) return [];
    return [Object.keys(params).length > 0 ? { method, params } : { method }];
  });
  return calls.length > 0 ? calls : [{ method: 'tools/list' }];
}

function scenarioOf(source: Loaded<Written>, rules: ReadonlySet<string>): Scenario {
  const { name, era, revision, calls, endpoint, recordedValues } = source.value;
  if (era === 'both') return source.fail(['era'], 'a scenario is either modern or legacy');
  const written = source.value.steps ?? [source.value];
  for (const [index, step] of written.entries()) checkStep(step, source.value.steps ? ['steps', index] : [], source);
  for (const [index, { rule }] of (calls ?? []).entries()) {
    if (rule !== undefined && !rules.has(rule))
      source.fail(['calls', index, 'rule'], `there is no client rule ${rule}; "mcp-conform rules" lists them`);
  }
  const steps = exchangesOf({ name, era, findings: [], recordedValues, steps: written.map(inFull) }, 0).map(
    ({ request, response, end, sentAt, endedAt }, index): Step => ({
      ...{ request, response, end, sentAt, endedAt },
      chunkBytes: written[index]?.chunkBytes,
    }),
  );
  return {
    name,
    era,
    revision,
    endpoint: endpoint ?? (era === 'legacy' ? ALLOWLISTED_PATH : '/mcp'),
    calls: calls ?? callsBehind(steps),
    steps,
  };
}

/** Loads files and folders of scenarios. Any recorded transcript is one. */
export function loadScenarios(paths: string[], rules: ReadonlySet<string>, maxBytes: number): Scenario[] {
  const places = new Map<string, string>();
  return transcriptFiles(paths).flatMap((file) => {
    const sources = readYaml<Written>(file, scenarioSchema, { maxBytes });
    if (sources.length === 0) throw new UsageError(`${file}:1:1: the file holds no scenario`);
    return sources.map((source) => {
      const { name } = source.value;
      if (places.has(name)) source.fail(['name'], `duplicate name ${name}, already used by ${places.get(name)}`);
      places.set(name, source.place(['name']));
      return { ...scenarioOf(source, rules), shares: dirname(file) === packagePath('scenarios') };
    });
  });
}
