import { dig, type Json, type JsonObject } from '../../model/json.ts';
import {
  ErrorCode,
  LISTS,
  type ListMethod,
  LOG_LEVELS,
  MetaKey,
  MODERN_REVISION,
  TASKS_EXTENSION,
} from '../../protocol/constants.ts';
import { invalidParams, RpcError } from '../front/errors.ts';
import type { Context, Dispatcher, RpcRequest } from '../front/messages.ts';
import type { Caller } from './auth.ts';
import { CAPABILITIES, INSTRUCTIONS, SERVER_INFO } from './capabilities.ts';
import { Changes } from './changes.ts';
import { complete } from './completion.ts';
import type { ReferenceOptions } from './options.ts';
import { getPrompt, PROMPTS } from './prompts.ts';
import { NOTE_TEMPLATE, RESOURCES, readResource } from './resources.ts';
import { listen } from './subscriptions.ts';
import { Tasks } from './tasks.ts';
import { Toolbox } from './tools/toolbox.ts';

export interface Core {
  dispatch: Dispatcher<Caller>;
  inputSchemaOf(tool: string, caller: Caller): Json | undefined;
  changes: Changes;
}

type Handler = (request: RpcRequest, context: Context<Caller>) => JsonObject | Promise<JsonObject>;

/** The server without a transport. */
export function createCore(options: ReferenceOptions): Core {
  const changes = new Changes();
  const tasks = new Tasks(changes);
  const toolbox = new Toolbox(options, changes, tasks);
  const cacheHints = { ttlMs: 60_000, cacheScope: options.tokens ? 'private' : 'public' };
  const list = (method: ListMethod, pagesFor: (caller: Caller) => Json[][]): [string, Handler] => [
    method,
    ({ params }, { caller }) => ({ ...page(LISTS[method].member, pagesFor(caller), params.cursor), ...cacheHints }),
  ];
  const discovery = {
    supportedVersions: [MODERN_REVISION],
    capabilities: { ...CAPABILITIES, extensions: { [TASKS_EXTENSION]: {} } },
    instructions: INSTRUCTIONS,
    ...cacheHints,
  };
  const handlers = new Map<string, Handler>([
    ['server/discover', () => discovery],
    list('tools/list', (caller) => toolbox.pages(caller)),
    list('prompts/list', () => [PROMPTS]),
    list('resources/list', () => [RESOURCES]),
    list('resources/templates/list', () => [[NOTE_TEMPLATE]]),
    ['tools/call', ({ params }, context) => toolbox.call(params, context)],
    ['prompts/get', ({ params }) => getPrompt(params)],
    ['resources/read', ({ params }) => ({ ...readResource(params), ...cacheHints })],
    ['completion/complete', ({ params }, { caller }) => complete(params, caller)],
    ['subscriptions/listen', (request, context) => listen(request, context, changes, tasks)],
    ['tasks/get', ({ params }, { caller }) => tasks.get(params, caller)],
    ['tasks/update', ({ params }, { caller }) => tasks.update(params, caller)],
    ['tasks/cancel', ({ params }, { caller }) => tasks.cancel(params, caller)],
  ]);

  const dispatch: Dispatcher<Caller> = async (request, context) => {
    const handler = handlers.get(request.method);
    if (!handler) throw new RpcError(ErrorCode.methodNotFound, `No such method in MCP ${MODERN_REVISION}`);
    checkCommonParams(request);
    const result = await handler(request, context);
    const _meta = { ...(result._meta as JsonObject | undefined), [MetaKey.serverInfo]: SERVER_INFO };
    return { resultType: 'complete', ...result, _meta };
  };
  // A wrapper gets its own copy of each result, so that editing one cannot alter the shared descriptors.
  const wrapped = options.wrap?.(async (request, context) => structuredClone(await dispatch(request, context)));
  return { dispatch: wrapped ?? dispatch, inputSchemaOf: (tool) => toolbox.inputSchemaOf(tool), changes };
}

function checkCommonParams({ method, params }: RpcRequest): void {
  const level = dig(params, '_meta', MetaKey.logLevel);
  if (level !== undefined && !LOG_LEVELS.includes(level as string)) throw invalidParams('Unknown log level');
  if (params.requestState !== undefined && method !== 'tools/call') {
    throw invalidParams('requestState was not issued for this request');
  }
}

function page(member: string, pages: Json[][], cursor: Json | undefined): JsonObject {
  const index = pages.findIndex((_, candidate) => cursorOf(candidate) === cursor);
  if (index < 0) throw invalidParams('Invalid cursor');
  return { [member]: pages[index], ...(index + 1 < pages.length && { nextCursor: cursorOf(index + 1) }) };
}

/** The second page's cursor is the empty string, which a careless client takes for the end. */
function cursorOf(index: number): string | undefined {
  if (index === 0) return undefined;
  return index === 1 ? '' : `page-${index + 1}`;
}
