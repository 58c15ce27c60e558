import type { Command } from 'commander';
import { type Difference, diffEvidence } from '../evidence/diff.ts';
import { EvidenceError, readEvidence } from '../evidence/read.ts';
import { addExamples } from '../jobs/flags.ts';
import { jobNamed } from '../jobs/index.ts';
import { groupBy } from '../model/collections.ts';
import { UsageError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import { counted } from '../report/terminal/text.ts';
import { Exit, setExitCode } from './exit.ts';
import { printLines } from './output.ts';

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

export function define(command: Command): void {
  command
    .description('Show what changed between two evidence files, ignoring timing. Exits 1 if anything did.')
    .argument('<earlier>', 'an evidence.json, or its folder')
    .argument('<later>', 'another')
    .option('--verbose', `show more than ${SHOWN} differences in a section`)
    .action((earlier: string, later: string, { verbose }: { verbose?: boolean }) => {
      const [before, after] = [read(earlier), read(later)];
      const differences = diffEvidence(before, after, jobNamed(after.job)?.diffSections);
      for (const [section, all] of groupBy(differences, (difference) => difference.section)) {
        const shown = verbose ? all : all.slice(0, SHOWN);
        printLines(`${section}:`);
        for (const difference of shown) printLines(lineOf(difference));
        if (all.length > shown.length) printLines(`  and ${all.length - shown.length} more; see --verbose`);
      }
      printLines(differences.length > 0 ? `${counted(differences.length, 'difference')}.` : 'No differences.');
      setExitCode(differences.length > 0 ? Exit.fail : Exit.pass);
    });
  addExamples(command, 'diff reports/main/evidence.json reports/branch/evidence.json');
}
