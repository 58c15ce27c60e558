import {
  IDENTITIES,
  ITEM_MEMBERS,
  type LiveCase,
  type LiveStep,
  type RecordedCase,
  type Repetition,
  type Transcript,
} from '../model/case.ts';
import { UsageError } from '../model/errors.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject, splitPath } from '../model/json.ts';
import { LEGACY_REVISIONS } from '../protocol/constants.ts';
import type { Path } from '../yaml/mistakes.ts';
import { type Loaded, readYaml } from '../yaml/read.ts';
import { mistakeInCheck } from './checks.ts';
import { transcriptFiles } from './files.ts';
import { liveKeys, markKeys, recordedKeys, transcriptSchema } from './schema.ts';
import { variablesIn } from './variables.ts';

type Source = Loaded<JsonObject>;
type Part = [path: Path, step: JsonObject];

const STEP_KEYS = [
  'label',
  'httpMethod',
  'headers',
  'request',
  'identity',
  ...Object.keys({ ...markKeys, ...liveKeys, ...recordedKeys }),
];
const REPLY_KEYS = ['responseStatus', 'responseBody', 'responseEvents', 'end'];
const CAPABILITIES = ['tools', 'prompts', 'resources', 'completions', 'logging', 'tasks'];
const TRAITS: string[] = [...CAPABILITIES, 'calls', 'modern-only', 'session', ...LEGACY_REVISIONS];

function* descend(value: Json | undefined, path: Path): Generator<[Path, Json | undefined]> {
  yield [path, value];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) yield* descend(inner, [...path, key]);
}

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

