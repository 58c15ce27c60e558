import { openFailures } from '../../evidence/after-baseline.ts';
import { groupBy } from '../../model/collections.ts';
import type { BaselineEntry, Finding } from '../../model/evidence.ts';
import { ownFailureLines } from './own-failures.ts';
import type { Page } from './page.ts';
import { blanksIn, reproduction } from './reproduce.ts';
import { counted, inert, shortened, someOf } from './text.ts';

const FULL_CAUSES = 10;
const INSTANCES = 3;
const VALUE_LENGTH = 400;
const BRIEF_LENGTH = 60;
/** Rules that report what could not be checked, which a pass must not keep quiet about. */
const UNCHECKED = /\.judgeable$/;

const distinct = (texts: (string | undefined)[]): string[] => [...new Set(texts)].filter((text) => text !== undefined);

function byCause(findings: Finding[]): Finding[][] {
  return [...groupBy(findings, ({ rule, severity, boundary }) => `${rule} ${severity} ${boundary}`).values()];
}

function whereOf({ subject, path }: Finding): string {
  return distinct([subject, path]).join(' at ');
}

function inFull(group: Finding[], mark: string, { evidence, rules, reproducible, paint, verbose }: Page): string[] {
  const first = group[0] as Finding;
  const rule = rules.get(first.rule);
  const field = (label: string, text: string | undefined) =>
    text ? [`    ${paint.dim(label.padEnd(9))} ${inert(text)}`] : [];
  const value = (text: string | undefined) => text && (verbose ? text : shortened(text, VALUE_LENGTH));
  const instances = [...groupBy(group, (finding) => `${finding.message} ${whereOf(finding)}`).values()];
  const shown = instances.slice(0, verbose ? undefined : INSTANCES).map(([finding]) => finding as Finding);
  const exchange = evidence.exchanges[first.exchange ?? -1];
  const command = reproducible && exchange && reproduction(evidence, exchange);
  const times = group.reduce((sum, { count = 1 }) => sum + count, 0);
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
    ...field('boundary', first.boundary),
    ...field(
      'cases',
      `${cases} (${times > 1 ? `${times} times; first in ` : ''}${exchange ? `exchange ${exchange.id}` : 'no single exchange'})`,
    ),
    ...field('clause', rule?.clause),
    ...field('fix', first.fix ?? rule?.fix),
    ...field('reproduce', command),
    ...field('', command && blanksIn(command)),
    '',
  ];
}

function inBrief(group: Finding[], mark: string, { paint }: Page): string {
  const first = group[0] as Finding;
  const { message, expected, actual } = first;
  const brief = (text: string) => shortened(text, BRIEF_LENGTH);
  const where = whereOf(first) && ` (${brief(whereOf(first))})`;
  const contrast = expected && actual ? `; expected: ${brief(expected)}; actual: ${brief(actual)}` : '';
  const more = group.length > 1 ? paint.dim(` ×${group.length}`) : '';
  return `${mark} ${paint.bold(inert(first.rule))} ${inert(message + where + contrast)}${more}`;
}

function section(findings: Finding[], mark: string, fullCount: number, page: Page): string[] {
  const causes = byCause(findings);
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
  const { evidence, paint, verbose } = page;
  const failures = openFailures(evidence);
  const accounted = new Set([
    ...failures,
    ...(evidence.baseline?.excused ?? []).map(({ finding }) => evidence.findings[finding]),
  ]);
  const others = evidence.findings.filter((finding) => !accounted.has(finding) && !finding.anticipated);
  return [
    ...section(
      failures.filter(({ place }) => !place),
      paint.red('✗'),
      FULL_CAUSES,
      page,
    ),
    ...ownFailureLines(
      failures.filter(({ place }) => place),
      page,
    ),
    ...section(
      others.filter(({ severity }) => severity === 'warning'),
      paint.yellow('!'),
      0,
      page,
    ),
    ...section(
      others.filter(({ severity, rule }) => severity === 'info' && (verbose || UNCHECKED.test(rule))),
      paint.dim('i'),
      0,
      page,
    ),
    ...baselineLines(page),
  ];
}
