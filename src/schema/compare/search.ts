import { arrayOf, type Json, jsonText } from '../../model/json.ts';
import { holdsPlaceholder } from '../../protocol/placeholders.ts';
import { type Answer, isFailure } from '../answer.ts';
import { evaluate } from '../evaluate.ts';
import { isWithinFormat } from '../formats.ts';
import { compilePattern, type Pattern } from '../pattern.ts';
import { arrayAttempts } from './arrays.ts';
import { allows, type Demand, toFail, toMeet } from './choices.ts';
import {
  type Attempts,
  type Case,
  type Doubt,
  type Fault,
  type Found,
  type Goal,
  isFound,
  KINDS,
  type Kind,
  kindOf,
  type Result,
  type Solver,
} from './goal.ts';
import { namedParts, objectAttempts } from './objects.ts';
import { opened, type Part, resolved, Sameness } from './part.ts';
import { numberAttempts, stringAttempts } from './scalars.ts';

/** Work is counted in steps and not by a clock, so that `verify` reaches the same answer on any machine. */
const MOST_STEPS = 2_000_000;
const STEPS_PER_CHOICE = 30;
/** Choices within choices. It keeps the search within any stack. */
const DEEPEST = 400;
const WITHHELD: Doubt = { reason: 'a part of the schema is redacted', steps: [] };
const FORMAT: Doubt = { reason: 'its format differs, and a server may or may not enforce a format', steps: [] };
/** A value cannot both meet and fail these, if both parts state them alike. */
const COMPARED_WHOLE: Record<string, string[]> = {
  contains: ['contains', 'minContains', 'maxContains'],
  ...Object.fromEntries(['pattern', 'format', '$ref', 'propertyNames'].map((keyword) => [keyword, [keyword]])),
};

export class GaveUp extends Error {}

/** A case in the making, with the choices that are still open. */
interface Branch extends Case {
  goal: Goal;
  choices: Demand[][][];
  fails: Part[];
}

/** The first value that is found; else the first doubt; else the proof that there is none. */
function firstOf<T>(options: Iterable<T>, attempt: (option: T) => Result): Result {
  let doubt: Result;
  for (const option of options) {
    const result = attempt(option);
    if (isFound(result)) return result;
    doubt ??= result;
  }
  return doubt;
}

/** Every value that a case allows, where they can be listed. */
function listedValues({ kind, meets }: Case): Json[] | undefined {
  const listing = meets.find(({ own }) => own.const !== undefined || own.enum !== undefined)?.own;
  if (listing)
    return (listing.const === undefined ? arrayOf(listing.enum) : [listing.const]).filter(
      (value) => kindOf(value) === kind,
    );
  return kind === 'null' ? [null] : kind === 'boolean' ? [true, false] : undefined;
}

const idsOf = (parts: Part[]): string => String([...new Set(parts.map(({ id }) => id))].sort());
const keyOf = ({ meets, fails, kind }: Goal): string => `${idsOf(meets)} not ${idsOf(fails)} ${kind}`;

/**
 * Finds a value that some schemas accept and others refuse, or proves that there is none. It splits the goal into
 * cases by kind of value and by each choice in the schemas, and puts every value that it builds to the validator.
 */
export class Search implements Solver {
  #left = MOST_STEPS;
  #depth = 0;
  readonly #same = new Sameness((steps) => this.spend(steps));
  readonly #patterns = new Map<string, Pattern>();
  readonly #results = new Map<string, Result>();
  /** The goals under way, and whether each was met again within itself. */
  readonly #underWay = new Map<string, boolean>();
  readonly #leftOut = new Set<string>();

