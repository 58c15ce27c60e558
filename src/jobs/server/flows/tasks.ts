import { dig } from '../../../model/json.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import { CAPABLE, taskingCall, taskRequest, withTask } from '../../../replay/converse.ts';
import type { Flow } from '../../../replay/flow.ts';
import { secondIdentity } from '../../../replay/identities.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import type { Sender } from '../../../replay/sender.ts';
import { listen } from './subscriptions.ts';

const { missingCapability } = ErrorCode;
const METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];
const UNASKED = { inputResponses: { [`${INVENTED}unasked`]: { action: 'decline' } } };
const TASK_LISTEN_MS = 50;

const requestFor = (method: string, taskId: string) =>
  taskRequest(method, taskId, method === 'tasks/update' ? UNASKED : {});

const taskFlow = (
  name: string,
  rule: string | undefined,
  work: (sender: Sender, taskId: string) => Promise<unknown>,
): Flow => ({
  name,
  era: 'modern',
  rule,
  play: (sender) => withTask(sender, (taskId) => work(sender, taskId)),
});

export const taskFlows: Flow[] = [
  taskFlow('golden-task-stale-answer', 'tasks.update-stale-keys', async (sender, taskId) => {
    const expect = expecting('tasks.update-stale-keys', { reply: 'result' });
    await sender.send({ ...requestFor('tasks/update', taskId), expect });
    await sender.send(taskRequest('tasks/get', taskId));
  }),
  taskFlow('golden-task-listened-to', undefined, (sender, taskId) =>
    listen(sender, { taskIds: [taskId] }, { meta: CAPABLE, expect: undefined }, async (live) => {
      if (dig(live.messages[0], 'params', 'notifications', 'taskIds'))
        await sender.send(taskRequest('tasks/cancel', taskId));
      await live.until(() => live.messages.length > 1, TASK_LISTEN_MS);
    }),
  ),
  {
    name: 'negative-task-other-caller',
    era: 'modern',
    transport: 'http',
    async play(sender) {
      const identity = secondIdentity(sender.run);
      const rule = sender.run.options.facts.secondIdentity?.ownsNoTasks
        ? 'tasks.access-checked'
        : 'policy.task-ownership';
      const expect = expecting(rule, { reply: 'refusal' });
      await withTask(sender, async (taskId, twin) => {
        for (const method of METHODS) await sender.send({ ...requestFor(method, taskId), identity, twin, expect });
      });
    },
  },
  {
    name: 'golden-task-old-design',
    era: 'modern',
    async play(sender) {
      const { discovered, variableCalls } = sender.run;
      const [plain] = variableCalls;
      const request =
        plain && discovered.hasTasks && discovered.tasking.length === 0 ? plain.request : taskingCall(sender.run);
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
];
