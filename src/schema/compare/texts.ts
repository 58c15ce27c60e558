import { holdsPlaceholder } from '../../protocol/placeholders.ts';
import { Automaton } from './automaton.ts';

/** The work that one search for a text may take, in states that are followed over a character. */
const MOST_STEPS = 300_000;
const LAST_CODE_POINT = 0x10ffff;

export interface TextGoal {
  /** Patterns that the text must match, and others that it must not. */
  matching: string[];
  avoiding: string[];
  least: number;
  most: number;
}

/** A pattern that matches these texts and no other. */
export const patternOf = (texts: string[]): string =>
  texts.length === 0 ? '[]' : `^(?:${texts.map((text) => text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&')).join('|')})$`;

/** One character of each class that the automata tell apart, and one that reads well where the class has any. */
function alphabetOf(automata: Automaton[]): string[] {
  const points = automata.flatMap(({ edges }) => [...edges].flatMap((point) => [point, point + 1]));
  const characters = [...new Set(points)]
    .filter((point) => point <= LAST_CODE_POINT)
    .map((point) => String.fromCodePoint(point));
  const classes = new Map<string, string>();
  for (const character of ['a', '1', 'A', ...characters.filter((one) => /[!-~]/.test(one)), ...characters]) {
    const key = String(automata.map((automaton) => automaton.classOf(character)));
    if (!classes.has(key)) classes.set(key, character);
  }
  return [...classes.values()];
}

/**
 * The shortest text for a goal, `none` if it is proved that there is none, or undefined if that takes too long. A
 * pattern that has no automaton is left out, so the proof holds but the text may not fit.
 */
export function textFor(goal: TextGoal, spend: (steps: number) => void): { text: string } | 'none' | undefined {
  const demands = [...goal.matching, ...goal.avoiding].flatMap((source, index) => {
    const automaton = holdsPlaceholder(source) ? undefined : Automaton.of(source);
    return automaton ? { automaton, mustMatch: index < goal.matching.length } : [];
  });
  const alphabet = alphabetOf(demands.map(({ automaton }) => automaton));
  const queue = [
    { text: '', length: 0, all: demands.map((demand) => ({ ...demand, states: demand.automaton.first })) },
  ];
  const seen = new Set<string>();
  let left = MOST_STEPS;
  for (const { text, length, all } of queue) {
    const fits = all.every(({ automaton, states, mustMatch }) => automaton.matches(states, length === 0) === mustMatch);
    if (fits && length >= goal.least) return { text };
    if (length >= goal.most) continue;
    const steps = alphabet.length * all.reduce((sum, { states }) => sum + states.length, 1);
    left -= steps;
    if (left < 0) return undefined;
    spend(steps);
    for (const character of alphabet) {
      const next = all.map((one) => ({ ...one, states: one.automaton.after(one.states, character) }));
      // Past the least length, a longer way to the same states can reach nothing new.
      const key = [Math.min(length + 1, goal.least), ...next.map(({ states }) => String(states))].join(' ');
      if (!seen.has(key)) queue.push({ text: text + character, length: length + 1, all: next });
      seen.add(key);
    }
  }
  return 'none';
}
