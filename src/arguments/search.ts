import { dig, type Json, type JsonObject, type JsonPath, jsonText } from '../model/json.ts';
import { withinBudget } from '../schema/budget.ts';
import { declaredNames, readingsOf, requiredNames } from '../schema/readings.ts';
import { fitsProperty, sampleArguments } from '../schema/sample.ts';
import { treeOf } from '../schema/tree.ts';
import { LIKELY, matchesFor } from './match.ts';
import { hazardOf } from './meaning.ts';
import type { Offer, Refusal } from './offers.ts';
import type { Operation } from './operation.ts';
import type { Pool } from './pool.ts';
import { isReference, listedIn, type Slot, slotAt, slotsOf } from './slots.ts';
import { isCursorName } from './words.ts';

/** Valid arguments, and what was put in each slot. */
export interface Proposal {
  values: JsonObject;
  choices: [Slot, Offer][];
  /** It names a record or a file for which nothing speaks, so it is worth waiting for the pool to grow. */
  isGuess: boolean;
}

/** Generated arguments with some set of members, whose values are then replaced by better ones. */
interface Outline {
  values: JsonObject;
  slots: Slot[];
}

/** How many values of one slot are tried while the others stay as they are. */
const MOST_ALTERNATIVES = 12;

const keyOf = ({ path }: Slot, value: Json = null): string => jsonText([path, value]);
const refers = (slot: Slot): boolean => isReference(slot) || hazardOf(slot) === 'path';

function withValue(root: Json | undefined, [step, ...rest]: JsonPath, value: Json): Json {
  if (step === undefined) return value;
  const member = withValue(dig(root, step), rest, value);
  return Array.isArray(root) ? root.with(step as number, member) : { ...(root as JsonObject), [step]: member };
}

