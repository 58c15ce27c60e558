import type { JsonObject } from '../../model/json.ts';
import { described, oneOf, record, text } from '../../yaml/schema.ts';

// What the files of `health`, `attest` and `gate` have in common.

export const words: JsonObject = described('It must not be blank.', { ...text, pattern: '\\S' });
export const amount: JsonObject = { type: 'number', minimum: 0 };
export const fraction: JsonObject = { ...amount, maximum: 1 };

export const instant: JsonObject = described('Write a time with its zone, such as 2030-01-31T12:00:00Z.', {
  ...text,
  pattern:
    '^\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])[Tt ]([01]\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?([Zz]|[+-]([01]\\d|2[0-3]):?[0-5]\\d)$',
});

export function fileSchema(title: string, properties: Record<string, JsonObject>, required: string[]): JsonObject {
  const version = described('The version of this format.', oneOf(1));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: `mcp-conform ${title}`,
    ...record({ version, ...properties }, ['version', ...required]),
  };
}
