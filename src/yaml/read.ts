import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from 'yaml';
import { UsageError } from '../model/errors.ts';
import { type JsonObject, nestsDeeperThan } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import { readText } from './files.ts';
import { firstMistake, type Path } from './mistakes.ts';
import { documentsOf, sourceOf } from './parse.ts';
import { TOO_DEEP, Values } from './values.ts';
import { expandVariables } from './variables.ts';

/** One document of a YAML or JSON file that has passed its schema. */
export interface Loaded<T> {
  value: T;
  /** `file:line:column` of the value at a path. */
  place(path: Path): string;
  /** Throws a UsageError that points at the value at a path. */
  fail(path: Path, cause: string): never;
}

export interface ReadOptions {
  maxBytes?: number;
  /** Replaces `${VAR}` in strings by the environment's value, and is told each one. */
  onVariable?: (name: string, value: string) => void;
}

/** The offset of the deepest node that exists along a path. */
function offsetOf(document: Document, path: Path, atKey: boolean): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const [index, step] of path.entries()) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === String(step)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const shown = pair && ((atKey && index === path.length - 1) || !isScalar(node)) ? pair.key : node;
    if (!isNode(shown)) break;
    offset = shown.range?.[0] ?? offset;
  }
  return offset;
}

/** Reads every document of a file. Any mistake is a UsageError with file, line, column and cause. */
export function readYaml<T>(file: string, schema: JsonObject, options: ReadOptions = {}): Loaded<T>[] {
  const source = sourceOf(file, readText(file, options.maxBytes ?? DEFAULT_LIMITS.transcriptBytes));
  const { placeAt, failAt } = source;
  const { onVariable } = options;
  const values = new Values(
    failAt,
    onVariable && ((text, offset) => expandVariables(text, onVariable, (cause) => failAt(offset, cause))),
  );
  return [...documentsOf(source)].flatMap((document) => {
    values.startDocument();
    const value = values.of(document.contents);
    if (value === null) return [];
    const place = (path: Path): string => placeAt(offsetOf(document, path, false));
    const fail = (path: Path, cause: string): never => failAt(offsetOf(document, path, false), cause);
    if (nestsDeeperThan(value, DEFAULT_LIMITS.nesting)) fail([], TOO_DEEP);
    const mistake = firstMistake(schema, value);
    if (mistake) failAt(offsetOf(document, mistake.path, mistake.atKey), mistake.cause);
    return [{ value: value as T, place, fail }];
  });
}

/** Reads a file that holds one document. An empty file counts as an empty mapping. */
export function readOneYaml<T>(file: string, schema: JsonObject, options?: ReadOptions): Loaded<T> {
  const [first, second] = readYaml<T>(file, schema, options);
  second?.fail([], 'the file must hold one document');
  if (first) return first;
  const fail = (_: Path, cause: string): never => {
    throw new UsageError(`${file}:1:1: ${cause}`);
  };
  const mistake = firstMistake(schema, {});
  if (mistake) fail([], `the file is empty: ${mistake.cause}`);
  return { value: {} as T, place: () => `${file}:1:1`, fail };
}
