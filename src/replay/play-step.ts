import { eventsMatch } from '../cases/answers.ts';
import { wasRefused } from '../cases/callers.ts';
import { isTimeMark, periodSoFar } from '../cases/deadlines.ts';
import type { Answer, LiveStep } from '../model/case.ts';
import { EXPECTATION_RULE } from '../model/evidence.ts';
import { arrayOf, dig } from '../model/json.ts';
import { now } from '../model/wire.ts';
import type { View } from '../protocol/view.ts';
import type { Watch } from './attempt.ts';
import { expectsRefusal } from './items.ts';
import type { Outgoing } from './outgoing.ts';
import { CaseStop, NotPermitted } from './run-state.ts';
import type { Sender } from './sender.ts';

/** A step was not sent because its tool is gone, which fails its case. */
export class Unlisted extends CaseStop {}

/** A subscription never ends by itself: listen until it has shown what the case looks for. */
function watchOf({ request }: LiveStep, anyOf: Answer[]): Watch | undefined {
  if (request?.method !== 'subscriptions/listen') return undefined;
  const wanted = anyOf.flatMap(({ events }) => (events ? [events] : []));
  return (live) =>
    live.until(() =>
      wanted.length > 0 ? wanted.some((events) => eventsMatch(events, live.messages)) : live.messages.length > 0,
    );
}

async function pollUntilSettled(sender: Sender, outgoing: Outgoing): Promise<View> {
  const deadline = now() + sender.run.options.timeoutMs;
  for (let polls = 0; ; polls++) {
    const view = await sender.send(outgoing);
    if (view.result?.status !== 'working') return view;
    view.exchange.retried = true;
    if (now() > deadline) throw new CaseStop('could-not-run', 'a task was still at work after the timeout');
    await sender.run.pause(Math.min(Math.max(Number(view.result.pollIntervalMs) || 0, 2 ** polls), 1_000));
  }
}

const timed = (answer: Answer): Answer =>
  answer.mayDiffer?.some(isTimeMark) ? { ...answer, period: periodSoFar() } : answer;

/** The request of a step, with what it expects. In the user's own steps the marks, checks and captures bind every answer. */
export function outgoingOf(step: LiveStep): Outgoing {
  const { rule = EXPECTATION_RULE, expect, place, position, doubt, capture, mayDiffer, anyOrder, checks } = step;
  const stated = [expect ?? []].flat();
  const marks = Object.entries({ capture, mayDiffer, anyOrder, checks }).filter(([, value]) => value && place);
  const anyOf = (stated.length === 0 && marks.length > 0 ? [{}] : stated).map((answer: Answer) =>
    marks.length === 0
      ? answer
      : { ...answer, ...Object.fromEntries(marks), ...(checks && { checks: { ...checks, ...answer.checks } }) },
  );
  return {
    ...step,
    identity: undefined,
    expect: anyOf.length > 0 ? { rule, anyOf: anyOf.map(timed), place, position, doubt } : undefined,
  };
}

/** Notes for the judge that a user's step wants a result from a tool which a complete listing lacks. */
function notesUnlisted(sender: Sender, step: LiveStep): boolean {
  const { discovered } = sender.run;
  const name = step.request?.method === 'tools/call' && dig(step.request, 'params', 'name');
  const isKnown =
    discovered.listings.get('tools/list')?.complete ?? (discovered.capabilities && !discovered.advertises('tools'));
  if (!step.place || typeof name !== 'string' || !isKnown || discovered.item('tools/list', name)) return false;
  const wantsResult = [step.expect ?? []].flat().every(({ reply }) => reply !== 'tool-error' && reply !== 'any');
  if (!wantsResult || expectsRefusal(step) || !(step.expect || step.checks || step.capture)) return false;
  if (dig([step.expect].flat(), 0, 'body', 'result', 'isError') === true) return false;
  const earlier = arrayOf(sender.run.caseRecord(sender.name).observed?.unlisted);
  sender.observe('unlisted', [...earlier, { name, place: step.place }]);
  return true;
}

export async function sendStep(sender: Sender, step: LiveStep, outgoing: Outgoing): Promise<View> {
  try {
    const view = await (step.settles
      ? pollUntilSettled(sender, outgoing)
      : sender.send(outgoing, watchOf(step, outgoing.expect?.anyOf ?? [])));
    if (wasRefused(view)) notesUnlisted(sender, step);
    return view;
  } catch (error) {
    if (error instanceof NotPermitted && notesUnlisted(sender, step))
      throw new Unlisted('not-applicable', 'its tool is no longer listed');
    throw error;
  }
}
