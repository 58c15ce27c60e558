import { dig, entriesOf, isNumber, isObject, type Json, type JsonObject, objectsOf, parseJson } from '../model/json.ts';
import { WELL_KNOWN_SECRET } from '../protocol/credentials.ts';
import { completeResult, type View } from '../protocol/view.ts';
import { mentionsIn } from './prose.ts';

// Reads the data in a reply, as far as it has any structure.

const LONGEST_JSON = 1_000_000;
const LONGEST_PROSE = 30_000;
const MOST_LINES = 200;

/** The texts of a tool's result, a prompt's messages or a resource's contents. */
function textsOf({ content, messages, contents }: JsonObject): string[] {
  const blocks = [
    ...objectsOf(content),
    ...objectsOf(messages).map((message) => message.content),
    ...objectsOf(contents),
  ];
  return blocks
    .map((block) => dig(block, 'text') ?? dig(block, 'resource', 'text'))
    .filter((text) => typeof text === 'string');
}

/** JSON, also after a sentence or in a code fence, and also as Python prints it. */
function jsonIn(text: string): Json | undefined {
  const [start, end] = [text.search(/[[{]/), Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'))];
  if (start < 0 || text.length > LONGEST_JSON) return undefined;
  const part = text.slice(start, end + 1);
  const constants: Record<string, string> = { True: 'true', False: 'false', None: 'null', "'": '"' };
  return parseJson(part) ?? parseJson(part.replace(/'|\b(?:True|False|None)\b/g, (word) => constants[word] as string));
}

/** One value of a result. */
export interface Found {
  value: string | number | bigint;
  /** The name of its member, or its label in a text. */
  name: string;
  /** The name of the member that holds its record, such as `tickets`. */
  within: string;
  /** The objects or lines that hold it, the innermost first. */
  holders: object[];
  isId?: boolean;
}

const cellsOf = (line: string): string[] | undefined =>
  line.includes('|')
    ? line
        .replace(/^\s*\||\|\s*$/g, '')
        .split('|')
        .map((cell) => cell.trim())
    : undefined;

function* inText(text: string, within: string, holders: object[]): Generator<Found> {
  const json = jsonIn(text);
  if (json !== undefined) yield* inJson(json, '', within, holders);
  if (json !== undefined && /^\s*[[{]/.test(text) && /[\]}]\s*$/.test(text)) return;
  const lines = text
    .slice(0, LONGEST_PROSE)
    // A line or a part of a key looks like an id.
    .replace(WELL_KNOWN_SECRET, '')
    .split('\n', MOST_LINES)
    .map((line) => line.slice(0, 2_000));
  let heading = '';
  let columns: string[] | undefined;
  for (const [index, line] of lines.entries()) {
    const own = [{}, ...holders];
    const cells = cellsOf(line);
    if (/^[\s|:-]+$/.test(line)) continue;
    if (cells && /^[\s|:-]+$/.test(lines[index + 1] ?? '')) columns = cells;
    else if (cells && columns)
      yield* cells.map((value, column) => ({ value, name: columns?.[column] ?? '', within, holders: own }));
    else yield* mentionsIn(line, heading).map((mention) => ({ ...mention, within: heading || within, holders: own }));
    if (/:\s*$|^#/.test(line)) heading = line.slice(0, 80);
  }
}

export function* inJson(
  value: Json | undefined,
  name = '',
  within = '',
  holders: object[] = [],
  depth = 0,
): Generator<Found> {
  if (depth > 12) return;
  if (Array.isArray(value)) {
    for (const item of value.slice(0, MOST_LINES)) yield* inJson(item, name, within, holders, depth + 1);
  } else if (isObject(value)) {
    const members = entriesOf(value).slice(0, MOST_LINES);
    // In { "T-1": {…}, "T-2": {…} } the names are the ids.
    const isIndex = members.length > 1 && members.every(([, member]) => isObject(member));
    for (const [key, member] of members) {
      if (isIndex || (isObject(member) && /\d/.test(key))) yield { value: key, name: 'id', within: name, holders };
      yield* inJson(member, key, name || within, [value, ...holders], depth + 1);
    }
  } else if (isNumber(value) || typeof value === 'string') {
    yield { value, name, within, holders };
    if (
      typeof value === 'string' &&
      /\s/.test(value) &&
      /^(result|message|text|content|output|)$/.test(name) &&
      holders.length < 2
    )
      yield* inText(value, within, [{}, {}, ...holders]);
  }
}

/** The values in a result: structured ones, JSON inside text, and ids in prose. */
export function* valuesIn(result: JsonObject): Generator<Found> {
  yield* inJson(result.structuredContent);
  for (const { uri, name, resource } of objectsOf(result.content))
    yield* inJson({ uri: uri ?? dig(resource, 'uri'), name }, 'resource');
  let read = 0;
  for (const text of textsOf(result).slice(0, MOST_LINES)) {
    if (read > LONGEST_PROSE) return;
    read += text.length;
    yield* inText(text, '', []);
  }
}

const FAILURE =
  /^\W{0,3}(?:(?:\w+ )?error(?::| \w+ing\b)|failed to |invalid |cannot |could not |unable to |no such )|\b(?:not found|does not exist)\W*$/i;

/** Some tools report a failure in an ordinary result, such as "Error: no such table" or { "success": false }. */
function readsAsError(result: JsonObject): boolean {
  const [text = '', ...more] = textsOf(result);
  if (more.length > 0 || text.length > 1_000) return false;
  const data = parseJson(text);
  // Several lines may be a log that quotes an error.
  if (typeof data !== 'object') return !text.trim().includes('\n') && FAILURE.test(text);
  if (!isObject(data)) return false;
  const isAboutFailure = Object.keys(data).every((key) =>
    /^(error|message|reason|code|status|result|details?|hint)$/.test(key),
  );
  return (
    data.success === false ||
    data.ok === false ||
    (isAboutFailure &&
      (Boolean(data.error) || [data.status, data.result].some((word) => /error|not.found/i.test(String(word)))))
  );
}

export function hidesError({ method, result }: View): boolean {
  return method === 'tools/call' && result !== undefined && result.isError !== true && readsAsError(result);
}

export function isSuccess(view: View): boolean {
  const result = completeResult(view);
  return result !== undefined && result.isError !== true && !hidesError(view);
}

/** What the server said in refusing a request. */
export function refusalText({ result, error }: View): string {
  const detail = typeof error?.data === 'string' ? [error.data] : [];
  return (error ? [String(error.message), ...detail] : textsOf(result ?? {})).join('\n').slice(0, 2_000);
}
