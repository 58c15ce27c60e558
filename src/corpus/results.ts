import { type Json, type JsonObject, jsonText } from '../model/json.ts';
import { type Entry, membersOf, tool } from './entry.ts';

type Traits = Pick<Entry, 'needs' | 'additive'>;

function result(name: string, why: string, members: JsonObject, traits?: Traits): Entry {
  return { name, why, ...traits, parts: { result: () => jsonText(members) } };
}

function descriptor(name: string, why: string, members: JsonObject, traits?: Traits): Entry {
  const tools = `[${tool(name, membersOf({ inputSchema: { type: 'object' }, ...members }))}]`;
  return { name, why, ...traits, parts: { tools: () => tools } };
}

const text = { type: 'text', text: 'Some text.' };
/** Holds + and / and needs padding, which other forms of Base64 spell otherwise. */
const data = 'iVBORw0KGgr7/74+AA==';
const image = { type: 'image', data, mimeType: 'image/png' };
const uri = 'https://example.com/a%20b?c=d#e';
const link = { type: 'resource_link', uri, name: 'report' };
const icons = [{ src: `data:image/png;base64,${data}`, mimeType: 'image/png', sizes: ['48x48'], theme: 'dark' }];
const _meta = { 'com.example/note': { kept: true } };
const future = { futureMember: { kept: true } };
const BLOCK = 'Code that knows only text blocks drops or flattens it.';
const TYPED = 'A type with a fixed set of members drops it.';

const CONTENTS: Record<string, JsonObject[]> = { text: [text], 'no-content': [] };
const STRUCTURES: Record<string, Json | undefined> = { '': undefined, structured: { a: 1 }, 'empty-structured': {} };
const OUTCOMES: Record<string, boolean | undefined> = { '': undefined, error: true };

const combinations = Object.entries(CONTENTS).flatMap(([first, content]) =>
  Object.entries(STRUCTURES).flatMap(([second, structuredContent]) =>
    Object.entries(OUTCOMES).map(([third, isError]) =>
      result(
        [first, second, third].filter(Boolean).join('-'),
        'content, structuredContent and isError may be combined in any way, and the first two may be empty.',
        { content, structuredContent, isError },
      ),
    ),
  ),
);

const notObjects = Object.entries({ list: [1], 'empty-list': [], string: '', zero: 0, false: false, null: null }).map(
  ([name, structuredContent]) =>
    result(
      `structured-${name}`,
      'Structured content may be any JSON value.',
      { content: [text], structuredContent },
      { needs: 'anyJsonSchema' },
    ),
);

export const RESULTS: Entry[] = [
  ...combinations,
  ...notObjects,
  result('error-false', 'The presence of isError gets taken for its truth.', { content: [text], isError: false }),
  result('sole-result-key', 'Some SDKs wrap a plain value in this way, so it gets unwrapped.', {
    content: [text],
    structuredContent: { result: { a: 1 } },
  }),
  result('empty-text', 'An empty text gets omitted, which makes its block invalid.', {
    content: [{ ...text, text: '' }],
  }),
  result('several-blocks', 'Blocks get joined, regrouped or cut to the first.', {
    content: [text, text, image, { ...text, text: 'More.' }],
  }),
  result('image', BLOCK, { content: [image] }),
  result('audio', BLOCK, { content: [{ type: 'audio', data, mimeType: 'audio/wav' }] }),
  result('embedded-text', BLOCK, {
    content: [{ type: 'resource', resource: { uri, mimeType: 'text/csv', text: 'a,b' } }],
  }),
  result('embedded-blob', BLOCK, {
    content: [{ type: 'resource', resource: { uri, mimeType: 'font/woff', blob: data } }],
  }),
  result(
    'resource-link',
    BLOCK,
    { content: [{ ...link, title: 'Report', description: 'A report.', mimeType: 'text/csv', size: 0 }] },
    { needs: 'resourceLinks' },
  ),
  result('block-annotations', TYPED, { content: [{ ...text, annotations: { audience: ['user'], priority: 0 } }] }),
  result(
    'last-modified',
    TYPED,
    { content: [{ ...text, annotations: { lastModified: '2020-01-02T03:04:05Z' } }] },
    { needs: 'lastModified' },
  ),
  result('block-icons', TYPED, { content: [{ ...link, icons }] }, { needs: 'icons' }),
  result('block-meta', TYPED, { content: [{ ...text, _meta }] }, { needs: 'metaKeys' }),
  result('result-meta', TYPED, { content: [text], _meta }),
  result('unknown-members', TYPED, { content: [{ ...text, ...future }], ...future }, { additive: true }),
  descriptor('tool-annotations', 'A hint that is false gets omitted, and two of them then default to true.', {
    annotations: { title: 'Hints', readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  }),
  descriptor('tool-icons', TYPED, { icons }, { needs: 'icons' }),
  descriptor('tool-meta', TYPED, { _meta }, { needs: 'metaKeys' }),
  descriptor(
    'list-output',
    'An output schema may describe any JSON value.',
    { outputSchema: { type: 'array', items: { type: 'integer' } } },
    { needs: 'anyJsonSchema' },
  ),
];
