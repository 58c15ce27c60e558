import { readFileSync, statSync } from 'node:fs';
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type YAMLError,
} from 'yaml';
import { messageOf, UsageError } from '../model/errors.ts';
import { type Json, type JsonObject, nestsDeeperThan, numberFrom } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import { firstMistake, type Path } from './mistakes.ts';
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

const ALIAS_LIMIT = 1000;
const TOO_DEEP = `it nests deeper than ${DEFAULT_LIMITS.nesting} levels`;

function readText(file: string, maxBytes: number): string {
  try {
    const stats = statSync(file);
    if (stats.isDirectory()) throw new Error('it is a folder');
    if (stats.size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes} bytes`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const causes: Record<string, string> = {
      ENOENT: 'there is no such file',
      ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
    };
    throw new UsageError(`${file}: cannot be read: ${causes[code ?? ''] ?? messageOf(error)}`);
  }
}

/** The parser's own words, unless the line shows a slip of copy and paste that they would not explain. */
function syntaxCause({ code, message, pos: [offset] }: YAMLError, source: string): string {
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  const [line = ''] = source.slice(source.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (line.startsWith('```')) return 'this line is a Markdown fence; remove it';
  return /^ *\u00a0|:\u00a0/.test(line) ? 'this line has a no-break space where YAML needs a plain one' : message;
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
  const lineCounter = new LineCounter();
  const placeAt = (offset = 0): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const failAt = (offset: number | undefined, cause: string): never => {
    throw new UsageError(`${placeAt(offset)}: ${cause}`);
  };
  // YAML ends a line at a lone CR too, but the parser does not.
  const source = readText(file, options.maxBytes ?? DEFAULT_LIMITS.transcriptBytes).replace(/\r\n?/g, '\n');

  return parseAllDocuments(source, { lineCounter, prettyErrors: false, merge: true, intAsBigInt: true }).flatMap(
    (document) => {
      const [problem] = [...document.errors, ...document.warnings];
      if (problem) failAt(problem.pos[0], syntaxCause(problem, source));
      let firstAlias: number | undefined;
      visit(document, {
        Alias(_, node, ancestors) {
          firstAlias ??= node.range?.[0];
          const original = node.resolve(document);
          if (!original) failAt(node.range?.[0], `there is no anchor &${node.source}; quote text that starts with *`);
          if (ancestors.includes(original as never)) failAt(node.range?.[0], 'this alias refers to what contains it');
        },
        Pair(_, { key }) {
          if (isMap(key)) failAt(key.range?.[0], 'a key must be text; quote a value that starts with {{');
        },
        Scalar(key, node) {
          if (typeof node.value === 'bigint') node.value = numberFrom(String(node.value));
          const { onVariable } = options;
          if (!onVariable || key === 'key' || typeof node.value !== 'string') return;
          node.value = expandVariables(node.value, onVariable, (cause) => failAt(node.range?.[0], cause));
        },
      });

      let value: Json;
      try {
        value = document.toJS({ maxAliasCount: ALIAS_LIMIT });
      } catch (error) {
        const bomb = error instanceof ReferenceError;
        return failAt(firstAlias, bomb ? `aliases expand past the limit of ${ALIAS_LIMIT}` : messageOf(error));
      }
      if (value === null) return [];
      const place = (path: Path): string => placeAt(offsetOf(document, path, false));
      const fail = (path: Path, cause: string): never => failAt(offsetOf(document, path, false), cause);
      if (nestsDeeperThan(value, DEFAULT_LIMITS.nesting)) fail([], TOO_DEEP);
      const mistake = firstMistake(schema, value);
      if (mistake) failAt(offsetOf(document, mistake.path, mistake.atKey), mistake.cause);
      return [{ value: value as T, place, fail }];
    },
  );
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
