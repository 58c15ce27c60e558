import { arrayOf, dig, entriesOf, type Json } from '../../model/json.ts';
import {
  type Attempts,
  type Case,
  type Cause,
  doubtAbout,
  type Fault,
  isFound,
  type Solver,
  sizeRange,
} from './goal.ts';
import type { Part } from './part.ts';

const MOST_MEMBERS = 1_001;
/** The keywords that refuse an object for some member, without saying which. */
const ABOUT_SOME_MEMBER = ['additionalProperties', 'patternProperties', 'propertyNames', 'unevaluatedProperties'];

/** A member that must be present, and the part, if any, that must refuse its value. */
type Member = { name: string; fault: Fault; fails: Part[] };

const requiredIn = (parts: Part[]): string[] => parts.flatMap(({ own }) => arrayOf(own.required) as string[]);
const declaredIn = (parts: Part[]): string[] => [
  ...new Set([...parts.flatMap(({ own }) => entriesOf(own.properties).map(([name]) => name)), ...requiredIn(parts)]),
];
const patternsOf = ({ own }: Part): string[] => entriesOf(own.patternProperties).map(([pattern]) => pattern);
const isClosed = (part: Part): boolean => part.own.additionalProperties === false && patternsOf(part).length === 0;

/** The subschemas that a part gives a member by its name or by a pattern. */
export function namedParts(part: Part, name: string, solver: Pick<Solver, 'matches'>): Part[] {
  const stated = dig(part.own.properties, name);
  const patterned = part.named('patternProperties').filter(([pattern]) => solver.matches(pattern, name));
  return [...(stated === undefined ? [] : [part.at(stated)]), ...patterned.map(([, inner]) => inner)];
}

function memberParts(parts: Part[], name: string, solver: Solver): Part[] {
  return parts.flatMap((part) => {
    const named = namedParts(part, name, solver);
    return named.length > 0 ? named : part.at(part.own.additionalProperties);
  });
}

function freshName(taken: string[]): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? 'extra' : `extra${number}`;
    if (!taken.includes(name)) return name;
  }
}

/** Builds the smallest object with these members. */
function* filled(one: Case, members: Member[], solver: Solver): Attempts {
  const { meets, faults } = one;
  const absent = faults.flatMap(({ keyword, key }) => (keyword === 'required' ? String(key) : []));
  const names = new Set([...members.map(({ name }) => name), ...requiredIn(meets)]);
  const [least, most] = sizeRange(one, 'Properties');
  if (absent.some((name) => names.has(name)) || Math.max(least, names.size) > most) return;
  const solved = (name: string) =>
    solver.solve({
      meets: memberParts(meets, name, solver),
      fails: members.flatMap((member) => (member.name === name ? member.fails : [])),
    });
  if ([...names].some((name) => solved(name) === undefined)) return;

  const spare = declaredIn(meets).filter((name) => !absent.includes(name));
  if (meets.some(isClosed) && spare.length < least) return;
  for (let tried = 0; names.size < least && tried < MOST_MEMBERS; tried++) {
    const name = spare[tried] ?? `extra${tried}`;
    if (isFound(solved(name))) names.add(name);
  }
  const [first] = faults;
  const blamed = members.find(({ fault }) => fault === first);
  const named = blamed?.name ?? (first?.keyword === 'required' ? first.key : undefined);
  let cause: Cause = { steps: named === undefined ? [] : [named], keyword: first?.keyword };
  const entries: [string, Json][] = [];
  for (const name of names) {
    const result = solved(name);
    if (!isFound(result)) return yield result ? { ...result, steps: [name, ...result.steps] } : doubtAbout(faults);
    entries.push([name, result.value]);
    if (name === named && blamed?.fails.some(({ schema }) => schema !== false))
      cause = { ...result.cause, steps: [name, ...result.cause.steps] };
  }
  yield { value: Object.fromEntries(entries), cause };
}

/** Whether no member that `meets` leave undeclared can have the fault, whatever its name. */
function sparesUndeclared({ part, keyword, key }: Fault, refusing: Part, meets: Part[], solver: Solver): boolean {
  if (meets.some(isClosed)) return true;
  if (keyword === 'propertyNames') return false;
  return meets.some((other) => {
    const patterned = other.named('patternProperties');
    const same = patterned.filter(([pattern]) => pattern === key);
    const rest = patterned.filter(([pattern]) => key !== undefined || !patternsOf(part).includes(pattern));
    const possible = same.length > 0 ? same : [...rest, ['', other.at(other.own.additionalProperties)] as const];
    return possible.every(([, inner]) => solver.solve({ meets: [inner], fails: [refusing] }) === undefined);
  });
}

/** Tries each member that could have the first of the `open` faults. */
function* choosing(one: Case, members: Member[], [fault, ...open]: Fault[], solver: Solver): Attempts {
  if (!fault) return yield* filled(one, members, solver);
  const { meets, faults } = one;
  const { part, keyword, key } = fault;
  const refusing = part.at(key === undefined ? part.own[keyword] : dig(part.own[keyword], key));
  const naming = meets.map((other) => other.at(other.own.propertyNames));
  const byName = keyword === 'propertyNames' ? [refusing] : [];
  const patterned = key === undefined ? [] : [part.at({ pattern: key })];
  const invented = solver.solve({ kind: 'string', meets: [...naming, ...patterned], fails: byName });
  if (!invented) return;

  const known = [...declaredIn(meets), ...members.map(({ name }) => name)];
  const fresh = freshName([...known, ...declaredIn(faults.map((other) => other.part))]);
  const hasFault = (name: string): boolean => {
    if (keyword === 'propertyNames')
      return solver.solve({ meets: [part.at({ const: name })], fails: byName }) !== undefined;
    return key === undefined ? namedParts(part, name, solver).length === 0 : solver.matches(String(key), name);
  };
  for (const name of new Set([...known, fresh, ...(isFound(invented) ? [invented.value as string] : [])])) {
    const fails = keyword === 'propertyNames' ? [] : [refusing];
    if (hasFault(name)) yield* choosing(one, [...members, { name, fault, fails }], open, solver);
  }
  // Without patterns, the fresh name stands for every undeclared one.
  const isExact =
    keyword === 'additionalProperties' && [part, ...meets].every((other) => patternsOf(other).length === 0);
  if (!isExact && !sparesUndeclared(fault, refusing, meets, solver)) yield doubtAbout([fault]);
}

export function* objectAttempts(one: Case, solver: Solver): Attempts {
  const members = one.faults
    .filter(({ keyword }) => keyword === 'properties')
    .map((fault): Member => {
      const name = String(fault.key);
      return { name, fault, fails: [fault.part.at(dig(fault.part.own.properties, name))] };
    });
  if (members.some(({ name }) => solver.isNeverSent(one.meets, name))) return;
  yield* choosing(
    one,
    members,
    one.faults.filter(({ keyword }) => ABOUT_SOME_MEMBER.includes(keyword)),
    solver,
  );
}
