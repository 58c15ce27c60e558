import type { Recording } from '../model/recording.ts';
import { type View, viewOf } from '../protocol/view.ts';

/** The exchanges between us and the target that were meant to be judged. */
export function directViews({ exchanges }: Recording): View[] {
  return exchanges.filter(({ link, unjudged }) => !link && !unjudged).map((exchange) => viewOf(exchange, exchanges));
}
