import { dig, isObject, type JsonObject } from '../../../model/json.ts';
import { LISTS, type ListMethod, MODERN_REVISION, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { invalidParams } from '../../front/errors.ts';
import { listAll } from '../backend/pages.ts';
import { unknownMethod } from '../errors.ts';
import { hasTasks } from '../meta.ts';
import type { Backend, Call } from '../parts.ts';

/** Every answer depends on the caller, and on what the backends offer at this moment. */
export const UNCACHED = { ttlMs: 0, cacheScope: 'private' };

/** The server capabilities that the gateway carries, each with its flags. */
const CARRIED = {
  tools: ['listChanged'],
  prompts: ['listChanged'],
  resources: ['listChanged', 'subscribe'],
  completions: [],
  logging: [],
};

export async function offerOf(call: Call, backend: Backend): Promise<JsonObject> {
  return (await call.clientOf(backend)).capabilities();
}

/** Advertises what at least one backend that answers can do. */
export async function discover(call: Call): Promise<JsonObject> {
  const outcomes = await Promise.allSettled(call.backends.map((backend) => offerOf(call, backend)));
  const offers = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
  if (offers.length === 0 && outcomes[0]?.status === 'rejected') throw outcomes[0].reason;

  const capabilities: JsonObject = {};
  for (const [name, flags] of Object.entries<string[]>(CARRIED)) {
    if (!offers.some((offer) => isObject(offer[name]))) continue;
    const raised = flags.filter((flag) => offers.some((offer) => dig(offer, name, flag) === true));
    capabilities[name] = Object.fromEntries(raised.map((flag) => [flag, true]));
  }
  if (offers.some(hasTasks)) capabilities.extensions = { [TASKS_EXTENSION]: {} };
  return { supportedVersions: [MODERN_REVISION], capabilities, ...UNCACHED };
}

/** One page with all that the caller may see, by name. If a backend fails, so does the list. */
export async function list(call: Call, method: ListMethod): Promise<JsonObject> {
  const { parts, params, backends, descriptors } = call;
  const { member, key, capability: kind } = LISTS[method];
  if (params.cursor !== undefined) throw invalidParams('Invalid cursor');
  const lists = await Promise.all(
    backends.map(async (backend) => {
      if (!isObject((await offerOf(call, backend))[kind])) return undefined;
      const items = await (kind === 'tools'
        ? descriptors.current(call, backend)
        : listAll(await call.clientOf(backend), method, backend, parts));
      return items.map((item) => [parts.publicName(kind, backend, String(item[key])), item] as const);
    }),
  );
  if (lists.every((items) => items === undefined)) throw unknownMethod();
  const visible = [...new Map(lists.flatMap((items) => items ?? []))]
    .filter(([publicName]) => parts.authorise(call, { kind, publicName }))
    .sort(([one], [other]) => (one < other ? -1 : 1));
  return { [member]: visible.map(([publicName, item]) => ({ ...item, [key]: publicName })), ...UNCACHED };
}
