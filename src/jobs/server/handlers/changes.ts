import type { Offer } from '../../../arguments/knowledge.ts';
import { hazardOf } from '../../../arguments/meaning.ts';
import type { Operation } from '../../../arguments/operation.ts';
import { isHarmless } from '../../../arguments/safety.ts';
import { type Slot, slotAt } from '../../../arguments/slots.ts';
import type { Arguments } from '../../../arguments/source.ts';
import { groupBy } from '../../../model/collections.ts';
import { arrayOf, dig, isObject, type Json, type JsonObject, type JsonPath, jsonText } from '../../../model/json.ts';
import { withinBudget } from '../../../schema/budget.ts';
import { take } from '../../../schema/candidates.ts';
import { declaredNames, itemSchemas, memberSchemas, readingsOf, requiredNames } from '../../../schema/readings.ts';
import { limitsOf } from '../../../schema/sample-scalars.ts';
import type { Tree } from '../../../schema/tree.ts';
import { ACCENTED, ANYTHING, numberEdges, textEdges } from './edges.ts';
import { fitsAll, listedIn, withValue } from './places.ts';

// The ways in which known-good arguments can be varied, one member at a time.

export interface Change {
  path: JsonPath;
  /** Undefined leaves the member out. */
  value: Json | undefined;
  /** A choice that the schema offers, a value that the server gave, an awkward value that often matters, or a rarer one. */
  kind: 'choice' | 'record' | 'common' | 'edge';
  /** The objects and arrays that must be put in place first, outermost first. */
  within: [JsonPath, Json][];
  /** The schemas of a member that may hold any made-up text or number. */
  free?: JsonObject[];
}

export interface Varying {
  operation: Operation;
  tree: Tree;
  source: Arguments;
  budgetMs: number;
  /** The server can be restarted, so it may be sent numbers that could keep it busy. */
  bold: boolean;
}

const DEEPEST = 5;
const BRANCHES = 8;
const OTHER_OFFERS = 8;
const MANY_ITEMS = 30;
const MOST_CHANGES = 3_000;

function typesOf(reading: JsonObject[]): Json[] {
  const stated = reading.find(({ type }) => type !== undefined)?.type;
  if (stated !== undefined) return [stated].flat();
  if (reading.some(({ properties }) => properties)) return ['object'];
  return reading.some(({ items }) => items) ? ['array'] : [];
}

class Walk {
  readonly #tree: Tree;

  constructor(readonly varying: Varying) {
    this.#tree = varying.tree;
  }

  #slot(reading: JsonObject[], path: JsonPath): Slot {
    return { ...slotAt(this.varying.operation, path, this.#tree), reading, schemas: reading };
  }

  /** The most natural value for a place, with only what is required inside it. */
  #usual(reading: JsonObject[] | undefined, path: JsonPath): Json | undefined {
    if (!reading || path.length > DEEPEST) return undefined;
    const inner = (schemas: Json[], key: string | number) =>
      this.#usual(take(readingsOf(this.#tree, schemas), 1)[0], [...path, key]);
    const types = typesOf(reading);
    if (types.includes('object'))
      return Object.fromEntries(
        requiredNames(reading).map((name) => [name, inner(memberSchemas(reading, name), name)]),
      );
    if (!types.includes('array')) return this.varying.source.offers(this.#slot(reading, path))[0]?.value;
    const length = Math.min(MANY_ITEMS, Math.max(1, ...limitsOf(reading, 'minItems')));
    return Array.from({ length }, (_, index) => inner(itemSchemas(reading, index), index)).filter(
      (item) => item !== undefined,
    );
  }

  *#scalars(
    reading: JsonObject[],
    path: JsonPath,
    types: Json[],
    current: Json | undefined,
  ): Generator<Pick<Change, 'value' | 'kind' | 'free'>> {
    const { source, bold, operation } = this.varying;
    const slot = this.#slot(reading, path);
    const offers = source.offers(slot);
    // Where an id with a prefix is in use, the others with that prefix are the records, and a name is a long shot.
    const kin = operation.mayWrite || hazardOf(slot) ? [] : source.pool.kinOf(current ?? offers[0]?.value);
    const isRecord = ({ likely, seen, value }: Offer) => likely && seen && (kin.length < 2 || /\d/.test(String(value)));
    // A tool that destroys is not tried on each of the server's records.
    const records = operation.effect === 'destroy' ? [] : offers.filter(isRecord);
    const others = offers.filter((offer) => !records.includes(offer) && (!offer.seen || operation.effect === 'read'));
    for (const { value } of offers.slice(0, 1)) yield { value, kind: 'choice' };
    for (const { value } of [...records, ...kin]) yield { value, kind: 'record' };
    for (const { value } of others.slice(0, OTHER_OFFERS)) yield { value, kind: 'edge' };

    const usual = String(offers[0]?.value ?? '');
    const edges = (values: Json[], free?: JsonObject[]) =>
      values.map((value) => ({ value, kind: 'edge' as const, free }));
    // Another number for a process or a port names something that is not ours.
    const hazard = hazardOf(slot) ?? (slot.words.includes('port') ? 'url' : undefined);
    if (!hazard && (types.includes('integer') || types.includes('number'))) {
      yield { value: 0, kind: 'common' };
      yield* edges(numberEdges(reading, slot.name, bold), reading);
    }
    if (types.length === 0 && !hazard) yield* edges(ANYTHING);
    if (!types.includes('string')) return;
    if (!hazard) {
      const isFree = reading.every(({ format }) => format === undefined);
      if (isFree) yield { value: ACCENTED, kind: 'common' };
      return yield* edges(
        textEdges(reading, usual).filter((text) => isHarmless(text, undefined, [])),
        isFree ? reading : undefined,
      );
    }
    // A longer name in the same folder, or on the same reserved host, leads nowhere else.
    const ours = String(offers.find(({ source }) => source === 'meaning')?.value ?? '');
    if (hazard === 'path' && /\w$/.test(ours))
      yield* edges([`${ours} é`, `${ours}.tar.gz`, ours.replace(/\.\w+$/, '')]);
    if (hazard === 'url' && /^https?:\/\/[^/]+\//.test(ours))
      yield* edges([`${ours}?a=%C3%A9&b#c`, new URL(ours).origin]);
    if (operation.effect === 'read') yield* edges(['']);
  }

  *#inside(reading: JsonObject[], path: JsonPath, value: Json, within: Change['within']): Generator<Change> {
    const at = (other: Json, kind: Change['kind']): Change => ({ path, value: other, kind, within });
    if (isObject(value)) {
      const [names, required] = [declaredNames(reading), requiredNames(reading)];
      for (const name of names) {
        const member = dig(value, name);
        if (member !== undefined && !required.includes(name))
          yield { path: [...path, name], value: undefined, kind: 'choice', within };
        yield* this.changes(memberSchemas(reading, name), [...path, name], member, within);
      }
      if (names.length === 0 && path.length > 0) for (const member of ANYTHING) yield at({ a: member }, 'edge');
    } else if (Array.isArray(value)) {
      yield at([], 'common');
      const inner = [...this.changes(itemSchemas(reading, 0), [...path, 0], value[0], within)];
      const others = inner.flatMap((change) => (change.path.length === path.length + 1 ? [change.value ?? null] : []));
      const most = Math.min(...limitsOf(reading, 'maxItems'), 200);
      const repeated = [2, 3, MANY_ITEMS, most].map((length) => Array.from({ length }, () => value[0] ?? null));
      const mixed = [1, 2, 3, MANY_ITEMS].map((more) => [...value, ...others.slice(0, more)]);
      for (const items of [...mixed, ...repeated]) yield at(items, 'edge');
      yield* inner;
    }
  }

