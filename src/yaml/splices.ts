import { isAlias, isCollection, isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { type Json, jsonText } from '../model/json.ts';
import type { Member } from './values.ts';
import { yamlText } from './write.ts';

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Where a value stands: in which collection, as which of its entries. Undefined for a whole document. */
export type Slot = { parent: Collection; index: number } | undefined;

/** An entry of a collection after a change: the position of one that stays, or a new item or member. */
export type Entry = number | { key?: string; value: Json };

export interface Splice {
  from: number;
  to: number;
  text: string;
}

const indented = (text: string, indent: string): string => text.replace(/\n(?=.)/g, `\n${indent}`);

/** Collects the smallest changes to a YAML or JSON text that replace a value, or add and remove entries. */
export class Splices {
  readonly list: Splice[] = [];
  readonly #text: string;
  readonly #style: { json: boolean; quoted: boolean };

  constructor(text: string, style: { json: boolean; quoted: boolean }) {
    this.#text = text;
    this.#style = style;
  }

  #splice(from: number, to: number, text = ''): void {
    this.list.push({ from, to, text });
  }

  /** The offset after what a sticky pattern matches at an offset. */
  #skip(pattern: RegExp, offset: number): number {
    pattern.lastIndex = offset;
    return pattern.test(this.#text) ? pattern.lastIndex : offset;
  }

  #lineEnd = (offset: number): number => this.#skip(/[^\n]*/y, offset);
  #lineStart = (offset: number): number => (offset === 0 ? 0 : this.#text.lastIndexOf('\n', offset - 1) + 1);
  #before = (offset: number): string => this.#text.slice(this.#lineStart(offset), offset);
  #indentAt = (offset: number): string => this.#before(offset).replace(/\S/g, ' ');

  #startsLine(offset: number): boolean {
    let at = offset - 1;
    while (this.#text[at] === ' ' || this.#text[at] === '\t') at--;
    return this.#text[at] === '\n';
  }

  /** Where an entry starts, and where the `-` or `:` before its value ends. */
  #marksOf(parent: Collection, index: number): { start: number; lead: number } {
    const item = parent.items[index] as Member | ParsedNode;
    const tokens = 'key' in item ? item.srcToken : parent.srcToken?.items[index];
    const first = tokens?.start.find(({ type }) => /^(seq-item-ind|explicit-key-ind|anchor|tag)$/.test(type));
    const start = first?.offset ?? ('key' in item ? item.key : item).range[0];
    const colon = 'key' in item ? tokens?.sep?.find(({ type }) => type === 'map-value-ind') : undefined;
    return { start, lead: (colon?.offset ?? start) + 1 };
  }

  /** Where a value's own text ends, before any comment or line end. */
  #endOf(item: Member | ParsedNode): number {
    if ('key' in item) return this.#endOf(item.value ?? item.key);
    if (isCollection(item) && !item.flow) return this.#endOf(item.items.at(-1) as Member | ParsedNode);
    const [start, end] = item.range;
    const written = this.#text.slice(start, end);
    const keepsBlankLines = /^[|>]\d?\+/.test(written);
    return start + (keepsBlankLines ? written.replace(/\n$/, '') : written.trimEnd()).length;
  }

  #flowText(value: Json, indent?: string): string {
    if (!this.#style.json) return yamlText([value], { flow: true }).trim().slice(2, -2);
    if (indent === undefined) return jsonText(value);
    const step = /\n([ \t]+)/.exec(this.#text)?.[1] ?? '  ';
    return indented(
      jsonText(value, 1).replace(/(?<=\n) +/g, (spaces) => step.repeat(spaces.length)),
      indent,
    );
  }

  #blockText = (value: Json): string => yamlText(value, this.#style).slice(0, -1);

  /** Writes another value in place of a node, under an anchor if one is given. */
  replace(node: ParsedNode, slot: Slot, value: Json, anchor?: string): void {
    const [start] = node.range;
    const end = this.#endOf(node);
    const label = anchor ? `&${anchor} ` : '';
    if (!slot || slot.parent.flow) {
      const hasLines = slot ? this.#startsLine(this.#marksOf(slot.parent, slot.index).start) : /\n./.test(this.#text);
      const indent = hasLines ? /^[ \t]*/.exec(this.#before(start))?.[0] : undefined;
      const isBlock = !slot && !this.#style.json && !(isCollection(node) && node.flow);
      const text = isBlock ? indented(this.#blockText(value), this.#indentAt(start)) : this.#flowText(value, indent);
      this.#splice(start, end, (isAlias(node) ? label : start === end ? ' ' : '') + text);
      return;
    }
    const { start: entry, lead } = this.#marksOf(slot.parent, slot.index);
    let written =
      isMap(slot.parent) || anchor ? this.#blockText({ k: value }).slice(2) : this.#blockText([value]).slice(1);
    const wasQuoted = isScalar(node) && node.type === 'QUOTE_DOUBLE' && typeof value === 'string';
    if (wasQuoted) written = ` ${jsonText(value)}`;
    else if (isCollection(node) && node.flow && node.items.length > 0) written = ` ${this.#flowText(value)}`;
    // The first line goes before a comment on the entry's line, and the other lines after it.
    const [first = ''] = written.split('\n', 1);
    const rest = indented(written.slice(first.length), this.#indentAt(entry));
    const isBelow = start > this.#lineEnd(lead);
    const isBlockText = isScalar(node) && node.type?.startsWith('BLOCK');
    const head =
      isBelow || isBlockText
        ? this.#skip(/( +[&!|>]\S*)*/y, lead)
        : start === end
          ? this.#skip(/( +[&!]\S*)*/y, lead)
          : end;
    this.#splice(lead, head, (anchor ? ` &${anchor}` : '') + first);
    this.#splice(this.#lineEnd(head), this.#lineEnd(Math.max(head, end)), rest);
  }

  /** Whether entries can be added and removed one by one. In brackets that takes a line for each. */
  canRearrange(node: Collection): boolean {
    if (!node.flow) return true;
    const last = node.items.at(-1) as Member | ParsedNode;
    const closesOwnLine = node.range[1] > this.#lineEnd(this.#endOf(last));
    return closesOwnLine && node.items.every((_, index) => this.#startsLine(this.#marksOf(node, index).start));
  }

  /** The lines of an entry, from the line end before the comments above it to the end of those indented under it. */
  #linesOf(node: Collection, index: number): { from: number; to: number } {
    const { start } = this.#marksOf(node, index);
    const indent = this.#indentAt(start);
    const under = new RegExp(`[^\\n]*(\\n${indent} +#[^\\n]*)*`, 'y');
    const endOf = (at: number): number => this.#skip(under, this.#endOf(node.items[at] as Member | ParsedNode));
    if (!this.#startsLine(start)) return { from: start, to: endOf(index) };
    let from = this.#lineStart(start) - 1;
    // A comment above the first key is about the whole mapping.
    const floor = index > 0 ? endOf(index - 1) : isMap(node) ? from : 0;
    while (from > floor && this.#lineStart(from) > 0 && /^\s*#/.test(this.#before(from)))
      from = this.#lineStart(from) - 1;
    return { from, to: endOf(index) };
  }

  #entryText(node: Collection, { key, value }: Exclude<Entry, number>, indent: string): string {
    if (!node.flow) return indented(this.#blockText(key === undefined ? [value] : { [key]: value }), indent);
    return (key === undefined ? '' : `${this.#flowText(key)}: `) + this.#flowText(value, indent);
  }

  /** Gives a collection these entries. Those that stay keep their order. */
  rearrange(node: Collection, entries: Entry[]): void {
    const { start } = this.#marksOf(node, 0);
    const indent = this.#indentAt(start);
    const staying = new Set(entries);
    let at = this.#linesOf(node, 0).from;
    for (const [position, entry] of entries.entries()) {
      const comma = node.flow && position < entries.length - 1 ? ',' : '';
      if (typeof entry !== 'number') {
        const text = this.#entryText(node, entry, indent) + comma;
        this.#splice(at, at, at === start ? `${text}\n${indent}` : `\n${indent}${text}`);
        continue;
      }
      at = this.#linesOf(node, entry).to;
      if (!node.flow) continue;
      const end = this.#endOf(node.items[entry] as Member | ParsedNode);
      const afterComma = this.#skip(/[ \t]*,/y, end);
      if (comma && afterComma === end) this.#splice(end, end, comma);
      if (!comma && entry < node.items.length - 1) this.#splice(end, afterComma);
    }
    for (const index of node.items.keys()) {
      if (staying.has(index)) continue;
      const { from, to } = this.#linesOf(node, index);
      this.#splice(from, to);
    }
  }
}

/** Applies splices, whose offsets count every line end as one character, to the text as it was saved. */
export function spliced(written: string, splices: Splice[]): string {
  const lineEnd = /\r\n?|\n/.exec(written)?.[0] ?? '\n';
  let [saved, counted] = [0, 0];
  const upTo = (offset: number): string => {
    const from = saved;
    for (; counted < offset; counted++) saved += written.startsWith('\r\n', saved) ? 2 : 1;
    return written.slice(from, saved);
  };
  const parts = splices
    .toSorted((one, other) => one.from - other.from || one.to - other.to)
    .map(({ from, to, text }) => {
      const kept = upTo(from);
      upTo(to);
      return kept + text.replaceAll('\n', lineEnd);
    });
  return parts.join('') + written.slice(saved);
}
