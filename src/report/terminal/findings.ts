import { groupBy } from '../../model/collections.ts';
import type { BaselineEntry, Finding } from '../../model/evidence.ts';
import { alsoBroken, type Cause, erasOf } from '../causes.ts';
import type { Bearing, Entry } from '../entries.ts';
import { commandsFor } from '../outline.ts';
import { ownFailureLines } from './own-failures.ts';
import type { Page } from './page.ts';
import { blanksIn } from './reproduce.ts';
import { counted, inert, shortened, someOf } from './text.ts';

const FULL_CAUSES = 10;
const INSTANCES = 3;
const VALUE_LENGTH = 400;
const BRIEF_LENGTH = 60;
/** A longer script is left to `--verbose` and the other reports, if the case can be played again. */
const BRIEF_REQUESTS = 2;
/** Rules that report what could not be checked, which a pass must not keep quiet about. */
const UNCHECKED = /\.judgeable$/;

const distinct = (texts: (string | undefined)[]): string[] => [...new Set(texts)].filter((text) => text !== undefined);

function whereOf({ subject, path }: Finding): string {
  return distinct([subject, path]).join(' at ');
}

function inFull(cause: Cause, mark: string, page: Page): string[] {
  const { evidence, rules, paint, verbose } = page;
  const group = cause.entries;
  const [first] = group;
  const rule = rules.get(first.rule);
  const field = (label: string, text: string | undefined) =>
    text ? [`    ${paint.dim(label.padEnd(9))} ${inert(text)}`] : [];
  const value = (text: string | undefined) => text && (verbose ? text : shortened(text, VALUE_LENGTH));
  const instances = [...groupBy(group, (finding) => `${finding.message} ${whereOf(finding)}`).values()];
  const shown = instances.slice(0, verbose ? undefined : INSTANCES).map(([finding]) => finding as Finding);
  const exchange = evidence.exchanges[first.exchange ?? -1];
  const { wire, rerun } = commandsFor(first, page);
  const isHandy = (wire?.length ?? 0) <= BRIEF_REQUESTS && evidence.target.transport !== 'in-process';
  const command = verbose || !rerun || isHandy ? wire?.join(' ') : undefined;
  const also = alsoBroken(cause);
  const times = group.reduce((sum, { count = 1 }) => sum + count, 0);
  const notes = [times > 1 && `${times} times`, exchange && `${times > 1 ? 'first in ' : ''}exchange ${exchange.id}`];
  const cases = someOf(distinct(group.map((finding) => finding.case)), verbose ? group.length : INSTANCES);
  return [
    `${mark} ${paint.bold(inert(first.rule))} ${paint.dim(`(${inert(first.severity)})`)} ${rule?.summary ?? ''}`,
    ...shown.flatMap((finding) => [
      ...field('found', finding.message),
      ...field('where', value(whereOf(finding))),
      ...field('expected', value(finding.expected)),
      ...field('actual', value(finding.actual)),
    ]),
    ...field('', instances.length > shown.length ? `and ${instances.length - shown.length} more like it` : undefined),
    ...field('era', erasOf(cause)),
    ...field('at fault', first.party),
    ...field('cases', notes.some(Boolean) ? `${cases} (${notes.filter(Boolean).join('; ')})` : cases),
    ...field('clause', rule?.clause),
    ...field('fix', first.fix ?? rule?.fix),
    ...field('sdk', first.known),
    ...field('also', also[0] && `it breaks ${someOf(also, verbose ? also.length : INSTANCES)}`),
    ...field('reproduce', command),
    ...field('', command && blanksIn(command)),
    ...field(command ? 'or' : 'reproduce', rerun),
    '',
  ];
}

function inBrief(cause: Cause, mark: string, { paint }: Page): string {
  const group = cause.entries;
  const [first] = group;
  const also = cause.consequences.length > 0 ? `; it also breaks ${someOf(alsoBroken(cause), INSTANCES)}` : '';
  const { message, expected, actual } = first;
  const brief = (text: string) => shortened(text, BRIEF_LENGTH);
  const where = whereOf(first) && ` (${brief(whereOf(first))})`;
  const contrast = expected && actual ? `; expected: ${brief(expected)}; actual: ${brief(actual)}` : '';
  const more = group.length > 1 ? paint.dim(` ×${group.length}`) : '';
  return `${mark} ${paint.bold(inert(first.rule))} ${inert(message + where + contrast + also)}${more}`;
}

function section(causes: Cause[], mark: string, fullCount: number, page: Page): string[] {
  const full = page.verbose ? causes.length : fullCount;
  const brief = causes.slice(full).map((group) => inBrief(group, mark, page));
  return [
    ...causes.slice(0, full).flatMap((group) => inFull(group, mark, page)),
    ...brief,
    ...(brief.length > 0 ? [''] : []),
  ];
}

function baselineLines({ evidence: { baseline, findings }, paint, verbose }: Page): string[] {
  if (!baseline) return [];
  const name = ({ rule, case: name, subject }: BaselineEntry) => inert(distinct([rule, name, subject]).join(' · '));
  const known = baseline.excused.map(({ finding, reason }) =>
    inert(`${findings[finding]?.rule}${reason ? ` (${reason})` : ''}`),
  );
  const lines = [
    ...baseline.stale.map(
      (entry) =>
        `${paint.red('✗')} baseline: ${name(entry)} no longer occurs; remove it, or run with --update-baseline`,
    ),
    ...baseline.expired.map(
      (entry) => `${paint.red('✗')} baseline: ${name(entry)} expired after ${inert(entry.expires)}`,
    ),
    ...(known.length > 0
      ? [
          `The baseline excuses ${counted(known.length, 'finding')}: ${someOf(distinct(known), verbose ? known.length : INSTANCES)}`,
        ]
      : []),
  ];
  return lines.length > 0 ? [...lines, ''] : [];
}

/** Failures in full, grouped by cause; warnings in a line each; most information only when verbose. */
export function findingLines(page: Page): string[] {
  const { entries, causes, paint, verbose } = page;
  const having = (wanted: Bearing, fits: (first: Entry) => boolean = () => true) =>
    causes.filter(({ entries: [first] }) => first.bearing === wanted && fits(first));
  return [
    ...section(
      having('failure', ({ place }) => !place),
      paint.red('✗'),
      FULL_CAUSES,
      page,
    ),
    ...ownFailureLines(
      entries.filter(({ bearing, place }) => bearing === 'failure' && place),
      page,
    ),
    ...section(having('warning'), paint.yellow('!'), 0, page),
    ...section(
      having('info', ({ rule }) => verbose || UNCHECKED.test(rule)),
      paint.dim('i'),
      0,
      page,
    ),
    ...baselineLines(page),
  ];
}
