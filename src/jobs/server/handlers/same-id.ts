import { isDeepStrictEqual } from 'node:util';
import { succeeded } from '../../../protocol/outcome.ts';
import { isThrottled, type View } from '../../../protocol/view.ts';
import { FAILURES_TO_BLAME } from '../../../replay/sender.ts';
import { askedIn } from './fault.ts';

// Two clients send a request each at the same time. What goes wrong only when the ids are equal is caused by that.

export const [OWN_IDS, SAME_ID] = ['two clients, each with its own id', 'two clients with the same id'];

export interface MixUp {
  view: View;
  kind: 'swapped' | 'failed' | 'silent';
}

export const isAlike = (one: View, other: View): boolean =>
  one.method === other.method && one.params.name === other.params.name && askedIn(one) === askedIn(other);

function answerOf({ result }: View): unknown {
  const { _meta, ...answer } = result ?? {};
  return answer;
}

/** `controls` are the same requests with ids of their own. They all succeeded. */
export function mixUpIn(view: View, controls: View[]): MixUp | undefined {
  if (isThrottled(view) || view.exchange.end === 'interrupted') return undefined;
  if (!succeeded(view)) return { view, kind: !view.reply && view.exchange.end === 'cancelled' ? 'silent' : 'failed' };
  const isSwapped = controls.every(
    (control) => isDeepStrictEqual(answerOf(control), answerOf(view)) !== isAlike(control, view),
  );
  const hasOther = controls.some((control) => !isAlike(control, view));
  return isSwapped && hasOther ? { view, kind: 'swapped' } : undefined;
}

/** Whether the mix-ups are too many to be chance. Waiting is slow, and silence is seldom chance, so twice is enough. */
export function areProof(mixUps: MixUp[]): boolean {
  const rounds = (some: MixUp[]): number => new Set(some.map(({ view }) => view.id)).size;
  return rounds(mixUps.filter(({ kind }) => kind === 'silent')) > 1 || rounds(mixUps) >= FAILURES_TO_BLAME;
}
