import { isDeepStrictEqual } from 'node:util';
import { type Detail, defineRules } from '../../../judge/define.ts';
import { arrayOf, dig } from '../../../model/json.ts';
import { TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { declares, describeReply, notificationsOf, type View } from '../../../protocol/view.ts';
import { PROBE } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { misrouting } from './routing.ts';
import { gatewayRule, mentions, onBothSides, probeOf, type Sides, succeeded, TO_CALLER, toBackend } from './sides.ts';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'gateway.stream-relayed': gatewayRule(
        "A backend's progress reaches its own caller, as it comes.",
        'Write each event at once, to the reply of the request that caused it.',
      ),
      'gateway.cancel-relayed': gatewayRule(
        'A cancelled call is cancelled at its backend.',
        'Close the backend request, or in a legacy session send notifications/cancelled.',
      ),
      'gateway.round-routed': gatewayRule(
        "A backend's question reaches the caller, and the answer reaches that backend with its requestState.",
        'Pass on inputRequests, and give the backend its requestState exactly as it was issued.',
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'gateway.subscription-routed': gatewayRule(
        'An acknowledged resource subscription gets the updates of that resource, under its public URI.',
        'Subscribe at the backend that owns the resource, or leave it out of the acknowledgment.',
      ),
      'gateway.task-routed': gatewayRule(
        'tasks/get, tasks/update and tasks/cancel reach the backend that made the task, and no other.',
        'Put the route in the task id that you hand out, or in a store that every instance shares.',
      ),
      'gateway.task-private': gatewayRule(
        'A task is closed to other principals.',
        'Bind the task id to the principal: the backend sees only the gateway.',
        { needs: 'secondIdentity' },
      ),
    },
  ),
];

const PROGRESS = 'notifications/progress';
const UPDATED = 'notifications/resources/updated';

function report(sides: Sides, view: View, rule: string, fault: Detail | undefined): void {
  if (fault && sides.wasCutShortAfter(view)) return;
  sides.reporter.on(view)(rule, !fault, () => ({ subject: view.exchange.label, ...(fault as Detail) }));
}

function streamFault(call: View, source: View): string | undefined {
  const events = call.frames.filter(({ value }) => dig(value, 'method') === PROGRESS);
  if (call.frames.some(({ text }) => (PROBE.exec(text)?.[0] ?? probeOf(call)) !== probeOf(call)))
    return "the stream carried another call's message";
  if (!events[0]) return 'the backend reported progress, and the caller got none';
  return events[0].at < source.exchange.endedAt ? undefined : 'progress was held back until the backend had finished';
}

function streams(sides: Sides): void {
  for (const call of sides.calls(Case.stream)) {
    // A gateway need not ask a backend for progress.
    const source = sides.behind(call).findLast((view) => notificationsOf(view, PROGRESS).length > 0);
    if (!source || !sides.answered(call)) continue;
    const message = streamFault(call, source);
    report(sides, call, 'gateway.stream-relayed', message ? { message, boundary: TO_CALLER } : undefined);
  }
}

function cancellations(sides: Sides): void {
  for (const call of sides.calls(Case.cancel)) {
    const held = sides.behind(call).at(-1);
    if (!held) continue;
    const { link, session, end } = held.exchange;
    const cancels = ({ exchange, method, params }: View): boolean =>
      exchange.link === link &&
      exchange.session === session &&
      (exchange.request.method === 'DELETE' || (method === 'notifications/cancelled' && params.requestId === held.id));
    const cancelled = held.modern ? end === 'cancelled' : !held.reply && sides.back.some(cancels);
    const message = 'the caller cancelled, and the backend was left working';
    report(sides, call, 'gateway.cancel-relayed', cancelled ? undefined : { message, boundary: toBackend(link) });
  }
}

function subscriptions(sides: Sides): void {
  for (const stream of sides.sent(Case.subscription)) {
    const [uri = null] = arrayOf(dig(stream.params, 'notifications', 'resourceSubscriptions'));
    if (!arrayOf(dig(stream.messages[0], 'params', 'notifications', 'resourceSubscriptions')).includes(uri)) continue;
    const updated = notificationsOf(stream, UPDATED).map((message) => dig(message, 'params', 'uri') ?? null);
    sides.reporter.on(stream)(
      'gateway.subscription-routed',
      updated.length > 0 && updated.every((each) => each === uri),
      {
        message:
          updated.length > 0
            ? 'an update names another URI than the one subscribed to'
            : 'the backend announced an update, and the subscriber got none',
        subject: String(uri),
        boundary: TO_CALLER,
      },
    );
  }
}

const isQuestion = ({ result, messages }: View): boolean =>
  result?.resultType === 'input_required' || messages.some(({ method }) => method === 'elicitation/create');

