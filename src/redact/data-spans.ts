import { isDeepStrictEqual } from 'node:util';
import { dig, parseJson } from '../model/json.ts';
import { type JsonVisitor, scanJson } from '../model/json-text.ts';
import { type Edit, shifted } from './edits.ts';
import { BACKSLASH, ontoEscaped, unescapedString } from './escapes.ts';

// Finds the strings of a message that hold the target's data. It reads text, so layout, digits and flaws survive.

/** What a part of a message holds. */
type Part =
  | 'reply'
  | 'request'
  /** The `params` of what the server sent, and of what we sent. */
  | 'told'
  | 'asked'
  | 'result'
  /** A content block, a prompt's message or an input request: the protocol names its members. */
  | 'block'
  | 'meta'
  /** Keys and strings are the target's own. */
  | 'data'
  | 'error'
  | 'protocol';

const members = (part: Part, names: string): [string, Part][] => names.split(' ').map((name) => [name, part]);

const PAYLOADS = [
  ...members('block', 'content contents messages completion inputRequests tasks'),
  ...members('data', 'structuredContent'),
  ...members('result', 'result'),
  ...members('error', 'error statusMessage'),
];

/** The part that each known member holds. `partOf` decides for the others. */
const MEMBERS: Partial<Record<Part, Map<string, Part>>> = {
  reply: new Map([...members('result', 'result'), ...members('told', 'params'), ...members('error', 'error')]),
  request: new Map(members('asked', 'params')),
  told: new Map([...PAYLOADS, ...members('data', 'data message systemPrompt')]),
  asked: new Map(members('data', 'arguments argument context uri notifications')),
  result: new Map([
    ...PAYLOADS,
    ...members('meta', '_meta'),
    ...members('protocol', 'resultType isError requestState cacheScope task taskId status createdAt lastUpdatedAt'),
  ]),
  block: new Map([
    ...members('protocol', 'type mimeType role annotations method mode url elicitationId requestedSchema'),
    ...members('protocol', 'status id toolUseId tools toolChoice includeContext modelPreferences theme sizes'),
    ...members('data', 'structuredContent input'),
    ...members('meta', '_meta'),
  ]),
};
const PROTOCOL_META = /^io\.modelcontextprotocol\/|^(?:traceparent|tracestate|baggage|progressToken)$/;
/** A key such as an e-mail address, a person's name or a long number is a record's, and names no field. */
const RECORD_KEY = /.@|[\s/]|\d{4}/;

function partOf(parent: Part, key: string, isCall: boolean): Part {
  const known = MEMBERS[parent]?.get(key);
  if (known) return known;
  if (parent === 'meta') return isCall && !PROTOCOL_META.test(key) ? 'data' : 'protocol';
  if (parent === 'result') return isCall ? 'data' : 'protocol';
  return parent === 'block' || parent === 'data' || parent === 'error' ? parent : 'protocol';
}

/** One string of a message. */
export interface Span {
  value: string;
  /** It is part of an error, which stays. */
  inError: boolean;
  /** For JSON inside a string: its own strings, which are withheld in its place. */
  inner?: Span[];
  /** Turns edits of `value` into edits of the message. */
  place(edits: Edit[]): Edit[];
}

interface Frame {
  part: Part;
  isArray: boolean;
  key?: string | undefined;
  /** The position in `spans` of the first one inside. */
  first: number;
  isError?: boolean;
}

class SpanReader implements JsonVisitor {
  readonly spans: Span[] = [];
  /** The `text` of each content block. */
  readonly texts: Span[] = [];
  readonly #frames: Frame[] = [];

  constructor(
    readonly root: Part,
    readonly isCall: boolean,
  ) {}

  open(kind: 'object' | 'array'): void {
    this.#frames.push({ part: this.#part(), isArray: kind === 'array', first: this.spans.length });
  }

  close(): void {
    const frame = this.#frames.pop();
    if (frame?.part === 'result' && frame.isError)
      for (const span of this.spans.slice(frame.first)) span.inError = true;
  }

  comma(): void {
    const frame = this.#frames.at(-1);
    if (frame) frame.key = undefined;
  }

  string(written: string, start: number): void {
    const frame = this.#frames.at(-1);
    if (frame && !frame.isArray && frame.key === undefined) {
      frame.key = unescapedString(written);
      if (frame.part === 'data' && RECORD_KEY.test(frame.key)) this.#add(written, start, false);
      return;
    }
    const part = this.#part();
    if (part === 'protocol' || part === 'reply' || part === 'request') return;
    const span = this.#add(written, start, part === 'error');
    if (frame?.key === 'text' && part === 'block') this.texts.push(span);
  }

  literal(text: string): void {
    const frame = this.#frames.at(-1);
    if (frame?.key === 'isError') frame.isError = text === 'true';
  }

  #add(written: string, start: number, inError: boolean): Span {
    const place = (edits: Edit[]) => shifted(ontoEscaped(written, BACKSLASH, edits), start);
    const span = { value: unescapedString(written), inError, place };
    this.spans.push(span);
    return span;
  }

  /** The part that the value now being read is in. */
  #part(): Part {
    const frame = this.#frames.at(-1);
    if (!frame) return this.root;
    return frame.isArray ? frame.part : partOf(frame.part, frame.key ?? '', this.isCall);
  }
}

/** The structured content of a result, be it a response's or a task's. */
function structuredIn(text: string): unknown[] {
  const messages: unknown[] = [parseJson(text)].flat();
  const results = messages.flatMap((one) => [
    dig(one, 'result'),
    dig(one, 'result', 'result'),
    dig(one, 'params', 'result'),
  ]);
  return results.map((result) => dig(result, 'structuredContent')).filter((value) => value !== undefined);
}

/**
 * The data in a reply, or the arguments in a request.
 * `isCall` says that the request asked for data, so that members which the protocol does not know hold data too.
 */
export function spansIn(text: string, root: 'reply' | 'request' | 'data', isCall: boolean): Span[] {
  const reader = new SpanReader(root, isCall);
  scanJson(text, Math.max(text.search(/[^\s\ufeff]/), 0), reader);
  // The copy of structured content keeps its shape too, so that the two stay equal.
  const structured = reader.texts.length > 0 && text.includes('"structuredContent"') ? structuredIn(text) : [];
  for (const span of reader.texts) {
    const isCopy = structured.some((value) => isDeepStrictEqual(value, parseJson(span.value)));
    if (isCopy && !span.inError) span.inner = spansIn(span.value, 'data', true);
  }
  return reader.spans;
}
