import type { Period, Selector } from '../model/case.ts';
import { spansOf, spelledOut } from './select.ts';
import { ANY, TIME, timeOf } from './wildcards.ts';

// A marked time follows the clock: it is not in the future, or it is as far `ahead` of the run as its mark says.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
const UNITS: Record<string, number> = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS };
export const AHEAD = /^(\d{1,6})([dhm])$/;

/** From the start of this process until now. */
export const periodSoFar = (): Period => ({ since: Math.floor(performance.timeOrigin), ended: Date.now() });

export const isTimeMark = (mark: Selector): boolean => Boolean(spelledOut(mark).part?.includes(TIME));

/** A day, or a time without a zone, may be local. */
export const mayBeLocal = (time: string): boolean => /^\d{4}-.{5}(.[\d:.]+)?$/.test(time);

/** The latest of the times that a mark selects in a text. */
export const latestIn = (text: string, mark: Selector): string | undefined =>
  spansOf(text, spelledOut(mark))
    .flatMap((span) => (span.isTime ? span.text : []))
    .sort((one, other) => timeOf(other) - timeOf(one))[0];

export function isOnTime(text: string, ahead: string | undefined, { since, ended }: Period): boolean {
  const time = timeOf(text);
  const [, count, unit = ''] = AHEAD.exec(ahead ?? '') ?? [];
  if (count === undefined) return time <= ended + DAY_MS;
  const lead = Number(count) * (UNITS[unit] as number);
  // Clocks differ, summer time moves a day by an hour, and a month has 28 to 31 days.
  const slack = Math.min(Math.max(lead / 8, 2 * MINUTE_MS), 3 * DAY_MS + HOUR_MS) + (mayBeLocal(text) ? DAY_MS : 0);
  return time >= since + lead - slack && time <= ended + lead + slack;
}

/** In the largest unit that states it closely. */
function inUnits(lead: number): string {
  const isClose = (size: number) => Math.abs(Math.round(lead / size) * size - lead) <= lead / 100;
  const [unit, size] = Object.entries(UNITS).find(([, size]) => isClose(size)) ?? ['m', MINUTE_MS];
  return `${Math.round(lead / size)}${unit}`;
}

/**
 * The mark with the `ahead` that the times in these texts call for. If they do not keep one distance from the clock,
 * it allows any value. `setAt` says when the server set a time.
 */
export function aimed(mark: Selector, texts: string[], period: Period, setAt: (time: number) => number): Selector {
  const times = texts.flatMap((text) => latestIn(text, mark) ?? []);
  const [first] = times;
  if (first === undefined) return mark;
  const { path, part = '' } = spelledOut(mark);
  const lead = timeOf(first) - setAt(timeOf(first));
  const ahead = lead > (mayBeLocal(first) ? DAY_MS : MINUTE_MS / 2) ? inUnits(lead) : undefined;
  const holds = times.every((time) => isOnTime(time, ahead, period));
  return holds ? { path, part, ...(ahead && { ahead }) } : { path, part: part.replaceAll(TIME, ANY) };
}
