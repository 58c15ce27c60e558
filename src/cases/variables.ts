import { dig, isObject, type Json, type JsonObject, jsonText, mapScalars, splitPath } from '../model/json.ts';

const VARIABLE = /(\\?)\{\{\s*([\w.[\]-]+)\s*\}\}/g;

/** The paths of the variables in a text. A backslash before the braces makes them literal. */
export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].flatMap(([, escaped, path]) => (escaped ? [] : [path as string]));
}

/** Fills in every variable. Undefined when one of them has no value. */
export function fill<T>(template: T, variables: JsonObject): T | undefined {
  let complete = true;
  const lookUp = (path: string): Json => {
    const value = dig(variables, ...splitPath(path));
    if (value === undefined) complete = false;
    return value ?? null;
  };
  const inText = (text: string): string =>
    text.replace(VARIABLE, (whole, escaped, path) => {
      const value = escaped ? whole.slice(1) : lookUp(path);
      return typeof value === 'string' ? value : jsonText(value);
    });
  const walk = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(walk);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [inText(key), walk(inner)]));
    if (typeof value !== 'string' || !value.includes('{{')) return value;
    // A variable that stands alone keeps its JSON type.
    const alone = /^\{\{\s*([\w.[\]-]+)\s*\}\}$/.exec(value);
    return alone ? lookUp(alone[1] as string) : inText(value);
  };
  const filled = walk(template) as T;
  return complete ? filled : undefined;
}

/** Fills in the variables that are given, in a recorded value. All other text stays as it is, braces included. */
export function substituted<T>(recorded: T, values: JsonObject): T {
  if (Object.keys(values).length === 0) return recorded;
  return mapScalars(recorded, (text) => {
    if (typeof text !== 'string' || !text.includes('{{')) return text;
    return (
      dig(values, /^\{\{([\w-]+)\}\}$/.exec(text)?.[1] ?? '') ??
      text.replace(/\{\{([\w-]+)\}\}/g, (whole, name) => String(dig(values, name) ?? whole))
    );
  });
}
