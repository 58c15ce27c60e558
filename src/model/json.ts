import { randomUUID } from 'node:crypto';

/** An integer is a bigint only where a number would change its digits, so `===` compares integers exactly. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const isNumber = (value: unknown): value is number | bigint =>
  typeof value === 'number' || typeof value === 'bigint';
export const isInteger = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || Number.isInteger(value);

/** Converting digits takes quadratic time, so a longer integer is left to become Infinity. */
const PLAIN_INTEGER = /^-?\d{1,10000}$/;

/** The value of a numeric literal: a bigint if it is an integer whose digits a number would change. */
export function numberFrom(literal: string): number | bigint {
  const number = Number(literal);
  const isKept = Number.isSafeInteger(number) || String(number) === literal;
  return isKept || !PLAIN_INTEGER.test(literal) ? number : BigInt(literal);
}

// JSON.parse and JSON.stringify cannot handle a bigint, so it passes through them as a string with this prefix.
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
const mark = (value: unknown): unknown => (typeof value === 'bigint' ? MARK + value : value);
const unmark = (value: unknown): unknown =>
  typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value;

/** Parses text that is known to be JSON again, this time keeping the digits of its long integers. */
function withBigints(text: string, parsed: Json): Json {
  let inString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]{15}[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && token !== '"' && typeof numberFrom(token) === 'bigint' ? `"${MARK}${token}"` : token;
  });
  if (marked.length === text.length) return parsed;
  const root: Record<string, unknown> = { value: JSON.parse(marked) };
  // A loop over a growing list, since a reviver would overflow the stack on deep nesting.
  const holders = [root];
  for (const holder of holders) {
    for (const [key, member] of Object.entries(holder)) {
      if (typeof member === 'object' && member) holders.push(member as typeof holder);
      else holder[key] = unmark(member);
    }
  }
  return root.value as Json;
}

/** `JSON.parse`, except that integers keep their digits. */
export function readJson(text: string): Json {
  const parsed = JSON.parse(text) as Json;
  return /\d{16}/.test(text) ? withBigints(text, parsed) : parsed;
}

/** Returns undefined for text that is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return readJson(text);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` for data that may hold a bigint. Use it for every value from a target or a user. */
export function jsonText(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    return JSON.stringify(value, (_, member) => mark(member), indent).replace(MARKED, '$1');
  }
}

/** Lets another writer of JSON text handle bigints. */
export function writtenBy(write: (value: unknown) => string, value: unknown): string {
  return write(mapScalars(value, mark)).replace(MARKED, '$1');
}

export type JsonPath = (string | number)[];

/** Replaces the scalars within a value, copying only what changes. `path` is valid only during the call. */
export function mapScalars<T>(value: T, change: (scalar: unknown, path: JsonPath) => unknown, path: JsonPath = []): T {
  if (typeof value !== 'object' || value === null) return change(value, path) as T;
  const isList = Array.isArray(value);
  let copy: object | undefined;
  for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
    path.push(key);
    const changed = mapScalars(member, change, path);
    path.pop();
    if (Object.is(changed, member)) continue;
    copy ??= isList ? [...value] : { ...value };
    Reflect.set(copy, key, changed);
  }
  return (copy ?? value) as T;
}

/** The value as `JSON.parse` would have read it, for code that knows no bigint. The same object if it holds none. */
export function rounded<T>(value: T): T {
  return mapScalars(value, (scalar) => (typeof scalar === 'bigint' ? Number(scalar) : scalar));
}

/** Follows own members and array positions; undefined where the path leads nowhere. */
export function dig(value: unknown, ...path: (string | number)[]): Json | undefined {
  let current = value;
  for (const key of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, key)) return undefined;
    current = (current as Record<string, unknown>)[key];
  }
  return current as Json | undefined;
}

export function arrayOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function objectsOf(value: Json | undefined): JsonObject[] {
  return arrayOf(value).filter(isObject);
}

export function entriesOf(value: Json | undefined): [string, Json][] {
  return isObject(value) ? (Object.entries(value) as [string, Json][]) : [];
}

/** Extends a path such as `result.tools[0]` by one member or position. */
export function childPath(path: string, key: string | number): string {
  if (typeof key === 'number') return `${path}[${key}]`;
  if (!/^[A-Za-z_$][\w$-]*$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** The inverse of `childPath`. */
export function splitPath(path: string): (string | number)[] {
  return [...path.matchAll(/\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|([^.[\]]+)/g)].map(([, index, quoted, plain]) => {
    if (index !== undefined) return Number(index);
    return quoted === undefined ? (plain as string) : (JSON.parse(quoted) as string);
  });
}

export function nestsDeeperThan(value: Json | undefined, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}
