import type { Json, JsonObject, JsonPath } from '../model/json.ts';
import { dig } from '../model/json.ts';
import type { Offer } from './knowledge.ts';
import { LIKELY, matchesFor } from './match.ts';
import { hazardOf } from './meaning.ts';
import type { Column, Pool, Seen } from './pool.ts';
import type { Slot } from './slots.ts';
import { hasType, isReference, listedIn } from './slots.ts';
import { isCursorName } from './words.ts';
/** Valid arguments, and what was put in each slot. */
export interface Proposal {
  values: JsonObject;
  choices: [Slot, Offer][];
  /** It names a record or a file for which nothing speaks, so it is worth waiting for the pool to grow. */
  isGuess: boolean;
}

/** Arguments of some shape, and what could go into each of their slots. */
export interface Menu {
  values: JsonObject;
  offered: [Slot, Offer[]][];
}

export const refers = (slot: Slot): boolean => isReference(slot) || hazardOf(slot) === 'path';

function withValue(root: Json | undefined, [step, ...rest]: JsonPath, value: Json): Json {
  if (step === undefined) return value;
  const member = withValue(dig(root, step), rest, value);
  return Array.isArray(root) ? root.with(step as number, member) : { ...(root as JsonObject), [step]: member };
}

/** The first offer, unless another was seen together with what the other slots hold, or the first is taken. */
function offerBeside(others: Seen[], slot: Slot, offers: Offer[], pool: Pool): Offer {
  const first = offers[0] as Offer;
  if (!first.seen || !first.likely || others.length === 0) return first;
  const free = offers.filter(({ likely, seen }) => likely && !others.includes(seen as Seen));
  const lineage = others.flatMap((other) => other.lineage);
  const together = matchesFor(slot, pool)
    .filter(({ seen, score }) => score >= LIKELY && lineage.includes(seen.record))
    .flatMap(({ seen }) => free.find(({ value }) => String(value) === String(seen.value)) ?? []);
  return together[0] ?? free[0] ?? first;
}

/** Fills each slot, except one whose value is `fixed` already. */
export function proposalFrom({ values, offered }: Menu, pool: Pool, fixed?: [Slot, Offer]): Proposal {
  const choices = fixed ? [fixed] : [];
  // The value that was learnt last is the furthest along a chain, and decides the others.
  const latest = ([, [first]]: [Slot, Offer[]]): number => (first?.likely ? (first.seen?.record ?? -1) : -1);
  for (const [slot, offers] of offered.toSorted((a, b) => latest(b) - latest(a))) {
    const others = choices.flatMap(([, { seen }]) => seen ?? []);
    if (slot !== fixed?.[0]) choices.push([slot, offerBeside(others, slot, offers, pool)]);
  }
  return {
    values: choices.reduce<Json>((all, [{ path }, { value }]) => withValue(all, path, value), values) as JsonObject,
    choices,
    isGuess: choices.some(([slot, { likely }]) => !likely && refers(slot)),
  };
}

/** Where the page after a result starts, by what the result said, or else by counting its records. */
function nextStart(slot: Slot, sent: Json | undefined, given: Column[]): Offer | undefined {
  const name = slot.words.join(' ');
  const isCursor = isCursorName(slot.words);
  if (!isCursor && !/^(page( number)?|offset|skip|start( index)?)$/.test(name)) return undefined;
  const isNext = ({ words }: Column): boolean =>
    isCursor ? isCursorName(words) && !/^prev/.test(words[0] ?? '') : words.join(' ') === `next ${name}`;
  const told = given
    .filter(isNext)
    .flatMap(({ values }) => values)
    .find(({ value }) => value !== sent);
  if (told) return { value: told.value, source: 'server', exchange: told.exchange, seen: told, likely: true };
  // Records are counted by their keys, and a list of bare values by its items.
  const counted = given.filter(({ kind, values }) => values.length > (kind ? 0 : 1));
  const keys = counted.filter(({ kind }) => kind);
  const records = Math.max(0, ...(keys.length > 0 ? keys : counted).map(({ values }) => values.length));
  if (isCursor || records === 0 || !hasType(slot, 'integer', 'number')) return undefined;
  const [first] = listedIn(slot, 'default');
  const value = name.startsWith('page') ? Number(sent ?? first ?? 1) + 1 : Number(sent ?? 0) + records;
  return { value, source: 'meaning', likely: true };
}

/** The same call for the page after the one that `exchange` returned. */
export function nextPageOf({ values, choices }: Proposal, exchange: number, optional: Slot[], pool: Pool): Proposal[] {
  const given = pool.columns.map((column) => ({
    ...column,
    values: column.values.filter((seen) => seen.exchange === exchange && !seen.accepted),
  }));
  const required = choices.map(([slot]) => slot).filter(({ path }) => path.length === 1);
  return [...optional, ...required].flatMap((slot): Proposal[] => {
    const offer = nextStart(slot, values[slot.name], given);
    const others = choices.filter(([{ name }]) => name !== slot.name);
    return offer
      ? [{ values: { ...values, [slot.name]: offer.value }, choices: [...others, [slot, offer]], isGuess: false }]
      : [];
  });
}