const mentions = (text: string, word: string): boolean =>
  word !== '' &&
  new RegExp(
    `(?<![\\w-])${word.slice(0, 200).replace(/\W/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`)}(?![\\w/-])`,
    'i',
  ).test(text);

/** The search for arguments that one operation accepts. It remembers what was tried, and what refusals blamed. */
export class Search {
  readonly successes: Proposal[] = [];
  /** The first arguments that were refused. */
  first?: Proposal;
  readonly #tried = new Set<string>();
  readonly #outlines = new Map<string, Outline | undefined>();
  readonly #refusals: (Refusal & { blamed: string[] })[] = [];
  readonly #blame = new Map<string, number>();
  #optional?: Slot[];
  #isTooSlow = false;

  constructor(
    readonly operation: Operation,
    readonly pool: Pool,
    readonly offersFor: (slot: Slot, refusals: Refusal[]) => Offer[],
    readonly budgetMs: number,
  ) {}

  /** A schema that used up the budget once would do so every time. */
  #guarded<T>(work: () => T[]): T[] {
    const done = this.#isTooSlow ? { value: [] } : withinBudget(this.budgetMs, work);
    if ('value' in done) return done.value;
    this.#isTooSlow = true;
    return [];
  }

  offers(slot: Slot): Offer[] {
    return this.#guarded(() => this.#offers(slot));
  }

  #offers(slot: Slot): Offer[] {
    const refusals = this.#refusals.filter(({ blamed }) => blamed.length === 0 || blamed.includes(keyOf(slot)));
    const blame = ({ value }: Offer): number => this.#blame.get(keyOf(slot, value)) ?? 0;
    return this.offersFor(slot, refusals).sort((a, b) => blame(a) - blame(b));
  }

  get #optionalSlots(): Slot[] {
    this.#optional ??= this.#guarded(() => {
      const tree = treeOf(this.operation.schema);
      const [reading = []] = readingsOf(tree, [this.operation.schema]);
      const names = declaredNames(reading).filter((name) => !requiredNames(reading).includes(name));
      return names.slice(0, 50).map((name) => slotAt(this.operation, [name], tree));
    });
    return this.#optional;
  }

  #outline(optional: Slot[]): Outline | undefined {
    const names = optional.map(({ name }) => name);
    const key = jsonText(names);
    if (!this.#outlines.has(key)) {
      const { schema } = this.operation;
      const required = [...new Set([...requiredNames([schema]), ...names])];
      const values = sampleArguments(names.length > 0 ? { ...schema, required } : schema, this.budgetMs);
      const isEmpty = Object.keys(values ?? {}).length === 0;
      this.#outlines.set(
        key,
        values && { values, slots: isEmpty ? [] : this.#guarded(() => slotsOf(this.operation, values)) },
      );
    }
    return this.#outlines.get(key);
  }

  /** The required members; after a refusal also those that it names, those that the pool can fill, and all. */
  #outlinesToTry(): Outline[] {
    if (this.#refusals.length === 0) return [this.#outline([]) ?? []].flat();
    const optional = this.#optionalSlots.filter(({ words }) => !isCursorName(words));
    const named = optional.filter(({ name }) => this.#refusals.some(({ text }) => mentions(text, name)));
    const known = optional.filter((slot) => (matchesFor(slot, this.pool)[0]?.score ?? 0) >= LIKELY);
    // An optional switch of a write may be `force` or `recursive`, which a generated `false` leaves off.
    const sets = [named, ...named.slice(0, 3).map((slot) => [slot]), [], known, optional];
    return [...new Set(sets.flatMap((set) => this.#outline(set) ?? []))];
  }

  /** Takes the first offer for each slot, except that values which were seen together stay together. */
  #choose(offered: [Slot, Offer[]][], fixed?: [Slot, Offer]): [Slot, Offer][] {
    const chosen = new Map(fixed && [fixed]);
    // The value that was learnt last is the furthest along a chain, and decides the others.
    const latest = ([, [first]]: [Slot, Offer[]]): number => (first?.likely ? (first.seen?.record ?? -1) : -1);
    for (const [slot, offers] of offered.toSorted((a, b) => latest(b) - latest(a))) {
      const [first] = offers;
      if (!first || chosen.has(slot)) continue;
      const others = [...chosen.values()].filter(({ seen }) => seen);
      const unused =
        first.seen && first.likely
          ? offers.filter(({ likely, seen }) => likely && !others.some((other) => other.seen === seen))
          : [];
      const lineage = others.flatMap(({ seen }) => seen?.lineage ?? []);
      const related =
        unused.length === 0 || lineage.length === 0
          ? []
          : matchesFor(slot, this.pool).filter(({ seen, score }) => score >= LIKELY && lineage.includes(seen.record));
      const together = related
        .map(({ seen }) => unused.find(({ value }) => String(value) === String(seen.value)))
        .find(Boolean);
      chosen.set(slot, together ?? unused[0] ?? first);
    }
    return [...chosen];
  }

  /** The best choice for each outline, and then the choices that differ from those in one slot. */
  *#proposals(outlines: Outline[], varies: (slot: Slot, offer: Offer) => boolean): Generator<Proposal> {
    const filled = outlines
      .map(({ values, slots }) => {
        const offered =
          slots.length === 0
            ? []
            : this.#guarded(() => slots.map((slot): [Slot, Offer[]] => [slot, this.#offers(slot)]));
        return { values, offered: offered.toSorted(([a], [b]) => Number(refers(b)) - Number(refers(a))) };
      })
      // Where no value is safe, the generated one is not sent either.
      .filter(({ offered }) => !this.#isTooSlow && offered.every(([, offers]) => offers.length > 0));
    const proposal = ({ values, offered }: (typeof filled)[number], fixed?: [Slot, Offer]): Proposal => {
      const choices = this.#choose(offered, fixed);
      return {
        values: choices.reduce<Json>((all, [{ path }, { value }]) => withValue(all, path, value), values) as JsonObject,
        choices,
        isGuess: choices.some(([slot, { likely }]) => !likely && refers(slot)),
      };
    };
    for (const one of filled) yield proposal(one);
    for (let rank = 0; rank < MOST_ALTERNATIVES; rank++)
      for (const one of filled.slice(0, 2))
        for (const [slot, offers] of one.offered) {
          const offer = offers[rank];
          // What another call has accepted under the same name is not the trouble.
          const isSettled =
            this.successes.length === 0 &&
            offers[0]?.seen?.accepted &&
            offers[0].seen.name === slot.name &&
            !this.#blame.has(keyOf(slot, offers[0].value));
          if (offer && !isSettled && varies(slot, offer)) yield proposal(one, [slot, offer]);
        }
    // A condition across members may rule out every better value.
    for (const { values, offered } of filled)
      if (
        offered.every(([slot, offers]) =>
          offers.some(({ value }) => jsonText(value) === jsonText(dig(values, ...slot.path))),
        )
      )
        yield { values, choices: [], isGuess: true };
  }

  #firstNew(proposals: Iterable<Proposal>): Proposal | undefined {
    for (const proposal of proposals) {
      const { values, choices } = proposal;
      if (this.#tried.has(jsonText(values))) continue;
      if (choices.length === 0 || fitsProperty(this.operation.schema, [], {}, values, this.budgetMs)) return proposal;
      this.#tried.add(jsonText(values));
    }
    return undefined;
  }

  /** The best arguments that have not been tried. */
  next(): Proposal | undefined {
    return this.#firstNew(this.#proposals(this.#outlinesToTry(), () => true));
  }

  /** After a success: the same call for the next page, if its result offered one. */
  nextPage(): Proposal | undefined {
    const last = this.successes.at(-1);
    const pages = this.#optionalSlots.flatMap((slot): Proposal[] => {
      const isNumbered = /^(page( number)?|offset|skip)$/.test(slot.words.join(' '));
      if (!last || !(isNumbered || isCursorName(slot.words))) return [];
      const own = matchesFor(slot, this.pool).filter(
        ({ seen, column }) => seen.from === this.operation.name && (!isNumbered || column.words[0] === 'next'),
      );
      const offers = this.offers(slot).filter(({ seen }) => own.some((match) => match.seen === seen));
      return offers.map((offer) => ({
        values: { ...last.values, [slot.name]: offer.value },
        choices: [...last.choices.filter(([other]) => other !== slot), [slot, offer]],
        isGuess: false,
      }));
    });
    return this.#firstNew(pages.slice(-1));
  }

  /** After a success: the same call for another record. */
  nextRecord(): Proposal | undefined {
    const [first] = this.successes;
    if (!first?.choices.some(([, { seen }]) => seen)) return undefined;
    const outline = { values: first.values, slots: first.choices.map(([slot]) => slot) };
    return this.#firstNew(this.#proposals([outline], (_, { seen, likely }) => seen !== undefined && likely === true));
  }

  /** Arguments that came from elsewhere, such as the config, with a choice for each slot. */
  adopt(values: JsonObject, offerOf: (slot: Slot, value: Json) => Offer): Proposal {
    const slots = this.#guarded(() => slotsOf(this.operation, values));
    return {
      values,
      choices: slots.map((slot) => [slot, offerOf(slot, dig(values, ...slot.path) as Json)]),
      isGuess: false,
    };
  }

  noteSuccess(proposal: Proposal): void {
    this.#tried.add(jsonText(proposal.values));
    this.successes.push(proposal);
  }

  /** A refusal blames the slots whose value it quotes, or else those that it names. */
  noteRefusal(proposal: Proposal, text: string, exchange: number): void {
    const { values, choices } = proposal;
    this.first ??= proposal;
    this.#tried.add(jsonText(values));
    const quoted = choices.filter(([, { value }]) => String(value).length > 1 && mentions(text, String(value)));
    const named = choices.filter(([{ name }]) => mentions(text, name) || mentions(text, name.replaceAll('_', ' ')));
    const blamed = [quoted.filter((one) => named.includes(one)), quoted, named].find((some) => some.length > 0) ?? [];
    for (const [slot, { value }] of blamed)
      this.#blame.set(keyOf(slot, value), (this.#blame.get(keyOf(slot, value)) ?? 0) + 1);
    // Leaving a URL out has already tried its default, which may not be reachable.
    for (const slot of this.#optionalSlots)
      for (const value of listedIn(slot, 'default'))
        if (hazardOf(slot) === 'url') this.#blame.set(keyOf(slot, value), 1);
    const own = [
      ...choices.flatMap(([{ name }, { value }]) => [name, String(value)]),
      ...this.#optionalSlots.map(({ name }) => name),
      this.operation.name,
    ];
    this.#refusals.push({ text, exchange, own, blamed: blamed.map(([slot]) => keyOf(slot)) });
    this.#refusals.splice(0, this.#refusals.length - MOST_ALTERNATIVES);
  }
}
