import type { EraRun } from '../model/eras.ts';
import type { Summary } from '../model/evidence.ts';
import { type Json, mapScalars } from '../model/json.ts';
import { type Examination, joinedSummary } from './ledger.ts';

/** Adds what was found in the legacy run of `--era all` to the whole. Its tables go in `derived.legacy`. */
export function addSecondRun(whole: Examination, found: Examination, { offset, storedName }: EraRun): void {
  for (const { exchange, ...finding } of found.findings)
    whole.findings.push({
      ...finding,
      case: storedName(finding.case),
      exchange: exchange === undefined ? undefined : exchange + offset,
    });
  for (const [name, rules] of found.exercised) whole.exercised.set(storedName(name), rules);
  for (const [name, reason] of found.stalls) whole.stalls.set(storedName(name), reason);

  const { summary, ...tables } = found.derived;
  whole.derived.legacy = mapScalars(tables, (value, path) =>
    path.at(-1) === 'exchange' && typeof value === 'number' ? value + offset : value,
  );
  if (summary === undefined) return;
  const { lines, tables: shown } = summary as Summary;
  whole.derived.summary = joinedSummary((whole.derived.summary ?? {}) as Summary, {
    lines,
    tables: shown?.map((table) => ({ ...table, title: `${table.title}, in the legacy era` })),
  }) as Json;
}
