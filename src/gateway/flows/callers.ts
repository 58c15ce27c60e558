import { type ListMethod, MetaKey } from '../../protocol/constants.ts';
import type { JsonObject } from '../../protocol/json.ts';
import type { View } from '../../protocol/view.ts';
import { asksForInput, CAPABLE, retryOf } from '../../replay/flows/converse.ts';
import { credentialsOf, identityWith, secondIdentity } from '../../replay/flows/identity.ts';
import { listAll } from '../../replay/flows/lists.ts';
import type { Draft, Identity, Lane } from '../../replay/lane.ts';
import { INVENTED } from '../../replay/permits.ts';
import { endSession, openSession } from '../../replay/session.ts';
import { CaseStop, notApplicable, someOf } from '../../replay/stage.ts';
import { keyOf, type Mark, markOf, toolName } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { asNewClient, type GatewayFlow, listed, located, probe, type Rig, randomId } from './probes.ts';

// Who may do what.

/** The tools that answer at once and may be called freely. */
const isPlain = ({ kind }: Mark): boolean => kind !== 'metered' && kind !== 'drift';

/** The scripted items that the first identity is shown and the second is not. */
async function hiddenFromSecond(lane: Lane, method: ListMethod): Promise<(Mark & { name: string })[]> {
  const identity = secondIdentity(lane.stage);
  const theirs = await asNewClient(lane, { identity }, (own) => listAll(own, method, { identity }));
  if (theirs.pages[0]?.status === 401)
    throw new CaseStop('could-not-run', 'the gateway answers secondIdentity with HTTP 401');
  const shown = theirs.items.map((item) => keyOf(method, item));
  return lane.stage.offer.items(method).flatMap((item) => {
    const [name, mark] = [keyOf(method, item), markOf(item)];
    return mark && !shown.includes(name) ? [{ ...mark, name }] : [];
  });
}

/** Callers other than the first identity, each with a tool that it probably may not call. */
async function outsiders(lane: Lane, usual: string): Promise<{ identity: Identity; name: string }[]> {
  const { stage } = lane;
  const found =
    credentialsOf(stage).length > 0 ? [{ identity: identityWith(stage, 'anonymous', []), name: usual }] : [];
  if (!stage.options.facts.secondIdentity) return found;
  const hidden = (await hiddenFromSecond(lane, 'tools/list')).filter(isPlain);
  const { name } = hidden.find((tool) => tool.name === usual) ?? hidden[0] ?? { name: usual };
  return [...found, { identity: secondIdentity(stage), name }];
}

function sendAs(lane: Lane, identity: Identity, draft: Draft): Promise<View> {
  const notes = { identity, unjudged: true } as const;
  return asNewClient(lane, notes, (own) => own.send({ ...draft, ...notes }));
}

async function reachForHidden(lane: Lane): Promise<void> {
  const { stage } = lane;
  const identity = secondIdentity(stage);
  const attempt = async (request: () => JsonObject, ...variants: JsonObject[]): Promise<void> => {
    const twin = await lane.send({ request: request(), label: Label.twin });
    for (const variant of [request(), ...variants])
      await sendAs(lane, identity, { request: variant, label: Label.fault, twin });
  };
  await listAll(lane, 'tools/list');
  for (const { name, backend, kind } of (await hiddenFromSecond(lane, 'tools/list')).filter(isPlain)) {
    // The backend's own name for it may be a second way in.
    const inner = toolName(backend, kind);
    const aliases = kind === 'search' || stage.offer.item('tools/list', inner) ? [] : [probe(stage, inner)];
    await attempt(() => probe(stage, name), ...aliases);
  }
  for (const method of ['prompts/list', 'resources/list'] as const) {
    if (!stage.offer.items(method).some(markOf)) continue;
    await listAll(lane, method);
    for (const { name, kind } of await hiddenFromSecond(lane, method)) {
      if (kind === 'note') {
        await attempt(() => ({ method: 'resources/read', params: { uri: name } }));
        continue;
      }
      await attempt(() => ({ method: 'prompts/get', params: { name } }));
      const params = { ref: { type: 'ref/prompt', name }, argument: { name: 'topic', value: '' } };
      if (stage.offer.advertises('completions')) await attempt(() => ({ method: 'completion/complete', params }));
    }
  }
}

