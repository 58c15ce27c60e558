import { createRequire } from 'node:module';
import type { Json } from '../model/json.ts';

// To JSON Schema a format is only a note, but the TypeScript SDK's client asserts it with ajv-formats, as do some servers.

type Test = RegExp | ((text: string) => boolean);
type Formats = Record<string, true | Test | { type?: string; validate: Test }>;

const LONGEST = 2_100;
let fullFormats: Formats | undefined;

/** For a format, others that allow all of its values. */
const WIDER = new Map<Json | undefined, Json[]>([
  ['uri', ['uri-reference', 'iri', 'iri-reference']],
  ['uri-reference', ['iri-reference']],
  ['iri', ['iri-reference']],
  ['email', ['idn-email']],
  ['hostname', ['idn-hostname']],
  ['int32', ['int64']],
  ['uint32', ['uint64', 'int64']],
  ['float', ['double']],
]);

export const isWithinFormat = (narrow: Json | undefined, wide: Json | undefined): boolean =>
  WIDER.get(narrow)?.some((one) => one === wide) ?? false;

/** False only if the format is known and the text lacks it. A long text is not tested. */
export function hasFormat(text: string, name: Json | undefined): boolean {
  // The test for `url`, which is no standard format, can take exponential time.
  if (name === undefined || name === 'url' || text.length > LONGEST) return true;
  fullFormats ??= createRequire(import.meta.url)('ajv-formats/dist/formats').fullFormats as Formats;
  const format = Object.hasOwn(fullFormats, String(name)) ? (fullFormats[String(name)] as Formats[string]) : true;
  if (format === true || ('type' in format && format.type === 'number')) return true;
  const test = 'validate' in format ? format.validate : format;
  return test instanceof RegExp ? test.test(text) : test(text);
}