function roundFault(sides: Sides, calls: View[], question: View): Detail | undefined {
  const last = calls.at(-1) as View;
  const retries = sides.behind(last).filter(({ exchange }) => exchange.id > question.exchange.id);
  const boundary = toBackend(question.exchange.link);
  const issued = [question, ...retries].map(({ result }) => result?.requestState);
  if (question.modern && retries.some(({ params }) => !params.requestState || !issued.includes(params.requestState)))
    return { message: 'the retry did not bring the backend the requestState that it issued', boundary };
  const fault = misrouting(sides, last);
  // A gateway may answer the question itself.
  if (!fault || calls.some(isQuestion)) return fault;
  return {
    message: 'the backend asked for input, and the caller was not asked',
    actual: describeReply(last),
    boundary: TO_CALLER,
  };
}

function rounds(sides: Sides): void {
  const all = sides.calls(Case.round);
  for (const query of new Set(all.map(probeOf))) {
    const calls = all.filter((call) => probeOf(call) === query);
    // A gateway that declares no elicitation to its backend is asked nothing.
    const question = sides.behind(calls[0] as View).find(isQuestion);
    if (question) report(sides, calls.at(-1) as View, 'gateway.round-routed', roundFault(sides, calls, question));
  }
}

/** `requests` are what the caller sent about the task that the backend made in `made`. */
function taskFault(sides: Sides, made: View, requests: View[]): Detail | undefined {
  const { link } = made.exchange;
  const arrived = sides.back.filter(({ params }) => params.taskId === made.result?.taskId);
  const stray = arrived.find(({ exchange }) => exchange.link !== link);
  if (stray)
    return {
      message: `${stray.method} reached a backend that did not make the task`,
      boundary: toBackend(stray.exchange.link),
    };
  // A gateway may answer tasks/get from what it has polled or been told.
  const lost = requests.find(
    (view) => !view.result || (view.method !== 'tasks/get' && !arrived.some(({ method }) => method === view.method)),
  );
  if (lost)
    return {
      message: `${lost.method} was not carried to the backend that made the task`,
      actual: describeReply(lost),
      boundary: toBackend(link),
    };
  const { result } = requests.at(-1) ?? {};
  if (result?.status !== 'completed' || mentions(result, probeOf(made) as string)) return undefined;
  return { message: "the finished task does not hold the backend's result", boundary: TO_CALLER };
}

function tasks(sides: Sides): void {
  const sent = sides.sent(Case.task);
  for (const call of sides.calls(Case.task).filter(({ result }) => result?.resultType !== 'input_required')) {
    const behind = sides.behind(call);
    const made = behind.find(({ result }) => result?.resultType === 'task');
    const requests = sent.filter(({ params }) => params.taskId !== undefined && params.taskId === call.result?.taskId);
    if (made && requests.length > 0) {
      if (requests.every((view) => sides.answered(view)))
        report(sides, call, 'gateway.task-routed', taskFault(sides, made, requests));
    } else if (requests.length === 0 && behind.some(({ modern }) => modern) && sides.answered(call)) {
      const declared = behind.some((view) => declares(view, 'extensions', TASKS_EXTENSION));
      sides.reporter.on(call)('gateway.advertised-works', declared && succeeded(call), {
        message: declared
          ? "the gateway advertises tasks, and a backend's task did not reach the caller"
          : 'the gateway advertises tasks, but does not let a backend make one',
        // Only a warning if the call succeeded: the gateway may advertise tasks for its own tools alone.
        severity: succeeded(call) ? 'warning' : undefined,
        subject: TASKS_EXTENSION,
        boundary: declared ? TO_CALLER : toBackend(behind[0]?.exchange.link),
      });
    }
  }
}

function foreignTasks(sides: Sides): void {
  const [made] = sides
    .calls(Case.foreignTask)
    .flatMap((call) => sides.behind(call))
    .filter(({ result }) => result?.taskId);
  for (const view of sides.sent(Case.foreignTask, Label.fault)) {
    if (!sides.answered(view) || !sides.proven(sides.twinOf(view), Case.foreignTask)) continue;
    const { sentAt, endedAt } = view.exchange;
    const isCopy = ({ method, params, exchange }: View): boolean =>
      method === view.method &&
      isDeepStrictEqual(params.taskId, made?.result?.taskId) &&
      exchange.sentAt >= sentAt &&
      exchange.sentAt <= endedAt;
    // A tasks/get that reaches the backend proves nothing, since the gateway may be polling by itself.
    const acted = view.method !== 'tasks/get' && sides.back.some(isCopy);
    sides.reporter.on(view)('gateway.task-private', !view.result && !acted, {
      message: "the second identity reached the first one's task",
      subject: view.method,
      boundary: made ? toBackend(made.exchange.link) : TO_CALLER,
    });
  }
}

export const relay = onBothSides(rules, streams, cancellations, subscriptions, rounds, tasks, foreignTasks);
