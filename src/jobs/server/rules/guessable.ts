import { holdsPlaceholder } from '../../../protocol/placeholders.ts';

/** Whether identifiers repeat or count up. Nothing weaker is evidence that they can be guessed. */
export function areGuessable(identifiers: string[]): boolean {
  const [first = '', second = ''] = identifiers;
  if (identifiers.length < 2) return false;
  if (new Set(identifiers).size < identifiers.length) return true;
  // Placeholders count up, whatever the values that they hide.
  if (identifiers.some(holdsPlaceholder)) return false;
  const digitsOf = (text: string): bigint[] => (text.match(/\d+/g) ?? []).map(BigInt);
  const skeleton = (text: string): string => text.replace(/\d+/g, '#');
  if (skeleton(first) !== skeleton(second)) return false;
  const [a, b] = [digitsOf(first), digitsOf(second)];
  // Wide enough for a millisecond clock, and far too narrow for two random values to meet by chance.
  return a.every((value, index) => (value - (b[index] ?? 0n)) ** 2n < 100_000n ** 2n);
}
