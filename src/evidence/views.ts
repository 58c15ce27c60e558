import { type View, viewOf } from '../protocol/view.ts';
import type { Recording } from './types.ts';

/** The exchanges between us and the target that were meant to be judged. */
export function directViews({ exchanges }: Recording): View[] {
  return exchanges.filter(({ link, unjudged }) => !link && !unjudged).map((exchange) => viewOf(exchange, exchanges));
}

export function isOpening({ method, modern, result }: View): boolean {
  return result !== undefined && method === (modern ? 'server/discover' : 'initialize');
}
