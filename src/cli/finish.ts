import { join } from 'node:path';
import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import { filePieces } from '../evidence/pieces.ts';
import { type SealOptions, seal } from '../evidence/seal.ts';
import { loadJudge } from '../jobs/index.ts';
import type { Remark } from '../jobs/job.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Recording } from '../model/recording.ts';
import { FORMATS, render } from '../report/formats.ts';
import type { Presentation } from '../report/presentation.ts';
import { terminalReport } from '../report/terminal/index.ts';
import { save } from '../yaml/files.ts';
import { type Context, EVIDENCE_FILE } from './context.ts';
import { Exit, setExitCode } from './exit.ts';
import { hideInErrors } from './faults.ts';
import { colourLevel, print, printLines } from './output.ts';

export async function writeReports(
  evidence: Evidence,
  job: Presentation,
  formats: string[],
  out: string,
): Promise<void> {
  for (const format of FORMATS.filter((name) => formats.includes(name))) {
    const { fileName, text } = await render(format, evidence, job);
    printLines(`Report:   ${save(join(out, fileName), text)}`);
  }
}

/** Applies the baseline, after updating it if that was asked for. What is to be said about it goes in `remarks`. */
async function baselineStep(
  { baseline, flags, choices }: Context,
  remarks: string[],
): Promise<SealOptions['baseline']> {
  if (!baseline) return undefined;
  const { applyBaseline, whyUnfinished } = await import('../evidence/baseline.ts');
  const { updatedBaseline } = await import('../evidence/baseline-file.ts');
  return (unsealed, unfinished) => {
    const run = { unsealed, unfinished, partial: choices.onlyCases ?? false };
    if (!flags.updateBaseline) return applyBaseline(baseline.entries, run);
    if (whyUnfinished(run)) {
      remarks.push(`Baseline: ${baseline.file} was not updated, since the run did not finish`);
      return applyBaseline(baseline.entries, run);
    }
    const { entries, source } = updatedBaseline(baseline.file, baseline, run);
    remarks.push(`Baseline: ${save(baseline.file, source)} now lists ${entries.length}`);
    return applyBaseline(entries, run);
  };
}

/** Adds what only the command line knows. */
function described(recording: Recording, { choices, signal }: Context): Recording {
  const { target, incomplete } = recording;
  const command = target.transport === 'stdio' ? choices.stdio : undefined;
  return {
    ...recording,
    target: { ...target, subject: target.subject ?? choices.subject, command },
    incomplete: incomplete ?? (signal.aborted ? 'the run was interrupted' : undefined),
  };
}

/** Seals a recording, writes the evidence and reports, prints the result, and sets the exit code. */
export async function finish(
  recording: Recording,
  context: Context,
  afterwards?: (evidence: Evidence) => Remark,
): Promise<void> {
  const { choices, secrets, signal, signKey, out, flags } = context;
  const interrupted = signal.aborted;
  const remarks: string[] = [];
  const judge = await loadJudge(recording.job);
  const sealed = seal(described(recording, context), judge, {
    secrets,
    baseline: await baselineStep(context, remarks),
  });
  hideInErrors(sealed.redactor);
  const evidence = signKey
    ? (await import('../evidence/sign.ts')).signEvidence(sealed.evidence, signKey)
    : sealed.evidence;

  print(terminalReport(evidence, judge, { colour: colourLevel(), verbose: flags.verbose }));
  const file = save(join(out, EVIDENCE_FILE), filePieces(evidence));
  printLines(`Evidence: ${file}${signKey ? ' (signed)' : ''}`, `Digest:   ${evidence.digest}`, ...remarks);
  await writeReports(evidence, judge, choices.format ?? [], out);
  const verdict = interrupted ? 'inconclusive' : verdictAfterBaseline(evidence);
  const remark = afterwards?.(evidence);
  if (remark) printLines(remark.text);
  setExitCode(Exit[remark?.unfinished && verdict === 'pass' ? 'inconclusive' : verdict]);
}
