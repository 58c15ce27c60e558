import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { addExamples } from '../jobs/flags.ts';
import { loadJudge, verify } from '../jobs/index.ts';
import { terminalReport } from '../report/terminal/index.ts';
import { addReports } from '../yaml/output.ts';
import { renderReports } from './finish.ts';
import { type Flags, formatOption } from './flags.ts';
import { colourLevel, complain, print, printLines } from './output.ts';
import { refuse } from './verify.ts';

export function define(command: Command): void {
  command
    .argument('<evidence>', 'an evidence.json, or its folder')
    .addOption(formatOption())
    .option('--out <dir>', 'where the reports go (default: beside the evidence)')
    .option('--verbose', 'show every case and finding')
    .action(async (path: string, { format, out, verbose }: Flags) => {
      const { ok, evidence, problems, warning } = await verify(path);
      if (!ok || !evidence) return refuse(path, problems);
      if (warning) complain(`WARNING: ${warning}.`);
      const job = await loadJudge(evidence.job);
      if (!format) return print(terminalReport(evidence, job, { colour: colourLevel(), verbose }));
      const folder = out ?? (statSync(path).isDirectory() ? path : dirname(path));
      const reports = await renderReports(evidence, job, format);
      await addReports(folder, evidence.digest, reports);
      printLines(...Object.keys(reports).map((name) => `Report:   ${join(folder, name)}`));
    });
  addExamples(command, 'report reports/ci/evidence.json --format html,sarif', 'report reports/ci --verbose');
}
