import { type Change, changesBetween } from '../model/changes.ts';
import type { Json } from '../model/json.ts';

/** A number that was sent with an exponent, such as 1e21, may arrive with its digits written out. */
export const isSameNumber = ({ before, after }: Change): boolean =>
  typeof before === 'number' && !Number.isSafeInteger(before) && typeof after === 'bigint' && Number(after) === before;

/** The first difference in data. The order of keys and the spelling of numbers and strings make none. */
export function firstChange(sent: Json | undefined, received: Json | undefined): Change | undefined {
  return changesBetween(sent, received).find((change) => !isSameNumber(change));
}
