import type { Limits } from '../model/limits.ts';
import type { Ending } from '../model/wire.ts';

/** How a call ended, as its `Trip` states it. */
export interface Outcome {
  end: Ending;
  endDetail?: string;
}

export const INTERRUPTED: Outcome = { end: 'interrupted', endDetail: 'the run was interrupted' };

export function stopped(end: Ending): Outcome {
  return end === 'interrupted' ? INTERRUPTED : { end };
}

export function tooManyBytes(limits: Limits): Outcome {
  return { end: 'limit', endDetail: `the reply passed the limit of ${limits.responseBytes} bytes (responseBytes)` };
}

export function tooManyEvents(limits: Limits): Outcome {
  return { end: 'limit', endDetail: `the stream passed the limit of ${limits.streamEvents} events (streamEvents)` };
}