  /** `sender` is the root of a schema whose users send no member that it leaves undeclared. */
  constructor(readonly sender?: Part) {}

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0 || this.#depth > DEEPEST) throw new GaveUp('the schemas are too large or too deep to compare');
  }

  /** Makes further searches look for another cause. */
  leaveOut({ cause }: Found): void {
    this.#leftOut.add(String(cause.id));
    this.#results.clear();
  }

  matches(source: string, text: string): boolean {
    try {
      if (!this.#patterns.has(source)) this.#patterns.set(source, compilePattern(source));
    } catch {
      throw new GaveUp('a pattern cannot be read');
    }
    return this.#patterns.get(source)?.test(text, (steps) => this.spend(steps)) === true;
  }

  isNeverSent(meets: Part[], name: string): boolean {
    const own = meets.filter(({ side }) => side === this.sender?.side);
    const declares = (part: Part) =>
      namedParts(part, name, this).length > 0 ||
      arrayOf(part.own.required).includes(name) ||
      !part.at(part.own.additionalProperties).allowsAnything;
    // An object that lists no properties at all is a free-form map, unless it is a tool's empty list of arguments.
    return own.some((part) => part === this.sender || part.own.properties !== undefined) && !own.some(declares);
  }

  solve(given: Goal): Result {
    this.spend(5);
    const goal = { ...given, meets: given.meets.filter((part) => !part.allowsAnything) };
    const key = keyOf(goal);
    if (this.#leftOut.has(key)) return undefined;
    if (this.#results.has(key)) return this.#results.get(key);
    // The smallest value that reaches a goal holds no smaller one that does, so a recursive schema ends here.
    const meaning = keyOf({ ...goal, meets: goal.meets.map(resolved), fails: goal.fails.map(resolved) });
    if (this.#underWay.has(meaning)) return void this.#underWay.set(meaning, true);

    const before = this.#results.size;
    this.#underWay.set(meaning, false);
    const demands = [...goal.meets.map((meet) => ({ meet })), ...goal.fails.map((fail) => ({ fail }))];
    // A value of a type that is now refused shows a change best, so those kinds come first.
    const isAllowed = (kind: Kind) => Number(goal.fails.every((part) => allows(resolved(part), kind)));
    const kinds = goal.kind ? [goal.kind] : KINDS.toSorted((one, other) => isAllowed(one) - isAllowed(other));
    const result = firstOf(kinds, (kind) =>
      this.#explore({ goal, kind, meets: [], faults: [], choices: [], fails: [] }, demands),
    );
    // What was concluded meanwhile took this goal to be empty.
    if (result && this.#underWay.get(meaning))
      for (const [later, one] of [...this.#results].slice(before)) if (!isFound(one)) this.#results.delete(later);
    this.#underWay.delete(meaning);
    if (isFound(result)) result.cause.id ??= key;
    this.#results.set(key, result);
    return result;
  }

  #explore(from: Branch, demands: Demand[]): Result {
    this.#depth++;
    this.spend(STEPS_PER_CHOICE);
    const branch = this.#taking(from, demands);
    const result = branch && this.#decide(branch);
    this.#depth--;
    return result;
  }

  /** Adds the demands to a branch. Undefined if they plainly contradict it. */
  #taking(from: Branch, demands: Demand[]): Branch | undefined {
    const [meets, fails, faults, choices] = [[...from.meets], [...from.fails], [...from.faults], [...from.choices]];
    const queue = [...demands];
    for (const demand of queue) {
      if ('either' in demand) choices.push(demand.either);
      else if ('fault' in demand) faults.push(demand.fault);
      else if ('fail' in demand) fails.push(...(allows(demand.fail, from.kind) ? [demand.fail] : []));
      else if (!allows(demand.meet, from.kind)) return undefined;
      else if (!meets.includes(demand.meet)) {
        meets.push(demand.meet);
        queue.push(...toMeet(demand.meet));
      }
    }
    this.spend(queue.length + 3 * meets.length * (1 + fails.length));
    const isMet = (part: Part, keywords?: string[]) => meets.some((other) => this.#same.test(other, part, keywords));
    const isRuledOut = ({ part, keyword, key }: Fault) =>
      this.#leftOut.has(`${part.id} ${keyword} ${key}`) ||
      (keyword === 'format' && meets.some(({ own }) => isWithinFormat(own.format, part.own.format))) ||
      (keyword in COMPARED_WHOLE && isMet(part, COMPARED_WHOLE[keyword]));
    if (fails.some((part) => part.allowsAnything || isMet(part)) || faults.some(isRuledOut)) return undefined;
    return { ...from, meets, fails, faults, choices };
  }

  #decide(branch: Branch): Result {
    const listed = listedValues(branch);
    if (listed) return firstOf(listed, (value) => this.#checked(branch, { value, cause: { steps: [] }, guess: true }));
    const [choice, ...choices] = branch.choices;
    if (!choice && branch.fails.length === 0) return this.#build(branch);
    if (this.#isEmpty(branch)) return undefined;
    if (choice) return firstOf(choice, (demands) => this.#explore({ ...branch, choices }, demands));

    // Of a union's alternatives, most refuse every value of this branch anyway, and one often accepts them all.
    const overlaps = (part: Part) => !this.#isEmpty({ ...branch, meets: opened([...branch.meets, part], 'allOf') });
    const [part, ...fails] = branch.fails.length > 1 ? branch.fails.filter(overlaps) : branch.fails;
    if (!part) return this.#build(branch);
    const covers = (one: Part) => this.#explore({ ...branch, fails: [one] }, []) === undefined;
    if (fails.length > 0 && [part, ...fails].some(covers)) return undefined;
    return firstOf(toFail(part, branch.kind), (demands) => this.#explore({ ...branch, fails }, demands));
  }

  #attempts(one: Case): Attempts {
    this.spend(STEPS_PER_CHOICE);
    if (one.kind === 'object') return objectAttempts(one, this);
    if (one.kind === 'array') return arrayAttempts(one, this);
    return one.kind === 'string' ? stringAttempts(one, this) : numberAttempts(one);
  }

  #isEmpty(one: Case): boolean {
    return !one.meets.every((part) => allows(part, one.kind)) || this.#attempts(one).next().done === true;
  }

  #build(branch: Branch): Result {
    // The validator ignores formats, so no value could show that one refuses it.
    if (branch.faults.some(({ keyword }) => keyword === 'format')) return this.#isEmpty(branch) ? undefined : FORMAT;
    const result = firstOf(this.#attempts(branch), (one) => ('value' in one ? this.#checked(branch, one) : one));
    const [fault] = branch.faults;
    // One missing or forbidden member leaves the object's other members to be compared.
    if (isFound(result) && fault && branch.kind === 'object')
      result.cause.id ??= `${fault.part.id} ${fault.keyword} ${fault.key}`;
    return result;
  }

  #answer({ tree, schema }: Part, value: Json): Answer {
    return evaluate(tree, schema, value, (steps) => this.spend(steps));
  }

  /** Puts a value to the validator, which has the last word. */
  #checked({ goal, faults }: Branch, { value, cause, guess }: Found & { guess?: true }): Result {
    const missed = guess
      ? undefined
      : { reason: 'no value was found that shows a difference, nor proof of none', steps: [] };
    if (goal.kind && kindOf(value) !== goal.kind) return missed;
    const accepting = goal.meets.map((part) => this.#answer(part, value));
    if (accepting.some(isFailure)) return missed;
    const refusing = goal.fails.map((part) => this.#answer(part, value));
    if (refusing.includes(true)) return missed;
    const doubt = [...accepting, ...refusing].find((answer) => answer !== true && !isFailure(answer));
    if (doubt) return { reason: (doubt as { reason: string }).reason, steps: [] };
    const isRedacted = ({ own }: Part) => holdsPlaceholder(jsonText([own.const, own.enum, own.pattern, own.required]));
    const blamed = [...opened(goal.fails, 'allOf', 'anyOf', 'oneOf'), ...faults.map(({ part }) => part)];
    if (blamed.length > 0 && (blamed.some(isRedacted) || holdsPlaceholder(jsonText(value)))) return WITHHELD;
    const [failure] = refusing.filter(isFailure);
    const keyword = /^must be of type/.test(failure?.message ?? '')
      ? 'type'
      : /satisfy (\S+)$/.exec(failure?.message ?? '')?.[1];
    return { value, cause: cause.steps.length > 0 || cause.keyword ? { ...cause } : { ...cause, keyword } };
  }
}
