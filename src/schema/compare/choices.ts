import { arrayOf, entriesOf } from '../../model/json.ts';
import type { Fault, Kind } from './goal.ts';
import type { Part } from './part.ts';

// What it takes for a value to meet a part, or to fail it, with the logic of schemas spelled out as choices.

/** `either` lists alternatives, each of which is several demands. */
export type Demand = { meet: Part } | { fail: Part } | { fault: Fault } | { either: Demand[][] };

const NUMERIC = ['minimum', 'exclusiveMinimum', 'maximum', 'exclusiveMaximum', 'multipleOf', 'format'];
/** The keywords that can refuse each kind of value, besides those that any kind can fail. */
const KEYWORDS: Partial<Record<Kind, string>> = {
  string: 'minLength maxLength pattern format',
  integer: NUMERIC.join(' '),
  fraction: NUMERIC.join(' '),
  array: 'prefixItems items minItems maxItems uniqueItems contains unevaluatedItems',
  object: `required properties patternProperties additionalProperties propertyNames minProperties maxProperties
    unevaluatedProperties`,
};
const FOR_ANY_KIND = ['const', 'enum', '$ref', '$dynamicRef', '$recursiveRef'];

const meet = (part: Part): Demand => ({ meet: part });
const fail = (part: Part): Demand => ({ fail: part });

export function allows({ schema, own: { type } }: Part, kind: Kind): boolean {
  const names = kind === 'integer' ? ['integer', 'number'] : [kind === 'fraction' ? 'number' : kind];
  return schema !== false && (type === undefined || [type].flat().some((name) => names.includes(name as string)));
}

/** What a value must do to meet a part, besides meeting its own keywords. */
export function toMeet(part: Part): Demand[] {
  const { own, target } = part;
  const demands = [...(target ? [target] : []), ...part.list('allOf')].map(meet);
  if (own.not !== undefined) demands.push(fail(part.at(own.not)));
  if (own.anyOf) demands.push({ either: part.list('anyOf').map((branch) => [meet(branch)]) });
  if (own.oneOf) {
    const branches = part.list('oneOf');
    const only = (chosen: number) => branches.map((branch, index) => (index === chosen ? meet : fail)(branch));
    demands.push({ either: branches.map((_, index) => only(index)) });
  }
  if (own.if !== undefined) {
    const [condition, then, otherwise] = [part.at(own.if), part.at(own.then), part.at(own.else)];
    demands.push({ either: [[fail(condition), meet(otherwise)], [condition, then].map(meet)] });
  }
  return demands;
}

function faultsOf(part: Part, keyword: string): Fault[] {
  const operand = part.own[keyword];
  const at = (keys: (string | number)[]) => keys.map((key) => ({ part, keyword, key }));
  if (operand === undefined || (keyword === '$ref' && part.target) || (keyword === 'uniqueItems' && !operand))
    return [];
  if (keyword === 'required') return at(arrayOf(operand) as string[]);
  if (keyword === 'prefixItems') return at([...arrayOf(operand).keys()]);
  if (keyword === 'properties' || keyword === 'patternProperties') return at(entriesOf(operand).map(([name]) => name));
  return [{ part, keyword }];
}

/** Every way in which a value of a kind that the part allows can fail it. */
export function* toFail(part: Part, kind: Kind): Generator<Demand[]> {
  const { own, target } = part;
  for (const keyword of [...(KEYWORDS[kind]?.split(/\s+/) ?? []), ...FOR_ANY_KIND])
    for (const fault of faultsOf(part, keyword)) yield [{ fault }];
  for (const inner of [...(target ? [target] : []), ...part.list('allOf')]) yield [fail(inner)];
  if (own.not !== undefined) yield [meet(part.at(own.not))];
  for (const keyword of ['anyOf', 'oneOf']) if (own[keyword]) yield part.list(keyword).map(fail);
  const branches = part.list('oneOf').filter((branch) => allows(branch, kind));
  for (const [index, one] of branches.slice(0, -1).entries())
    yield [meet(one), { either: branches.slice(index + 1).map((other) => [meet(other)]) }];
  if (own.if === undefined) return;
  yield [meet(part.at(own.if)), fail(part.at(own.then))];
  yield [fail(part.at(own.if)), fail(part.at(own.else))];
}
