import { createHash } from 'node:crypto';
import { parseJson } from '../model/json.ts';
import { scanJson } from '../model/json-text.ts';
import type { Trip } from '../model/wire.ts';

/** Long strings repeat this many characters. It is a prime, so a block that is lost or moved breaks the pattern. */
export const PERIOD = 61;
/** In UTF-16 units, of which a character has one or two. */
const STRIDE = 2 * PERIOD;
/** A long string may begin with this many characters that are not part of the pattern. */
const LEAD = 8;
const LONGEST_STRING = 1_000;
const LONGEST_TEXT = 100_000;
const PREFIX_LENGTH = 32;

/** A slice would keep the whole of its text in memory. */
const copyOf = (text: string): string => Buffer.from(text).toString();

function whereIrregular(text: string): string {
  if (text.slice(LEAD, -STRIDE) === text.slice(LEAD + STRIDE)) return '';
  let at = LEAD + STRIDE;
  while (text[at] === text[at - STRIDE]) at++;
  return `, pattern broken at ${at} by ${text.slice(at, at + LEAD)}`;
}

function summaryOf(text: string): string {
  const digest = createHash('sha256').update(text).digest('hex');
  return `${text.slice(0, PREFIX_LENGTH)}… [length ${text.length}${whereIrregular(text)}, sha256:${digest}]`.toWellFormed();
}

/** Whether a text holds such a summary, and so is not what was sent. */
export const isAbridged = (text: string): boolean => /… \[length \d+.{0,99}, sha256:[\da-f]{64}\]/s.test(text);

/**
 * Replaces each long string in JSON text by its prefix, length and digest. These are taken from its value, so two
 * texts mean the same afterwards exactly if they did before. What is not JSON stays so.
 */
export function abridge(text: string): string {
  if (text.length <= LONGEST_STRING) return text;
  const kept: string[] = [];
  let from = 0;
  const ignore = (): void => {};
  scanJson(text, Math.max(text.search(/[[{]/), 0), {
    ...{ open: ignore, close: ignore, comma: ignore, literal: ignore },
    string(written, start) {
      const value = written.length > LONGEST_STRING && parseJson(text.slice(start - 1, start + written.length + 1));
      if (typeof value !== 'string' || value.length <= LONGEST_STRING) return;
      kept.push(text.slice(from, start - 1), JSON.stringify(summaryOf(value)));
      from = start + written.length + 1;
    },
  });
  const abridged = kept.join('') + text.slice(from);
  return copyOf(abridged.length > LONGEST_TEXT && parseJson(abridged) === undefined ? summaryOf(abridged) : abridged);
}

/** Abridges the bodies and events of a trip in place, which frees their memory. */
export function abridgeTrip(trip: Trip): void {
  trip.request = { ...trip.request, body: abridge(trip.request.body) };
  const { response } = trip;
  if (!response) return;
  response.body = abridge(response.body);
  for (const event of response.events ?? []) event.data = abridge(event.data);
}
