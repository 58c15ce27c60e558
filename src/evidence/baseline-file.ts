import { existsSync } from 'node:fs';
import { parseDocument, type YAMLSeq } from 'yaml';
import { UsageError } from '../model/errors.ts';
import type { BaselineEntry } from '../model/evidence.ts';
import { readGivenFile } from '../yaml/files.ts';
import { readOneYaml } from '../yaml/read.ts';
import { described, listOf, oneOf, record, text } from '../yaml/schema.ts';
import { isStale, missingEntries, type Run } from './baseline.ts';

const EMPTY = `# Known findings, which do not fail the job. An entry can also have a reason and expires (YYYY-MM-DD).
version: 1
findings: []
`;

const expires = described('Write the date as YYYY-MM-DD.', { ...text, pattern: '^\\d{4}-\\d\\d-\\d\\d$' });
const entry = record({ rule: text, case: text, subject: text, path: text, boundary: text, reason: text, expires }, [
  'rule',
]);

export const baselineSchema = record({ version: oneOf(1), findings: listOf(entry) }, ['version', 'findings']);

export interface BaselineFile {
  entries: BaselineEntry[];
  source: string;
}

export function readBaseline(file: string, mayBeNew: boolean): BaselineFile {
  const source = existsSync(file) ? new TextDecoder().decode(readGivenFile(file)) : undefined;
  if (mayBeNew && !source?.trim()) return { entries: [], source: EMPTY };
  if (source === undefined) throw new UsageError(`${file}: there is no such file; create it with --update-baseline`);
  const { value, fail } = readOneYaml<{ findings: BaselineEntry[] }>(file, baselineSchema);
  for (const [index, { expires }] of value.findings.entries()) {
    if (expires && !new Date(expires).toJSON()?.startsWith(expires))
      fail(['findings', index, 'expires'], 'there is no such date');
  }
  return { entries: value.findings, source };
}

/** Drops stale entries and adds new failures. Reasons, expiries and comments stay. */
export function updatedBaseline(file: string, { entries, source }: BaselineFile, run: Run): BaselineFile {
  const stays = entries.map((entry) => !isStale(entry, run));
  const added = missingEntries(entries, run.unsealed);
  const findings = [...entries.filter((_, index) => stays[index]), ...added];
  if (/\.json$/i.test(file))
    return { entries: findings, source: `${JSON.stringify({ version: 1, findings }, null, 2)}\n` };

  const document = parseDocument(source, { merge: true });
  const list = document.get('findings') as YAMLSeq;
  list.items = [...list.items.filter((_, index) => stays[index]), ...added.map((entry) => document.createNode(entry))];
  list.flow = false;
  return { entries: findings, source: document.toString({ lineWidth: 0 }) };
}
