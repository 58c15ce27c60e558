import { type Json, jsonText } from '../model/json.ts';
import type { Feature } from '../protocol/revisions.ts';

export const FAMILIES = ['size', 'text', 'values', 'schemas', 'results', 'framing'] as const;
export type Family = (typeof FAMILIES)[number];

/** What a payload is: the `arguments` of a call, its `result`, or the `tools` of a list. */
export type Part = 'arguments' | 'result' | 'tools';
export type Carrier = 'json' | 'sse';

/** How a response is put into an HTTP reply. */
export interface Framing {
  status?: number;
  contentType?: string;
  spell(message: string): string;
  /** The offsets at which one write ends and the next begins. */
  cuts?(bytes: Buffer): number[];
  /** The connection is closed before the reply has ended. */
  reset?: true;
}

/** Something legal with one awkward feature. */
export interface Entry {
  name: string;
  /** Why it is in the corpus. */
  why: string;
  /** JSON text, since a value would not keep the spelling of its numbers and escapes. */
  parts: Partial<Record<Part, () => string>>;
  /** How its replies are sent, if not once as ordinary JSON and once as ordinary SSE. */
  framings?: Partial<Record<Carrier, Framing>>;
  /** It is legal only in a revision with this feature. */
  needs?: Feature;
  /** The specification does not define the awkward member, so an endpoint may drop it. */
  additive?: true;
  /** Its size, if it is large enough that refusing it is a limit and no fault. */
  bytes?: number;
}

export const KIB = 1024;

export const textResult = (literal: string): string => `{"content":[{"type":"text","text":${literal}}]}`;

/** Stands in a tool's description, so that the tool is recognised under any name. */
export const toolMark = (name: string): string => `(payload ${name})`;

/** `members` is JSON text, and holds at least the `inputSchema`. */
export function tool(name: string, members = '"inputSchema":{"type":"object"}'): string {
  return `{"name":"payload_${name.replaceAll('-', '_')}","description":"${toolMark(name)}",${members}}`;
}

export const membersOf = (object: Json): string => jsonText(object).slice(1, -1);

/** Carries the text of a JSON string in every part. */
export function inEveryPart(name: string, literal: () => string): Entry['parts'] {
  const schema = () => `{"type":"object","properties":{"text":{"type":"string","description":${literal()}}}}`;
  return {
    arguments: () => `{"${name}":${literal()}}`,
    result: () => textResult(literal()),
    tools: () => `[${tool(name, `"inputSchema":${schema()}`)}]`,
  };
}

/** Nothing about it is awkward, so it shows whether the way is open at all. */
export const PLAIN: Entry = {
  name: 'plain',
  why: 'It has nothing awkward.',
  parts: inEveryPart('plain', () => '"An ordinary payload."'),
};
