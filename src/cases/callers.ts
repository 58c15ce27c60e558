import { dig, objectsOf } from '../model/json.ts';
import type { Header } from '../model/wire.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { headerValue } from '../protocol/headers.ts';
import { isToolError, type View } from '../protocol/view.ts';

/** In a recorded step: the caller whose credentials `-H` or the config's `headers` give. */
export const FIRST_IDENTITY = 'firstIdentity';

export const wasRefused = (view: View): boolean =>
  view.error !== undefined || (view.status ?? 0) >= 400 || isToolError(view);

/**
 * Who sent each recorded request. `known` holds the headers that tell each configured caller, in the order to try
 * them. A caller that cannot be told is `unknown-1`, `unknown-2` and so on, and is never replayed.
 */
export function callersOf(views: View[], known: [string, Header[]][], isReadOnly: (view: View) => boolean): string[] {
  const telling = new Set(known.flatMap(([, headers]) => headers.map(([name]) => name.toLowerCase())));
  const strangers = new Map<string, View[]>();
  const told = views.map((view): string | View[] => {
    const sent = view.exchange.request.headers;
    const credentials = sent.filter(([name]) => isCredentialName(name) || telling.has(name.toLowerCase()));
    if (credentials.length === 0) return 'anonymous';
    const [name] = known.find(([, own]) => own.every(([key, value]) => headerValue(sent, key) === value)) ?? [];
    if (view.status === 401 && !name?.endsWith('Token')) return 'badToken';
    if (name) return name;
    // A load balancer's cookie may come and go beside one token.
    const key = headerValue(sent, 'authorization') ?? String(credentials.map(([, value]) => value).sort());
    if (!strangers.has(key)) strangers.set(key, []);
    strangers.get(key)?.push(view);
    return strangers.get(key) as View[];
  });
  const groups = [...strangers.values()];
  // The only caller is taken for the first identity, unless it was ever forbidden something.
  const isFirst =
    groups.length === 1 &&
    !known.some(([name]) => name === FIRST_IDENTITY) &&
    !groups[0]?.some(({ status }) => status === 403);
  return views.map((view, index) => {
    const caller = told[index] as string | View[];
    if (typeof caller === 'string') return caller;
    // If that guess is wrong, a write that was refused then would be executed now.
    const isRefusedWrite = view.method === 'tools/call' && wasRefused(view) && !isReadOnly(view);
    return isFirst && !isRefusedWrite ? FIRST_IDENTITY : `unknown-${groups.indexOf(caller) + 1}`;
  });
}

/** What the listings among some exchanges say of the tool that a request calls. Undefined if they lack it. */
export function readOnlyHints(views: View[]): (view: View) => boolean | undefined {
  const tools = views.flatMap(({ method, result }) => (method === 'tools/list' ? objectsOf(result?.tools) : []));
  const hints = new Map(tools.map((tool) => [tool.name, dig(tool, 'annotations', 'readOnlyHint') === true]));
  return ({ method, params }) => (method === 'tools/call' ? hints.get(params.name) : true);
}
