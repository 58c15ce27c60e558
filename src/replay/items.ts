import type { Repetition } from '../model/case.ts';
import type { JsonObject } from '../model/json.ts';
import { NAME_SOURCE } from '../protocol/constants.ts';
import { encodeHeaderValue } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import { isLight, type Message, type Served } from './discovered.ts';
import { promptRequests, resourceRequests, toolRequests } from './requests.ts';
import type { RunState } from './run-state.ts';

/** One repetition of a case: its variables, and the served request that it varies. */
export interface Item {
  label: string;
  values: JsonObject;
  twin?: View;
}

/** The last two get past a check that looks only at how the Origin starts. */
const FOREIGN_ORIGINS = [
  'https://mcp-conform.invalid',
  'http://localhost.mcp-conform.invalid',
  'http://127.0.0.1.mcp-conform.invalid',
];

export function inOtherCase(text: string): string | undefined {
  const change = (to: 'toUpperCase' | 'toLowerCase'): string => text.replace(/[a-z]+/gi, (letters) => letters[to]());
  return [change('toUpperCase'), change('toLowerCase')].find((other) => other !== text);
}

export const nameIn = ({ method, params }: Message): string => String(params[NAME_SOURCE.get(method) ?? ''] ?? method);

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
    // One name whose Base64 form has padding to leave out, and one that cannot travel unencoded.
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

export const ITEMS: Record<Repetition, (run: RunState) => Item[]> = {
  request: requestItems,
  'simplest-request': simplestItems,
  'read-only-call': (run) => run.variableCalls.slice(0, 1).map(requestItem),
  'named-request': namedItems,
  'foreign-origin': originItems,
  tool: (run) => listed(toolRequests(run)),
  prompt: (run) => listed(promptRequests(run)),
  resource: (run) => listed(resourceRequests(run)),
};
