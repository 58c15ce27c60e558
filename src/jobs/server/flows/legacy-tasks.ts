import { dig, type Json, type JsonObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import { succeeded } from '../../../protocol/outcome.ts';
import { has } from '../../../protocol/revisions.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import type { View } from '../../../protocol/view.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { nameIn, toolRequest } from '../../../replay/requests.ts';
import { notApplicable, type RunState } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { supportsTasks, taskSupportOf } from '../rules/legacy-tasks.ts';
import { TASK_PATIENCE_MS } from './follow-task.ts';

// The tasks that are built into the last legacy revision.

const { invalidParams, invalidRequest, methodNotFound } = ErrorCode;
const AS_TASK = { 'params.task': { ttl: 60_000 } };
const MOST_PAGES = 10;

const hasBuiltInTasks = ({ main }: RunState): boolean => has(main.session?.revision ?? '', 'builtInTasks');
const runsTasks = (run: RunState): boolean =>
  hasBuiltInTasks(run) && run.discovered.advertises('tasks', 'requests', 'tools', 'call');

const ask = (sender: Sender, method: string, params: JsonObject, outgoing?: Outgoing): Promise<View> =>
  sender.send({ request: { method, params }, label: method, ...outgoing });

/** Cancels a task, which `poll` has just shown. */
async function cancel(sender: Sender, taskId: Json, poll: View): Promise<void> {
  const expect = TERMINAL_STATUSES.includes(poll.result?.status as string)
    ? expecting('legacy.task-cancel', { error: invalidParams })
    : expecting('legacy.task-cancel', { reply: 'result' }, { error: invalidParams, because: 'it may have ended' });
  await ask(sender, 'tasks/cancel', { taskId }, { expect });
  await ask(sender, 'tasks/get', { taskId });
}

async function listTasks(sender: Sender): Promise<void> {
  let cursor: string | undefined;
  for (let page = 0; page < MOST_PAGES && (page === 0 || cursor !== undefined); page++)
    cursor = nextCursor(await ask(sender, 'tasks/list', { cursor }));
}

async function create(sender: Sender, request: Message): Promise<[taskId: Json, created: View]> {
  const meta = { progressToken: sender.run.nextRequestId() };
  const created = await sender.send({ request, set: AS_TASK, meta, label: `${nameIn(request)} as a task` });
  return [dig(created.result, 'task', 'taskId') ?? notApplicable('the call made no task'), created];
}

async function followTask(sender: Sender): Promise<void> {
  const { run } = sender;
  const { discovered, permits } = run;
  const tool = discovered.items('tools/list').find((one) => permits.mayCall(one.name as string) && supportsTasks(one));
  const request = tool && runsTasks(run) && toolRequest(run, tool.name as string);
  if (!request) notApplicable('no callable tool has execution.taskSupport');
  const mayCancel = discovered.advertises('tasks', 'cancel');
  const [taskId, twin] = await create(sender, request);
  const expect = expecting('tasks.legacy-flow-access', { reply: 'result' });
  if (!(await ask(sender, 'tasks/get', { taskId }, { expect })).result) return;
  // The reply is due only when the task has ended, which may take any time.
  await sender.send({ request: { method: 'tasks/result', params: { taskId } }, label: 'tasks/result' }, (live) =>
    live.until(() => false, Math.min(TASK_PATIENCE_MS, run.options.timeoutMs / 2)),
  );
  if (discovered.advertises('tasks', 'list')) await listTasks(sender);
  const poll = await ask(sender, 'tasks/get', { taskId });
  if (mayCancel && poll.result) await cancel(sender, taskId, poll);
  if (!permits.callsNoWriter(request)) return;
  if (mayCancel) await cancel(sender, ...(await create(sender, request)));
  if (taskSupportOf(tool) !== 'required') return;
  const refused = expecting('legacy.task-required', { error: [methodNotFound, invalidRequest] });
  await sender.send({ request, label: `${nameIn(request)} without a task`, twin, expect: refused });
}

export const legacyTaskFlows: Flow[] = [
  { name: 'golden-legacy-task', era: 'legacy', play: followTask },
  {
    name: 'negative-legacy-task-unsupported',
    era: 'legacy',
    async play(sender) {
      const { run } = sender;
      if (!hasBuiltInTasks(run)) notApplicable('the revision has no tasks');
      const { request, view: twin } =
        run.variableCalls.find(
          ({ request, view }) =>
            succeeded(view) && !supportsTasks(run.discovered.item('tools/list', request.params.name)),
        ) ?? notApplicable('no read-only tool without execution.taskSupport gave a result');
      const expect = runsTasks(run)
        ? expecting('legacy.task-forbidden', { error: methodNotFound })
        : expecting('legacy.task-ignored', { reply: 'result' });
      await sender.send({ request, set: AS_TASK, label: `${nameIn(request)} as a task`, twin, expect });
    },
  },
  {
    name: 'negative-legacy-task-unknown',
    era: 'legacy',
    selfContained: true,
    async play(sender) {
      const { discovered } = sender.run;
      if (!runsTasks(sender.run)) notApplicable('the server does not advertise tasks');
      const refused = { twin: discovered.opening, expect: expecting('legacy.task-unknown', { error: invalidParams }) };
      for (const method of [
        'tasks/get',
        'tasks/result',
        ...(discovered.advertises('tasks', 'cancel') ? ['tasks/cancel'] : []),
      ])
        await ask(sender, method, { taskId: `${INVENTED}no-such-task` }, refused);
      if (!discovered.advertises('tasks', 'list')) return;
      const twin = await ask(sender, 'tasks/list', {});
      if (twin.result) await ask(sender, 'tasks/list', { cursor: `${INVENTED}%not a cursor%` }, { ...refused, twin });
    },
  },
];
