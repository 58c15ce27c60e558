import { matches } from '../../cases/answers.ts';
import { shownPath } from '../../cases/digest.ts';
import { loadTranscripts } from '../../cases/load.ts';
import { Clock, isTiming, type Tolerances, together } from '../../cases/marks.ts';
import { observedIn, type Replayed, type Update, updated } from '../../cases/update.ts';
import { teach } from '../../evidence/stored.ts';
import { ruleIdsOf } from '../../judge/define.ts';
import { judgeOf } from '../../judge/judge.ts';
import { isFailure } from '../../judge/verdict.ts';
import type { RecordedCase, StepSource } from '../../model/case.ts';
import { groupBy } from '../../model/collections.ts';
import { UsageError } from '../../model/errors.ts';
import { EXPECTATION_RULE, type Finding } from '../../model/evidence.ts';
import { arrayOf, dig, isObject, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import type { Exchange, Recording } from '../../model/recording.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import { redactorFor, type Secrets } from '../../redact/secrets.ts';
import type { RunOptions } from '../../replay/options.ts';
import { assertWritable } from '../../yaml/files.ts';
import { updateYaml } from '../../yaml/update.ts';
import type { Invocation, Remark } from '../job.ts';
import { jobRules } from './rules/index.ts';

type Golden = { recorded: RecordedCase; sources: StepSource[] };

/** The run as it is to be sealed, and what to do once it has been. */
interface Accepted {
  recording: Recording;
  write(): Remark;
}

/** The recorded cases of a run, read before anything is sent. */
function goldensOf({ cases, settings }: RunOptions): Golden[] {
  if (cases.length === 0) throw new UsageError('--update-cases needs --cases <path>');
  const transcripts = loadTranscripts(cases, new Set(ruleIdsOf(jobRules)), {
    maxBytes: settings.limits.transcriptBytes,
  });
  const goldens = transcripts.filter((transcript) => 'recorded' in transcript);
  for (const file of new Set(goldens.flatMap(({ sources }) => sources.map((source) => source.file))))
    assertWritable(file);
  return goldens;
}

/** By case and position, what came back for each of the user's steps. */
function replaysIn(recording: Recording, secrets: Secrets): Map<string, Map<number, Replayed>> {
  const { exchanges } = recording;
  const redactor = redactorFor(secrets);
  teach(redactor, recording);
  const redacted = exchanges.map((exchange) => redactor.trip(exchange));
  const repeats = groupBy(
    exchanges.filter(({ purpose, retried }) => purpose === 'probe' && !retried),
    ({ twin }) => twin,
  );
  const since = performance.timeOrigin;
  const steps = exchanges.filter(
    ({ expect, retried, purpose }) => expect?.position !== undefined && !retried && !purpose,
  );
  const replayOf = ({ id, expect, sentAt, endedAt }: Exchange): [number, Replayed] => [
    expect?.position as number,
    {
      view: viewOf(exchanges[id] as Exchange, exchanges),
      stored: viewOf(redacted[id] as Exchange, redacted),
      repeats: (repeats.get(id) ?? []).map((repeat) => viewOf(repeat, exchanges)),
      moment: { since, sent: since + sentAt, ended: since + endedAt },
    },
  ];
  return new Map(
    [...groupBy(steps, (exchange) => exchange.case)].map(([name, own]) => [name, new Map(own.map(replayOf))]),
  );
}

/** A timing that varies in one reply varies in all, and an order that is free for a tool is so whatever its arguments. */
function lessonsOf(replays: Replayed[]): (view: View) => Tolerances {
  const keyOf = ({ method, params }: View) => jsonText([method, params.name ?? params.uri]);
  const observed = replays.map((replay) => ({ key: keyOf(replay.view), ...observedIn(replay) }));
  const timings = together(...observed).mayDiffer.filter(isTiming);
  return (view) =>
    together(
      { mayDiffer: timings },
      ...observed.filter(({ key }) => key === keyOf(view)).map(({ anyOrder }) => ({ anyOrder })),
    );
}

/** A crash, or output that contradicts its schema, is only a warning, but is nobody's intended answer. */
const isFault = (finding: Finding, { settings }: Recording): boolean =>
  isFailure(finding, settings) || (finding.severity === 'warning' && /^handler\.(no-crash|output)/.test(finding.rule));

function writeCase({ recorded: old, sources }: Golden, { recorded }: Update): void {
  const changed = [...sources.entries()].filter(
    ([position]) => jsonText(old.steps[position]) !== jsonText(recorded.steps[position]),
  );
  for (const [file, steps] of groupBy(changed, ([, source]) => source.file)) {
    const rewritten = (document: Json): Json => {
      if (!isObject(document)) return document;
      let next: JsonObject = document;
      for (const [position, { name, index }] of steps) {
        // Someone may have edited the step while it was being replayed.
        const written = index === undefined ? document : dig(document, 'steps', index);
        if (name !== document.name || jsonText(written) !== jsonText(old.steps[position])) continue;
        const step = recorded.steps[position] as JsonObject;
        const { label, identity, capture, mayDiffer, anyOrder } = step;
        const values = Object.keys(capture ?? {}).map((variable) => [variable, recorded.recordedValues?.[variable]]);
        const recordedValues =
          values.length > 0
            ? { ...(next.recordedValues as JsonObject), ...Object.fromEntries(values) }
            : next.recordedValues;
        const { steps: all, ...head } = next;
        next =
          index === undefined
            ? { ...step, recordedValues }
            : {
                ...head,
                recordedValues,
                steps: arrayOf(all).with(index, { label, identity, capture, mayDiffer, anyOrder, ...step }),
              };
      }
      return next;
    };
    updateYaml(file, (documents) => documents.map(rewritten));
  }
}

/** Takes the replies of a run as the new answers of its recorded cases, unless they break a rule or fail a check. */
function accept(goldens: Golden[], run: Recording, secrets: Secrets): Accepted {
  // Such a run proves nothing about the cases, so it does not name them for the gate.
  const recording = { ...run, ownCases: run.ownCases && { ...run.ownCases, digest: undefined } };
  const judge = judgeOf(jobRules);
  const examination = judge.examine(recording);
  const { findings } = judge.conclude(recording, examination);
  const stuck = recording.cases.find(
    ({ name, stopped }) =>
      recording.ownCases?.names.includes(name) &&
      (examination.stalls.has(name) || (stopped && stopped.outcome !== 'not-applicable')),
  );
  if (recording.incomplete || !recording.era?.chosen || stuck) {
    const text = `Cases:    nothing was updated, since ${stuck ? `${stuck.name} could not run` : 'the run did not finish'}`;
    return { recording, write: () => ({ text, unfinished: true }) };
  }

  const replays = replaysIn(recording, secrets);
  const learnt = lessonsOf([...replays.values()].flatMap((steps) => [...steps.values()]));
  const clock = new Clock();
  const exchanges = [...recording.exchanges];
  const [lines, refusals, writes]: [string[], string[], (() => void)[]] = [[], [], []];
  for (const golden of goldens) {
    const { name } = golden.recorded;
    const own = replays.get(name) ?? new Map<number, Replayed>();
    const update = updated(golden.recorded, own, clock, learnt);
    const faults = findings.filter(
      (finding) => finding.case === name && finding.rule !== EXPECTATION_RULE && isFault(finding, recording),
    );
    const unmet = [...own].some(([position, { view }]) => !matches(update.answers.get(position) ?? {}, view));
    const isGone = recording.cases.find((record) => record.name === name)?.observed?.unlisted;
    const obstacle = faults[0]
      ? `a reply breaks ${faults[0].rule}`
      : isGone
        ? 'a tool is no longer listed'
        : unmet && 'a check or a capture fails';
    if (obstacle) {
      if (unmet || isGone || update.changes.size > 0) refusals.push(`  ${name} was not updated, since ${obstacle}`);
      continue;
    }
    for (const [position, { view }] of own) {
      const { exchange } = view;
      const answer = update.answers.get(position);
      if (exchange.expect && answer)
        exchanges[exchange.id] = { ...exchange, expect: { ...exchange.expect, anyOf: [answer] } };
    }
    for (const [position, changes] of update.changes) {
      const { file } = golden.sources[position] as StepSource;
      lines.push(
        `  ${shownPath(file)}, ${own.get(position)?.stored.exchange.label}`,
        ...changes.map((line) => `    ${line}`),
      );
    }
    if (update.changes.size > 0) writes.push(() => writeCase(golden, update));
  }
  return {
    recording: { ...recording, exchanges },
    write() {
      for (const write of writes) write();
      const redactor = redactorFor(secrets);
      teach(redactor, recording);
      const count = writes.length === 0 ? 'none was changed' : `${writes.length} updated`;
      return { text: [`Cases:    ${count}`, ...lines, ...refusals].map((line) => redactor.text(line)).join('\n') };
    },
  };
}

/** The same command, except that its run also updates the recorded cases. */
export function updatingCases(invocation: Invocation): Invocation {
  const options = { ...invocation.runOptions(), updatesCases: true };
  const goldens = goldensOf(options);
  return {
    ...invocation,
    runOptions: () => options,
    finish(run, afterwards) {
      const { recording, write } = accept(goldens, run, invocation.secrets);
      return invocation.finish(recording, async (evidence) => {
        const interrupted: Remark = {
          text: 'Cases:    nothing was updated, since the run was interrupted',
          unfinished: true,
        };
        const remarks = [await afterwards?.(evidence), invocation.signal.aborted ? interrupted : write()];
        const text = remarks.flatMap((remark) => remark?.text ?? []).join('\n');
        return { ...remarks[0], ...remarks[1], text };
      });
    },
  };
}
