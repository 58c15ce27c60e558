import { dig, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { withinBudget } from '../schema/budget.ts';
import { declaredNames, readingsOf, requiredNames } from '../schema/readings.ts';
import { fitsProperty, sampleArguments } from '../schema/sample.ts';
import { treeOf } from '../schema/tree.ts';
import type { Offer, Refusal } from './knowledge.ts';
import { LIKELY, matchesFor } from './match.ts';
import { hazardOf } from './meaning.ts';
import type { Operation } from './operation.ts';
import type { Pool } from './pool.ts';
import type { Menu, Proposal } from './proposal.ts';
import { nextPageOf, proposalFrom, refers } from './proposal.ts';
import { listedIn, type Slot, slotAt, slotsOf } from './slots.ts';
import { isCursorName } from './words.ts';

/** Generated arguments with some set of members, whose values are then replaced by better ones. */
interface Outline {
  values: JsonObject;
  slots: Slot[];
}

/** How many values of one slot are tried while the others stay as they are. */
const MOST_ALTERNATIVES = 12;

const keyOf = ({ path }: Slot, value: Json = null): string => jsonText([path, value]);

/** Whether a text holds a word, and not only as a part of a longer word or path. */
function mentions(text: string, word: string): boolean {
  const pieces = word === '' ? [] : text.toLowerCase().split(word.toLowerCase());
  return pieces.slice(1).some((after, index) => !/[\w-]$/.test(pieces[index] as string) && !/^[\w/-]/.test(after));
}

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
  #lastExchange = -1;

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
    const sets = [named, ...named.slice(0, 3).map((slot) => [slot]), [], known, optional];
    return [...new Set(sets.flatMap((set) => this.#outline(set) ?? []))];
  }

  /** The outlines for which every slot has a value. Where none is safe, the generated one is not sent either. */
  #menus(outlines: Outline[]): Menu[] {
    const menus = outlines.map(({ values, slots }): Menu => {
      const ordered = slots.toSorted((a, b) => Number(refers(b)) - Number(refers(a)));
      const fill = () => ordered.map((slot): [Slot, Offer[]] => [slot, this.#offers(slot)]);
      return { values, offered: slots.length === 0 ? [] : this.#guarded(fill) };
    });
    return menus.filter(({ offered }) => !this.#isTooSlow && offered.every(([, offers]) => offers.length > 0));
  }

  /** What another call has accepted under the same name is not why this one is refused. */
  #isSettled(slot: Slot, { seen, value }: Offer): boolean {
    const isAccepted = seen?.accepted === true && seen.name === slot.name;
    return isAccepted && this.successes.length === 0 && !this.#blame.has(keyOf(slot, value));
  }

  /** The best choice for each outline, and then the choices that differ from those in one slot. */
  *#proposals(outlines: Outline[], isWanted: (offer: Offer) => boolean): Generator<Proposal> {
    const menus = this.#menus(outlines);
    for (const menu of menus) yield proposalFrom(menu, this.pool);
    for (let rank = 0; rank < MOST_ALTERNATIVES; rank++)
      for (const menu of menus.slice(0, 2))
        for (const [slot, offers] of menu.offered) {
          const offer = offers[rank];
          if (offer && isWanted(offer) && !this.#isSettled(slot, offers[0] as Offer))
            yield proposalFrom(menu, this.pool, [slot, offer]);
        }
    // A condition across members may rule out every better value than the generated ones.
    for (const { values, offered } of menus) {
      const isOffered = ([{ path }, offers]: [Slot, Offer[]]): boolean =>
        offers.some(({ value }) => jsonText(value) === jsonText(dig(values, ...path)));
      if (offered.every(isOffered)) yield { values, choices: [], isGuess: true };
    }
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

  /** After a success: the same call for the next page, if the last result has one. */
  nextPage(): Proposal | undefined {
    const last = this.successes.at(-1);
    return last && this.#firstNew(nextPageOf(last, this.#lastExchange, this.#optionalSlots, this.pool).slice(0, 1));
  }

  /** After a success: the same call for another record. */
  nextRecord(): Proposal | undefined {
    const [first] = this.successes;
    if (!first?.choices.some(([slot, { seen }]) => seen || hazardOf(slot) === 'path')) return undefined;
    const outline = { values: first.values, slots: first.choices.map(([slot]) => slot) };
    return this.#firstNew(this.#proposals([outline], ({ seen, likely }) => seen !== undefined && likely === true));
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

  noteSuccess(proposal: Proposal, exchange: number): void {
    this.#lastExchange = exchange;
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
