import { setTimeout as sleep } from 'node:timers/promises';
import { dig, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { ErrorCode, MetaKey, MODERN_REVISION, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { invalidParams, RpcError } from '../../../reference/front/errors.ts';
import type { Context, RpcRequest } from '../../../reference/front/messages.ts';
import type { Caller } from '../../../reference/server/auth.ts';
import { CAPABILITIES, declares } from '../../../reference/server/capabilities.ts';
import { Changes } from '../../../reference/server/changes.ts';
import type { Core } from '../../../reference/server/core.ts';
import { confirmation } from '../../../reference/server/questions.ts';
import { RequestStates } from '../../../reference/server/state.ts';
import { listen } from '../../../reference/server/subscriptions.ts';
import { Tasks } from '../../../reference/server/tasks.ts';
import { text, toolError } from '../../../reference/server/tools/tool.ts';
import {
  BACKEND_EXTENSION,
  type BackendName,
  EXTENSION_METHOD,
  promptDescriptor,
  resourceDescriptor,
  signature,
  TOOL_PAGES,
  type ToolKind,
  toolDescriptor,
  toolName,
} from '../catalogue.ts';
import type { PayloadCue } from './payloads.ts';

/** Runs in place of the last step of one call, and gives its result. */
export type Cue = (usual: JsonObject, signal: AbortSignal) => JsonObject | Promise<JsonObject>;

/** Both backends give the same name, which is no way to tell them apart. */
const SERVER_INFO = { name: 'mcp-conform-backend', version: '1.0.0' };
/** Public is true here, and becomes false if a gateway filters the list by caller. */
const CACHE_HINTS = { ttlMs: 0, cacheScope: 'public' };
const CONFIRM = confirmation('Go ahead?');

const cursorOf = (backend: BackendName, page: number): string | undefined =>
  page > 0 && page < TOOL_PAGES.length ? `${backend}-page-${page + 1}` : undefined;

/** What one backend answers. Cases steer it directly, never through the gateway. */
export class Script implements Core {
  readonly changes = new Changes();
  /** By the query of the call. */
  readonly cues = new Map<string, Cue>();
  readonly payloads = new Set<PayloadCue>();
  drifted = false;
  listDelayMs = 0;
  /** The HTTP status that every request gets. */
  outage?: number;
  readonly #tasks = new Tasks(this.changes);
  readonly #states = new RequestStates();

  constructor(readonly name: BackendName) {}

  inputSchemaOf(tool: string): Json | undefined {
    const kind = this.#kindOf(tool);
    return kind && toolDescriptor(this.name, kind).inputSchema;
  }

  async dispatch(request: RpcRequest, context: Context<Caller>): Promise<JsonObject> {
    const result = await this.#serve(request, context);
    const _meta = { ...(result._meta as JsonObject | undefined), [MetaKey.serverInfo]: SERVER_INFO };
    return { resultType: 'complete', ...result, _meta };
  }

  #serve(request: RpcRequest, context: Context<Caller>): JsonObject | Promise<JsonObject> {
    const { params } = request;
    const { name } = this;
    const [prompt, note] = [promptDescriptor(name), resourceDescriptor(name)];
    switch (request.method) {
      case 'server/discover': {
        const extensions = { [TASKS_EXTENSION]: {}, [BACKEND_EXTENSION]: {} };
        return { supportedVersions: [MODERN_REVISION], capabilities: { ...CAPABILITIES, extensions }, ...CACHE_HINTS };
      }
      case 'tools/list':
        return this.#listTools(params.cursor);
      case 'tools/call':
        return this.#call(params, context);
      case 'prompts/list':
        return { prompts: [prompt], ...CACHE_HINTS };
      case 'prompts/get':
        if (params.name !== prompt.name) throw invalidParams('Unknown prompt');
        return { messages: [{ role: 'user', content: { type: 'text', text: signature(name) } }] };
      case 'completion/complete': {
        if (dig(params, 'ref', 'name') !== prompt.name) throw invalidParams('Unknown prompt');
        const typed = String(dig(params, 'argument', 'value'));
        return {
          completion: { values: [signature(name), `${name}-private`].filter((value) => value.startsWith(typed)) },
        };
      }
      case 'resources/list':
        return { resources: [note], ...CACHE_HINTS };
      case 'resources/templates/list':
        return { resourceTemplates: [], ...CACHE_HINTS };
      case 'resources/read':
        if (params.uri !== note.uri) throw invalidParams('Unknown resource', { uri: params.uri });
        return { contents: [{ uri: note.uri, mimeType: note.mimeType, text: signature(name) }], ...CACHE_HINTS };
      case 'subscriptions/listen':
        return listen(request, context, this.changes, this.#tasks);
      case 'tasks/get':
        return this.#tasks.get(params, context.caller);
      case 'tasks/update':
        return this.#tasks.update(params, context.caller);
      case 'tasks/cancel':
        return this.#tasks.cancel(params, context.caller);
      case EXTENSION_METHOD:
        return { answer: signature(name) };
      default:
        throw new RpcError(ErrorCode.methodNotFound, 'No such method');
    }
  }

  #kindOf(tool: Json | undefined): ToolKind | undefined {
    return TOOL_PAGES.flat().find((kind) => toolName(this.name, kind) === tool);
  }

  async #listTools(cursor: Json | undefined): Promise<JsonObject> {
    const page = TOOL_PAGES.findIndex((_, index) => cursorOf(this.name, index) === (cursor ?? undefined));
    const kinds = TOOL_PAGES[page];
    if (!kinds) throw invalidParams('Invalid cursor');
    if (page === 0 && this.listDelayMs > 0) await sleep(this.listDelayMs);
    const tools = kinds.map((kind) => toolDescriptor(this.name, kind, this.drifted));
    return { tools, nextCursor: cursorOf(this.name, page + 1), ...CACHE_HINTS };
  }

  async #call(params: JsonObject, { caller, signal, emit }: Context<Caller>): Promise<JsonObject> {
    const kind = this.#kindOf(params.name);
    if (!kind) throw invalidParams('Unknown tool');
    const { arguments: args = {} } = params;
    if (!isObject(args)) throw invalidParams('arguments must be an object');
    const { query } = args;
    const known = kind === 'echo' ? ['query', 'region'] : ['query'];
    const fits =
      kind === 'payload' ||
      Object.entries(args).every(([key, value]) => known.includes(key) && typeof value === 'string');
    if (typeof query !== 'string' || !fits) {
      const answer = `The arguments must be texts, among them query, and only: ${known.join(', ')}`;
      return { ...toolError(answer), ...(kind === 'echo' && { structuredContent: { answer } }) };
    }

    const answer = `${signature(this.name)}: ${query}`;
    const usual = kind === 'echo' ? { ...text(jsonText({ answer })), structuredContent: { answer } } : text(answer);
    const finish = async (until: AbortSignal): Promise<JsonObject> => this.cues.get(query)?.(usual, until) ?? usual;
    const progressToken = dig(params, '_meta', 'progressToken');
    if (kind === 'stream' && progressToken !== undefined)
      await emit('notifications/progress', { progressToken, progress: 1, total: 2, message: answer });
    if (kind === 'ask' && declares(params, 'form') && !this.#isAnswered(params, query)) {
      const requestState = this.#states.issue(query);
      return { resultType: 'input_required', inputRequests: { confirmed: CONFIRM.request }, requestState };
    }
    if (kind !== 'task' || !declares(params, 'tasks')) return finish(signal);
    return this.#tasks.start(caller, async (task) => {
      if (declares(params, 'form')) await task.ask('confirmed', CONFIRM);
      return finish(task.signal);
    });
  }

  #isAnswered({ requestState, inputResponses = {} }: JsonObject, query: string): boolean {
    if (requestState === undefined) return false;
    this.#states.verify(requestState, query);
    if (!isObject(inputResponses)) throw invalidParams('inputResponses must be an object');
    if (inputResponses.confirmed === undefined) return false;
    CONFIRM.read(inputResponses.confirmed);
    return true;
  }
}
