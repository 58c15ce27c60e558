import { childPath, isInteger, isNumber, isObject, type Json, type JsonObject } from '../model/json.ts';
import { holdsPlaceholder } from './placeholders.ts';
import { type Feature, has } from './revisions.ts';

/** A place where a message departs from its shape. */
export interface Departure {
  rule: string;
  path: string;
  expected: string;
  actual: Json | undefined;
  /** The specification's prose and its schema disagree, and one of them allows this. */
  tolerated?: true;
  /** A string stands where one belongs, and only its text is wrong. */
  inText?: true;
}

export interface Walk {
  /** The rule that the part being walked belongs to. */
  rule: string;
  revision: string;
  path: (string | number)[];
  departures: Departure[];
  /** Every rule that had something to look at. */
  reached: Set<string>;
}

export type Shape = (value: Json | undefined, walk: Walk) => void;

export function walkShape(shape: Shape, value: Json | undefined, revision: string, path: string[]): Walk {
  const walk: Walk = { rule: '', revision, path: [...path], departures: [], reached: new Set() };
  shape(value, walk);
  return walk;
}

export function depart(
  walk: Walk,
  expected: string,
  actual: Json | undefined,
  kind?: Pick<Departure, 'tolerated' | 'inText'>,
): void {
  walk.departures.push({ rule: walk.rule, path: walk.path.reduce<string>(childPath, ''), expected, actual, ...kind });
}

function descend(shape: Shape, key: string | number, value: Json | undefined, walk: Walk): void {
  walk.path.push(key);
  shape(value, walk);
  walk.path.pop();
}

export function is(expected: string, test: (value: Json | undefined) => boolean): Shape {
  return (value, walk) => {
    if (!test(value)) depart(walk, expected, value);
  };
}

export const string = is('a string', (value) => typeof value === 'string');
export const number = is('a number', isNumber);
export const integer = is('an integer', isInteger);
export const boolean = is('a boolean', (value) => typeof value === 'boolean');
export const anyObject = is('an object', isObject);
export const anything = is('any JSON value', (value) => value !== undefined);
export const fraction = is('a number from 0 to 1', (value) => typeof value === 'number' && value >= 0 && value <= 1);
export const identifier = is('a string or an integer', (value) => typeof value === 'string' || isInteger(value));

export function oneOf(...allowed: string[]): Shape {
  return is(allowed.map((word) => JSON.stringify(word)).join(' or '), (value) => allowed.includes(value as string));
}

/** Judges the text of a string and leaves other types to another shape. */
export function text(expected: string, test: (value: string) => boolean): Shape {
  return (value, walk) => {
    if (typeof value === 'string' && !test(value) && !holdsPlaceholder(value))
      depart(walk, expected, value, { inText: true });
  };
}

export function optional(shape: Shape): Shape {
  return (value, walk) => {
    if (value !== undefined) shape(value, walk);
  };
}

export function all(...shapes: Shape[]): Shape {
  return (value, walk) => {
    for (const shape of shapes) shape(value, walk);
  };
}

/** Attributes departures inside `shape` to a rule. */
export function under(rule: string, shape: Shape): Shape {
  return (value, walk) => {
    const outer = walk.rule;
    walk.rule = rule;
    walk.reached.add(rule);
    shape(value, walk);
    walk.rule = outer;
  };
}

/** For members that not every revision defines: a revision without the feature cannot get them wrong. */
export function given(feature: Feature, shape?: Shape, otherwise?: Shape): Shape {
  return (value, walk) => (has(walk.revision, feature) ? shape : otherwise)?.(value, walk);
}

export type Members = Record<string, Shape>;

/** An open object: members that are not named here are allowed. */
export function object(required: Members, optionals: Members = {}): Shape {
  const [musts, mays] = [Object.entries(required), Object.entries(optionals)];
  return (value, walk) => {
    if (!isObject(value)) return depart(walk, 'an object', value);
    for (const [key, shape] of musts) descend(shape, key, value[key], walk);
    for (const [key, shape] of mays) if (value[key] !== undefined) descend(shape, key, value[key], walk);
  };
}

export function array(item: Shape): Shape {
  return (value, walk) => {
    if (!Array.isArray(value)) return depart(walk, 'an array', value);
    for (const [index, element] of value.entries()) descend(item, index, element, walk);
  };
}

export function record(entry: (key: string) => Shape): Shape {
  return (value, walk) => {
    if (!isObject(value)) return depart(walk, 'an object', value);
    for (const [key, member] of Object.entries(value)) descend(entry(key), key, member, walk);
  };
}

/** An object whose further shape depends on what it holds. */
export function depending(choose: (value: JsonObject) => Shape | undefined): Shape {
  return (value, walk) => (isObject(value) ? choose(value)?.(value, walk) : depart(walk, 'an object', value));
}

export function tagged(tag: string, variants: Members): Shape {
  const byTag = new Map<unknown, Shape>(Object.entries(variants));
  const unknownTag = object({ [tag]: oneOf(...Object.keys(variants)) });
  return depending((value) => byTag.get(value[tag]) ?? unknownTag);
}

/** Applies `shape` only to an object, so that a wrong type is not reported twice. */
export function ifObject(shape: Shape): Shape {
  return (value, walk) => {
    if (isObject(value)) shape(value, walk);
  };
}
