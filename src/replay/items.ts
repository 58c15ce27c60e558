import type { LiveCase, LiveStep, Repetition } from '../model/case.ts';
import type { JsonObject } from '../model/json.ts';
import { encodeHeaderValue } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import type { Round } from './converse.ts';
import { eachRound, withTask } from './converse.ts';
import { isLight, type Message, type Served } from './discovered.ts';
import { firstProtected } from './identities.ts';
import { FULL_CAPABILITIES } from './input-answers.ts';
import type { Mirror } from './mirrors.ts';
import { eachMirror } from './mirrors.ts';
import type { Outgoing } from './outgoing.ts';
import {
  inOtherCase,
  nameIn,
  pagedLists,
  promptRequests,
  resourceRequests,
  toolRequest,
  toolRequests,
} from './requests.ts';
import type { RunState } from './run-state.ts';
import { notApplicable, someOf } from './run-state.ts';
import type { Sender } from './sender.ts';

/** One repetition of a case. */
export interface Item {
  /** The members of `{{item}}`. */
  values: JsonObject;
  label?: string;
  /** What stands between the item's label and a step's, if not a comma. */
  separator?: string;
  /** The served request that a step which expects a refusal is compared with. */
  twin?: View;
  /** What every step is sent with, whatever it expects. */
  shared?: Pick<Outgoing, 'headers' | 'meta' | 'twin'>;
  allows?(step: LiveStep): boolean;
}

/** Plays the steps, by default all, for one item. Returns whether any of them applied to it. */
type Play = (item: Item, steps?: LiveStep[]) => Promise<boolean>;
/** Finds or makes the items of one kind, and plays each. */
type Source = (sender: Sender, play: Play, live: LiveCase) => Promise<unknown>;

/** The last two origins get past a server that checks only how the Origin header starts. */
const FOREIGN_ORIGINS = [
  'https://mcp-conform.invalid',
  'http://localhost.mcp-conform.invalid',
  'http://127.0.0.1.mcp-conform.invalid',
];

function requestItem({ request, view }: Served): Item {
  const { method } = request;
  const otherMethod = method === 'tools/list' ? 'prompts/list' : 'tools/list';
  return { label: method, values: { ...request, otherMethod, otherCaseMethod: inOtherCase(method) }, twin: view };
}

function namedItem(served: Served, sibling: Served | undefined): Item {
  const name = nameIn(served.request);
  const base64 = Buffer.from(name).toString('base64');
  const encoded = (text: string | undefined): string | undefined => (text ? encodeHeaderValue(text) : undefined);
  const item = requestItem(served);
  const forms = {
    name,
    header: encoded(name),
    base64,
    unpadded: base64.endsWith('=') ? base64.replace(/=+$/, '') : undefined,
    otherCase: encoded(inOtherCase(name)),
    shorter: encoded([...name].slice(0, -1).join('')),
    nonAscii: /[^\0-~]/.test(name) ? name : undefined,
    sibling: encoded(sibling && nameIn(sibling.request)),
  };
  return { ...item, values: { ...item.values, ...forms } };
}

function namedItems({ discovered }: RunState): Item[] {
  return ['tools/call', 'prompts/get', 'resources/read'].flatMap((method) => {
    const candidates = discovered.servedBy(method);
    const named = (test: (name: string) => boolean): Served | undefined =>
      candidates.find(({ request }) => test(nameIn(request)));
    // Choose one name whose Base64 form has padding, and one that must be encoded to fit in a header.
    const usual =
      candidates.slice(0, 3).find(({ request }) => Buffer.byteLength(nameIn(request)) % 3 !== 0) ?? candidates[0];
    const chosen = new Set(
      [usual, named((name) => encodeHeaderValue(name) !== name)].flatMap((served) => served ?? []),
    );
    return [...chosen].map((served) =>
      namedItem(
        served,
        named((name) => name !== nameIn(served.request)),
      ),
    );
  });
}

function simplestItems({ discovered }: RunState): Item[] {
  return discovered.opening?.result ? [requestItem({ request: discovered.simplest, view: discovered.opening })] : [];
}

