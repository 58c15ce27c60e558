import { isDeepStrictEqual } from 'node:util';
import type { Exchange, Recording } from './types.ts';

type Timed = Pick<Recording, 'durationMs' | 'exchanges'>;

function timedLike<T extends Pick<Exchange, 'sentAt' | 'endedAt'>>(trip: T, model: T | undefined): T {
  return model ? { ...trip, sentAt: model.sentAt, endedAt: model.endedAt } : trip;
}

/** The document with the duration of `model`, and with the start and end of each of its trips. */
export function withTimesOf<T extends Timed>(document: T, model: Timed): T {
  const exchanges = document.exchanges.map((exchange, id) => {
    const other = model.exchanges[id];
    const origin = exchange.origin?.map((trip, index) => timedLike(trip, other?.origin?.[index]));
    return { ...timedLike(exchange, other), ...(origin && { origin }) };
  });
  return { ...document, durationMs: model.durationMs, exchanges };
}

export function differsOnlyInTimes(forecast: Recording, actual: Recording): boolean {
  return isDeepStrictEqual(withTimesOf(forecast, actual), actual);
}