  *changes(schemas: Json[], path: JsonPath, current: Json | undefined, within: Change['within']): Generator<Change> {
    if (path.length > DEEPEST) return;
    for (const reading of take(readingsOf(this.#tree, schemas), BRANCHES)) {
      const [types, listed] = [typesOf(reading), listedIn(reading)];
      const choices = [
        ...listed,
        ...(types.includes('boolean') ? [true, false] : []),
        ...(types.includes('null') ? [null] : []),
      ];
      const defaults = reading.flatMap((one) => (one.default === undefined ? [] : [one.default]));
      for (const value of [...choices, ...defaults]) yield { path, value, kind: 'choice', within };
      if (listed.length > 0) continue;
      if (types.includes('object') || types.includes('array')) {
        const isKept = typeof current === 'object' && current !== null && fitsAll(this.#tree, reading, current);
        const value =
          isKept && (isObject(current) || arrayOf(current).length > 0) ? current : this.#usual(reading, path);
        if (value === undefined) continue;
        if (value !== current) yield { path, value, kind: 'choice', within };
        yield* this.#inside(reading, path, value, value === current ? within : [...within, [path, value]]);
      }
      if (types.length === 0 || types.some((type) => ['string', 'number', 'integer'].includes(type as string)))
        for (const scalar of this.#scalars(reading, path, types, current))
          if (fitsAll(this.#tree, reading, scalar.value as Json)) yield { path, within, ...scalar };
    }
  }
}

export const keyOf = ({ path, value, within }: Change): string => jsonText([path, value ?? [value === null], within]);

/** The first of each group, then the second of each, and so on. */
export function inTurn<T>(groups: T[][]): T[] {
  return groups
    .flatMap((group) => group.map((item, round) => ({ item, round })))
    .sort((a, b) => a.round - b.round)
    .map(({ item }) => item);
}

/** Every single change to `base`. Members and kinds take turns, so that any first few are varied. Edges come last. */
export function changesOf(varying: Varying, base: JsonObject): Change[] {
  const walked = withinBudget(varying.budgetMs * 5, () =>
    take(new Walk(varying).changes([varying.operation.schema], [], base, []), MOST_CHANGES),
  );
  const all = 'value' in walked ? walked.value : [];
  const distinct = [...groupBy(all, keyOf).values()].map(([first]) => first as Change);
  const real = distinct.filter(({ path, value, within }) => within.length > 0 || dig(base, ...path) !== value);
  const spread = (some: Change[]) => inTurn([...groupBy(some, ({ path, kind }) => jsonText([path, kind])).values()]);
  return [...spread(real.filter(({ kind }) => kind !== 'edge')), ...spread(real.filter(({ kind }) => kind === 'edge'))];
}

export function applied(base: JsonObject, ...changes: Change[]): JsonObject {
  const settings = [
    ...new Set(changes.flatMap(({ within }) => within)),
    ...changes.map(({ path, value }) => [path, value] as const),
  ];
  return settings.reduce<Json | undefined>((root, [path, value]) => withValue(root, path, value), base) as JsonObject;
}
