import {
  childPath,
  dig,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  jsonText,
  mapScalars,
  objectsOf,
} from '../model/json.ts';
import type { ArgumentOrigin } from '../model/recording.ts';
import type { View } from '../protocol/view.ts';
import { take } from '../schema/candidates.ts';
import type { Folder, Offer } from './knowledge.ts';
import { NEW_NAME } from './knowledge.ts';
import { offersFor } from './offers.ts';
import { type Operation, requestOf, usesUp } from './operation.ts';
import { foldersIn, foldersNamedBy, isSetting } from './paths.ts';
import { Pool, resourceValues } from './pool.ts';
import type { Proposal } from './proposal.ts';
import { inJson, isSuccess, refusalText, valuesIn } from './results.ts';
import { Search } from './search.ts';
import { isAboutOwnThing, type Slot } from './slots.ts';
import { topicOf, wordsOf } from './words.ts';

type Origin = Omit<ArgumentOrigin, 'path'>;

export interface ArgumentOptions {
  budgetMs: number;
  /** The server is disposable, so a write may be given a record that the run did not create. */
  disposable: boolean;
  /** The server's working folder, if we started it. */
  workingFolder?: string;
}

const placeOf = (name: Json | undefined, path: JsonPath): string =>
  jsonText([name, ...path.filter((step) => typeof step === 'string')]);

/** The one source of arguments for tools, prompts and resource templates. The same replies give the same arguments. */
export class Arguments {
  readonly pool = new Pool();
  readonly #searches = new Map<string, Search>();
  readonly #refusedFolders: Folder[] = [];
  readonly #newNames = new Map<string, string>();
  /** Where each value came from that was proposed for a place. */
  readonly #origins = new Map<string, Map<Json, Origin>>();
  readonly #proposed = new WeakMap<JsonObject, Proposal>();
  /** Arguments from the user's own cases that have not been tried yet. */
  readonly #suggested = new Map<string, JsonObject[]>();

  constructor(readonly options: ArgumentOptions) {}

  #search(operation: Operation): Search {
    const key = `${operation.method} ${operation.name}`;
    const search =
      this.#searches.get(key) ??
      new Search(
        operation,
        this.pool,
        (slot, refusals) => {
          const place = placeOf(operation.name, slot.path);
          if (!this.#newNames.has(place)) this.#newNames.set(place, `${NEW_NAME}${this.#newNames.size + 1}`);
          const folders = [...this.#refusedFolders, ...foldersIn(this.pool)];
          return offersFor(slot, {
            ...this.options,
            pool: this.pool,
            refusals,
            folders,
            newName: this.#newNames.get(place) as string,
          });
        },
        this.options.budgetMs,
      );
    this.#searches.set(key, search);
    return search;
  }

  #remember(place: string, value: Json, { source, exchange }: Origin): void {
    const origins = this.#origins.get(place) ?? new Map<Json, Origin>();
    this.#origins.set(place, origins);
    if (!origins.has(value))
      origins.set(value, source === 'server' || source === 'refusal' ? { source, exchange } : { source });
  }

