import { arrayOf, dig, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { LONGEST_WAIT_MS } from '../../../model/limits.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { invalidParams } from '../../front/errors.ts';
import { LIST_CHANGES, RESOURCE_UPDATED, TASK_CHANGED } from '../../server/changes.ts';
import { timeoutOf } from '../backend/exchange.ts';
import { BackendFailure, isUnknownMethod } from '../errors.ts';
import { hasTasks, metaFor, requireTasks } from '../meta.ts';
import type { Backend, Call, Route } from '../parts.ts';
import { visibleRoute } from '../route.ts';
import { offerOf } from './lists.ts';
import { openTask, publicTask, type Task } from './tasks.ts';

const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';

/** What a caller asked for and may have, or one backend's share of that. */
interface Interest {
  lists: string[];
  resources: Route[];
  tasks: (Task & { tool?: JsonObject })[];
}

interface Subscription {
  signal: AbortSignal;
  relay(method: string, params: JsonObject): void;
  /** Ends it: gracefully, unless given an error. */
  end(error?: unknown): void;
}

/** Joins one subscription on each backend concerned. It ends with the first of them, or when the caller's token does. */
export async function listen(call: Call): Promise<JsonObject> {
  const interest = await interestOf(call);
  const _meta = { [MetaKey.subscriptionId]: call.id };
  const closing = new AbortController();
  let early: [string, JsonObject][] | undefined = [];
  const subscription: Subscription = {
    signal: AbortSignal.any([call.signal, closing.signal]),
    relay: (method, params) => void (early ? early.push([method, params]) : call.emit(method, { ...params, _meta })),
    end: (error = null) => closing.abort(error),
  };
  const ended = new Promise((resolve) => subscription.signal.addEventListener('abort', resolve));
  const expiries = call.backends.map(({ admission }) => Date.parse(admission?.expires ?? '') || Infinity);
  const expiry = setTimeout(
    subscription.end,
    Math.min(Math.min(call.caller.expires, ...expiries) - Date.now(), LONGEST_WAIT_MS),
  );
  try {
    const shares = await Promise.all(call.backends.map((backend) => subscribe(call, backend, interest, subscription)));
    const notifications = filterOf(
      shares.flatMap(({ lists }) => lists),
      shares.flatMap(({ resources }) => resources.map(({ publicName }) => publicName)),
      shares.flatMap(({ tasks }) => tasks.map(({ publicId }) => publicId)),
    );
    const held = early;
    early = undefined;
    subscription.relay(ACKNOWLEDGED, { notifications });
    for (const notice of held) subscription.relay(...notice);
    if (!subscription.signal.aborted) await ended;
    if (closing.signal.reason) throw closing.signal.reason;
    return { _meta };
  } finally {
    clearTimeout(expiry);
    subscription.end();
  }
}

async function interestOf(call: Call): Promise<Interest> {
  const asked = call.params.notifications;
  if (!isObject(asked)) throw invalidParams('notifications must be an object');
  if (asked.taskIds !== undefined) requireTasks(call);
  const interest: Interest = {
    lists: [...LIST_CHANGES.values()].filter((member) => asked[member] === true),
    resources: strings(asked.resourceSubscriptions).flatMap((uri) => visibleRoute(call, 'resources', uri) ?? []),
    tasks: strings(asked.taskIds).flatMap((id) => openTask(call, id) ?? []),
  };
  for (const task of interest.tasks) task.tool = await call.descriptors.approved(call, task.route);
  return interest;
}

function strings(value: Json = []): string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw invalidParams('resourceSubscriptions and taskIds must be arrays of strings');
}

function filterOf(lists: string[], uris: string[], taskIds: string[]): JsonObject {
  return {
    ...Object.fromEntries(lists.map((member) => [member, true])),
    ...(uris.length > 0 && { resourceSubscriptions: uris }),
    ...(taskIds.length > 0 && { taskIds }),
  };
}

/** Resolves to the part of the interest that this backend acknowledged. */
async function subscribe(
  call: Call,
  backend: Backend,
  interest: Interest,
  subscription: Subscription,
): Promise<Interest> {
  const offer = await offerOf(call, backend);
  const lists = interest.lists.filter(
    (member) => dig(offer, member.replace('ListChanged', ''), 'listChanged') === true,
  );
  const resources = interest.resources.filter(
    (route) => route.backend === backend && dig(offer, 'resources', 'subscribe'),
  );
  const tasks = interest.tasks.filter(({ route }) => route.backend === backend && hasTasks(offer));
  const notifications = filterOf(
    lists,
    resources.map(({ name }) => name),
    tasks.map(({ taskId }) => taskId),
  );
  let share: Interest = { lists: [], resources: [], tasks: [] };
  if (Object.keys(notifications).length === 0) return share;

  const client = await call.clientOf(backend);
  return new Promise((resolve, reject) => {
    const late = setTimeout(() => reject(new BackendFailure(backend, 'did not acknowledge in time')), timeoutOf(call));
    const onNotification = (method: string, params: JsonObject): void => {
      relayChange(call, share, method, params, subscription);
      if (method !== ACKNOWLEDGED) return;
      const agreed = (member: string) => dig(params, 'notifications', member);
      share = {
        lists: lists.filter((member) => agreed(member) === true),
        resources: resources.filter(({ name }) => arrayOf(agreed('resourceSubscriptions')).includes(name)),
        tasks: tasks.filter(({ taskId }) => arrayOf(agreed('taskIds')).includes(taskId)),
      };
      resolve(share);
    };
    client
      .request(
        'subscriptions/listen',
        { notifications },
        { meta: metaFor(call), signal: subscription.signal, onNotification },
      )
      .then(
        () => subscription.end(),
        (error) => isUnknownMethod(error) || subscription.end(error),
      )
      .finally(() => {
        clearTimeout(late);
        resolve(share);
      });
  });
}

function relayChange(call: Call, share: Interest, method: string, params: JsonObject, { relay }: Subscription): void {
  if (share.lists.includes(LIST_CHANGES.get(method) ?? '')) relay(method, {});
  if (method === RESOURCE_UPDATED) {
    // The update may name a resource below the one subscribed to.
    const parent = share.resources.find(({ name }) => String(params.uri).startsWith(name));
    const uri = parent && call.parts.publicName('resources', parent.backend, String(params.uri));
    if (uri && visibleRoute(call, 'resources', uri)) relay(method, { ...params, uri });
  }
  const task = method === TASK_CHANGED && share.tasks.find(({ taskId }) => taskId === params.taskId);
  if (task && !call.parts.vet('tasks/get', params, task.tool)) relay(method, publicTask(call, task, params));
}
