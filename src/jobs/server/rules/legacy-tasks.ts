import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import { dig, isObject, type Json, type JsonObject, jsonText, objectsOf } from '../../../model/json.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import { succeeded } from '../../../protocol/outcome.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import type { View } from '../../../protocol/view.ts';
import { areGuessable } from './guessable.ts';

const since = firstWith('builtInTasks');
const TASKS = `${since}/basic/utilities/tasks`;
const RELATED_TASK = 'io.modelcontextprotocol/related-task';

const rules = defineRules(
  { era: 'legacy', since, needs: 'a callable tool with execution.taskSupport' },
  {
    'legacy.task-created': must(
      `${TASKS}#result-retrieval`,
      'A call that is accepted as a task is answered with the task.',
      'Return {"task": …}, or take taskSupport out of the tool.',
    ),
    'legacy.task-shape': must(
      `${since}/schema#task`,
      'A task has an id, a status, two timestamps and a ttl.',
      'Send taskId, status, createdAt, lastUpdatedAt and ttl, which may be null.',
    ),
    'legacy.task-result-waits': must(
      `${TASKS}#result-retrieval`,
      'tasks/result is answered when the task has ended, and not before.',
      'Hold the response until the task is completed, failed or cancelled.',
    ),
    'legacy.task-related': must(
      `${TASKS}#related-task-metadata`,
      'The result of tasks/result names its task.',
      `Add _meta["${RELATED_TASK}"] with the taskId.`,
    ),
    'legacy.task-final': must(
      `${TASKS}#task-status-lifecycle`,
      'A task that has ended keeps its status.',
      'Make completed, failed and cancelled final.',
    ),
    'legacy.task-cancel': must(
      `${TASKS}#task-cancellation`,
      'tasks/cancel makes a running task cancelled, and gets -32602 for one that has ended.',
      'Check the status first, and change it before answering.',
    ),
    'legacy.task-listed': must(
      `${TASKS}#task-listing`,
      'A task that can be fetched is in tasks/list.',
      "List all of the caller's tasks, with nextCursor if there are more.",
    ),
    // It binds only a server that does not tie tasks to their callers, which one caller cannot see.
    'legacy.task-id': must(
      `${TASKS}#task-isolation-and-access-control`,
      'Task ids cannot be guessed.',
      'Use random ids, such as UUIDv4.',
      { severity: 'warning' },
    ),
    'legacy.task-required': must(
      `${TASKS}#tool-level-negotiation`,
      'A tool that requires a task refuses a plain call with -32601 or -32600.',
      'Answer with a JSON-RPC error, not with a result.',
    ),
    'legacy.task-forbidden': should(
      `${TASKS}#tool-level-negotiation`,
      'A tool without taskSupport refuses a task with -32601.',
      'Check taskSupport before running the tool.',
      { needs: 'a server that advertises tasks' },
    ),
    'legacy.task-unknown': must(
      `${TASKS}#protocol-errors`,
      'An unknown task, or an unknown cursor of tasks/list, gets -32602.',
      'Answer -32602.',
      { needs: 'a server that advertises tasks' },
    ),
    // Only a client that breaks a MUST NOT of the same page can meet this fault.
    'legacy.task-ignored': must(
      `${TASKS}#task-support-and-handling`,
      'A server that does not advertise tasks ignores the task parameter.',
      'Serve the call as if the parameter were absent.',
      { severity: 'warning', needs: undefined },
    ),
  },
);

export const taskSupportOf = (tool: JsonObject | undefined): Json | undefined => dig(tool, 'execution', 'taskSupport');

export const supportsTasks = (tool: JsonObject | undefined): boolean =>
  taskSupportOf(tool) === 'optional' || taskSupportOf(tool) === 'required';

const hasEnded = (status: Json | undefined): boolean => TERMINAL_STATUSES.includes(status as string);
const isAfter = (later: View, earlier: View): boolean => later.exchange.sentAt >= earlier.exchange.endedAt;

