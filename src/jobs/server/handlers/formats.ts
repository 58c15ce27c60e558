import { createRequire } from 'node:module';
import { childPath, type Json, jsonText } from '../../../model/json.ts';
import { holdsPlaceholder } from '../../../protocol/placeholders.ts';
import { placesIn } from './places.ts';

// To JSON Schema a format is only a note, but the TypeScript SDK's client asserts it with ajv-formats, and throws.

type Test = RegExp | ((text: string) => boolean);
type Formats = Record<string, true | Test | { type?: string; validate: Test }>;

const LONGEST = 2_000;

function hasFormat(text: string, name: Json | undefined): boolean {
  const { fullFormats } = createRequire(import.meta.url)('ajv-formats/dist/formats') as { fullFormats: Formats };
  const format = Object.hasOwn(fullFormats, String(name)) ? (fullFormats[String(name)] as Formats[string]) : true;
  // The test for `url`, which is no standard format, can take exponential time.
  if (format === true || name === 'url' || ('type' in format && format.type === 'number')) return true;
  const test = 'validate' in format ? format.validate : format;
  return test instanceof RegExp ? test.test(text) : test(text);
}

/** The first string in a valid value that lacks the format which its schema declares. `root` starts its path. */
export function formatBreach(schema: Json, value: Json, root: string): { path: string; format: string } | undefined {
  if (!jsonText(schema).includes('"format":')) return undefined;
  const found = placesIn(schema, value).find(
    ({ value: text, readings }) =>
      typeof text === 'string' &&
      text.length <= LONGEST &&
      !holdsPlaceholder(text) &&
      readings.length > 0 &&
      readings.every((reading) => reading.some(({ format }) => format !== undefined && !hasFormat(text, format))),
  );
  if (!found) return undefined;
  const { path, readings } = found;
  return {
    path: path.reduce<string>(childPath, root),
    format: String(readings.flat().find(({ format }) => format)?.format),
  };
}
