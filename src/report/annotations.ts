import { groupBy } from '../model/collections.ts';
import { type Alert, alertsOf } from './alerts.ts';
import { locator } from './checkout.ts';
import type { Outline } from './outline.ts';
import { inert } from './terminal/text.ts';

/** GitHub shows no more errors for one step. */
const MOST_ERRORS = 10;

const escapedData = (text: string): string => text.replace(/[%\n]/g, encodeURIComponent);
const escapedProperty = (text: string): string => inert(text).replace(/[%:,]/g, encodeURIComponent);

/** What fails the job, as commands to a GitHub runner: one error for each rule and line of the source. */
export function annotations(outline: Outline, cwd = process.cwd()): string {
  const failures = alertsOf(outline).filter(({ level, entry }) => level === 'error' && entry?.excuse === undefined);
  if (failures.length === 0) return '';
  const locate = locator(outline.evidence, cwd);
  const causes = [...groupBy(failures, ({ rule, entry }) => JSON.stringify([rule, locate(entry)])).values()];
  return causes
    .slice(0, MOST_ERRORS)
    .map((alerts) => {
      const { rule, lines, entry } = alerts[0] as Alert;
      const fix = entry?.fix ?? outline.rules.get(rule)?.fix;
      const more = alerts.length > 1 ? [`And ${alerts.length - 1} more like it.`] : [];
      const text = [...lines, ...(fix ? [`Fix: ${fix}`] : []), ...more].map(inert).join('\n');
      const properties = Object.entries({ title: rule, ...locate(entry) }).map(
        ([name, value]) => `${name}=${escapedProperty(String(value))}`,
      );
      return `::error ${properties.join(',')}::${escapedData(text)}\n`;
    })
    .join('');
}
