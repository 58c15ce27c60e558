import { dig, isObject, type Json, type JsonObject, jsonText, objectsOf, parseJson } from '../model/json.ts';
import { OTHER_WRAPPERS, PYTHON_WRAPPER, UNEXPLAINED, WORDINGS } from './crash-wording.ts';
import { completeResult, type Reading } from './view.ts';

// How a call of a tool, a prompt or a resource turned out.

export interface Crash {
  /** The words that tell, which are the same each time that one bug shows. */
  words: string;
  /** The SDK found the handler's result wrong. */
  output?: true;
  /** The SDK hid the exception. */
  opaque?: true;
}

const HEAD_LENGTH = 500;
/** An author who catches everything writes a few words first, such as "Could not load the note: ". */
const LONGEST_LEAD = 100;
/** After such words, an exception is some other program's. */
const QUOTING =
  /\b(?:upstream|remote|backend|provider|returned|responded|replied|reported|said|says|HTTP|status|[45]\d\d|logs?|stderr|output|line|job|build|tests?|script|command|exit(?:ed)?|eval\w*|page|console|last error)\b/i;

export const isOperation = ({ method = '' }: { method?: string }): boolean =>
  ['tools/call', 'prompts/get', 'resources/read'].includes(method);

export function succeeded(reading: Reading): boolean {
  const result = completeResult(reading);
  return result !== undefined && result.isError !== true;
}

/** The text of a JSON-RPC error or of a result with `isError`, that of a finished task included. */
export function errorText(reading: Reading): string | undefined {
  const ofTask = reading.method === 'tasks/get' ? reading.result : undefined;
  const error = ofTask?.error ?? reading.error;
  if (isObject(error)) return String(error.message ?? '');
  const result = ofTask?.result ?? completeResult(reading);
  if (dig(result, 'isError') !== true) return undefined;
  return objectsOf(dig(result, 'content'))
    .flatMap(({ text }) => (typeof text === 'string' ? text : []))
    .join('\n');
}

/** The line that says what went wrong. Later lines may quote anything. */
function headOf(text: string): string {
  const json = text.startsWith('{') ? parseJson(text) : undefined;
  const inner = [dig(json, 'error', 'message'), dig(json, 'error'), dig(json, 'message')].find(
    (member): member is string => typeof member === 'string',
  );
  const lines = (inner ?? text).trim().split('\n');
  const isOwnTraceback = lines[0]?.endsWith('Traceback (most recent call last):') && !QUOTING.test(lines[0]);
  return (lines.at(isOwnTraceback ? -1 : 0) ?? '').slice(0, HEAD_LENGTH).trim();
}

/** Tells a crash from a refusal by its wording. `descriptor` is that of the tool or prompt that was called. */
export function crashIn(reading: Reading, descriptor?: JsonObject): Crash | undefined {
  // A web framework answers so for an exception that nothing caught.
  if (reading.status === 500 && !reading.reply) return { words: 'HTTP 500', opaque: true };
  const text = errorText(reading);
  if (text === undefined) return undefined;
  const head = headOf(text);
  if (reading.method !== 'tools/call' && UNEXPLAINED.test(head)) return { words: head, opaque: true };
  const bare = head.replace(PYTHON_WRAPPER, '').replace(OTHER_WRAPPERS, '');
  const sent = jsonText(reading.params.arguments ?? null);
  const about: (Json | undefined)[] = [
    descriptor?.name,
    descriptor?.description,
    dig(descriptor, 'inputSchema', 'properties'),
  ];
  for (const { patterns, output, opaque, python, unlessAbout } of WORDINGS) {
    if (python && !PYTHON_WRAPPER.test(head)) continue;
    for (const pattern of patterns) {
      const match = pattern.exec(bare);
      if (!match) continue;
      const lead = pattern.source.startsWith('(?<=^') ? '' : bare.slice(0, match.index);
      const isQuoted = lead.length > LONGEST_LEAD || QUOTING.test(lead);
      const isEcho = match[0].length > 12 && sent.includes(match[0]);
      if (isQuoted || isEcho || unlessAbout?.test(jsonText(about))) continue;
      return { words: match[0].replace(/-?\d+/g, '0'), output, opaque };
    }
  }
  return undefined;
}
