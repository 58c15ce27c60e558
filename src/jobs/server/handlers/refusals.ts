import { isDeepStrictEqual } from 'node:util';
import { dig, type Json, type JsonObject, type JsonPath } from '../../../model/json.ts';
import { crashIn, errorText, succeeded } from '../../../protocol/outcome.ts';
import { demands, mentions, rejectsValue } from '../../../protocol/refusal-wording.ts';
import type { View } from '../../../protocol/view.ts';
import { argumentPath, argumentsIn, type Fault, type Handler, schemaOf } from './fault.ts';
import { listedIn, type Place, placesIn, withValue } from './places.ts';

// A refusal is a fault only if it is for leaving out what is optional, or of a value that the schema lists.

/** A refusal that is a fault if the call goes otherwise with only the value at `path` changed. */
export interface Suspicion {
  rule: 'handler.optional-arguments' | 'handler.listed-values';
  /** Empty for `arguments` as a whole. */
  path: JsonPath;
  /** The refusal says so itself, so any other answer to the changed call bears it out. Otherwise it takes a success. */
  stated: boolean;
}

const OPTIONAL = 'handler.optional-arguments';
const TEXT_LENGTH = 1_000;

const nameOf = ({ path }: Place): string => String(path.findLast((key) => typeof key === 'string') ?? '');
const isBlank = (value: Json | undefined): boolean =>
  value === null ||
  (typeof value === 'string' ? value.trim() === '' : typeof value === 'object' && Object.keys(value).length === 0);

function isListed({ value, readings }: Place): boolean {
  const reading = readings.flat();
  if (value === null && reading.some(({ type }) => [type].flat().includes('null'))) return true;
  return value !== undefined && listedIn(reading).includes(value);
}

function leftOut(text: string, places: Place[]): Suspicion[] {
  // A flag such as `force` or `confirm` is there to be left out.
  const absent = places.filter(
    ({ value, optional, readings }) =>
      value === undefined && optional && !readings.flat().some(({ type }) => type === 'boolean'),
  );
  const sent = places.filter(({ value, path }) => value !== undefined && path.length > 0);
  if (sent.some((place) => isBlank(place.value) && mentions(text, nameOf(place)))) return [];
  const stated = absent.filter((place) => demands(text, nameOf(place)));
  // With no arguments at all, there is nothing else that the refusal could be for.
  const suspects = stated.length > 0 || sent.length > 0 ? stated : absent;
  return suspects.map(({ path }) => ({ rule: OPTIONAL, path, stated: stated.length > 0 }));
}

function listedButRefused(text: string, places: Place[]): Suspicion[] {
  if (!rejectsValue(text)) return [];
  // What follows "one of" lists other values.
  const [said = ''] = text.split(/\b(?:one of|supported \w+:|valid \w+:|expected|use|try)\b/i);
  const sent = places.filter(({ value }) => value === null || (value !== undefined && typeof value !== 'object'));
  const byValue = sent.filter(({ value }) => mentions(said, String(value)));
  const named = byValue.length > 0 ? byValue : sent.filter((place) => mentions(text, nameOf(place)));
  // A refusal that names two values is of their combination.
  const [only, ...others] = named;
  return only && others.length === 0 && isListed(only)
    ? [{ rule: 'handler.listed-values', path: only.path, stated: false }]
    : [];
}

export function suspicionsOf(view: View, schema: JsonObject | undefined): Suspicion[] {
  const text = errorText(view)?.slice(0, TEXT_LENGTH);
  if (text === undefined || !schema || crashIn(view)) return [];
  if (view.params.arguments === undefined) return [{ rule: OPTIONAL, path: [], stated: false }];
  const places = placesIn(schema, argumentsIn(view));
  return [...leftOut(text, places), ...listedButRefused(text, places)];
}

export function bearsOut({ path, stated }: Suspicion, refused: View, other: View): boolean {
  const [given, changed] = [refused.params.arguments, other.params.arguments];
  if (isDeepStrictEqual(given, changed)) return false;
  if (!isDeepStrictEqual(withValue(given, path, path.length > 0 ? dig(changed, ...path) : {}), changed)) return false;
  const text = errorText(other);
  return (
    succeeded(other) ||
    (stated && text !== undefined && text !== errorText(refused) && !demands(text, String(path.at(-1))))
  );
}

export function refusalFaults(handler: Handler): Fault[] {
  const { calls } = handler;
  const schema = schemaOf(handler);
  return calls.flatMap((view) => {
    const isTaken = ({ path }: Suspicion): boolean =>
      calls.some((other) => succeeded(other) && dig(argumentsIn(other), ...path) === dig(argumentsIn(view), ...path));
    const found = suspicionsOf(view, schema).find(
      (suspicion) =>
        (suspicion.rule === OPTIONAL || !isTaken(suspicion)) && calls.some((other) => bearsOut(suspicion, view, other)),
    );
    if (!found) return [];
    const optional = `it refuses a call without ${found.path.length > 0 ? 'an argument that its schema' : '"arguments", which the protocol'} makes optional`;
    const message = found.rule === OPTIONAL ? optional : 'it refuses a value that its schema lists';
    const path = argumentPath(found.path);
    return [{ rule: found.rule, view, words: path, message, path, actual: errorText(view), chance: true }];
  });
}
