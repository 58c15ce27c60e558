import { isInteger, isNumber, type Json, type JsonPath } from '../../model/json.ts';
import type { Part } from './part.ts';

/** The kinds of JSON value, which do not overlap. A `fraction` is a number that is no integer. */
export const KINDS = ['object', 'string', 'integer', 'fraction', 'boolean', 'array', 'null'] as const;
export type Kind = (typeof KINDS)[number];

export function kindOf(value: Json): Kind {
  if (isNumber(value)) return isInteger(value) ? 'integer' : 'fraction';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : (typeof value as Kind);
}

/** What is sought: a value that all of `meets` accept and all of `fails` refuse. */
export interface Goal {
  meets: Part[];
  fails: Part[];
  kind?: Kind;
}

/** One way to be refused: by this keyword of this part, and for some keywords at this member or position. */
export interface Fault {
  part: Part;
  keyword: string;
  key?: string | number;
}

/** A goal once every choice in it is made: the value meets the parts' own keywords, and has each fault. */
export interface Case {
  kind: Kind;
  meets: Part[];
  faults: Fault[];
}

/** Why a value is refused, and where in it. `id` names the cause, so that a further search can leave it out. */
export interface Cause {
  steps: JsonPath;
  keyword?: string;
  id?: string;
}

export type Found = { value: Json; cause: Cause };
export type Doubt = { reason: string; steps: JsonPath };
/** Undefined is a proof that there is no such value. */
export type Result = Found | Doubt | undefined;

/**
 * The values to try for a case. To yield nothing is to prove the case empty. A `guess` that does not fit leaves no
 * doubt by itself, so guesses end with a Doubt unless they are all the values that there are.
 */
export type Attempts = Generator<(Found & { guess?: true }) | Doubt>;

/** What the builders of arrays and objects need of the search. */
export interface Solver {
  solve(goal: Goal): Result;
  spend(steps: number): void;
  matches(pattern: string, text: string): boolean;
  /** Whether a member that the parts leave undeclared is taken to be never sent. */
  isNeverSent(meets: Part[], name: string): boolean;
}

export const isFound = (result: Result): result is Found => result !== undefined && 'value' in result;

export const doubtAbout = (faults: Fault[]): Doubt => ({
  reason: faults[0] ? `no value was found that ${faults[0].keyword} refuses, nor proof of none` : 'no value was found',
  steps: [],
});

/** The least and the greatest size in a case, by `minLength` and `maxLength` or a pair like them. */
export function sizeRange({ meets, faults }: Case, unit: 'Length' | 'Items' | 'Properties'): [number, number] {
  const [min, max] = [`min${unit}`, `max${unit}`];
  const stated = (keyword: string) => meets.flatMap(({ own }) => (keyword in own ? Number(own[keyword]) : []));
  const broken = (keyword: string, by: number) =>
    faults.flatMap((fault) => (fault.keyword === keyword ? Number(fault.part.own[keyword]) + by : []));
  return [Math.max(0, ...stated(min), ...broken(max, 1)), Math.min(...stated(max), ...broken(min, -1))];
}
