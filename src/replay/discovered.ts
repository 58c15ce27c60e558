import type { Era } from '../model/case.ts';
import { dig, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { LISTS, type ListMethod, TASKS_EXTENSION } from '../protocol/constants.ts';
import type { Listing } from '../protocol/listing.ts';
import type { View } from '../protocol/view.ts';

export interface Message extends JsonObject {
  method: string;
  params: JsonObject;
}

/** A well-formed request that got a result, and so can be the twin of a faulty one. */
export interface Served {
  request: Message;
  view: View;
}

/** Replies above this size are not asked for again and again. */
const LIGHT_BYTES = 256 * 1024;
const QUICK_MS = 1_000;

export function sizeOf({ frames }: View): number {
  return frames.reduce((sum, { text }) => sum + text.length, 0);
}

export function durationOf({ exchange }: View): number {
  return exchange.endedAt - exchange.sentAt;
}

export const isQuick = (view: View): boolean => durationOf(view) < QUICK_MS;

export const isLight = (...views: View[]): boolean => views.reduce((sum, view) => sum + sizeOf(view), 0) < LIGHT_BYTES;

/** What the target has shown that it offers. It steers the cases; rules never read it. */
export class Discovered {
  era: Era = 'modern';
  /** The exchange that established the era. */
  opening?: View;
  capabilities?: JsonObject;
  /** Client capabilities without which the server answers nothing. */
  demanded: JsonObject = {};
  modernOnly = false;
  /** A second legacy session is refused, or ends the first. */
  servesOneClient = false;
  readonly listings = new Map<ListMethod, Listing>();
  /** One request for each thing that was asked for: its first success, or else a refusal that was a result. */
  readonly served: Served[] = [];
  /** Every call and prompt that gave a real result, oldest first. */
  readonly succeeded: Served[] = [];
  /** Requests that asked for input, and calls that made a task. */
  readonly asking: Served[] = [];
  readonly tasking: Served[] = [];
  readonly #items = new Map<ListMethod, Map<unknown, JsonObject>>();

  addListing(listing: Listing): void {
    const { key } = LISTS[listing.method];
    const items = new Map<unknown, JsonObject>();
    for (const item of listing.items)
      if (typeof item[key] === 'string' && !items.has(item[key])) items.set(item[key], item);
    this.listings.set(listing.method, listing);
    this.#items.set(listing.method, items);
  }

  items(method: ListMethod): JsonObject[] {
    return [...(this.#items.get(method)?.values() ?? [])];
  }

  item(method: ListMethod, name: Json | undefined): JsonObject | undefined {
    return this.#items.get(method)?.get(name);
  }

  advertises(...path: string[]): boolean {
    return Boolean(dig(this.capabilities, ...path));
  }

  get hasTasks(): boolean {
    return this.era === 'modern' && this.advertises('extensions', TASKS_EXTENSION);
  }

  /** The request that every server of this era answers. */
  get simplest(): Message {
    return { method: this.era === 'modern' ? 'server/discover' : 'ping', params: {} };
  }

  /** A request that changes nothing. A list is better than the simplest one, which a server may answer for anyone. */
  get harmless(): Message {
    const list = this.representatives.findLast(
      ({ view }) => view.method?.endsWith('/list') && isLight(view) && isQuick(view),
    );
    return list?.request ?? this.simplest;
  }

  /** The served requests of a method, those best suited to be repeated first. */
  servedBy(method: string): Served[] {
    const cost = ({ view }: Served): number =>
      Number(!isQuick(view)) * 8 +
      Number(!isLight(view)) * 4 +
      Number((view.result?.resultType ?? 'complete') !== 'complete') * 2 +
      Number(view.result?.isError === true);
    const name = ({ request }: Served): string => jsonText(request.params);
    return this.served
      .filter(({ request }) => request.method === method)
      .sort((a, b) => cost(a) - cost(b) || (name(a) < name(b) ? -1 : 1));
  }

  successes(name: string): Served[] {
    return this.succeeded.filter(({ request }) => request.params.name === name);
  }

  /** One served request of each method. */
  get representatives(): Served[] {
    const methods = [...new Set(this.served.map(({ request }) => request.method))].sort();
    return methods.flatMap((method) => this.servedBy(method).slice(0, 1));
  }
}
