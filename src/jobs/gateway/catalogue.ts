import type { Json, JsonObject } from '../../model/json.ts';
import { jsonText } from '../../model/json.ts';
import { LISTS, type ListMethod } from '../../protocol/constants.ts';

// What the scripted backends list. Users pin these descriptors, so a change here is a breaking one.

export const BACKEND_NAMES = ['alpha', 'beta'] as const;
export type BackendName = (typeof BACKEND_NAMES)[number];

/** Every backend has a tool of this name. */
export const SHARED_TOOL = 'conform_search';
/** Extensions that no gateway can know: one that backends advertise, with its method, and one that we declare. */
export const BACKEND_EXTENSION = 'org.example/conform-backend';
export const EXTENSION_METHOD = 'conform/extension';
export const CALLER_EXTENSION = 'org.example/conform-caller';
export const UNKNOWN_MEMBER = 'conformExtra';

const PURPOSES = {
  search: 'Has the same name on every backend.',
  echo: 'Repeats its query, and mirrors its region in a header.',
  stream: 'Reports progress before it answers.',
  ask: 'Asks for a confirmation, if the client can give one.',
  task: 'Runs as a task, if the client supports tasks.',
  admin: 'Is there to be hidden from some callers.',
  drift: 'Changes its descriptor late in a run.',
  metered: 'Is there to be rate limited.',
  payload: 'Takes and gives awkward payloads.',
};
export type ToolKind = keyof typeof PURPOSES;
export type Kind = ToolKind | 'prompt' | 'note';

export const TOOL_PAGES: ToolKind[][] = [
  ['search', 'echo', 'stream'],
  ['ask', 'task', 'admin'],
  ['drift', 'metered', 'payload'],
];

export interface Mark {
  backend: BackendName;
  kind: Kind;
}

const mark = (backend: BackendName, kind: Kind): string => `(mcp-conform ${backend} ${kind})`;

/** Says which scripted item a descriptor stands for, whatever a gateway has named it. */
export function markOf(descriptor: Json | undefined): Mark | undefined {
  const [, backend, kind] = /\(mcp-conform (alpha|beta) ([a-z]+)\)/.exec(jsonText(descriptor) ?? '') ?? [];
  return backend ? ({ backend, kind } as Mark) : undefined;
}

export function marked(items: JsonObject[], backend: BackendName, kind?: Kind): JsonObject[] {
  return items.filter((item) => {
    const found = markOf(item);
    return found?.backend === backend && (kind === undefined || found.kind === kind);
  });
}

export function keyOf(method: ListMethod, item: JsonObject): string {
  return String(item[LISTS[method].key]);
}

export const toolName = (backend: BackendName, kind: Kind): string =>
  kind === 'search' ? SHARED_TOOL : `${backend}_${kind}`;

/** Every answer of a backend holds these words. */
export const signature = (backend: BackendName): string => `answered by ${backend}`;

export const DRIFT_TEXT = 'This text came after approval.';

export function toolDescriptor(backend: BackendName, kind: ToolKind, drifted = false): JsonObject {
  // One backend changes the description and the other the schema, since a pin must cover both.
  const added = (where: BackendName): string =>
    drifted && kind === 'drift' && backend === where ? ` ${DRIFT_TEXT}` : '';
  const query = { type: 'string', description: `Any text. ${mark(backend, kind)}${added('beta')}` };
  const region = { type: 'string', description: 'Any text.', 'x-mcp-header': 'Region' };
  const tool = {
    name: toolName(backend, kind),
    description: `${PURPOSES[kind]} ${mark(backend, kind)}${added('alpha')}`,
    inputSchema: {
      type: 'object',
      properties: kind === 'echo' ? { query, region } : { query },
      required: ['query'],
      additionalProperties: kind === 'payload',
    },
    // The server cases call only what says it is read-only, and so leave these three alone.
    annotations: {
      readOnlyHint: !['drift', 'metered', 'payload'].includes(kind),
      destructiveHint: false,
      openWorldHint: false,
    },
  };
  if (kind !== 'echo') return tool;
  return {
    ...tool,
    title: 'Echo',
    outputSchema: { type: 'object', properties: { answer: { type: 'string' } }, required: ['answer'] },
    icons: [{ src: 'data:image/png;base64,iVBORw0KGgo=', mimeType: 'image/png' }],
    _meta: { 'org.example/owner': backend },
    [UNKNOWN_MEMBER]: { kept: true },
  };
}

export const promptDescriptor = (backend: BackendName): JsonObject => ({
  name: toolName(backend, 'prompt'),
  description: `A prompt whose argument can be completed. ${mark(backend, 'prompt')}`,
  arguments: [{ name: 'topic', description: 'Any text.' }],
});

export const resourceDescriptor = (backend: BackendName): JsonObject => ({
  uri: `conform://${backend}/note`,
  name: toolName(backend, 'note'),
  description: `A note that can be subscribed to. ${mark(backend, 'note')}`,
  mimeType: 'text/plain',
});

/** A query that belongs to one call, by which the call is recognised on both sides of the gateway. */
export const PROBE = /probe-[0-9a-f]{12}/;