function checkCreation(view: View, check: Check, traffic: Traffic): void {
  const isTask = isObject(view.result?.task);
  if (!traffic.advertises('tasks', 'requests', 'tools', 'call'))
    check('legacy.task-ignored', !isTask, 'the server made a task without advertising tasks');
  else if (supportsTasks(traffic.toolCalledIn(view)))
    check('legacy.task-created', isTask, { message: 'the call was served, but not as a task', path: 'result.task' });
}

/** `views` are the requests about one task, in order, and `lists` the pages of tasks/list in its session. */
function checkHistory(created: View, views: View[], lists: View[], reporter: Reporter): void {
  const taskId = dig(created.result, 'task', 'taskId');
  const states = views.filter(({ method, result }) => method !== 'tasks/result' && typeof result?.status === 'string');
  const ended = states.find(({ result }) => hasEnded(result?.status));
  for (const view of states) {
    const at = { path: 'result.status', actual: view.result?.status };
    if (ended && view !== ended && isAfter(view, ended) && view.method === 'tasks/get')
      reporter.on(view)('legacy.task-final', at.actual === ended.result?.status, {
        message: 'a task changed its status after it had ended',
        expected: jsonText(ended.result?.status),
        ...at,
      });
    if (view.method === 'tasks/cancel' && !(ended && ended.exchange.id < view.exchange.id))
      reporter.on(view)('legacy.task-cancel', at.actual === 'cancelled', {
        message: 'the cancellation was accepted, but the task is not cancelled',
        expected: '"cancelled"',
        ...at,
      });
  }
  // On stdio, a response that came after we had stopped waiting is added to its exchange.
  for (const view of views.filter(
    ({ method, reply, exchange }) => method === 'tasks/result' && reply && exchange.end !== 'cancelled',
  )) {
    const next = states.find((state) => isAfter(state, view));
    if (next)
      reporter.on(view)(
        'legacy.task-result-waits',
        hasEnded(next.result?.status),
        'it was answered while the task was still running',
      );
  }
  const pages = lists.filter((page) => page.exchange.case === created.exchange.case && isAfter(page, created));
  const last = pages.at(-1);
  if (last && nextCursor(last) === undefined && states.some((state) => isAfter(state, last)))
    reporter.on(last)(
      'legacy.task-listed',
      pages.some(({ result }) => objectsOf(result?.tasks).some((task) => task.taskId === taskId)),
      'a task that tasks/get returns is missing from the list',
    );
  if (!ended || created.meta.progressToken === undefined) return;
  const isLate = ({ at, value }: View['frames'][number]): boolean =>
    at > ended.exchange.endedAt && dig(value, 'params', 'progressToken') === created.meta.progressToken;
  // Only on stdio do messages arrive in the order in which they were sent.
  if (!created.http)
    reporter.on(created)('progress.stops', !created.frames.some(isLate), 'progress was sent after the task had ended');
}

export const legacyTasks: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { modern, method, params, result } = view;
    if (modern || !result) return;
    if (method === 'tools/call' && isObject(params.task) && succeeded(view) && traffic.capabilities)
      checkCreation(view, check, traffic);
    if (method === 'tasks/result')
      check('legacy.task-related', dig(result, '_meta', RELATED_TASK, 'taskId') === params.taskId, {
        message: 'the result does not name its task',
        path: `result._meta["${RELATED_TASK}"]`,
      });
  },
  traffic({ views }, reporter) {
    const legacy = views.filter(({ modern }) => !modern);
    const creations = legacy.filter(
      ({ params, result }) => params.task && typeof dig(result, 'task', 'taskId') === 'string',
    );
    // A repeated call may get the same task.
    const byId = groupBy(creations, ({ result }) => dig(result, 'task', 'taskId') as string);
    const lists = legacy.filter(({ method, result }) => method === 'tasks/list' && result);
    for (const [taskId, [created]] of byId)
      checkHistory(
        created as View,
        legacy.filter(({ params }) => params.taskId === taskId),
        lists,
        reporter,
      );
    if (creations[0] && byId.size > 1)
      reporter.on(creations[0])('legacy.task-id', !areGuessable([...byId.keys()]), 'task ids follow a sequence');
  },
};