function checkValues({ value, fail }: Source): void {
  for (const [path, inner] of descend(value, [])) {
    if (path.at(-1) === 'jsonrpc' && inner === 2) {
      fail(path, 'jsonrpc: 2.0 is the number 2; write "2.0" in quotes, or send a wrong type as raw text');
    }
    if (
      path.at(-1) === 'pattern' &&
      path.length <= 5 &&
      /^(capture|mayDiffer)$/.test(String(path.at(-3))) &&
      !isPattern(String(inner))
    )
      fail(path, 'this is not a regular expression');
    if (typeof inner === 'number' && !Number.isFinite(inner)) fail(path, 'JSON has no such number');
    if (path.at(-1) === 'headers' && (path.length === 1 || (path.length === 3 && path[0] === 'steps'))) {
      const name = entriesOf(inner).find(([key]) => !/^[\w!#$%&'*+.^`|~{}-]+$/.test(key))?.[0];
      if (name !== undefined) fail([...path, name], 'this is not a valid header name');
    }
  }
}

function refuseKeys(parts: Part[], keys: string[], source: Source, cause: string): void {
  for (const [path, part] of parts) {
    const key = keys.find((name) => name in part);
    if (key) source.fail([...path, key], `${key} ${cause}`);
  }
}

function checkRule(id: Json | undefined, path: Path, source: Source, rules: ReadonlySet<string>): void {
  if (typeof id === 'string' && !rules.has(id))
    source.fail(path, `there is no rule ${id}; "mcp-conform rules" lists them`);
}

function checkChecks([path, { checks, expect }]: Part, source: Source): void {
  const answers = Array.isArray(expect)
    ? expect.map((answer, index) => [['expect', index], answer] as const)
    : [[['expect'], expect] as const];
  for (const [place, holder] of [[[], { checks }] as const, ...answers]) {
    for (const [key, schema] of entriesOf(dig(holder, 'checks'))) {
      const mistake = /^(result|error|progress)\b/.test(key)
        ? mistakeInCheck(schema as JsonObject)
        : 'a path starts with result, error or progress';
      if (mistake) source.fail([...path, ...place, 'checks', key], mistake);
    }
  }
}

function recordedCase(source: Source, top: Part, parts: Part[], rules: ReadonlySet<string>): RecordedCase {
  const { name, era, revision, transport, findings = [], steps, recordedValues, supply } = source.value;
  const liveOnly = [...Object.keys(liveKeys), 'requires', 'each', 'connection'];
  refuseKeys([top, ...parts], liveOnly, source, 'belongs in a live case, but this one records a reply');
  if (steps) refuseKeys([top], STEP_KEYS, source, 'belongs in a step: a recorded transcript fills nothing in');
  if (era === 'both') source.fail(['era'], 'a recorded transcript is either modern or legacy');
  for (const [index, id] of (findings as string[]).entries()) checkRule(id, ['findings', index], source, rules);
  for (const [path, step] of parts) {
    if (step.request === undefined && (step.httpMethod ?? 'POST') === 'POST')
      source.fail(path, 'the key request is missing');
    if (transport !== 'stdio' && step.responseStatus === undefined && step.end === undefined) {
      source.fail(path, 'the key responseStatus is missing; for a stdio recording add "transport: stdio"');
    }
    if (step.responseEvents && step.responseBody)
      source.fail([...path, 'responseEvents'], 'a reply has a body or events, not both');
  }
  return {
    name,
    era,
    revision,
    transport,
    findings,
    recordedValues,
    supply,
    steps: parts.map(([, step]) => step),
  } as RecordedCase;
}

const membersOf = ({ value }: Source): string[] | undefined => ITEM_MEMBERS[value.each as Repetition];

/** Checks that the rule, the identity, the item's members and the variables that a step names all exist. */
function checkNames([path, step]: Part, known: Set<string>, source: Source, rules: ReadonlySet<string>): void {
  const members = membersOf(source);
  const hint = members ? `an item has ${members.join(', ')}` : 'the case has no "each"';
  checkRule(step.rule, [...path, 'rule'], source, rules);
  if (step.identity !== undefined && !IDENTITIES.some((name) => name === step.identity))
    source.fail([...path, 'identity'], `the identity of a live case is one of ${IDENTITIES.join(', ')}`);
  for (const [member] of entriesOf(step.when))
    if (!members?.includes(member)) source.fail([...path, 'when', member], `${member} does not exist; ${hint}`);
  for (const key of STEP_KEYS) {
    for (const [place, text] of descend(step[key], [...path, key])) {
      for (const variable of typeof text === 'string' ? variablesIn(text) : []) {
        const [root, member] = splitPath(variable).map(String);
        if (root === 'item' && members) {
          if (member !== undefined && !members.includes(member))
            source.fail(place, `{{${variable}}} does not exist; ${hint}`);
        } else if (!known.has(root ?? '')) {
          source.fail(
            place,
            `{{${variable}}} does not exist: ${root === 'item' ? hint : 'no earlier step captures it'}`,
          );
        }
      }
    }
  }
}

function liveCase(source: Source, top: Part, parts: Part[], rules: ReadonlySet<string>): LiveCase {
  const { name, era, transport, each, connection } = source.value;
  const recordedOnly = [...Object.keys(recordedKeys), 'findings', 'revision', 'recordedValues', 'supply', 'continues'];
  refuseKeys([top, ...parts], recordedOnly, source, 'belongs in a recorded transcript, but this case records no reply');
  const requires = [source.value.requires ?? []].flat() as string[];
  for (const [index, requirement] of requires.entries()) {
    if (!TRAITS.includes(requirement.replace(/^no /, '')))
      source.fail(['requires', index], `${requirement} is nothing that a case can require`);
  }
  const shared = Object.fromEntries(Object.entries(source.value).filter(([key]) => STEP_KEYS.includes(key)));
  const captured = new Set<string>();
  checkNames(top, captured, source, rules);

  const steps = parts.map(([path, own]) => {
    const step: JsonObject = { ...shared, ...(path.length > 0 && own) };
    checkNames([path, own], captured, source, rules);
    for (const [variable] of entriesOf(step.capture)) captured.add(variable);
    if (step.request !== undefined && !isObject(step.request)) {
      source.fail([...path, 'request'], 'the request of a live case is a mapping; give raw text as body');
    }
    if (!step.request && step.body === undefined && (step.httpMethod ?? 'POST') === 'POST') {
      if (!membersOf(source)?.includes('params')) source.fail(path, 'there is nothing to send: add request or body');
      step.request = { method: '{{item.method}}', params: '{{item.params}}' };
    }
    const saysNothing = (answer: Json): boolean =>
      entriesOf(answer).every(([key]) => key === 'because' || key === 'severity');
    if ([step.expect ?? []].flat().some(saysNothing)) source.fail([...path, 'expect'], 'this answer demands nothing');
    return step as LiveStep;
  });
  return { name, era, transport, requires, each, connection, steps } as LiveCase;
}

function transcriptOf(file: string, source: Source, rules: ReadonlySet<string>): Transcript {
  checkValues(source);
  const top: Part = [[], source.value];
  const parts = (source.value.steps as JsonObject[] | undefined)?.map(
    (step, index): Part => [['steps', index], step],
  ) ?? [top];
  for (const part of new Set([top, ...parts])) checkChecks(part, source);
  const place = source.place(['name']);
  const sources = parts.map(([path]) => ({
    file,
    name: source.value.name as string,
    index: path[1] as number | undefined,
    place: source.place(path).replace(/:\d+$/, ''),
  }));
  return [top, ...parts].some(([, step]) => REPLY_KEYS.some((key) => key in step))
    ? { place, sources, recorded: recordedCase(source, top, parts, rules) }
    : { place, sources, live: liveCase(source, top, parts, rules) };
}

/** Adds the steps of a transcript to the one that it continues. */
function append(whole: Transcript | undefined, part: Transcript, source: Source): void {
  if (!whole || !('recorded' in whole) || !('recorded' in part))
    source.fail(['continues'], `no recorded transcript named ${source.value.continues} was loaded before this one`);
  const { recorded } = whole;
  recorded.steps.push(...part.recorded.steps);
  recorded.findings.push(...part.recorded.findings);
  recorded.recordedValues = { ...recorded.recordedValues, ...part.recorded.recordedValues };
  recorded.supply = { ...recorded.supply, ...part.recorded.supply };
  whole.sources.push(...part.sources);
}

/** Loads files and folders. `taken` holds names that are already in use. */
export function loadTranscripts(
  paths: string[],
  rules: ReadonlySet<string>,
  { maxBytes, taken = [] }: { maxBytes?: number; taken?: string[] } = {},
): Transcript[] {
  const places = new Map(taken.map((name) => [name, 'a built-in case']));
  const wholes = new Map<Json | undefined, Transcript>();
  return transcriptFiles(paths).flatMap((file) => {
    const sources = readYaml<JsonObject>(file, transcriptSchema, { maxBytes });
    if (sources.length === 0) throw new UsageError(`${file}:1:1: the file holds no case`);
    return sources.flatMap((source) => {
      const name = source.value.name as string;
      if (places.has(name)) source.fail(['name'], `duplicate name ${name}, already used by ${places.get(name)}`);
      places.set(name, source.place(['name']));
      const transcript = transcriptOf(file, source, rules);
      const { continues } = source.value;
      if (continues !== undefined) append(wholes.get(continues), transcript, source);
      wholes.set(name, wholes.get(continues) ?? transcript);
      return continues === undefined ? [transcript] : [];
    });
  });
}
