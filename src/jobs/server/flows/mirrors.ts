import { dig, type Json, type JsonObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { encodeHeaderValue, markerForm } from '../../../protocol/headers.ts';
import { withMember } from '../../../replay/compose.ts';
import { isQuick } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { inOtherCase } from '../../../replay/items.ts';
import type { RunState } from '../../../replay/run-state.ts';
import { someOf } from '../../../replay/run-state.ts';
import { expecting, type Outgoing } from '../../../replay/sender.ts';
import { scanHeaderAnnotations } from '../../../schema/header-annotations.ts';
import { fitsProperty } from '../../../schema/sample.ts';

// Mcp-Param-* parity. These cases only choose requests: what each one deserves is derived from it by the rules.

/** One mirrored argument of a served call. */
interface Mirror {
  header: string;
  value: string | number | boolean;
  /** The first of its JSON type. Unusual values are tried on those alone. */
  leads: boolean;
  /** Whether the call stays permitted and valid with another value, or with none. */
  fits(value: Json | undefined): boolean;
  /** The call with this argument and, if one is given, this header in place of the matching one. */
  outgoing(label: string, value: Json | undefined, header?: string | string[] | null): Outgoing;
}

type Verdict = 'accepted' | 'refused';

const MAX_MIRRORS = 12;
const STRINGS = ['Hello, 世界', 'two words', ' padded ', 'line1\nline2', 'tab\there', '', '=?base64?bGl0ZXJhbA==?='];
const INTEGERS = [0, -1, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER];

function mirrorsOf({ discovered, permits, options }: RunState, verdict: Verdict): Mirror[] {
  const types = new Set<string>();
  const mirrors = discovered.servedBy('tools/call').flatMap(({ request, view: twin }) => {
    const { name, arguments: valid } = request.params as { name: string; arguments: JsonObject };
    const schema = discovered.item('tools/list', name)?.inputSchema as JsonObject;
    return scanHeaderAnnotations(schema ?? null).mirrored.flatMap(({ header, path }): Mirror[] => {
      const value = dig(valid, ...path);
      if (value === undefined || typeof value === 'object') return [];
      const leads = !types.has(typeof value);
      // A refusal does not run the tool, so a slow one can stand in for a type that no quick one has.
      if (!isQuick(twin) && !(leads && verdict === 'refused')) return [];
      types.add(typeof value);
      return [
        {
          header,
          value,
          leads,
          fits: (other) =>
            permits.isReadOnly(name) &&
            (other === undefined ||
              other === null ||
              fitsProperty(schema, path, valid, other, options.settings.limits.schemaMs)),
          outgoing: (label, other, sent) => ({
            request: withMember(request, ['params', 'arguments', ...path], other) as JsonObject,
            headers: sent === undefined ? undefined : { [`Mcp-Param-${header}`]: sent },
            label: `${name}, Mcp-Param-${header}: ${label}`,
            twin,
          }),
        },
      ];
    });
  });
  const chosen = new Set([...mirrors.filter(({ leads }) => leads), ...mirrors.slice(-1), ...mirrors]);
  const tool = verdict === 'refused' ? 'served tool' : 'tool that was served within a second';
  return someOf([...chosen].slice(0, MAX_MIRRORS), `no ${tool} has an x-mcp-header argument`);
}

/** Values whose header differs from the argument as little as possible. */
function nearMisses({ value }: Mirror): (string | undefined)[] {
  if (typeof value === 'boolean') return [String(!value)];
  if (typeof value === 'number') return [String(value + 1), `${value}x`, `${value}.5`];
  return [`${value}x`, value.slice(0, -1) || undefined]
    .map((text) => text && encodeHeaderValue(text))
    .concat(markerForm(`${value}x`));
}

function flow(
  name: string,
  rule: string,
  verdict: Verdict,
  requestsOf: (mirror: Mirror) => (Outgoing | false | undefined | '')[],
): Flow {
  const expect =
    verdict === 'refused'
      ? expecting(rule, { status: 400, error: ErrorCode.headerMismatch })
      : expecting(
          rule,
          { reply: 'any', because: 'the call may still fail for what it asks' },
          { status: 403, because: 'a firewall may object to the value' },
        );
  return {
    name,
    era: 'modern',
    transport: 'http',
    rule,
    async play(sender) {
      const requests = mirrorsOf(sender.run, verdict)
        .flatMap(requestsOf)
        .flatMap((outgoing) => outgoing || []);
      for (const outgoing of someOf(requests, 'no mirrored argument takes such a value'))
        await sender.send({ ...outgoing, expect });
    },
  };
}

const unusualValues = ({ value, leads }: Mirror): Json[] => {
  if (!leads) return [];
  return typeof value === 'boolean' ? [!value] : typeof value === 'number' ? INTEGERS : STRINGS;
};

/** The drafts for a string argument that leads, with a value that it takes. */
const withString =
  (value: string, headers: string[]) =>
  (mirror: Mirror): Outgoing[] =>
    mirror.leads && typeof mirror.value === 'string' && mirror.fits(value)
      ? headers.map((header, index) => mirror.outgoing(`form ${index + 1}`, value, header))
      : [];

export const mirrorFlows: Flow[] = [
  flow('golden-param-values', 'header.param-match-accepted', 'accepted', (mirror) => [
    ...unusualValues(mirror)
      .filter(mirror.fits)
      .map((value, index) => mirror.outgoing(`unusual value ${index + 1}`, value)),
    typeof mirror.value === 'string' && mirror.outgoing('encoded without need', mirror.value, markerForm(mirror.value)),
  ]),
  flow(
    'golden-param-name-any-case',
    'header.names-case-insensitive',
    'accepted',
    ({ header, value, leads, outgoing }) => [
      leads && {
        ...outgoing('name in another letter case', value),
        headers: { [`MCP-PARAM-${inOtherCase(header) ?? header}`]: encodeHeaderValue(String(value)) },
      },
    ],
  ),
  flow('golden-param-half-marker', 'header.sentinel-exact', 'accepted', (mirror) =>
    ['=?base64?c2FtcGxl', '=?BASE64?c2FtcGxl?='].flatMap((value) => withString(value, [value])(mirror)),
  ),
  flow('golden-param-integer-form', 'header.param-integer-numeric', 'accepted', ({ value, leads, outgoing }) => [
    leads && typeof value === 'number' && outgoing('with a decimal point', value, `${value}.0`),
  ]),
  flow('golden-param-absent', 'header.param-absent-not-expected', 'accepted', ({ fits, outgoing }) => [
    fits(undefined) && outgoing('absent', undefined),
    fits(null) && outgoing('null', null),
  ]),
  flow('negative-param-missing', 'header.param-missing', 'refused', ({ value, leads, fits, outgoing }) => [
    outgoing('missing', value, null),
    // A check that asks whether the argument is truthy skips these.
    ...[0, false].map(
      (falsy) =>
        leads &&
        typeof falsy === typeof value &&
        falsy !== value &&
        fits(falsy) &&
        outgoing('missing for a falsy value', falsy, null),
    ),
  ]),
  flow('negative-param-mismatch', 'header.param-mismatch', 'refused', (mirror) => [
    ...nearMisses(mirror).map(
      (header, index) => header && mirror.outgoing(`near miss ${index + 1}`, mirror.value, header),
    ),
    mirror.leads &&
      mirror.fits(INTEGERS[2]) &&
      mirror.outgoing('one off at the safe bound', INTEGERS[2], String(Number.MAX_SAFE_INTEGER - 1)),
  ]),
  flow('negative-param-case', 'header.values-case-sensitive', 'refused', ({ value, outgoing }) => {
    const other = inOtherCase(String(value));
    return [other && outgoing('other letter case', value, encodeHeaderValue(other))];
  }),
  flow('negative-param-whitespace', 'header.outer-whitespace', 'refused', withString(' padded ', [' padded '])),
  flow(
    'negative-param-bad-base64',
    'header.base64-malformed',
    'refused',
    withString('sample!', ['=?base64?c2Ft*cGxlIQ==?=', '=?base64?c2FtcGxlIQ?=']),
  ),
  // The bytes of é read as é in UTF-8, and as Ã© in Latin-1.
  flow('negative-param-raw-bytes', 'header.invalid-characters', 'refused', (mirror) =>
    ['café', 'cafÃ©'].flatMap((value) => withString(value, ['café'])(mirror)),
  ),
  flow('negative-param-invalid-utf8', 'policy.base64-utf8', 'refused', withString('\ufffd', ['=?base64?/w==?='])),
  flow('negative-param-duplicate', 'policy.duplicate-header', 'refused', ({ value, leads, outgoing }) => {
    const header = encodeHeaderValue(String(value));
    return leads
      ? [
          [header, header],
          [header, 'other'],
          ['other', header],
        ].map((both, index) => outgoing(`sent twice ${index + 1}`, value, both))
      : [];
  }),
  flow('negative-param-unexpected', 'policy.unexpected-param', 'refused', ({ value, fits, outgoing }) => [
    fits(undefined) && outgoing('without its argument', undefined, encodeHeaderValue(String(value))),
  ]),
  flow('negative-param-unsafe-integer', 'policy.unsafe-integer', 'refused', ({ value, fits, outgoing }) =>
    typeof value === 'number' && fits(null)
      ? [2 ** 53, -(2 ** 53)].map((unsafe) => outgoing('outside the safe range', unsafe))
      : [],
  ),
];
