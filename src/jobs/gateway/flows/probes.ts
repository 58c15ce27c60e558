import { randomBytes } from 'node:crypto';
import type { JsonObject } from '../../../model/json.ts';
import type { ListMethod } from '../../../protocol/constants.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { notApplicable, type RunState, someOf } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { endSession, type Opening, openSession } from '../../../replay/session.ts';
import type { Backend } from '../backend/index.ts';
import { type Kind, keyOf, marked } from '../catalogue.ts';
import type { GatewayConfig } from '../config.ts';

/** What the gateway cases steer and know, beyond what any case does. */
export interface Rig {
  backends: Backend[];
  config: GatewayConfig;
}

export interface GatewayFlow extends Pick<Flow, 'name' | 'phase' | 'rule'> {
  era?: Flow['era'];
  play(sender: Sender, rig: Rig): Promise<unknown>;
}

/** How long one side waits for something that the gateway should pass on at once. */
export const RELAY_MS = 3_000;

export const randomId = (): string => randomBytes(6).toString('hex');

/** A call whose query no other call has. */
export function probe(run: RunState, name: string, more: JsonObject = {}): Message {
  const { permits } = run;
  permits.trust(name);
  if (!permits.mayCall(name)) notApplicable(`--calls or the config does not permit a call of ${name}`);
  return { method: 'tools/call', params: { name, arguments: { query: `probe-${randomId()}`, ...more } } };
}

export const queryOf = ({ params }: Message): string => (params.arguments as { query: string }).query;

/** The public name of a scripted item, on each backend whose item of that kind is listed. */
export function listed(run: RunState, { backends }: Rig, kind: Kind, method: ListMethod = 'tools/list') {
  return backends.flatMap((backend) =>
    marked(run.discovered.items(method), backend.name, kind)
      .slice(0, 1)
      .map((item) => ({ backend, name: keyOf(method, item) })),
  );
}

export type Located = ReturnType<typeof listed>[number];

export function located(run: RunState, rig: Rig, kind: Kind, method?: ListMethod): [Located, ...Located[]] {
  return someOf(listed(run, rig, kind, method), `the gateway lists no backend's ${kind}`) as [Located];
}

/** Works on a new connection and, in the legacy era, in a new session. */
export async function asNewClient<T>(sender: Sender, opening: Opening, work: (own: Sender) => Promise<T>): Promise<T> {
  const own = sender.fork();
  if (sender.run.discovered.era === 'modern') return work(own);
  await openSession(own, opening);
  return work(own).finally(() => endSession(own));
}
