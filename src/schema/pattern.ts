import { type AST, RegExpParser } from '@eslint-community/regexpp';

// A target's patterns are not run by Node: its versions differ in the syntax that they know, and `^(a+)+$` can keep it
// busy for years. Following every position at once needs no backtracking, and the work can be counted.

/** Is told of work done, and may throw to end it. */
export type Spend = (steps: number) => void;

export interface Pattern {
  test(text: string, spend?: Spend): boolean;
}

interface Input {
  characters: ArrayLike<string>;
  spend: Spend;
}

/** From the positions where a part of the pattern may start, to the distinct ones where it may end. */
type Step = (starts: number[], input: Input) => number[];

interface Mode {
  unicode: boolean;
  /** Inside a lookbehind. */
  backward?: boolean;
  ignoreCase?: boolean;
  multiline?: boolean;
  dotAll?: boolean;
}

// Without the u flag, JavaScript would read these constructs of other languages as plain letters.
const FOREIGN_SYNTAX = /\\[AaEeGHhKNPpQRXZz]|\\[ux]\{|\[:\^?[a-z]+:\]|\{,\d+\}/;
const LINE_BREAK = /[\n\r\u2028\u2029]/;
/** Keeps the parser's recursion within any stack. */
const MOST_GROUPS = 500;

const where =
  (holds: (position: number, input: Input) => boolean): Step =>
  (starts, input) => {
    input.spend(starts.length);
    return starts.filter((position) => holds(position, input));
  };

function characterTest(source: string, { unicode, ignoreCase, dotAll }: Mode): (character?: string) => boolean {
  const native = new RegExp(source, `${unicode ? 'u' : ''}${ignoreCase ? 'i' : ''}${dotAll ? 's' : ''}`);
  return (character) => character !== undefined && native.test(character);
}

function oneCharacter(source: string, mode: Mode): Step {
  const matches = characterTest(source, mode);
  const [offset, move] = mode.backward ? [-1, -1] : [0, 1];
  const matching = where((position, { characters }) => matches(characters[position + offset]));
  return (starts, input) => matching(starts, input).map((position) => position + move);
}

function repeated(step: Step, { min, max }: AST.Quantifier): Step {
  return (starts, input) => {
    let [latest, count] = [starts, 0];
    for (; count < min && latest.length > 0; count++) latest = step(latest, input);
    const reached = new Set(latest);
    for (; count < max && latest.length > 0; count++) {
      latest = step(latest, input).filter((position) => !reached.has(position));
      for (const position of latest) reached.add(position);
    }
    return [...reached];
  };
}

function anyOf(alternatives: AST.Alternative[], mode: Mode): Step {
  const sequences = alternatives.map(({ elements }) =>
    (mode.backward ? elements.toReversed() : elements).map((element) => stepOf(element, mode)),
  );
  return (starts, input) => {
    const ends = sequences.map((steps) => {
      input.spend(starts.length + steps.length);
      return steps.reduce((positions, step) => step(positions, input), starts);
    });
    return ends.length === 1 ? (ends[0] as number[]) : [...new Set(ends.flat())];
  };
}

function assertion(node: AST.Assertion, mode: Mode): Step {
  if (node.kind === 'lookahead' || node.kind === 'lookbehind') {
    const inner = anyOf(node.alternatives, { ...mode, backward: node.kind === 'lookbehind' });
    return where((position, input) => inner([position], input).length > 0 !== node.negate);
  }
  if (node.kind === 'word') {
    const isWord = characterTest('\\w', mode);
    return where((at, { characters }) => (isWord(characters[at - 1]) !== isWord(characters[at])) !== node.negate);
  }
  return where((position, { characters }) => {
    const beyond = characters[node.kind === 'start' ? position - 1 : position];
    return beyond === undefined || (mode.multiline === true && LINE_BREAK.test(beyond));
  });
}

/** Applies the flags of a group such as `(?i:…)`. */
function modified(mode: Mode, { modifiers }: AST.Group): Mode {
  const flags = (['ignoreCase', 'multiline', 'dotAll'] as const).map((flag) => [
    flag,
    modifiers?.add[flag] || (mode[flag] && !modifiers?.remove?.[flag]),
  ]);
  return { ...mode, ...Object.fromEntries(flags) };
}

function stepOf(node: AST.Element, mode: Mode): Step {
  switch (node.type) {
    case 'Assertion':
      return assertion(node, mode);
    case 'Quantifier':
      return repeated(stepOf(node.element, mode), node);
    case 'Group':
      return anyOf(node.alternatives, modified(mode, node));
    case 'CapturingGroup':
      return anyOf(node.alternatives, mode);
    case 'Character': {
      const hex = node.value.toString(16).padStart(4, '0');
      return oneCharacter(mode.unicode ? `\\u{${hex}}` : `\\u${hex}`, mode);
    }
    case 'Backreference':
      throw new SyntaxError('backreferences are not supported');
    default:
      return oneCharacter(node.raw, mode);
  }
}

function searchFor(source: string, unicode: boolean): (characters: ArrayLike<string>, spend: Spend) => boolean {
  const { alternatives } = new RegExpParser({ ecmaVersion: 2025 }).parsePattern(source, 0, source.length, { unicode });
  const step = anyOf(alternatives, { unicode });
  const isAnchored = alternatives.every(({ elements }) => elements[0]?.raw === '^');
  return (characters, spend) => {
    const starts = Array.from({ length: isAnchored ? 1 : characters.length + 1 }, (_, position) => position);
    return step(starts, { characters, spend }).length > 0;
  };
}

const ASTRAL = /[\u{10000}-\u{10ffff}]/gu;
const uncounted: Spend = () => {};

/** Throws a SyntaxError for a pattern that is not ECMAScript 2025, or has a backreference. */
export function compilePattern(source: string): Pattern {
  if (source.split('(').length > MOST_GROUPS) throw new SyntaxError('the pattern has too many groups');
  try {
    const search = searchFor(source, true);
    return { test: (text, spend = uncounted) => search(text.search(ASTRAL) < 0 ? text : [...text], spend) };
  } catch (error) {
    if (FOREIGN_SYNTAX.test(source)) throw error;
    // Patterns such as `[\w-.]` or `\_` are common, and clear enough once an astral character counts as one.
    const search = searchFor(source, false);
    return { test: (text, spend = uncounted) => search(text, spend) || search(text.replace(ASTRAL, '\ufffd'), spend) };
  }
}
