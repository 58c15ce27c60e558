import { existsSync } from 'node:fs';
import { UsageError } from '../model/errors.ts';
import type { BaselineEntry } from '../model/evidence.ts';
import { type Json, jsonText } from '../model/json.ts';
import { readOneYaml, readToUpdate } from '../yaml/read.ts';
import { described, listOf, oneOf, record, text } from '../yaml/schema.ts';
import { updateOneYaml } from '../yaml/update.ts';

const COMMENT = 'Known findings, which do not fail the job. An entry can also have a reason and expires (YYYY-MM-DD).';
const OPTIONS = { maxBytes: 64 * 2 ** 20 };

const expires = described('Write the date as YYYY-MM-DD.', { ...text, pattern: '^\\d{4}-\\d\\d-\\d\\d$' });
const entry = record(
  {
    rule: text,
    case: text,
    subject: text,
    path: text,
    boundary: text,
    era: oneOf('modern', 'legacy'),
    calls: described('Only a run that may call this much can find the entry stale.', oneOf('none', 'read-only', 'all')),
    profile: described('Only a run with this profile can find the entry stale.', oneOf('hardened')),
    reason: text,
    expires,
  },
  ['rule'],
);

// Removing the last entry by hand leaves `findings:` with no value.
const findings = { ...listOf(entry), type: ['array', 'null'] };

export const baselineSchema = record({ version: oneOf(1), findings }, ['version', 'findings']);

type Baseline = { version: 1; findings: BaselineEntry[] | null };

export function readBaseline(file: string, toUpdate: boolean): BaselineEntry[] {
  if (!toUpdate && !existsSync(file))
    throw new UsageError(`${file}: there is no such file; create it with --update-baseline`);
  const loaded = (toUpdate ? readToUpdate : readOneYaml)<Baseline>(file, baselineSchema, OPTIONS);
  const entries = loaded?.value.findings ?? [];
  for (const [index, { expires }] of entries.entries()) {
    if (expires && !new Date(expires).toJSON()?.startsWith(expires))
      loaded?.fail(['findings', index, 'expires'], 'there is no such date');
  }
  return entries;
}

/** Applies `change` to the entries that the file has now, and returns the result. */
export function updateBaseline(file: string, change: (entries: BaselineEntry[]) => BaselineEntry[]): BaselineEntry[] {
  const updated = (old?: Baseline): Baseline => ({ version: 1, findings: change(old?.findings ?? []) });
  const options = { comment: COMMENT, nameOf: (item: Json) => jsonText(item) };
  return updateOneYaml(file, baselineSchema, updated, options).findings ?? [];
}
