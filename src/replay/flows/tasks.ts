import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { dig } from '../../protocol/json.ts';
import type { View } from '../../protocol/view.ts';
import type { Flow } from '../flow.ts';
import { FULL_CAPABILITIES } from '../input-answers.ts';
import { nameIn } from '../items.ts';
import { expecting, type Lane } from '../lane.ts';
import type { Message } from '../offer.ts';
import { INVENTED } from '../permits.ts';
import { toolRequest } from '../requests.ts';
import { notApplicable, someOf } from '../stage.ts';
import { CAPABLE, finishRounds, taskDraft, taskIdOf } from './converse.ts';
import { secondIdentity } from './identity.ts';
import { listen } from './subscriptions.ts';

const { headerMismatch, invalidParams, missingCapability } = ErrorCode;
const METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];
const UNASKED = { inputResponses: { [`${INVENTED}unasked`]: { action: 'decline' } } };
const TASK_LISTEN_MS = 50;

const draftFor = (method: string, taskId: string) =>
  taskDraft(method, taskId, method === 'tasks/update' ? UNASKED : {});

function tasking({ stage }: Lane): Message[] {
  const requests = stage.offer.tasking.map(({ request }) => request).sort((a, b) => nameIn(a).localeCompare(nameIn(b)));
  return someOf(requests, 'no call made a task');
}

/** Makes a new task to work on, and cancels it afterwards. */
function withTask(
  name: string,
  rule: string | undefined,
  work: (lane: Lane, taskId: string, twin: View) => Promise<unknown>,
): Flow {
  return {
    name,
    era: 'modern',
    rule,
    async play(lane) {
      const request = tasking(lane)[0] as Message;
      const twin = await finishRounds(
        lane,
        request,
        await lane.send({ request, meta: CAPABLE, label: nameIn(request) }),
      );
      const taskId = taskIdOf(twin) ?? notApplicable('the call made no task this time');
      await work(lane, taskId, twin);
      await lane.send(taskDraft('tasks/cancel', taskId));
    },
  };
}

const otherCaller = withTask('negative-task-other-caller', undefined, async (lane, taskId, twin) => {
  const rule = lane.stage.options.facts.secondIdentity?.ownsNoTasks ? 'tasks.access-checked' : 'policy.task-ownership';
  const identity = secondIdentity(lane.stage);
  for (const method of METHODS)
    await lane.send({ ...draftFor(method, taskId), identity, twin, expect: expecting(rule, { reply: 'refusal' }) });
});

export const taskFlows: Flow[] = [
  withTask('golden-task-cancelled', undefined, async (lane, taskId) => {
    await lane.send(taskDraft('tasks/cancel', taskId));
    for (let poll = 0; poll < 2; poll++) await lane.send(taskDraft('tasks/get', taskId));
  }),
  withTask('golden-task-stale-answer', 'tasks.update-stale-keys', async (lane, taskId) => {
    const update = await lane.send(draftFor('tasks/update', taskId));
    const { result } = await lane.send(taskDraft('tasks/get', taskId));
    // Updating a task that has ended may fail for that reason alone.
    const open = result?.status === 'working' || result?.status === 'input_required';
    if (open || update.result) update.exchange.expect = expecting('tasks.update-stale-keys', { reply: 'result' });
  }),
  withTask('golden-task-listened-to', undefined, (lane, taskId) =>
    listen(lane, { taskIds: [taskId] }, { meta: CAPABLE, expect: undefined }, async (live) => {
      if (dig(live.messages[0], 'params', 'notifications', 'taskIds'))
        await lane.send(taskDraft('tasks/cancel', taskId));
      await live.until(() => live.messages.length > 1, TASK_LISTEN_MS);
    }),
  ),
  withTask('negative-task-undeclared', 'tasks.methods-need-declaration', async (lane, taskId, twin) => {
    const expect = expecting('tasks.methods-need-declaration', { error: missingCapability });
    for (const method of METHODS) await lane.send({ ...draftFor(method, taskId), meta: undefined, expect, twin });
  }),
  {
    ...withTask('negative-task-name-mismatch', 'tasks.name-mismatch', async (lane, taskId, twin) => {
      const expect = expecting('tasks.name-mismatch', { status: 400, error: headerMismatch });
      for (const name of [`${INVENTED}other-task`, null]) {
        for (const method of METHODS)
          await lane.send({ ...draftFor(method, taskId), headers: { 'Mcp-Name': name }, expect, twin });
      }
    }),
    transport: 'http',
  },
  { ...otherCaller, transport: 'http', play: (lane) => secondIdentity(lane.stage) && otherCaller.play(lane) },
  {
    name: 'golden-task-old-design',
    era: 'modern',
    async play(lane) {
      const { offer, variableCalls } = lane.stage;
      const [plain] = variableCalls;
      const request =
        plain && offer.hasTasks && offer.tasking.length === 0 ? plain.request : (tasking(lane)[0] as Message);
      const answered = [{ reply: 'result' as const }, { error: missingCapability }];
      await lane.send({
        request,
        set: { 'params.task': { ttl: 60_000 } },
        label: 'the old task parameter',
        expect: expecting('tasks.legacy-param-ignored', ...answered),
      });
      const capabilities = { ...FULL_CAPABILITIES, extensions: undefined, tasks: { list: {}, cancel: {} } };
      const expect = expecting('tasks.legacy-capability-inert', { reply: 'any' });
      await lane.send({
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
    async play(lane) {
      const { offer, permits } = lane.stage;
      const tool = offer
        .items('tools/list')
        .find(
          (candidate) =>
            permits.mayCall(candidate.name as string) &&
            /^(optional|required)$/.test(String(dig(candidate, 'execution', 'taskSupport'))),
        );
      const request =
        tool && offer.advertises('tasks', 'requests', 'tools', 'call') && toolRequest(lane.stage, tool.name as string);
      if (!request) notApplicable('no callable tool has execution.taskSupport');
      const { result } = await lane.send({ request, set: { 'params.task': { ttl: 60_000 } } });
      const taskId = dig(result, 'task', 'taskId') ?? notApplicable('the call made no task');
      await lane.send({
        request: { method: 'tasks/get', params: { taskId } },
        expect: expecting('tasks.legacy-flow-access', { reply: 'result' }),
      });
      if (!offer.advertises('tasks', 'cancel')) return;
      const expect = expecting(
        'tasks.legacy-flow-access',
        { reply: 'result' },
        { error: invalidParams, because: 'it may have ended' },
      );
      await lane.send({ request: { method: 'tasks/cancel', params: { taskId } }, expect });
    },
  },
];
