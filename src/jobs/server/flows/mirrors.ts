import type { Answer } from '../../../model/case.ts';
import type { Json } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { encodeHeaderValue, markerForm } from '../../../protocol/headers.ts';
import type { Flow } from '../../../replay/flow.ts';
import type { Mirror } from '../../../replay/mirrors.ts';
import { eachMirror } from '../../../replay/mirrors.ts';

// The Mcp-Param-* cases whose values must be computed. The others are in the files named params.yaml.

/** A value for the argument and, if it is not to match, the header to send with it. */
type Trial = [label: string, value: Json, header?: string];

const STRINGS = ['Hello, 世界', 'two words', ' padded ', 'line1\nline2', 'tab\there', '', '=?base64?bGl0ZXJhbA==?='];
const INTEGERS = [0, -1, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER];
const REFUSED: Answer[] = [{ status: 400, error: ErrorCode.headerMismatch }];
const ACCEPTED: Answer[] = [
  { reply: 'any', because: 'the call may still fail for what it asks' },
  { status: 403, because: 'a firewall may object to the value' },
];

function unusualValues({ value, first, fits }: Mirror): Trial[] {
  const unusual: Json[] = typeof value === 'boolean' ? [!value] : typeof value === 'number' ? INTEGERS : STRINGS;
  const trials = (first ? unusual : [])
    .filter(fits)
    .map((other, index): Trial => [`unusual value ${index + 1}`, other]);
  return typeof value === 'string' ? [...trials, ['encoded without need', value, markerForm(value)]] : trials;
}

/** Headers that differ from the argument as little as possible. */
function nearMisses(value: Mirror['value']): string[] {
  if (typeof value === 'boolean') return [String(!value)];
  if (typeof value === 'number') return [String(value + 1), `${value}x`, `${value}.5`];
  const shorter = value.slice(0, -1);
  return [encodeHeaderValue(`${value}x`), shorter && encodeHeaderValue(shorter), markerForm(`${value}x`)];
}

function mismatches({ value, first, fits }: Mirror): Trial[] {
  const bound = Number.MAX_SAFE_INTEGER;
  const trials = nearMisses(value).flatMap((header, index): Trial[] =>
    header ? [[`near miss ${index + 1}`, value, header]] : [],
  );
  return first && fits(bound) ? [...trials, ['one off at the safe bound', bound, String(bound - 1)]] : trials;
}

const unsafeIntegers = ({ value, fits }: Mirror): Trial[] =>
  typeof value === 'number' && fits(null)
    ? [2 ** 53, -(2 ** 53)].map((unsafe) => ['outside the safe range', unsafe])
    : [];

const mirrorFlow = (name: string, rule: string, anyOf: Answer[], trialsOf: (mirror: Mirror) => Trial[]): Flow => ({
  name,
  era: 'modern',
  transport: 'http',
  rule,
  play: (sender) =>
    eachMirror(sender.run, async (mirror) => {
      const trials = trialsOf(mirror);
      for (const [label, value, header] of trials) {
        await sender.send({
          request: mirror.request,
          set: { [mirror.path]: value },
          headers: header === undefined ? undefined : { [`Mcp-Param-${mirror.name}`]: header },
          label: `${mirror.label}: ${label}`,
          expect: { rule, anyOf },
          twin: mirror.view,
        });
      }
      return trials.length > 0;
    }),
});

export const mirrorFlows: Flow[] = [
  mirrorFlow('golden-param-values', 'header.param-match-accepted', ACCEPTED, unusualValues),
  mirrorFlow('negative-param-mismatch', 'header.param-mismatch', REFUSED, mismatches),
  mirrorFlow('negative-param-unsafe-integer', 'policy.unsafe-integer', REFUSED, unsafeIntegers),
];
