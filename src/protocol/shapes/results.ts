import { isInteger } from '../../model/json.ts';
import {
  all,
  anyObject,
  array,
  boolean,
  depart,
  depending,
  given,
  ifObject,
  integer,
  is,
  type Members,
  object,
  oneOf,
  optional,
  record,
  type Shape,
  string,
  text,
  under,
} from '../shape.ts';
import { isUriTemplate } from '../uri-template.ts';
import {
  annotations,
  contentBlock,
  displayed,
  implementation,
  isMetaKey,
  keyShape,
  meta,
  mimeType,
  resource,
  resourceContents,
  resultMeta,
  role,
  settings,
} from './common.ts';

/** A result: the members of its method, and `_meta`. */
export function result(rule: string, required: Members, optionals: Members = {}): Shape {
  return under(rule, object(required, { ...optionals, _meta: resultMeta }));
}

function cacheHints(rule: string): Members {
  const hint = (expected: string, valueRule: string, shape: Shape): Shape =>
    given(
      'cacheHints',
      all(
        under(
          rule,
          is(expected, (value) => value !== undefined),
        ),
        optional(under(valueRule, shape)),
      ),
    );
  const ttl = is('an integer of 0 or more', (value) => isInteger(value) && value >= 0);
  return {
    ttlMs: hint('a lifetime in milliseconds', 'cache.ttl-value', ttl),
    cacheScope: hint('"public" or "private"', 'cache.scope-value', oneOf('public', 'private')),
  };
}

const cursor = under('page.cursor-type', (value, walk) =>
  value === null
    ? depart(walk, 'a string, or no member on the last page', value, { tolerated: true })
    : string(value, walk),
);

function page(rule: string, member: string, item: Shape): Shape {
  return result(rule, { [member]: array(item), ...cacheHints('cache.hints-lists') }, { nextCursor: cursor });
}

const taskRequests = object({}, { tools: object({}, { call: anyObject }) });
const changing = object({}, { listChanged: boolean });
export const serverCapabilities = under(
  'capability.server-shape',
  object(
    {},
    {
      tools: changing,
      prompts: changing,
      resources: object({}, { listChanged: boolean, subscribe: boolean }),
      logging: anyObject,
      completions: anyObject,
      experimental: settings,
      tasks: given('builtInTasks', object({}, { list: anyObject, cancel: anyObject, requests: taskRequests })),
      extensions: given(
        'extensions',
        record((key) =>
          all(
            anyObject,
            under(
              'capability.extension-id',
              keyShape('a key such as com.example/name', key.includes('/') && isMetaKey(key), key),
            ),
          ),
        ),
      ),
    },
  ),
);

// The legacy schemas want an object for each property, while their prose asks only for valid JSON Schema.
// Whatever else is wrong inside a schema is left to the rules on its validity.
const legacyProperty: Shape = (value, walk) => {
  if (typeof value === 'boolean') depart(walk, 'an object', value, { tolerated: true });
};
const objectSchema = object(
  { type: oneOf('object') },
  {
    $schema: given('defaultDialect', string),
    properties: given('anyJsonSchema', undefined, ifObject(record(() => legacyProperty))),
  },
);
const hints = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'].map((hint) => [hint, boolean]);

export const tool = object(
  { name: string, inputSchema: objectSchema },
  {
    ...displayed,
    outputSchema: under(
      'tools.output-schema-valid',
      given('anyJsonSchema', object({}, { $schema: string }), given('structuredContent', objectSchema)),
    ),
    annotations: under('tools.annotations-shape', object({}, { title: string, ...Object.fromEntries(hints) })),
    execution: given('builtInTasks', object({}, { taskSupport: oneOf('forbidden', 'optional', 'required') })),
    _meta: meta,
  },
);

const template = object(
  { name: string, uriTemplate: all(string, text('an RFC 6570 URI template', isUriTemplate)) },
  { ...displayed, mimeType: string, annotations, _meta: meta },
);

const promptArgument = object(
  { name: string },
  { title: given('titles', string), description: string, required: boolean },
);
const prompt = object({ name: string }, { ...displayed, arguments: array(promptArgument), _meta: meta });

const embeddedMimeType: Shape = (value, walk) =>
  value === undefined ? depart(walk, 'a MIME type', value, { tolerated: true }) : mimeType(value, walk);

const promptContent = all(
  anyObject,
  ifObject(contentBlock),
  ifObject(
    depending(({ type }) => {
      if (type === 'image' || type === 'audio') return under('prompts.media-valid', object({ mimeType }));
      if (type !== 'resource') return undefined;
      return under('prompts.embedded-resource', object({ resource: ifObject(object({ mimeType: embeddedMimeType })) }));
    }),
  ),
);

const suggestions = all(
  array(string),
  is('at most 100 values', (value) => !Array.isArray(value) || value.length <= 100),
);

export const callToolResult = result(
  'tools.call-shape',
  { content: array(contentBlock) },
  {
    isError: boolean,
    structuredContent: given('anyJsonSchema', undefined, given('structuredContent', anyObject)),
  },
);

/** The shape of a complete result, by method. */
export const completeResults: ReadonlyMap<string, Shape> = new Map(
  Object.entries({
    'server/discover': result(
      'discover.result-shape',
      {
        supportedVersions: array(string),
        capabilities: all(anyObject, ifObject(serverCapabilities)),
        ...cacheHints('cache.hints-discover'),
      },
      { instructions: string },
    ),
    initialize: result(
      'legacy.initialize-shape',
      {
        protocolVersion: string,
        capabilities: all(anyObject, ifObject(serverCapabilities)),
        serverInfo: implementation,
      },
      { instructions: string },
    ),
    'tools/list': page('tools.list-shape', 'tools', tool),
    'resources/list': page('resources.list-shape', 'resources', resource),
    'resources/templates/list': page('resources.templates-shape', 'resourceTemplates', template),
    'prompts/list': page('prompts.list-shape', 'prompts', prompt),
    'tools/call': callToolResult,
    'resources/read': result('resources.read-shape', {
      contents: array(resourceContents),
      ...cacheHints('cache.hints-read'),
    }),
    'prompts/get': result(
      'prompts.get-shape',
      { messages: array(object({ role, content: promptContent })) },
      { description: string },
    ),
    'completion/complete': result('completion.result-shape', {
      completion: object({ values: suggestions }, { total: integer, hasMore: boolean }),
    }),
  }),
);

/** Any other result: only its `_meta` has a shape. */
export const plainResult = result('rpc.result-object', {});
