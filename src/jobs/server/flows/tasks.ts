import { dig } from '../../../model/json.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { nameIn } from '../../../replay/items.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { toolRequest } from '../../../replay/requests.ts';
import { notApplicable, someOf } from '../../../replay/run-state.ts';
import { expecting, type Sender } from '../../../replay/sender.ts';
import { CAPABLE, finishRounds, taskIdOf, taskRequest } from './converse.ts';
import { secondIdentity } from './identity.ts';
import { listen } from './subscriptions.ts';

const { headerMismatch, invalidParams, missingCapability } = ErrorCode;
const METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];
const UNASKED = { inputResponses: { [`${INVENTED}unasked`]: { action: 'decline' } } };
const TASK_LISTEN_MS = 50;

const requestFor = (method: string, taskId: string) =>
  taskRequest(method, taskId, method === 'tasks/update' ? UNASKED : {});

function tasking({ run }: Sender): Message[] {
  const requests = run.discovered.tasking
    .map(({ request }) => request)
    .sort((a, b) => nameIn(a).localeCompare(nameIn(b)));
  return someOf(requests, 'no call made a task');
}

/** Makes a new task to work on, and cancels it afterwards. */
function withTask(
  name: string,
  rule: string | undefined,
  work: (sender: Sender, taskId: string, twin: View) => Promise<unknown>,
): Flow {
  return {
    name,
    era: 'modern',
    rule,
    async play(sender) {
      const request = tasking(sender)[0] as Message;
      const twin = await finishRounds(
        sender,
        request,
        await sender.send({ request, meta: CAPABLE, label: nameIn(request) }),
      );
      const taskId = taskIdOf(twin) ?? notApplicable('the call made no task this time');
      await work(sender, taskId, twin);
      await sender.send(taskRequest('tasks/cancel', taskId));
    },
  };
}

const otherCaller = withTask('negative-task-other-caller', undefined, async (sender, taskId, twin) => {
  const rule = sender.run.options.facts.secondIdentity?.ownsNoTasks ? 'tasks.access-checked' : 'policy.task-ownership';
  const identity = secondIdentity(sender.run);
  for (const method of METHODS)
    await sender.send({ ...requestFor(method, taskId), identity, twin, expect: expecting(rule, { reply: 'refusal' }) });
});

export const taskFlows: Flow[] = [
  withTask('golden-task-cancelled', undefined, async (sender, taskId) => {
    await sender.send(taskRequest('tasks/cancel', taskId));
    for (let poll = 0; poll < 2; poll++) await sender.send(taskRequest('tasks/get', taskId));
  }),
  withTask('golden-task-stale-answer', 'tasks.update-stale-keys', async (sender, taskId) => {
    const update = await sender.send(requestFor('tasks/update', taskId));
    const { result } = await sender.send(taskRequest('tasks/get', taskId));
    // Updating a task that has ended may fail for that reason alone.
    const open = result?.status === 'working' || result?.status === 'input_required';
    if (open || update.result) update.exchange.expect = expecting('tasks.update-stale-keys', { reply: 'result' });
  }),
  withTask('golden-task-listened-to', undefined, (sender, taskId) =>
    listen(sender, { taskIds: [taskId] }, { meta: CAPABLE, expect: undefined }, async (live) => {
      if (dig(live.messages[0], 'params', 'notifications', 'taskIds'))
        await sender.send(taskRequest('tasks/cancel', taskId));
      await live.until(() => live.messages.length > 1, TASK_LISTEN_MS);
    }),
  ),
  withTask('negative-task-undeclared', 'tasks.methods-need-declaration', async (sender, taskId, twin) => {
    const expect = expecting('tasks.methods-need-declaration', { error: missingCapability });
    for (const method of METHODS) await sender.send({ ...requestFor(method, taskId), meta: undefined, expect, twin });
  }),
  {
    ...withTask('negative-task-name-mismatch', 'tasks.name-mismatch', async (sender, taskId, twin) => {
      const expect = expecting('tasks.name-mismatch', { status: 400, error: headerMismatch });
      for (const name of [`${INVENTED}other-task`, null]) {
        for (const method of METHODS)
          await sender.send({ ...requestFor(method, taskId), headers: { 'Mcp-Name': name }, expect, twin });
      }
    }),
    transport: 'http',
  },
  { ...otherCaller, transport: 'http', play: (sender) => secondIdentity(sender.run) && otherCaller.play(sender) },
  {
    name: 'golden-task-old-design',
    era: 'modern',
    async play(sender) {
      const { discovered, variableCalls } = sender.run;
      const [plain] = variableCalls;
      const request =
        plain && discovered.hasTasks && discovered.tasking.length === 0
          ? plain.request
          : (tasking(sender)[0] as Message);
      const answered = [{ reply: 'result' as const }, { error: missingCapability }];
      await sender.send({
        request,
        set: { 'params.task': { ttl: 60_000 } },
        label: 'the old task parameter',
        expect: expecting('tasks.legacy-param-ignored', ...answered),
      });
      const capabilities = { ...FULL_CAPABILITIES, extensions: undefined, tasks: { list: {}, cancel: {} } };
      const expect = expecting('tasks.legacy-capability-inert', { reply: 'any' });
      await sender.send({
        request,
        meta: { [MetaKey.capabilities]: capabilities },
        label: 'the old tasks capability',
        expect,
      });
    },
  },
  {
    name: 'golden-legacy-task',
    era: 'legacy',
    rule: 'tasks.legacy-flow-access',
    async play(sender) {
      const { discovered, permits } = sender.run;
      const tool = discovered
        .items('tools/list')
        .find(
          (candidate) =>
            permits.mayCall(candidate.name as string) &&
            /^(optional|required)$/.test(String(dig(candidate, 'execution', 'taskSupport'))),
        );
      const request =
        tool &&
        discovered.advertises('tasks', 'requests', 'tools', 'call') &&
        toolRequest(sender.run, tool.name as string);
      if (!request) notApplicable('no callable tool has execution.taskSupport');
      const { result } = await sender.send({ request, set: { 'params.task': { ttl: 60_000 } } });
      const taskId = dig(result, 'task', 'taskId') ?? notApplicable('the call made no task');
      await sender.send({
        request: { method: 'tasks/get', params: { taskId } },
        expect: expecting('tasks.legacy-flow-access', { reply: 'result' }),
      });
      if (!discovered.advertises('tasks', 'cancel')) return;
      const expect = expecting(
        'tasks.legacy-flow-access',
        { reply: 'result' },
        { error: invalidParams, because: 'it may have ended' },
      );
      await sender.send({ request: { method: 'tasks/cancel', params: { taskId } }, expect });
    },
  },
];
