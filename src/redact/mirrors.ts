import { dig, type Json, objectsOf } from '../model/json.ts';
import type { WireRequest } from '../model/wire.ts';
import { type DecodedValue, decodeHeaderValue, trimmedValue } from '../protocol/headers.ts';
import { readRequest } from '../protocol/view.ts';
import { scanHeaderAnnotations } from '../schema/header-annotations.ts';
import { toJsonText } from './json-text.ts';
import { isRangeProbe, numberText } from './scan.ts';

export function isMirrorHeader(name: string): boolean {
  return /^mcp-param-/i.test(name);
}

/** Writes `text` in the form of the header it replaces, with the same kind of flaw. */
export function inFormOf({ encoded, flaw }: DecodedValue, text: string): string {
  if (!encoded) return flaw && decodeHeaderValue(text).flaw !== flaw ? `${text}\xff` : text;
  const bytes = [...Buffer.from(text)];
  if (flaw === 'bad-utf8') bytes.push(0xff);
  if (flaw === 'unpadded' && bytes.length % 3 === 0) bytes.push(0x20);
  const payload = Buffer.from(bytes).toString('base64');
  return `=?base64?${flaw === 'bad-base64' ? '!' : ''}${flaw === 'unpadded' ? payload.replaceAll('=', '') : payload}?=`;
}

/** What one request mirrors into headers, or should have. */
export interface Mirrors {
  /** The annotated argument paths of the tool. */
  paths: string[][];
  /** The values, as text, of those arguments and of the headers. */
  values: Set<string>;
  /** The values to remove from the reply too. One that is part of the tool's name is left, so that the name stays. */
  echoes: string[];
  /** The `echoes` that do not occur in the tool's schema. */
  unpublished: string[];
  /** A header's text, written as the argument is if both are the same number (`1.0` and `1`). */
  comparable(headerText: string): string;
}

interface Tool {
  schemas: Json[];
  scanned?: { paths: string[][]; published: string } | undefined;
}

/** The tools seen in listings, which say what a call mirrors. */
export class ToolCatalogue {
  readonly #tools = new Map<Json | undefined, Tool>();

  learn(message: Json | undefined): void {
    for (const { name, inputSchema } of objectsOf(dig(message, 'result', 'tools'))) {
      if (inputSchema === undefined) continue;
      const tool = this.#tools.get(name) ?? { schemas: [] };
      tool.schemas.push(inputSchema);
      tool.scanned = undefined;
      this.#tools.set(name, tool);
    }
  }

  /** Whether the text is part of a tool's name. */
  names(text: string): boolean {
    return [...this.#tools.keys()].some((name) => typeof name === 'string' && name.includes(text));
  }

  mirrorsOf(request: WireRequest): Mirrors | undefined {
    const { headers, body } = request;
    const sent = headers.filter((header) => isMirrorHeader(header[0])).map((header) => trimmedValue(header[1]));
    if (sent.length === 0 && !body.includes('"arguments"')) return undefined;
    const params = dig(readRequest(request), 'params');
    const name = dig(params, 'name');
    const { paths, published } = this.#scan(name);
    if (sent.length === 0 && paths.length === 0) return undefined;

    const given = valuesWithin(dig(params, 'arguments'));
    const comparable = (text: string) =>
      /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text) && !given.has(text) && given.has(Number(text))
        ? numberText(text)
        : text;
    const values = new Set<string>();
    for (const value of sent) {
      values.add(comparable(decodeHeaderValue(value).text));
      // A faulty sender may have copied the argument into the header without encoding it.
      for (const raw of [value, Buffer.from(value, 'latin1').toString()]) if (given.has(raw)) values.add(raw);
    }
    for (const path of paths) {
      const value = dig(params, 'arguments', ...path);
      if (value !== undefined && typeof value !== 'object') values.add(String(value));
    }
    for (const value of values) if (isRangeProbe(value)) values.delete(value);
    const echoes = [...values].filter((value) => typeof name !== 'string' || !name.includes(value));
    const unpublished = echoes.filter((value) => !published.includes(JSON.stringify(value).slice(1, -1)));
    return { paths, values, echoes, unpublished, comparable };
  }

  #scan(name: Json | undefined): { paths: string[][]; published: string } {
    const tool = this.#tools.get(name);
    if (!tool) return { paths: [], published: '' };
    if (!tool.scanned) {
      const distinct = new Map(tool.schemas.map((schema) => [toJsonText(schema), schema]));
      const annotated = [...distinct].filter(([text]) => text.includes('x-mcp-header'));
      tool.scanned = {
        paths: annotated.flatMap(([, schema]) => scanHeaderAnnotations(schema).mirrored.map(({ path }) => path)),
        published: [...distinct.keys()].join(),
      };
    }
    return tool.scanned;
  }
}

function valuesWithin(root: Json | undefined): Set<Json | undefined> {
  // A set is iterated up to its last addition, so this visits every depth.
  const values = new Set([root]);
  for (const value of values) {
    if (typeof value === 'object' && value) for (const child of Object.values(value)) values.add(child);
  }
  return values;
}
