import type { JsonObject } from '../../model/json.ts';

/** Milliseconds, or a number with a unit. */
export type Duration = number | string;

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1_000, ms: 1 };
export const DURATION = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d)?$/;
export const DURATION_HINT = 'Write milliseconds, or a number with ms, s, m, h or d.';

/** How far two machines' clocks may differ. */
const SKEW_MS = 60_000;

export const duration: JsonObject = {
  description: DURATION_HINT,
  type: ['integer', 'string'],
  minimum: 0,
  maximum: 1e12,
  pattern: DURATION.source,
};

export function milliseconds(given: Duration): number {
  if (typeof given === 'number') return given;
  const [, count, unit = 'ms'] = DURATION.exec(given) ?? [];
  return Math.round(Number(count) * (UNITS[unit] as number));
}

export function inWords(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => ms >= size) ?? ['ms', 1];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

/** Why something that happened `at` does not count `now`. Both are in milliseconds since 1970. */
export function whyNotFresh(at: number, now: number, maxAge: Duration): string | undefined {
  const age = now - at;
  if (age >= -SKEW_MS && age <= milliseconds(maxAge)) return undefined;
  if (Number.isNaN(age)) return 'has no valid time';
  if (age < 0) return `is dated ${inWords(-age)} in the future`;
  return `is ${inWords(age)} old, and ${inWords(milliseconds(maxAge))} is allowed`;
}
