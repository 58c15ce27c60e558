import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import { type Sealed, type SealOptions, seal } from '../evidence/seal.ts';
import type { Recording } from '../model/recording.ts';
import { FORMATS, render } from '../report/formats.ts';
import { terminalReport } from '../report/terminal/index.ts';
import { writeAtomically } from '../yaml/files.ts';
import { type Context, EVIDENCE_FILE } from './context.ts';
import { Exit, setExitCode } from './exit.ts';
import { hideInErrors } from './faults.ts';
import { colourLevel, print, printLines } from './output.ts';

export function save(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, text);
  return file;
}

export async function writeReports(
  { evidence, rules }: Omit<Sealed, 'redactor'>,
  formats: string[],
  out: string,
): Promise<void> {
  for (const format of FORMATS.filter((name) => formats.includes(name))) {
    const { fileName, text } = await render(format, evidence, rules);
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

/** Seals a recording, writes the evidence and reports, prints the result, and sets and returns the exit code. */
export async function finish(
  recording: Recording,
  context: Context,
  afterwards?: (sealed: Sealed) => void,
): Promise<number> {
  const { choices, secrets, signal, signKey, out, flags } = context;
  const interrupted = signal.aborted;
  const remarks: string[] = [];
  const sealed = await seal(described(recording, context), {
    secrets,
    baseline: await baselineStep(context, remarks),
  });
  hideInErrors(sealed.redactor);
  const { rules } = sealed;
  const evidence = signKey
    ? (await import('../evidence/sign.ts')).signEvidence(sealed.evidence, signKey)
    : sealed.evidence;

  print(terminalReport(evidence, rules, { colour: colourLevel(), verbose: flags.verbose }));
  const file = save(join(out, EVIDENCE_FILE), `${JSON.stringify(evidence, null, 2)}\n`);
  printLines(`Evidence: ${file}${signKey ? ' (signed)' : ''}`, `Digest:   ${evidence.digest}`, ...remarks);
  await writeReports({ evidence, rules }, choices.format ?? [], out);
  const code = setExitCode(interrupted ? Exit.inconclusive : Exit[verdictAfterBaseline(evidence)]);
  afterwards?.(sealed);
  return code;
}
