import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import type { Run } from '../evidence/baseline.ts';
import { filePieces } from '../evidence/pieces.ts';
import { type Sealed, seal } from '../evidence/seal.ts';
import { loadJudge } from '../jobs/index.ts';
import type { Afterwards, Remark } from '../jobs/job.ts';
import type { Judge } from '../judge/judge.ts';
import { TargetError, UsageError } from '../model/errors.ts';
import type { BaselineEntry, Evidence } from '../model/evidence.ts';
import type { Recording } from '../model/recording.ts';
import { FORMATS, render } from '../report/formats.ts';
import { entryName } from '../report/outline.ts';
import type { Presentation } from '../report/presentation.ts';
import { terminalReport } from '../report/terminal/index.ts';
import { someOf } from '../report/terminal/text.ts';
import { EVIDENCE_FILE, writeRun } from '../yaml/output.ts';
import type { Context } from './context.ts';
import { Exit, setExitCode } from './exit.ts';
import { hideInErrors } from './faults.ts';
import { legacyAdvice } from './other-era.ts';
import { colourLevel, print, printLines } from './output.ts';
import { wrapper } from './wrapper.ts';

/** The text of each report, by its file name. */
export async function renderReports(
  evidence: Evidence,
  job: Presentation,
  formats: string[],
): Promise<Record<string, string>> {
  const reports = FORMATS.filter((name) => formats.includes(name)).map((format) => render(format, evidence, job));
  return Object.fromEntries((await Promise.all(reports)).map(({ fileName, text }) => [fileName, text]));
}

/** A signal that came during work that never yields is noticed only once the event loop has polled. */
async function isInterrupted({ signal }: Context): Promise<boolean> {
  await nextTurn();
  await nextTurn();
  return signal.aborted;
}

/** Runs a step that saves a user's file. Its failure is reported under the result, and keeps the run from passing. */
async function attempt(step: () => Remark | undefined | Promise<Remark | undefined>): Promise<Remark | undefined> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof UsageError) return { text: `Not updated: ${error.message}`, unfinished: true };
    throw error;
  }
}

/** Seals a recording under the baseline, which is first updated if that was asked for. */
async function sealWithBaseline(
  recording: Recording,
  judge: Judge,
  context: Context,
): Promise<Sealed & { remark?: Remark }> {
  const { baseline, secrets, flags, choices } = context;
  if (!baseline) return seal(recording, judge, { secrets, timed: true });
  const { applyBaseline, unusedEntries, updatedEntries, whyUnfinished } = await import('../evidence/baseline.ts');
  const { updateBaseline } = await import('../evidence/baseline-file.ts');
  let run!: Run;
  const sealUnder = (entriesOf: () => BaselineEntry[]): Sealed =>
    seal(recording, judge, {
      secrets,
      timed: true,
      baseline(unsealed, unfinished) {
        run = { recording, judge, unsealed, unfinished, partial: choices.onlyCases ?? false };
        return applyBaseline(entriesOf(), run);
      },
    });
  const { file, entries } = baseline;
  if (!flags.updateBaseline) return sealUnder(() => entries);

  const sealed = sealUnder(() => (whyUnfinished(run) ? entries : updatedEntries(entries, run)));
  const notUpdated = `Baseline: ${file} was not updated, since the run did not finish`;
  if (whyUnfinished(run)) return { ...sealed, remark: { text: notUpdated } };
  const remark = await attempt(async () => {
    if (await isInterrupted(context)) return { text: notUpdated, unfinished: true };
    const listed = updateBaseline(file, (now) => updatedEntries(now, run));
    const kept = new Set(listed.map(entryName));
    const dropped = entries.filter((entry) => !kept.has(entryName(entry)));
    const naming = (label: string, some: BaselineEntry[]): string[] =>
      some.length > 0 ? [`          ${label}: ${sealed.redactor.name(someOf(some.map(entryName), 5))}`] : [];
    const lines = [
      `Baseline: ${file} now lists ${listed.length}`,
      ...naming('Dropped, since they no longer occur', dropped),
      ...naming('Kept, since this run did not judge them', unusedEntries(listed, run)),
    ];
    return { text: lines.join('\n') };
  });
  // Evidence must not rest on entries that were never saved.
  return { ...(remark?.unfinished ? sealUnder(() => entries) : sealed), remark };
}

/** Adds what only the command line knows. */
function described(recording: Recording, { choices, signal }: Context): Recording {
  const { target, incomplete } = recording;
  return {
    ...recording,
    target: { ...target, subject: target.subject ?? choices.subject },
    incomplete: incomplete ?? (signal.aborted ? 'the run was interrupted' : undefined),
  };
}

/** Seals a recording, writes the evidence and reports, prints the result, and sets the exit code. */
export async function finish(recording: Recording, context: Context, afterwards?: Afterwards): Promise<void> {
  const { choices, signKey, out, flags } = context;
  const judge = await loadJudge(recording.job);
  const interrupted = await isInterrupted(context);
  const sealed = await sealWithBaseline(described(recording, context), judge, context);
  hideInErrors(sealed.redactor);
  const evidence = signKey
    ? (await import('../evidence/sign.ts')).signEvidence(sealed.evidence, signKey)
    : sealed.evidence;
  const reports = await renderReports(evidence, judge, choices.format ?? []);
  await isInterrupted(context);
  const remark = await attempt(() => afterwards?.(evidence));

  // The files come first, so that no verdict is printed whose evidence could not be kept.
  const files = { ...reports, [EVIDENCE_FILE]: filePieces(evidence) };
  const taken = await writeRun(out, { files, added: remark?.files, inputs: choices.cases }).catch((error) => {
    throw error instanceof UsageError ? new TargetError(`there is no verdict, since ${error.message}`) : error;
  });
  const remarks = [sealed.remark, remark].filter((said) => said !== undefined);
  print(terminalReport(evidence, judge, { colour: colourLevel(), verbose: flags.verbose }));
  printLines(
    ...legacyAdvice(evidence, process.argv.slice(2), (text) => sealed.redactor.text(text)),
    `Evidence: ${join(out, EVIDENCE_FILE)}${signKey ? ' (signed)' : ''}`,
    `Digest:   ${evidence.digest}`,
    ...Object.keys(reports).map((name) => `Report:   ${join(out, name)}`),
    ...remarks.flatMap(({ text }) => text.split('\n')),
    ...taken.map((file) => `Not written: ${file} exists, and is not this run's to replace`),
  );
  wrapper.finished?.(evidence, judge, out);
  const verdict = interrupted ? 'inconclusive' : verdictAfterBaseline(evidence);
  const isUnfinished = sealed.remark?.unfinished || (remark?.unfinished && verdict === 'pass');
  setExitCode(Exit[isUnfinished ? 'inconclusive' : verdict]);
}
