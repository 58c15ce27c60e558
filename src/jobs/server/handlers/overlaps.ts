import { jsonText, mapScalars } from '../../../model/json.ts';
import { succeeded } from '../../../protocol/outcome.ts';
import type { View } from '../../../protocol/view.ts';
import { askedIn, type Fault, type Handler, overlap } from './fault.ts';

// Whether a call that overlapped another got the other's answer. Answers may differ each time, so they are compared
// by the words that one request always gets and the other never does.

function wordsIn({ result }: View): Set<string> {
  const scalars: unknown[] = [];
  const answer = [result?.content, result?.structuredContent, result?.messages, result?.contents];
  mapScalars(answer, (scalar) => scalars.push(scalar) && scalar);
  return new Set(scalars.join(' ').match(/[\p{L}\p{N}]+(?:[._-][\p{L}\p{N}]+)*/gu));
}

/** Equal for results that say the same. */
export const answerIn = (view: View): string => [...wordsIn(view)].join(' ');

function onlyIn([first = new Set(), ...own]: Set<string>[], others: Set<string>[]): string[] {
  return [...first].filter((word) => own.every((set) => set.has(word)) && !others.some((set) => set.has(word)));
}

export function overlapFaults({ calls }: Handler): Fault[] {
  const partners = new Map(calls.map((view) => [view, calls.filter((other) => overlap(view, other))]));
  const aloneLike = (view: View): Set<string>[] =>
    calls
      .filter((call) => call.exchange.case === view.exchange.case && askedIn(call) === askedIn(view))
      .filter((call) => succeeded(call) && partners.get(call)?.length === 0)
      .map(wordsIn);
  return calls.filter(succeeded).flatMap((view) => {
    const other = partners.get(view)?.find((call) => askedIn(call) !== askedIn(view));
    if (!other) return [];
    const [own, others, got] = [aloneLike(view), aloneLike(other), wordsIn(view)];
    if (own.length < 2 || others.length < 2) return [];
    const foreign = onlyIn(others, own).filter((word) => got.has(word));
    const isSwapped = [...own, ...others].every(
      (set, index) => (jsonText([...set]) === jsonText([...got])) === index >= own.length,
    );
    if (foreign.length === 0 && !isSwapped) return [];
    // The other call's own argument does not turn up by chance.
    const isEcho = foreign.some((word) => word.length > 3 && askedIn(other).includes(`"${word}"`));
    const message = "it answered with another call's data when the two overlapped";
    return [{ rule: 'handler.own-answer', view, words: '', message, chance: !isEcho }];
  });
}