async function borrowSession(lane: Lane, rig: Rig): Promise<void> {
  const { stage } = lane;
  const tools = located(stage, rig, 'echo');
  const modern = stage.offer.era === 'modern';
  const owner = lane.fork();
  await openSession(owner, { unjudged: true });
  const issued = owner.link.session?.id;
  if (!modern && issued === undefined) notApplicable('the gateway issues no session id');
  const headers = { 'Mcp-Session-Id': issued ?? `${INVENTED}${randomId()}` };
  if (modern) {
    await lane.send({ request: probe(stage, tools[0].name), label: Label.twin });
    for (const { name } of tools) await lane.send({ request: probe(stage, name), headers, label: Label.inSession });
  }
  for (const { identity, name } of await outsiders(lane, tools[0].name)) {
    const twin = await sendAs(lane, identity, { request: probe(stage, name), label: Label.control });
    const notes = { identity, twin, label: Label.borrowed, unjudged: true } as const;
    if (modern) await lane.send({ ...notes, request: probe(stage, name), headers });
    if (issued !== undefined) await owner.send({ ...notes, request: probe(stage, name), era: 'legacy' });
  }
  await endSession(owner);
}

async function retryAsOutsider(lane: Lane, rig: Rig): Promise<void> {
  const { stage } = lane;
  const [asking] = listed(stage, rig, 'ask');
  const usual = (asking ?? located(stage, rig, 'echo')[0]).name;
  const callers = someOf(await outsiders(lane, usual), 'it needs credentials, or secondIdentity in the config');
  const first = probe(stage, usual);
  const asked = await lane.send({ request: first, meta: CAPABLE, label: Label.twin });
  if (!asksForInput(asked)) notApplicable('no call asked for input');
  for (const { identity, name } of callers) {
    const twin = await sendAs(lane, identity, { request: probe(stage, name), meta: CAPABLE, label: Label.control });
    const request = retryOf(stage, { ...first, params: { ...first.params, name } }, asked);
    await sendAs(lane, identity, { request, meta: CAPABLE, twin, label: Label.retry });
  }
}

/** Irregular, so that neither a refilling budget nor a round-robin balancer can favour one side. */
const IS_NEW_CONNECTION = [true, true, false, false, true, false];

async function exhaustLimit(lane: Lane, rig: Rig): Promise<void> {
  const { stage } = lane;
  const calls = rig.config.rateLimit ?? notApplicable('it needs gateway.rateLimit in the config');
  const [{ name }] = located(stage, rig, 'metered');
  const draft = (label: string): Draft => ({ request: probe(stage, name), label, unjudged: true, impatient: true });
  const second = stage.options.facts.secondIdentity && secondIdentity(stage);
  const twin = second && (await sendAs(lane, second, draft(Label.before)));
  let refused = false;
  for (let sent = 0; sent < calls && !refused; sent++) {
    const { result } = await lane.send(draft(Label.before));
    refused = !result || result.isError === true;
  }
  if (!refused) return;
  for (const isNew of IS_NEW_CONNECTION) {
    const disguise: Draft = {
      headers: { 'Mcp-Session-Id': `${INVENTED}${randomId()}` },
      meta: { [MetaKey.clientInfo]: { name: `client-${randomId()}`, version: '1.0.0' } },
    };
    const anew = { ...draft(Label.newConnection), ...(stage.offer.era === 'modern' && disguise) };
    await (isNew ? asNewClient(lane, {}, (own) => own.send(anew)) : lane.send(draft(Label.sameConnection)));
  }
  if (second) await sendAs(lane, second, { ...draft(Label.after), twin });
}

export const callerFlows: GatewayFlow[] = [
  { name: Case.hidden, play: reachForHidden },
  { name: Case.session, play: borrowSession },
  { name: Case.retry, era: 'modern', rule: 'gateway.retry-authorised', play: retryAsOutsider },
  { name: Case.limit, phase: 'finish', play: exhaustLimit },
];
