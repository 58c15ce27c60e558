import type { JsonObject } from '../../../model/json.ts';
import { type ListMethod, MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { asksForInput, CAPABLE, retryOf } from '../../../replay/converse.ts';
import { credentialsOf, identityWith, secondIdentity } from '../../../replay/identities.ts';
import type { Identity, Outgoing } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { CaseStop, notApplicable, someOf } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { endSession, openSession } from '../../../replay/session.ts';
import { listAll } from '../../server/flows/lists.ts';
import { keyOf, type Mark, markOf, toolName } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { asNewClient, type GatewayFlow, listed, located, probe, type Rig, randomId } from './probes.ts';

// Who may do what.

/** The tools that answer at once and may be called freely. */
const isPlain = ({ kind }: Mark): boolean => kind !== 'metered' && kind !== 'drift';

/** The scripted items that the first identity is shown and the second is not. */
async function hiddenFromSecond(sender: Sender, method: ListMethod): Promise<(Mark & { name: string })[]> {
  const identity = secondIdentity(sender.run);
  const theirs = await asNewClient(sender, { identity }, (own) => listAll(own, method, { identity }));
  if (theirs.pages[0]?.status === 401)
    throw new CaseStop('could-not-run', 'the gateway answers secondIdentity with HTTP 401');
  const shown = theirs.items.map((item) => keyOf(method, item));
  return sender.run.discovered.items(method).flatMap((item) => {
    const [name, mark] = [keyOf(method, item), markOf(item)];
    return mark && !shown.includes(name) ? [{ ...mark, name }] : [];
  });
}

/** Callers other than the first identity, each with a tool that it probably may not call. */
async function outsiders(sender: Sender, usual: string): Promise<{ identity: Identity; name: string }[]> {
  const { run } = sender;
  const found = credentialsOf(run).length > 0 ? [{ identity: identityWith(run, 'anonymous', []), name: usual }] : [];
  if (!run.options.facts.secondIdentity) return found;
  const hidden = (await hiddenFromSecond(sender, 'tools/list')).filter(isPlain);
  const { name } = hidden.find((tool) => tool.name === usual) ?? hidden[0] ?? { name: usual };
  return [...found, { identity: secondIdentity(run), name }];
}

function sendAs(sender: Sender, identity: Identity, outgoing: Outgoing): Promise<View> {
  const notes = { identity, purpose: 'probe' } as const;
  return asNewClient(sender, notes, (own) => own.send({ ...outgoing, ...notes }));
}

async function reachForHidden(sender: Sender): Promise<void> {
  const { run } = sender;
  const identity = secondIdentity(run);
  const attempt = async (request: () => JsonObject, ...variants: JsonObject[]): Promise<void> => {
    const twin = await sender.send({ request: request(), label: Label.twin });
    for (const variant of [request(), ...variants])
      await sendAs(sender, identity, { request: variant, label: Label.fault, twin });
  };
  await listAll(sender, 'tools/list');
  for (const { name, backend, kind } of (await hiddenFromSecond(sender, 'tools/list')).filter(isPlain)) {
    // The backend's own name for it may be a second way in.
    const inner = toolName(backend, kind);
    const aliases = kind === 'search' || run.discovered.item('tools/list', inner) ? [] : [probe(run, inner)];
    await attempt(() => probe(run, name), ...aliases);
  }
  for (const method of ['prompts/list', 'resources/list'] as const) {
    if (!run.discovered.items(method).some(markOf)) continue;
    await listAll(sender, method);
    for (const { name, kind } of await hiddenFromSecond(sender, method)) {
      if (kind === 'note') {
        await attempt(() => ({ method: 'resources/read', params: { uri: name } }));
        continue;
      }
      await attempt(() => ({ method: 'prompts/get', params: { name } }));
      const params = { ref: { type: 'ref/prompt', name }, argument: { name: 'topic', value: '' } };
      if (run.discovered.advertises('completions')) await attempt(() => ({ method: 'completion/complete', params }));
    }
  }
}

async function borrowSession(sender: Sender, rig: Rig): Promise<void> {
  const { run } = sender;
  const tools = located(run, rig, 'echo');
  const modern = run.discovered.era === 'modern';
  const owner = sender.fork();
  await openSession(owner, { purpose: 'probe' });
  const issued = owner.channel.session?.id;
  if (!modern && issued === undefined) notApplicable('the gateway issues no session id');
  const headers = { 'Mcp-Session-Id': issued ?? `${INVENTED}${randomId()}` };
  if (modern) {
    await sender.send({ request: probe(run, tools[0].name), label: Label.twin });
    for (const { name } of tools) await sender.send({ request: probe(run, name), headers, label: Label.inSession });
  }
  for (const { identity, name } of await outsiders(sender, tools[0].name)) {
    const twin = await sendAs(sender, identity, { request: probe(run, name), label: Label.control });
    const notes = { identity, twin, label: Label.borrowed, purpose: 'probe' } as const;
    if (modern) await sender.send({ ...notes, request: probe(run, name), headers });
    if (issued !== undefined) await owner.send({ ...notes, request: probe(run, name), era: 'legacy' });
  }
  await endSession(owner);
}

async function retryAsOutsider(sender: Sender, rig: Rig): Promise<void> {
  const { run } = sender;
  const [asking] = listed(run, rig, 'ask');
  const usual = (asking ?? located(run, rig, 'echo')[0]).name;
  const callers = someOf(await outsiders(sender, usual), 'it needs credentials, or secondIdentity in the config');
  const first = probe(run, usual);
  const asked = await sender.send({ request: first, meta: CAPABLE, label: Label.twin });
  if (!asksForInput(asked)) notApplicable('no call asked for input');
  for (const { identity, name } of callers) {
    const twin = await sendAs(sender, identity, { request: probe(run, name), meta: CAPABLE, label: Label.control });
    const request = retryOf(run, { ...first, params: { ...first.params, name } }, asked);
    await sendAs(sender, identity, { request, meta: CAPABLE, twin, label: Label.retry });
  }
}

/** Irregular, so that neither a refilling budget nor a round-robin balancer can favour one side. */
const IS_NEW_CONNECTION = [true, true, false, false, true, false];

async function exhaustLimit(sender: Sender, rig: Rig): Promise<void> {
  const { run } = sender;
  const calls = rig.config.rateLimit ?? notApplicable('it needs gateway.rateLimit in the config');
  const [{ name }] = located(run, rig, 'metered');
  const outgoing = (label: string): Outgoing => ({
    request: probe(run, name),
    label,
    purpose: 'probe',
    impatient: true,
  });
  const second = run.options.facts.secondIdentity && secondIdentity(run);
  const twin = second && (await sendAs(sender, second, outgoing(Label.before)));
  let refused = false;
  for (let sent = 0; sent < calls && !refused; sent++) {
    const { result } = await sender.send(outgoing(Label.before));
    refused = !result || result.isError === true;
  }
  if (!refused) return;
  for (const isNew of IS_NEW_CONNECTION) {
    const disguise: Outgoing = {
      headers: { 'Mcp-Session-Id': `${INVENTED}${randomId()}` },
      meta: { [MetaKey.clientInfo]: { name: `client-${randomId()}`, version: '1.0.0' } },
    };
    const anew = { ...outgoing(Label.newConnection), ...(run.discovered.era === 'modern' && disguise) };
    await (isNew ? asNewClient(sender, {}, (own) => own.send(anew)) : sender.send(outgoing(Label.sameConnection)));
  }
  if (second) await sendAs(sender, second, { ...outgoing(Label.after), twin, needsControl: () => true });
}

export const callerFlows: GatewayFlow[] = [
  { name: Case.hidden, play: reachForHidden },
  { name: Case.session, play: borrowSession },
  { name: Case.retry, era: 'modern', rule: 'gateway.retry-authorised', play: retryAsOutsider },
  { name: Case.limit, phase: 'finish', play: exhaustLimit },
];