function requestItems(run: RunState): Item[] {
  const items = run.discovered.representatives.filter(({ view }) => isLight(view)).map(requestItem);
  return items.length > 0 ? items : simplestItems(run);
}

function originItems(run: RunState): Item[] {
  const requests = requestItems(run);
  const origins = [run.options.facts.forbiddenOrigin ?? [], FOREIGN_ORIGINS].flat();
  return origins.flatMap((origin, index) =>
    requests
      .slice(0, index === 0 ? undefined : 1)
      .map((item) => ({ ...item, label: `${item.label} from ${origin}`, values: { ...item.values, origin } })),
  );
}

const listed = (requests: Message[]): Item[] =>
  requests.map((request) => ({ label: nameIn(request), values: request.params }));

const itemOf = ({ request, label, ...shared }: Outgoing): Item => ({ values: request ?? {}, label, shared });

/** The usual caller makes the call first, which shows that only the token is why a step is refused. */
async function scopedCall(sender: Sender): Promise<Item> {
  const tool = sender.run.options.facts.auth?.scopedTool ?? notApplicable('it needs auth.scopedTool in the config');
  const request = toolRequest(sender.run, tool) ?? notApplicable(`${tool} cannot be called`);
  return itemOf({ request, twin: await sender.send({ request, label: 'with the usual token' }) });
}

function mirrorItem({ request, view, name, path, value, label, first, fits }: Mirror): Item {
  const otherCase = inOtherCase(String(value));
  const forms = {
    otherCaseName: inOtherCase(name) ?? name,
    header: encodeHeaderValue(String(value)),
    otherCase: otherCase && encodeHeaderValue(otherCase),
  };
  return {
    ...itemOf({ label, twin: view }),
    values: { ...request, path, type: typeof value, first, falsy: !value, name, ...forms },
    separator: ': ',
    allows: ({ set = {}, omit = [] }) => !(path in set || omit.includes(path)) || fits(set[path]),
  };
}

function roundItem({ retry, requests, elicitation, state }: Round): Item {
  const traits = { hasState: state !== undefined, hasRequests: requests.length > 0, elicitation: elicitation?.path };
  return { ...itemOf(retry), values: { ...retry.request, ...traits } };
}

/** A source whose items are known without sending anything. */
const known =
  (itemsOf: (run: RunState) => Item[]): Source =>
  async ({ run }, play, { each = '' }) => {
    for (const item of someOf(itemsOf(run), `the server offers no ${each.replace('-', ' ')} to repeat it over`))
      await play(item);
  };

export const SOURCES: Record<Repetition, Source> = {
  request: known(requestItems),
  'simplest-request': known(simplestItems),
  'read-only-call': known((run) => run.variableCalls.slice(0, 1).map(requestItem)),
  'named-request': known(namedItems),
  'foreign-origin': known(originItems),
  tool: known((run) => listed(toolRequests(run))),
  prompt: known((run) => listed(promptRequests(run))),
  resource: known((run) => listed(resourceRequests(run))),
  'paged-list': known((run) =>
    pagedLists(run).map(({ method, pages }) => ({ label: method, values: { method }, twin: pages[0] })),
  ),
  'protected-request': async (sender, play) => play(itemOf(await firstProtected(sender))),
  'scoped-call': async (sender, play) => play(await scopedCall(sender)),
  'mirrored-argument': ({ run }, play) => eachMirror(run, (mirror) => play(mirrorItem(mirror))),
  'input-round': (sender, play, { steps }) => eachRound(sender, steps, (round, step) => play(roundItem(round), [step])),
  task: (sender, play) =>
    withTask(sender, (taskId, twin) => play({ values: { taskId, capabilities: FULL_CAPABILITIES }, twin })),
};

/** Whether the first answer that a step accepts is a refusal. */
export function expectsRefusal({ expect = [] }: LiveStep): boolean {
  const [{ error, reply, status } = {}] = [expect].flat();
  return error !== undefined || reply === 'refusal' || /^[45]/.test(String(status));
}
