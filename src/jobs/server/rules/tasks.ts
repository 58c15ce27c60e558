import { isDeepStrictEqual } from 'node:util';
import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { childPath, dig, entriesOf, isObject, type Json, jsonText } from '../../../model/json.ts';
import { ErrorCode, MetaKey, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import { declares, type View } from '../../../protocol/view.ts';
import { areGuessable } from './guessable.ts';
import { HTTP } from './http.ts';

const SEP = 'seps/2663-tasks-extension#backward-compatibility';
const [POLLING, ERRORS, FAILURES] = ['tasks#task-polling', 'tasks#protocol-errors', 'tasks#task-execution-errors'];
const [UPDATES, NOTICES, SECURITY] = [
  'tasks#task-update-requests',
  'tasks#task-status-notifications',
  'tasks#security-considerations',
];
const extension = { needs: 'a server with the Tasks extension' };
const EMPTY_ACK = 'Return {"resultType": "complete"}.';

const rules = defineRules(
  { era: 'modern', needs: 'a callable tool that makes a task' },
  {
    'tasks.advertised': must(
      SEP,
      'Tasks are advertised as an extension, not as capabilities.tasks.',
      `Move it to capabilities.extensions["${TASKS_EXTENSION}"].`,
      { needs: undefined },
    ),
    'tasks.only-if-declared': must(
      'tasks#capability-negotiation',
      'Only a request that declares the extension gets a task.',
      'Check clientCapabilities.extensions on each request.',
    ),
    'tasks.required-error': must(
      'tasks#capability-negotiation',
      'A call that needs a task gets -32021 naming the extension.',
      'Answer -32021 with requiredCapabilities.extensions.',
    ),
    'tasks.result-type': must(
      'tasks#polymorphic-results',
      'resultType "task" marks a new task, and nothing else.',
      'Use "task" for the handle from tools/call, and "complete" elsewhere.',
    ),
    'tasks.create-shape': must(
      'tasks#tasks',
      'A new task has an id, a status, timestamps and ttlMs.',
      'Put the task fields at the top level of the result.',
    ),
    'tasks.durable': must(
      'tasks#task-creation',
      'A task can be fetched as soon as its id is known.',
      'Store the task before answering.',
    ),
    'tasks.mrtr-first': should(
      'tasks#task-creation',
      'Input rounds end before a task is made.',
      'Finish the rounds first, or ask through tasks/get.',
    ),
    'tasks.get-shape': must(
      POLLING,
      'tasks/get returns the whole task, as a complete result.',
      'Return every task field, with resultType "complete".',
    ),
    'tasks.get-input-required': must(POLLING, 'A task that waits for input lists its requests.', 'Add inputRequests.'),
    'tasks.get-completed': must(POLLING, 'A completed task holds its result.', 'Put the tool result in result.'),
    'tasks.get-failed': must(
      FAILURES,
      'A failed task holds a JSON-RPC error.',
      'Put an object with code and message in error.',
    ),
    'tasks.failed-message': should(
      FAILURES,
      'A failed task has a statusMessage.',
      'Say what went wrong in statusMessage.',
    ),
    'tasks.tool-error-completed': must(
      FAILURES,
      'A tool error completes a task; it does not fail it.',
      'Use the status "completed" with the isError result.',
    ),
    'tasks.terminal-final': should(
      'tasks#task-status',
      'A finished task keeps its status.',
      'Make completed, failed and cancelled final.',
    ),
    'tasks.input-keys-unique': must(
      UPDATES,
      'An input key means one request for the life of a task.',
      'Use a new key for each request.',
    ),
    'tasks.update-ack': must(UPDATES, 'tasks/update is acknowledged with an empty result.', EMPTY_ACK),
    'tasks.update-stale-keys': should(
      UPDATES,
      'Answers to keys that are not outstanding are ignored.',
      'Skip unknown keys and acknowledge.',
    ),
    'tasks.cancel-ack': must(
      'tasks#task-cancellation',
      'tasks/cancel is acknowledged with an empty result.',
      EMPTY_ACK,
    ),
    'tasks.get-unknown': must(ERRORS, 'tasks/get of an unknown task gets -32602.', 'Answer -32602.', extension),
    'tasks.write-unknown': should(
      ERRORS,
      'Updating or cancelling an unknown task gets -32602.',
      'Answer -32602.',
      extension,
    ),
    'tasks.methods-need-declaration': must(
      ERRORS,
      'Task methods need the extension declared.',
      'Answer -32021, naming the extension.',
      extension,
    ),
    'tasks.internal-error': must(
      ERRORS,
      'An internal failure in a task method is -32603.',
      'Map unexpected exceptions to -32603.',
      { needs: 'internalErrors' },
    ),
    'tasks.listen-needs-declaration': must(
      NOTICES,
      'Listening to tasks needs the extension declared.',
      'Answer -32021 when taskIds is requested without it.',
      extension,
    ),
    'tasks.notification-shape': must(
      NOTICES,
      'A task notification holds the whole task.',
      'Send the same fields as tasks/get.',
    ),
    'tasks.no-progress-or-log': must(
      NOTICES,
      'A task subscription carries no progress or logs.',
      'Describe progress in statusMessage.',
    ),
    'tasks.name-mismatch': must(
      `${HTTP}#server-validation`,
      'Mcp-Name must equal params.taskId.',
      'Compare them, and answer HTTP 400 with -32020.',
      { transport: 'http', hardened: true },
    ),
    'tasks.id-unguessable': must(SECURITY, 'Task ids cannot be guessed.', 'Use random ids, such as UUIDv4.'),
    'tasks.access-checked': must(
      SECURITY,
      "Another caller cannot reach a principal's task.",
      'Bind each task to its principal.',
      { needs: 'secondIdentity.ownsNoTasks' },
    ),
    'tasks.result-method-removed': must(
      SEP,
      'tasks/result no longer exists.',
      'Answer -32601, and return results through tasks/get.',
      extension,
    ),
    'tasks.legacy-param-ignored': must(
      SEP,
      'The old task parameter is ignored.',
      'Decide on the declared extension alone.',
    ),
    'tasks.legacy-capability-inert': must(
      SEP,
      'The old tasks capability does not declare the extension.',
      'Look only at clientCapabilities.extensions.',
    ),
    'tasks.legacy-flow-access': should(
      SEP,
      `A task made the ${firstWith('builtInTasks')} way can be fetched that way.`,
      'Keep the old task methods for legacy sessions.',
      { era: 'legacy', needs: 'a callable tool with execution.taskSupport' },
    ),
    'tasks.not-in-legacy': must(
      SEP,
      'The extension stays off in a legacy session.',
      'Ignore the extension after initialize.',
      { era: 'legacy', needs: undefined },
    ),
  },
);

/** The members of a result that should be empty, apart from those the server adds to every result. */
export function surplusMembers({ result }: View, traffic: Traffic): string[] {
  return Object.keys(result ?? {}).filter(
    (key) => key !== '_meta' && key !== 'resultType' && !(key in (traffic.opening?.result ?? {})),
  );
}

function checkCreation(view: View, check: Check, traffic: Traffic): void {
  const { result = {}, method } = view;
  const at = { path: 'result.resultType', actual: result.resultType };
  const isTask = result.resultType === 'task';
  const looksLikeTask =
    method === 'tools/call' && typeof result.taskId === 'string' && 'status' in result && !('content' in result);
  const oldCapability = isObject(dig(view.meta, MetaKey.capabilities, 'tasks'));
  if (!isTask && !looksLikeTask) return;
  check('tasks.result-type', isTask && method === 'tools/call', {
    message: isTask ? 'only tools/call makes a task' : 'a task is not marked as one',
    ...at,
  });
  if (method !== 'tools/call') return;
  check(
    oldCapability ? 'tasks.legacy-capability-inert' : 'tasks.only-if-declared',
    declares(view, 'extensions', TASKS_EXTENSION),
    { message: 'the request did not declare the Tasks extension', ...at },
  );
  if (traffic.capabilities)
    check('tasks.advertised', traffic.hasTasks === true, {
      message: 'the server made a task without advertising the extension',
      ...at,
    });
  check('tasks.mrtr-first', result.requestState === undefined, {
    message: 'the task was made in the middle of an input round',
    path: 'result.requestState',
  });
}

function checkHistory(polls: View[], reporter: Reporter): void {
  let finished: Json | undefined;
  const asked = new Map<string, Json>();
  const withdrawn = new Set<string>();
  for (const poll of polls) {
    const { status, inputRequests, ttlMs } = poll.result ?? {};
    const expired = typeof ttlMs === 'number' && poll.exchange.endedAt - (polls[0]?.exchange.sentAt ?? 0) >= ttlMs;
    if (finished && !expired)
      reporter.on(poll)('tasks.terminal-final', status === finished, {
        message: 'a finished task changed its status',
        path: 'result.status',
        expected: jsonText(finished),
        actual: status,
      });
    if (TERMINAL_STATUSES.includes(status as string)) finished ??= status;
    for (const [key, request] of entriesOf(inputRequests)) {
      const reused = withdrawn.has(key) || (asked.has(key) && !isDeepStrictEqual(asked.get(key), request));
      reporter.on(poll)('tasks.input-keys-unique', !reused, {
        message: 'a key stands for a second request',
        path: childPath('result.inputRequests', key),
      });
      asked.set(key, request);
    }
    for (const key of asked.keys()) if (dig(inputRequests, key) === undefined) withdrawn.add(key);
  }
}

export const tasks: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { method, result, params } = view;
    if (!view.modern) return;
    if (view.exchange.expect?.rule === 'tasks.required-error' && view.code === ErrorCode.missingCapability) {
      const required = dig(view.error, 'data', 'requiredCapabilities');
      const named =
        dig(required, 'extensions', TASKS_EXTENSION) !== undefined ||
        entriesOf(required).some(([name]) => ['elicitation', 'sampling', 'roots'].includes(name));
      check('tasks.required-error', named, {
        message: 'the error does not name the extension',
        path: 'error.data.requiredCapabilities',
        actual: required,
      });
    }
    if (!result) return;
    checkCreation(view, check, traffic);
    if (method === 'server/discover')
      check('tasks.advertised', dig(result, 'capabilities', 'tasks') === undefined, {
        message: 'discovery has the old tasks capability',
        path: 'result.capabilities.tasks',
      });
    if (method === 'tasks/update' || method === 'tasks/cancel') {
      const surplus = surplusMembers(view, traffic);
      check(
        method === 'tasks/update' ? 'tasks.update-ack' : 'tasks.cancel-ack',
        surplus.length === 0 && result.resultType === 'complete',
        { message: 'the acknowledgment is not an empty, complete result', path: 'result', actual: result },
      );
    }
    if (method !== 'tasks/get') return;
    check('tasks.get-shape', typeof result.taskId !== 'string' || result.taskId === params.taskId, {
      message: 'the result is about another task',
      path: 'result.taskId',
      actual: result.taskId,
    });
    if (result.status === 'failed')
      check('tasks.failed-message', Boolean(result.statusMessage), {
        message: 'the failed task has no statusMessage',
        path: 'result.statusMessage',
      });
    if (dig(result, 'result', 'isError') === true || dig(result, 'error', 'data', 'isError') === true) {
      check('tasks.tool-error-completed', result.status !== 'failed', {
        message: 'a tool error failed the task',
        path: 'result.status',
        expected: '"completed"',
        actual: result.status,
      });
    }
  },
  traffic(traffic, reporter) {
    const creations = traffic.views.filter(
      ({ method, result, modern }) => modern && method === 'tools/call' && typeof result?.taskId === 'string',
    );
    // A repeated call may get the same task, so a repeated id is no sign that ids can be guessed.
    const ids = [...new Set(creations.map(({ result }) => result?.taskId as string))];
    if (creations[0] && ids.length > 1)
      reporter.on(creations[0])('tasks.id-unguessable', !areGuessable(ids), {
        message: 'task ids follow a sequence',
        actual: ids.slice(0, 3),
      });
    const polls = traffic.views.filter(({ method, result, modern }) => modern && method === 'tasks/get' && result);
    for (const id of new Set(polls.map(({ params }) => params.taskId)))
      checkHistory(
        polls.filter(({ params }) => params.taskId === id),
        reporter,
      );
  },
};
