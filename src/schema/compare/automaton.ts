import { type AST, RegExpParser } from '@eslint-community/regexpp';

// A pattern as states and the moves between them, so that all the texts which it matches can be reasoned about.

const MOST_STATES = 5_000;
/** Different characters and classes. Each is tried on a character of every other. */
const MOST_TESTS = 300;
/** The first and last characters of the ranges that `\d`, `\w`, `\s` and `.` are made of. */
const CLASS_EDGES = '\0\t\n\v\f\r 09AZ_az\u00a0\u1680\u2000\u200a\u2028\u2029\u202f\u205f\u3000\ufeff';

/** Over one character that the expression matches, at the start or end of the text, or at any time. */
type Move = { to: number; on?: RegExp | 'start' | 'end' };

class Unsupported extends Error {}

export class Automaton {
  /** Characters that lie between the same two of these code points are alike to the pattern. */
  readonly edges = new Set([...CLASS_EDGES].map((character) => character.codePointAt(0) as number));
  /** State 0 is the first, and state 1 has matched. Both pass over any character, since a match may be anywhere. */
  readonly #moves: Move[][] = [0, 1].map((to) => [{ to, on: /./su }]);
  readonly #tests = new Map<string, RegExp>();

  /** Undefined for a pattern that is too large, or has lookaround, a word boundary, flags or a Unicode property. */
  static of(source: string): Automaton | undefined {
    try {
      const parser = new RegExpParser({ ecmaVersion: 2025 });
      const automaton = new Automaton();
      const { alternatives } = parser.parsePattern(source, 0, source.length, { unicode: true });
      automaton.#link(automaton.#anyOf(alternatives, 0), 1);
      return automaton;
    } catch (error) {
      if (error instanceof Unsupported || error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  #link(from: number, to: number, on?: Move['on']): number {
    this.#moves[from]?.push({ to, on });
    return to;
  }

  #newState(): number {
    if (this.#moves.length >= MOST_STATES) throw new Unsupported();
    return this.#moves.push([]) - 1;
  }

  #anyOf(alternatives: AST.Alternative[], from: number): number {
    const end = this.#newState();
    for (const { elements } of alternatives)
      this.#link(
        elements.reduce((state, element) => this.#add(element, state), from),
        end,
      );
    return end;
  }

  #repeated({ element, min, max }: AST.Quantifier, from: number): number {
    const end = this.#newState();
    let state = from;
    for (let count = 0; count < (Number.isFinite(max) ? max : min); count++) {
      if (count >= min) this.#link(state, end);
      state = this.#add(element, state);
    }
    this.#link(state, end);
    if (!Number.isFinite(max)) this.#link(this.#add(element, end), end);
    return end;
  }

  #noteEdges(node: AST.Node): void {
    if (node.type === 'Character') this.edges.add(node.value);
    else if (node.type === 'CharacterClassRange') this.edges.add(node.min.value).add(node.max.value);
    else if (node.type === 'CharacterClass') for (const element of node.elements) this.#noteEdges(element);
    else if (node.type !== 'CharacterSet' || node.kind === 'property') throw new Unsupported();
  }

  /** Adds the moves that match an element from a state, and returns the new state that they lead to. */
  #add(node: AST.Element, from: number): number {
    if (node.type === 'Quantifier') return this.#repeated(node, from);
    if (node.type === 'CapturingGroup' || (node.type === 'Group' && !node.modifiers))
      return this.#anyOf(node.alternatives, from);
    if (node.type === 'Assertion' && (node.kind === 'start' || node.kind === 'end'))
      return this.#link(from, this.#newState(), node.kind);
    this.#noteEdges(node);
    if (this.#tests.size > MOST_TESTS) throw new Unsupported();
    if (!this.#tests.has(node.raw)) this.#tests.set(node.raw, new RegExp(node.raw, 'u'));
    return this.#link(from, this.#newState(), this.#tests.get(node.raw));
  }

  /** The states, and all that are reached from them without a character. */
  #closure(states: number[], at: { start?: boolean; end?: boolean }): number[] {
    const all = new Set(states);
    for (const state of all)
      for (const { to, on } of this.#moves[state] ?? []) if (!on || (typeof on === 'string' && at[on])) all.add(to);
    // Once it has matched, nothing that follows matters.
    return all.has(1) ? [1] : [...all].sort((one, other) => one - other);
  }

  get first(): number[] {
    return this.#closure([0], { start: true });
  }

  after(states: number[], character: string): number[] {
    const moves = states.flatMap((state) => this.#moves[state] ?? []);
    return this.#closure(
      moves.filter(({ on }) => typeof on === 'object' && on.test(character)).map(({ to }) => to),
      {},
    );
  }

  /** Whether a text that leads to these states, and ends there, matches. */
  matches(states: number[], isEmpty: boolean): boolean {
    return this.#closure(states, { start: isEmpty, end: true }).includes(1);
  }

  /** The same for any two characters that the pattern cannot tell apart. */
  classOf(character: string): string {
    return [...this.#tests.values()].map((test) => Number(test.test(character))).join('');
  }
}
