import { changesBetween } from '../../../model/changes.ts';
import { dig, isObject, type Json, type JsonObject, jsonText, objectsOf } from '../../../model/json.ts';
import { mayBeSame } from '../../../protocol/redacted.ts';
import { compareSchemas, defaultsIn, type Listed, membersOnlyIn } from '../../../schema/compare/index.ts';
import { breaking, type Note, undecided } from './change.ts';

/** A descriptor, and the revision under which it was listed. */
export type Version = { item: JsonObject; revision: string };

const WITNESS_LENGTH = 2_000;

/** Key order and redaction make no difference. */
export function differ(one: Json | undefined, other: Json | undefined): boolean {
  if (jsonText(one) === jsonText(other)) return false;
  return changesBetween(one, other).some(
    ({ before, after }) => before === undefined || after === undefined || !mayBeSame(before, after),
  );
}

/** Callers write a tool's input, so it may only widen. They read its output, which may only narrow. */
const SIDES = {
  input: {
    member: 'inputSchema',
    kind: 'input-narrowed',
    message: 'arguments that were valid are now refused',
    harmless: 'it accepts more than before',
  },
  output: {
    member: 'outputSchema',
    kind: 'output-widened',
    message: 'a result may now be one that the old schema refuses',
    harmless: 'its results are described more narrowly',
  },
};

function shown(value: Json): string {
  const text = jsonText(value);
  return text.length > WITNESS_LENGTH
    ? `${text.slice(0, WITNESS_LENGTH).toWellFormed()}… (${text.length} characters)`
    : text;
}

function schemaNotes(side: keyof typeof SIDES, before: Version, after: Version): Note[] {
  const { member, kind, message, harmless } = SIDES[side];
  if (!differ(before.item[member], after.item[member])) return [];
  if (!isObject(before.item[member])) return [{ effect: 'added', path: side, message: `it now has an ${member}` }];
  const [old, now] = [before, after].map(({ item, revision }) => ({
    schema: item[member] ?? { type: dig(before.item[member], 'type') },
    revision,
  })) as [Listed, Listed];
  const [sender, receiver] = side === 'input' ? [old, now] : [now, old];
  const { witnesses, doubt } = compareSchemas(sender, receiver, { declaredOnly: side === 'input' });
  const at = (path: string) => (/^(\[|$)/.test(path) ? side + path : `${side}.${path}`);
  if (after.item[member] === undefined)
    return [
      breaking(kind, `the ${member} is gone`, { path: side, example: witnesses[0] && shown(witnesses[0].value) }),
    ];

  const notes = witnesses.map(({ value, path, keyword }) =>
    breaking(kind, keyword ? `${message} (${keyword})` : message, { path: at(path), example: shown(value) }),
  );
  if (doubt)
    notes.push(
      undecided(`it cannot be told whether the ${side} is compatible: ${doubt.reason}`, { path: at(doubt.path) }),
    );
  const told = new Set(notes.map(({ path }) => path));
  const onlyIn = (one: Listed, other: Listed) =>
    membersOnlyIn(one, other)
      .map(at)
      .filter((path) => !told.has(path));
  const dropped = 'a member is no longer declared, so the server may ignore or omit it';
  notes.push(
    ...onlyIn(old, now).map((path) => undecided(dropped, { rule: 'against.member-undeclared', path })),
    ...onlyIn(now, old).map((path): Note => ({ effect: 'added', path, message: 'a new member' })),
  );
  const redefaulted = 'its default has changed, so a call that leaves it out may do something else';
  for (const { path, values } of side === 'input' ? defaultsIn(old, now) : [])
    if (differ(...values) && !told.has(at(path))) notes.push(undecided(redefaulted, { path: at(path) }));
  const isLooser = notes.length === 0 && compareSchemas(receiver, sender).witnesses.length > 0;
  return isLooser ? [{ effect: 'changed', path: side, message: harmless }] : notes;
}

export function toolNotes(before: Version, after: Version): Note[] {
  const changed = (test: (item: JsonObject) => boolean) => test(before.item) && !test(after.item);
  return [
    ...(changed((item) => dig(item, 'annotations', 'readOnlyHint') === true)
      ? [breaking('read-only-lost', 'it is no longer marked read-only')]
      : []),
    ...schemaNotes('input', before, after),
    ...schemaNotes('output', before, after),
  ];
}

export function promptNotes(before: Version, after: Version): Note[] {
  const [old, now] = [before, after].map(
    ({ item }) => new Map(objectsOf(item.arguments).map(({ name, required }) => [String(name), required === true])),
  ) as [Map<string, boolean>, Map<string, boolean>];
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((name): Note[] => {
    const path = `arguments.${name}`;
    if (now.get(name) && !old.get(name))
      return [breaking('prompt-argument-required', 'an argument is newly required', { path })];
    if (!old.has(name)) return [{ effect: 'added', path, message: 'a new optional argument' }];
    const message = 'an argument is no longer declared, so the server may ignore it';
    return now.has(name) ? [] : [undecided(message, { rule: 'against.member-undeclared', path })];
  });
}