  #note({ operation, path }: Slot, offer: Offer): void {
    mapScalars(offer.value, (scalar, below) => {
      this.#remember(placeOf(operation.name, [...path, ...below]), scalar as Json, offer);
      return scalar;
    });
  }

  #handOut(operation: Operation, proposal: Proposal | undefined): Proposal | undefined {
    if (!proposal) return undefined;
    for (const [slot, offer] of proposal.choices) this.#note(slot, offer);
    this.#proposed.set(proposal.values, proposal);
    if (operation.method === 'resources/read') {
      const offers = proposal.choices.map(([, offer]) => offer);
      const origin = offers.find(({ source }) => source === 'server') ?? offers[0] ?? { source: 'generated' };
      this.#remember('uri', requestOf(operation, proposal.values).params.uri as string, origin);
    }
    return proposal;
  }

  /** Every meaningful value for one argument that fits its schema, best first. None of them does harm. */
  offers(slot: Slot): Offer[] {
    const offers = this.#search(slot.operation).offers(slot);
    for (const offer of offers) this.#note(slot, offer);
    return offers;
  }

  /** Marks arguments as the user's own. */
  given(operation: Operation, values: JsonObject): Proposal {
    return this.#handOut(
      operation,
      this.#search(operation).adopt(values, (_, value) => ({ value, source: 'config' })),
    ) as Proposal;
  }

  /** Notes a request from the user's recorded traffic, whose arguments are tried first. */
  suggest({ method, params }: JsonObject): void {
    const [key, values] = [`${method} ${dig(params, 'name')}`, dig(params, 'arguments')];
    if (isObject(values)) this.#suggested.set(key, [...(this.#suggested.get(key) ?? []), values].slice(0, 2));
  }

  /** The best valid arguments that have not been tried. */
  propose(operation: Operation): Proposal | undefined {
    const [suggested] = operation.mayWrite ? [] : (this.#suggested.get(`${operation.method} ${operation.name}`) ?? []);
    return suggested ? this.given(operation, suggested) : this.#handOut(operation, this.#search(operation).next());
  }

  /** After a success: the arguments for the next page, or else for another record. */
  vary(operation: Operation): Proposal | undefined {
    const search = this.#search(operation);
    return this.#handOut(operation, search.nextPage() ?? search.nextRecord());
  }

  /** After a success: the arguments for the next page, if there is one. */
  nextPage(operation: Operation): JsonObject | undefined {
    return this.#handOut(operation, this.#search(operation).nextPage())?.values;
  }

  next(operation: Operation): JsonObject | undefined {
    return this.propose(operation)?.values;
  }

  /** The first arguments that succeeded, or else the best guess. */
  best(operation: Operation): JsonObject | undefined {
    const search = this.#search(operation);
    return search.successes[0]?.values ?? this.next(operation) ?? search.first?.values;
  }

  /** Feeds the pool from a success, and takes hints from a refusal. */
  learn(operation: Operation, values: JsonObject, view: View): void {
    const { name: from, topic, effect } = operation;
    const search = this.#search(operation);
    const exchange = view.exchange.id;
    const proposal =
      this.#proposed.get(values) ??
      search.adopt(values, ({ path }, value) => ({ value, ...this.#originOf(from, path, value) }));
    const suggested = this.#suggested.get(`${operation.method} ${from}`);
    if (suggested?.[0] === values) suggested.shift();
    if (!isSuccess(view)) {
      const text = refusalText(view);
      const sent = proposal.choices.map(([, { value }]) => value);
      const isNew = ({ path }: Folder): boolean =>
        !sent.includes(path) && !path.includes(NEW_NAME) && !this.#refusedFolders.some((known) => known.path === path);
      this.#refusedFolders.push(...foldersNamedBy(text, exchange).filter(isNew));
      search.noteRefusal(proposal, text, exchange);
      return;
    }
    search.noteSuccess(proposal, exchange);
    const sent = proposal.choices.flatMap(([slot, { value, source, isNew = false, seen }]) => {
      if (seen && usesUp(operation) && !isSetting(slot) && isAboutOwnThing(slot)) this.pool.remove(seen.value);
      // That a search accepted a made-up word does not show that anything has that name.
      const isWorthKeeping =
        source === 'config' || seen !== undefined || effect === 'create' || isNew || isSetting(slot);
      if (!isWorthKeeping || !(isNumber(value) || typeof value === 'string')) return [];
      const within = slot.path.filter((step) => typeof step === 'string').at(-2) ?? '';
      return [{ value, name: slot.name, within, holders: [], source, isNew: isNew || seen?.created === true }];
    });
    const ancestors = [...new Set(proposal.choices.flatMap(([, { seen }]) => seen?.lineage ?? []))];
    this.pool.learn({
      from,
      topic,
      exchange,
      creates: effect === 'create',
      sent,
      ancestors,
      found: valuesIn(view.result ?? {}),
    });
  }

  /** Feeds the pool from a page of `resources/list`, a resource's contents, or the completions of an argument. */
  learnFrom({ method = '', params, result, exchange }: View): void {
    const [from, name] = [
      dig(params, 'ref', 'name') ?? dig(params, 'ref', 'uri') ?? method,
      dig(params, 'argument', 'name'),
    ];
    const found = [
      ...inJson(dig(result, 'completion', 'values'), String(name)),
      ...objectsOf(result?.resources).slice(0, 200).flatMap(resourceValues),
      ...take(valuesIn({ contents: result?.contents }), 1_000),
    ];
    this.pool.learn({
      from: String(from),
      topic: topicOf(wordsOf(String(params.uri ?? ''))),
      exchange: exchange.id,
      found,
    });
  }

  #originOf(name: Json | undefined, path: JsonPath, value: Json): Origin {
    const origins = this.#origins.get(placeOf(name, path)) ?? new Map<Json, Origin>();
    const known = origins.get(value);
    if (known || typeof value !== 'string') return known ?? { source: 'generated' };
    // A case may have altered a value of the server's, or moved it to another place.
    const holds = (part: Json): boolean =>
      typeof part === 'string' && part.length > 3 && value.toLowerCase().includes(part.toLowerCase());
    const seen = this.pool.find(value);
    if (seen?.source === 'server') return { source: 'server', exchange: seen.exchange };
    return (
      [...origins].find(([part, { source }]) => source === 'server' && holds(part))?.[1] ?? { source: 'generated' }
    );
  }

  /** Where each argument of a request came from. */
  originsIn(method: string | undefined, params: JsonObject): ArgumentOrigin[] | undefined {
    const origins: ArgumentOrigin[] = [];
    const ofUri = method === 'resources/read' && this.#origins.get('uri')?.get(params.uri ?? null);
    if (ofUri) origins.push({ path: 'params.uri', ...ofUri });
    if (method === 'tools/call' || method === 'prompts/get')
      mapScalars(params.arguments ?? {}, (value, path) => {
        origins.push({
          path: path.reduce<string>(childPath, 'params.arguments'),
          ...this.#originOf(params.name, path, value as Json),
        });
        return value;
      });
    return origins.length > 0 ? origins : undefined;
  }
}
