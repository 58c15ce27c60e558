import type { JsonObject } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';
import { invalidParams, RpcError } from '../front/errors.ts';
import { PNG } from './media.ts';

export const README = { uri: 'reference://readme', mimeType: 'text/plain', text: 'This is the reference server.' };
const PIXEL = { uri: 'reference://pixel.png', mimeType: 'image/png', blob: PNG };
const BROKEN_URI = 'reference://broken';
const NOTES = 'reference://notes/';

export const RESOURCES = [
  { uri: README.uri, name: 'readme', description: 'A line of text.', mimeType: README.mimeType },
  { uri: PIXEL.uri, name: 'pixel', description: 'A picture of one pixel.', mimeType: PIXEL.mimeType },
];

export const NOTE_TEMPLATE = {
  uriTemplate: `${NOTES}{topic}`,
  name: 'note',
  description: 'A note on any topic.',
  mimeType: 'text/plain',
};

export function readResource({ uri }: JsonObject): JsonObject {
  if (typeof uri !== 'string') throw invalidParams('uri must be a string');
  if (uri === BROKEN_URI) throw new RpcError(ErrorCode.internal, 'This resource always fails');
  const content = [README, PIXEL].find((candidate) => candidate.uri === uri) ?? note(uri);
  if (!content) throw invalidParams('Resource not found', { uri });
  return { contents: [content] };
}

function note(uri: string): JsonObject | undefined {
  const topic = uri.slice(NOTES.length);
  // Expanding `{topic}` yields only unreserved characters and percent escapes.
  if (!uri.startsWith(NOTES) || topic === '' || /[^\w.~%-]|%(?![\da-f]{2})/i.test(topic)) return undefined;
  return { uri, mimeType: NOTE_TEMPLATE.mimeType, text: `A note on ${topic}.` };
}
