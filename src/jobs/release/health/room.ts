import { sha256 } from '../../../evidence/digest.ts';
import { judgeOf } from '../../../judge/judge.ts';
import { isFailure } from '../../../judge/verdict.ts';
import type { Exchange, Recording } from '../../../model/recording.ts';
import type { View } from '../../../protocol/view.ts';
import { sizeOf } from '../../../replay/discovered.ts';
import { ruleInput } from '../../../replay/facts.ts';
import { describeTarget } from '../../../replay/run.ts';
import type { RunState } from '../../../replay/run-state.ts';
import { jobRules } from './rules.ts';
import { succeeded } from './samples.ts';

/** Replies are held whole until they fill this share of `limits.runBytes`. The rest is left for those that fail. */
const SHARE = 1 / 8;
const SMALL_REPLY = 2048;

function recordingOf({ options, era }: RunState, exchanges: Exchange[]): Recording {
  const { target, settings, facts } = options;
  return {
    ...{ job: 'health', startedAt: '', durationMs: 0, casesDigest: '', notes: [] },
    target: describeTarget(target),
    settings,
    era,
    input: ruleInput(facts),
    cases: [...new Set(exchanges.map((exchange) => exchange.case))].map((name) => ({ name })),
    exchanges,
  };
}

/**
 * Lets a window of large replies run to its end. Call this before the first sample, and its result with each sample:
 * once room is short, it judges a large reply at once and, if nothing is to be shown of it, keeps only its digest.
 */
export function roomKeeper(run: RunState): (sample: View) => void {
  const { settings } = run.options;
  const judge = judgeOf(jobRules);
  const opening = [...run.exchanges];
  const warned = new Set<string>();

  const isUnremarkable = ({ exchange }: View): boolean => {
    const own = run.exchanges.slice(exchange.id).filter((other) => other.case === exchange.case);
    const { findings, stalls } = judge.examine(recordingOf(run, [...opening, ...own]));
    const found = findings.filter((finding) => finding.case === exchange.case);
    const matters = found.some((finding) => isFailure(finding, settings) || !warned.has(finding.rule));
    for (const { rule } of found) warned.add(rule);
    return !matters && !stalls.has(exchange.case);
  };

  return (sample) => {
    const { exchange, frames } = sample;
    const { response } = exchange;
    const size = sizeOf(sample);
    const isShort = run.tally.bytes > settings.limits.runBytes * SHARE;
    if (!response || !isShort || size <= SMALL_REPLY || !succeeded(sample) || !isUnremarkable(sample)) return;
    const text = frames.map((frame) => frame.text).join('\n');
    // The events stay, without their text, since the window measures their number and times.
    const events = response.events?.map((event) => ({ ...event, data: event.data.trim() && '…' }));
    exchange.response = {
      ...response,
      body: '',
      events,
      clipped: { bytes: Buffer.byteLength(text), digest: sha256(text) },
    };
    run.tally.bytes -= size;
  };
}
