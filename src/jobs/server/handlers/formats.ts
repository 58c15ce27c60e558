import { childPath, type Json, jsonText } from '../../../model/json.ts';
import { holdsPlaceholder } from '../../../protocol/placeholders.ts';
import { hasFormat } from '../../../schema/formats.ts';
import { placesIn } from './places.ts';

/** The first string in a valid value that lacks the format which its schema declares. `root` starts its path. */
export function formatBreach(schema: Json, value: Json, root: string): { path: string; format: string } | undefined {
  if (!jsonText(schema).includes('"format":')) return undefined;
  const found = placesIn(schema, value).find(
    ({ value: text, readings }) =>
      typeof text === 'string' &&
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
