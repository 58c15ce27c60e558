import { type JsonObject, jsonText, objectsOf } from '../model/json.ts';
import { isListMethod, LISTS, type ListMethod } from './constants.ts';
import type { View } from './view.ts';

/** One pass through a paged list. */
export interface Listing {
  method: ListMethod;
  pages: View[];
  items: JsonObject[];
  /** The last page had no cursor. */
  complete: boolean;
}

export function nextCursor(page: View | undefined): string | undefined {
  return typeof page?.result?.nextCursor === 'string' ? page.result.nextCursor : undefined;
}

export function listingOf(method: ListMethod, pages: View[]): Listing {
  const last = pages.at(-1);
  return {
    method,
    pages,
    items: pages.flatMap(({ result }) => objectsOf(result?.[LISTS[method].member])),
    complete: last?.result !== undefined && nextCursor(last) === undefined,
  };
}

/** Joins list results into passes by following their cursors within a case. */
export function listingsIn(views: View[]): Listing[] {
  const passes: { method: ListMethod; pages: View[] }[] = [];
  const open = new Map<string, View[]>();
  for (const view of views) {
    if (!isListMethod(view.method) || !view.result) continue;
    const key = jsonText([view.exchange.case, view.method, view.exchange.identity]);
    if (view.params.cursor === undefined) {
      const pages = [view];
      passes.push({ method: view.method, pages });
      open.set(key, pages);
    } else if (nextCursor(open.get(key)?.at(-1)) === view.params.cursor) open.get(key)?.push(view);
  }
  return passes.map(({ method, pages }) => listingOf(method, pages));
}

export function namesOf({ method, items }: Listing): string[] {
  return items.map((item) => String(jsonText(item[LISTS[method].key])));
}

/** Equal for listings with the same items, in any order. */
export function membership(listing: Listing): string {
  return namesOf(listing).sort().join();
}
