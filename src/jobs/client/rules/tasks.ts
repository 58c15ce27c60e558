import { defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { entriesOf, isNumber, type Json } from '../../../model/json.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import { declares, type View } from '../../../protocol/view.ts';
import { pollsOf } from './meaning.ts';
import { checkAnswers } from './rounds.ts';
import { after, type Trial, trialsOf } from './trials.ts';

/** Timers may fire a little early. */
const POLL_SLACK = 0.8;

const rules = defineRules(
  { era: 'modern' },
  {
    'client.tasks-poll-interval': should(
      'tasks#task-polling',
      'Polling keeps to pollIntervalMs.',
      'Wait that long between polls.',
    ),
    'client.tasks-poll-to-end': should(
      'tasks#task-polling',
      'A client follows a task until it ends, or cancels it.',
      'Poll until the status is completed, failed or cancelled.',
    ),
    'client.tasks-answer-input': should(
      'tasks#task-update-requests',
      "A client answers each of a task's input requests once.",
      'Send tasks/update, and remember which keys are answered.',
    ),
    'client.tasks-update-keys': must(
      'tasks#task-update-requests',
      'tasks/update uses only keys that the task asked for.',
      "Take the keys from the task's inputRequests.",
    ),
    'client.tasks-cancel-method': must(
      'tasks#task-cancellation',
      'A task is cancelled with tasks/cancel.',
      'Keep notifications/cancelled for requests that are still running.',
    ),
  },
);

const keysOf = (value: Json | undefined): string[] => entriesOf(value).map(([key]) => key);

function checkPolling(polls: View[], abandoned: boolean, reporter: Reporter): void {
  for (const [index, poll] of polls.entries()) {
    const previous = polls[index - 1];
    const interval = previous?.result?.pollIntervalMs;
    // After giving input a client may look at once.
    if (!previous || !isNumber(interval) || previous.result?.status !== 'working') continue;
    const waited = poll.exchange.sentAt - previous.exchange.sentAt;
    reporter.on(poll)('client.tasks-poll-interval', waited >= Number(interval) * POLL_SLACK, {
      message: 'the client polled too soon',
      expected: `${interval} ms`,
      actual: `${Math.round(waited)} ms`,
    });
  }
  const last = polls.at(-1);
  if (!last?.result || abandoned) return;
  const waitsForClient = last.result.status === 'input_required';
  const ended = TERMINAL_STATUSES.includes(last.result.status as string);
  if (!waitsForClient)
    reporter.on(last)('client.tasks-poll-to-end', ended, 'the client stopped polling a running task');
}

function checkInput(polls: View[], updates: View[], abandoned: boolean, traffic: Traffic, reporter: Reporter): void {
  const asked = Object.fromEntries(polls.flatMap(({ result }) => entriesOf(result?.inputRequests)));
  const answered = updates.flatMap(({ params }) => keysOf(params.inputResponses));
  for (const update of updates) {
    const check = reporter.on(update);
    for (const key of keysOf(update.params.inputResponses))
      check('client.tasks-update-keys', Object.hasOwn(asked, key), {
        message: 'the task did not ask for this',
        subject: key,
      });
    checkAnswers(update, asked, traffic, check);
  }
  const asking = polls.find(({ result }) => result?.inputRequests);
  if (!asking || abandoned || !declares(asking, 'elicitation')) return;
  for (const key of keysOf(asked)) {
    const times = answered.filter((other) => other === key).length;
    reporter.on(asking)('client.tasks-answer-input', times === 1, {
      message: times === 0 ? 'the input request was not answered' : 'the input request was answered more than once',
      subject: key,
    });
  }
}

function checkTask(created: View, trial: Trial, traffic: Traffic, reporter: Reporter): void {
  const taskId = created.result?.taskId;
  const later = after(trial, created);
  const sent = (method: string): View[] =>
    later.filter((view) => view.method === method && view.params.taskId === taskId);
  const polls = pollsOf(trial, created);
  const abandoned = sent('tasks/cancel').length > 0 || !trial.outputs;
  checkPolling(polls, abandoned, reporter);
  checkInput(polls, sent('tasks/update'), abandoned, traffic, reporter);
  const notice = later.find(
    ({ method, params }) => method === 'notifications/cancelled' && [params.requestId, params.taskId].includes(taskId),
  );
  if (notice ?? polls[0])
    reporter.on(notice ?? created)('client.tasks-cancel-method', !notice, 'notifications/cancelled names the task');
}

export const tasks: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic)) {
      for (const view of trial.views) if (view.result?.resultType === 'task') checkTask(view, trial, traffic, reporter);
    }
  },
};
