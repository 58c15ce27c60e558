import { existsSync } from 'node:fs';
import { type Context, createContext, runInContext } from 'node:vm';
import { TargetError, UsageError } from '../model/errors.ts';
import type { Json } from '../model/json.ts';
import { type JsonObject, nestsDeeperThan } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import { assertWritable, readText } from './files.ts';
import { firstMistake, type Path } from './mistakes.ts';
import { documentsOf, leanTokens, sourceOf } from './parse.ts';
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

/** What stands under such a key is sent to the target, and no schema of ours says whether it is text or a number. */
const SENT = /^(params|slow|arguments|\w+Arguments)$/;
const RECEIVED = /^(response[A-Z]|expect$)/;

/** The paths of the numbers that would be sent otherwise than they were typed. */
function* respeltIn(value: Json | undefined, values: Values, path: Path = [], isSent = false): Generator<Path> {
  if (typeof value !== 'object' || value === null) return;
  const own = values.respelt.get(value);
  if (isSent && own !== undefined) yield [...path, own];
  for (const [key, inner] of Object.entries(value))
    if (typeof inner === 'object' && (isSent || !RECEIVED.test(key)))
      yield* respeltIn(inner, values, [...path, key], isSent || SENT.test(key));
}

function documentsIn<T>(file: string, schema: JsonObject, { maxBytes, onVariable }: ReadOptions): Loaded<T>[] {
  const source = sourceOf(file, readText(file, maxBytes ?? DEFAULT_LIMITS.transcriptBytes));
  const { text, placeAt, failAt } = source;
  const values = new Values(
    failAt,
    onVariable && ((value, offset) => expandVariables(value, onVariable, (cause) => failAt(offset, cause))),
  );
  const loaded: Loaded<T>[] = [];
  for (const { contents } of documentsOf(source, leanTokens(text, values))) {
    const value = values.ofDocument(contents);
    if (value === null) continue;
    const start = contents?.range[0] ?? 0;
    const offsetOf = (path: Path, atKey = false): number => values.offsetOf(value, path, atKey) ?? start;
    const fail = (path: Path, cause: string): never => failAt(offsetOf(path), cause);
    if (nestsDeeperThan(value, DEFAULT_LIMITS.nesting)) fail([], TOO_DEEP);
    const mistake = firstMistake(schema, value);
    if (mistake) failAt(offsetOf(mistake.path, mistake.atKey), mistake.cause);
    for (const path of values.respelt.size > 0 ? respeltIn(value, values) : []) {
      // A key in double quotes shows JSON, where text is never without them.
      const named = path.slice(0, path.findLastIndex((step) => typeof step === 'string' && !/^\d+$/.test(step)) + 1);
      if (text[offsetOf(named, true)] !== '"')
        fail(path, 'this number would not be sent as it is typed; put it in quotes, or write it in its shortest form');
    }
    values.respelt.clear();
    loaded.push({ value: value as T, place: (path) => placeAt(offsetOf(path)), fail });
  }
  return loaded;
}

let context: Context | undefined;

/** Lets Ctrl-C stop work that never yields, during which no listener for a signal can run. */
function stoppable<T>(file: string, work: () => T): T {
  context ??= createContext();
  try {
    return runInContext('work()', Object.assign(context, { work }), { breakOnSigint: true, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_INTERRUPTED') throw error;
    throw new TargetError(`interrupted while reading ${file}`);
  }
}

/** Reads every document of a file. Any mistake is a UsageError with file, line, column and cause. */
export function readYaml<T>(file: string, schema: JsonObject, options: ReadOptions = {}): Loaded<T>[] {
  return stoppable(file, () => documentsIn<T>(file, schema, options));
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

/** Reads a file that is about to be updated, and makes sure that it can be. Undefined if it is missing or empty. */
export function readToUpdate<T>(file: string, schema: JsonObject, options?: ReadOptions): Loaded<T> | undefined {
  assertWritable(file);
  const [first, second] = existsSync(file) ? readYaml<T>(file, schema, options) : [];
  second?.fail([], 'the file must hold one document');
  return first;
}
