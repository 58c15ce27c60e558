import { dig, mapScalars, splitPath } from '../model/json.ts';
import type { Exchange, Recording } from '../model/recording.ts';
import { viewOf } from '../protocol/view.ts';
import { TargetData } from '../redact/data.ts';
import type { Withhold } from '../redact/edits.ts';
import type { Difference, Reconciled } from './reconcile.ts';

const keyOf = ({ effect, rule, case: name, exchange, path }: Difference): string =>
  JSON.stringify([effect, rule, name, exchange, path]);

/** The keys along a path and the strings at its end, in any message of the exchange. */
function textsAt(path: string, exchange: Exchange): Set<unknown> {
  const { request, messages } = viewOf(exchange);
  const steps = splitPath(path);
  const texts = new Set<unknown>(steps);
  const note = (scalar: unknown) => texts.add(scalar) && scalar;
  for (const message of [request, ...messages]) mapScalars(dig(message, ...steps), note);
  return texts;
}

/** Ever wider guesses at the strings that a difference rests on: those at its path, in its exchange, in its case. */
function guesses(data: TargetData, { exchanges }: Recording): ((difference: Difference) => string[])[] {
  const exchangeOf = ({ exchange }: Difference): Exchange[] => exchanges.filter(({ id }) => id === exchange);
  return [
    (difference) =>
      exchangeOf(difference).flatMap((exchange) => {
        const texts = difference.path ? textsAt(difference.path, exchange) : undefined;
        return data.in(exchange).filter((value) => texts?.has(value));
      }),
    (difference) => exchangeOf(difference).flatMap((exchange) => data.in(exchange)),
    (difference) => exchanges.flatMap((exchange) => (exchange.case === difference.case ? data.in(exchange) : [])),
  ];
}

/**
 * Stores a recording without the target's data, except for the strings that a finding rests on.
 * A string is kept only if that brings the judgement of the stored form closer to the real one.
 */
export function storeWithheld(
  recording: Recording,
  withhold: Withhold,
  store: (form: Recording) => Reconciled,
): Reconciled {
  const data = new TargetData(recording);
  const storeKeeping = (values: string[]) => store(data.withheld(withhold, new Set(values)));
  let kept: string[] = [];
  let best = storeKeeping(kept);
  for (const guess of guesses(data, recording)) {
    const open = best.differences.filter((difference) => guess(difference).length > 0);
    if (open.length === 0) continue;
    const trial = storeKeeping([...kept, ...open.flatMap(guess)]);
    const remaining = new Set(trial.differences.map(keyOf));
    const cured = open.filter((difference) => !remaining.has(keyOf(difference)));
    if (cured.length === 0) continue;
    kept = [...kept, ...cured.flatMap(guess)];
    best = cured.length === open.length ? trial : storeKeeping(kept);
  }
  return best;
}
