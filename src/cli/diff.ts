import type { Command } from 'commander';
import { type Difference, diffEvidence } from '../evidence/diff.ts';
import { EvidenceError, readEvidence } from '../evidence/read.ts';
import { UsageError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import { counted, groupBy } from '../report/terminal/text.ts';
import { Exit, setExitCode } from './exit.ts';
import { addExamples } from './flags.ts';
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
      const differences = diffEvidence(read(earlier), read(later));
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
