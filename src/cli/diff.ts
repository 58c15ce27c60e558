import { type Command, Option } from 'commander';
import { type Difference, diffEvidence } from '../evidence/diff.ts';
import { EvidenceError, readEvidence } from '../evidence/read.ts';
import { addExamples } from '../jobs/flags.ts';
import { jobNamed } from '../jobs/index.ts';
import type { Change } from '../jobs/server/against/change.ts';
import { changesOf, comparedIn } from '../jobs/server/against/compare.ts';
import { cellsOf, releaseNotes, sectionsOf } from '../jobs/server/against/notes.ts';
import { releaseOfEvidence } from '../jobs/server/against/read.ts';
import { groupBy } from '../model/collections.ts';
import { UsageError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import { summaryMarkdown } from '../report/markdown.ts';
import { counted } from '../report/terminal/text.ts';
import { Exit, setExitCode } from './exit.ts';
import { print, printLines } from './output.ts';

const SHOWN = 20;

function read(path: string): Evidence {
  try {
    return readEvidence(path);
  } catch (error) {
    throw error instanceof EvidenceError ? new UsageError(`${path}: ${error.message}`) : error;
  }
}

function lineOf({ kind, name, path, before, after }: Difference): string {
  if (kind === 'changed') return `  ~ ${name}${path ? ` at ${path}` : ''}: ${before} → ${after}`;
  return `  ${kind === 'added' ? '+' : '-'} ${name}`;
}

function printSection(title: string, lines: string[], verbose = false): void {
  const shown = verbose ? lines : lines.slice(0, SHOWN);
  printLines(`${title}:`);
  for (const line of shown) printLines(line);
  if (lines.length > shown.length) printLines(`  and ${lines.length - shown.length} more; see --verbose`);
}

/** What the differences mean to callers, as `run --against` would report it. */
function printChanges(before: Evidence, after: Evidence, verbose?: boolean): void {
  const [old, now] = [before, after].map(releaseOfEvidence);
  if (!old || !now) return;
  const noteOn = (change: Change) =>
    `  ${cellsOf(change).filter(Boolean).join(': ')}${change.rule ? ` [${change.rule}]` : ''}`;
  for (const [title, changes] of sectionsOf(changesOf(old, now))) printSection(title, changes.map(noteOn), verbose);
}

function printReleaseNotes(before: Evidence, after: Evidence): void {
  const [old, now] = [before, after].map(releaseOfEvidence);
  if (!old?.lists.length || !now?.lists.length)
    throw new UsageError(
      '--format markdown writes release notes, which need two runs that listed what a server offers',
    );
  print(summaryMarkdown(releaseNotes(changesOf(old, now), comparedIn(old, now), old.label, Number.POSITIVE_INFINITY)));
}

export function define(command: Command): void {
  command
    .description('Show what changed between two evidence files, ignoring timing. Exits 1 if anything did.')
    .argument('<earlier>', 'an evidence.json, or its folder')
    .argument('<later>', 'another')
    .option('--verbose', `show more than ${SHOWN} differences in a section`)
    .addOption(new Option('--format <format>', 'print only the release notes').choices(['markdown']))
    .action((earlier: string, later: string, { verbose, format }: { verbose?: boolean; format?: string }) => {
      const [before, after] = [read(earlier), read(later)];
      const differences = diffEvidence(before, after, jobNamed(after.job)?.diffSections);
      setExitCode(differences.length > 0 ? Exit.fail : Exit.pass);
      if (format) return printReleaseNotes(before, after);
      for (const [section, all] of groupBy(differences, (difference) => difference.section))
        printSection(section, all.map(lineOf), verbose);
      if (differences.length > 0) printChanges(before, after, verbose);
      printLines(differences.length > 0 ? `${counted(differences.length, 'difference')}.` : 'No differences.');
    });
  addExamples(command, 'diff reports/main/evidence.json reports/branch/evidence.json');
}
