import type { Json } from '../model/json.ts';
import { consistsOf } from '../model/pieces.ts';
import { holdsPlaceholder, isPlaceholder } from './placeholders.ts';

/** Whether `redacted` could be what redaction made of `other`. */
function mayStandFor(redacted: Json, other: Json): boolean {
  if (typeof redacted !== 'string' || !holdsPlaceholder(redacted)) return false;
  return typeof other === 'string' ? consistsOf(redacted.split(/\[redacted-\d+\]/), other) : isPlaceholder(redacted);
}

/** Whether two scalars from different runs are equal, or could have been before redaction. */
export const mayBeSame = (one: Json, other: Json): boolean =>
  one === other || mayStandFor(one, other) || mayStandFor(other, one);
