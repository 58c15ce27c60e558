import { isSelected } from '../../cases/selection.ts';
import { type JobRules, rulesOf } from '../../judge/define.ts';
import { emptyExamination, Ledger } from '../../judge/ledger.ts';
import { Traffic } from '../../judge/traffic.ts';
import { isFailure } from '../../judge/verdict.ts';
import { testsAmong, whyUnjudgeable } from '../../judge/views.ts';
import type { Recording } from '../../model/recording.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import type { RunState } from '../../replay/run-state.ts';
import { type Fault, handlerName } from '../server/handlers/fault.ts';
import { faultsAmong } from '../server/rules/handlers.ts';
import { CALLS_CASE, type Played } from './player.ts';

/** A fault, with what tells it from other bugs. */
export interface Sighting extends Fault {
  key: string;
}

export type Screen = (played: Played[], answered?: View[]) => Sighting[];

/**
 * Puts a few exchanges to the rules that will judge the evidence, so that what is shrunk is what is then reported.
 * `answered` holds earlier calls that went well, for comparison.
 */
export function screenFor(run: RunState, job: JobRules): Screen {
  const { settings } = run.options;
  const cases = [...run.cases.values()];
  const recording = { settings, era: run.era, cases, exchanges: run.exchanges } as Recording;
  const all = run.exchanges.map((exchange) => viewOf(exchange, run.exchanges));
  const traffic = new Traffic(
    recording,
    cases,
    all,
    testsAmong(all, recording),
    settings.profile === 'hardened',
    false,
  );
  const rules = new Map(rulesOf(job).map((rule) => [rule.id, rule]));

  const ofOneReply = (view: View): Sighting[] => {
    if (whyUnjudgeable(view, recording)) return [];
    const examination = emptyExamination();
    const check = new Ledger(rules, traffic, examination).on(view);
    for (const set of job.sets) set.exchange?.(view, check, traffic);
    return examination.findings
      .filter((finding) => isFailure(finding, settings) || finding.rule.startsWith('handler.'))
      .map(({ rule, message, subject = '' }) => ({
        rule,
        view,
        message,
        words: '',
        key: `${rule} ${subject}`,
        chance: !view.reply,
      }));
  };

  return (played, answered = []) => {
    const own = played.flatMap(({ view, after }) => (after ? [view, after] : view));
    const faults = faultsAmong([...answered, ...own], traffic)
      .filter(({ view, rule }) => own.includes(view) && isSelected(settings, CALLS_CASE, rule))
      .map((fault) => ({ ...fault, key: `${fault.rule} ${handlerName(fault.view)} ${fault.words}` }));
    const rest = played.filter(({ step, view }) => step.subject && !faults.some((fault) => fault.view === view));
    // A process that died is the handlers' rules to explain.
    return [
      ...faults,
      ...rest.filter(({ view, after }) => view.reply || after?.reply).flatMap(({ view }) => ofOneReply(view)),
    ];
  };
}
