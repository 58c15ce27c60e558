import { LIST_METHODS, type ListMethod } from '../../../protocol/constants.ts';
import { type Listing, membership } from '../../../protocol/listing.ts';
import type { View } from '../../../protocol/view.ts';

export interface Comparison {
  method: ListMethod;
  /** The list was the same twice under each label, but differs between the labels. */
  differs: boolean;
  first: View;
  second: View;
}

/** Compares listings made in turn under two labels. A list may change at any time, so one difference proves nothing. */
export function alternatingDifference(listings: Listing[], firstLabel: string, secondLabel: string): Comparison[] {
  return LIST_METHODS.flatMap((method) => {
    const side = (label: string): Listing[] =>
      listings.filter((pass) => pass.method === method && pass.complete && pass.pages[0]?.exchange.label === label);
    const [firsts, seconds] = [side(firstLabel), side(secondLabel)];
    const [first, second] = [firsts[0]?.pages[0], seconds[0]?.pages[0]];
    if (!first || !second) return [];
    if (firsts.length < 2 || seconds.length < 2) return [{ method, differs: false, first, second }];
    const [[a1, a2], [b1, b2]] = [firsts.map(membership), seconds.map(membership)] as [string[], string[]];
    return [{ method, differs: a1 === a2 && b1 === b2 && a1 !== b1, first, second }];
  });
}
