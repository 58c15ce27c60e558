import { dig, entriesOf, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { ErrorCode, LEGACY_REVISIONS, LOG_LEVELS, MetaKey, MODERN_REVISION } from '../../../protocol/constants.ts';
import { has, NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { asRpcError, invalidParams, RpcError } from '../../front/errors.ts';
import {
  type Answer,
  answer,
  failure,
  notification,
  type RpcNotification,
  type RpcRequest,
  readEnvelope,
} from '../../front/messages.ts';
import type { Caller } from '../auth.ts';
import { CAPABILITIES, INSTRUCTIONS, SERVER_INFO } from '../capabilities.ts';
import { LIST_CHANGES, RESOURCE_UPDATED } from '../changes.ts';
import type { Core } from '../core.ts';
import { Running } from '../running.ts';
import { toolError } from '../tools/tool.ts';
import { downgrade } from './downgrade.ts';
import { LegacyTasks, TASK_TOOL, TASKS_CAPABILITY } from './tasks.ts';

type Send = (message: JsonObject) => Promise<void> | void;

/** The client of one legacy request. */
interface Peer {
  caller: Caller;
  send: Send;
  signal: AbortSignal;
}

const RESOURCE_NOT_FOUND = -32002;
const SHARED_METHODS = /^(tools|prompts|resources|completion)\//;

/** Remembers what a legacy client says once, and restates it to the stateless core on every request. */
export class LegacySession {
  version: string | undefined;
  readonly #core: Core;
  readonly #running = new Running();
  readonly #tasks = new LegacyTasks();
  readonly #subscribed = new Set<Json | undefined>();
  /** Our own requests that await the client's response. */
  readonly #asked = new Map<Json | undefined, (response: JsonObject) => void>();
  readonly #unwatch: () => void;
  #capabilities: JsonObject = {};
  #logLevel: string | undefined;
  #initialized = false;
  #lastId = 0;

  /** `push` carries the notifications that belong to no request. */
  constructor(core: Core, push: Send) {
    this.#core = core;
    this.#unwatch = core.changes.watch({
      changed: (method, params) => {
        const wanted = method === RESOURCE_UPDATED ? this.#subscribed.has(params.uri) : LIST_CHANGES.has(method);
        if (wanted && this.#initialized) void push(notification(method, params));
      },
    });
  }

  close(): void {
    this.#unwatch();
    this.#running.cancelAll();
    this.#tasks.cancelAll();
  }

  /** Takes a message or a batch, and resolves to what is owed in reply, if anything. */
  async receive(body: Json, caller: Caller, send: Send): Promise<{ response: Json; error?: RpcError } | undefined> {
    if (!Array.isArray(body) || body.length === 0 || !has(this.version ?? '', 'batches')) {
      return this.#receiveOne(body, caller, send);
    }
    const answers = await Promise.all(body.map((message) => this.#receiveOne(message, caller, send)));
    const response = answers.flatMap((each) => (each ? [each.response] : []));
    return response.length > 0 ? { response } : undefined;
  }

  async #receiveOne(body: Json, caller: Caller, send: Send): Promise<Answer | undefined> {
    if (isObject(body) && body.method === undefined && ('result' in body || 'error' in body)) {
      return void this.#asked.get(body.id)?.(body);
    }
    try {
      const message = readEnvelope(body);
      if (message.id === undefined) return void this.#notice(message);
      return this.#running.track(message.id, (signal) =>
        answer(body, () => this.#serve(message, { caller, send, signal })),
      );
    } catch (error) {
      return failure(body, error);
    }
  }

  #notice({ method, params }: RpcNotification): void {
    if (method === 'notifications/initialized') this.#initialized = true;
    if (method === 'notifications/cancelled') this.#running.cancel(params.requestId);
  }

  async #serve(request: RpcRequest, peer: Peer): Promise<JsonObject> {
    const { method, params } = request;
    if (method === 'ping') return {};
    if (method === 'initialize') return this.#initialize(params);
    if (this.version === undefined) throw invalidParams(`Send initialize first, or the _meta of ${MODERN_REVISION}`);
    if (method === 'logging/setLevel') {
      if (!LOG_LEVELS.includes(params.level as string)) throw invalidParams('Unknown log level');
      this.#logLevel = params.level as string;
      return {};
    }
    if (method === 'resources/subscribe' || method === 'resources/unsubscribe') {
      if (typeof params.uri !== 'string') throw invalidParams('uri must be a string');
      this.#subscribed[method === 'resources/subscribe' ? 'add' : 'delete'](params.uri);
      return {};
    }
    const { version } = this;
    const hasTasks = has(version, 'builtInTasks');
    if (hasTasks && method.startsWith('tasks/')) return this.#tasks.serve(method, params);
    if (!SHARED_METHODS.test(method)) throw new RpcError(ErrorCode.methodNotFound, 'No such method');
    const work = async (client: Peer): Promise<JsonObject> =>
      downgrade(await this.#dispatch(request, client).catch(translateError), version);
    if (!hasTasks || method !== 'tools/call' || params.task === undefined) return work(peer);
    if (params.name !== TASK_TOOL) throw new RpcError(ErrorCode.methodNotFound, 'This tool cannot run as a task');
    return this.#tasks.start((signal) => work({ caller: peer.caller, signal, send: () => {} }));
  }

  #initialize({ protocolVersion, capabilities }: JsonObject): JsonObject {
    if (this.version !== undefined) throw new RpcError(ErrorCode.invalidRequest, 'The session is already initialized');
    if (typeof protocolVersion !== 'string' || !isObject(capabilities)) {
      throw invalidParams('initialize needs protocolVersion and capabilities');
    }
    this.version = LEGACY_REVISIONS.find((known) => known === protocolVersion) ?? NEWEST_LEGACY;
    // Extensions do not exist in these revisions, nor does elicitation in the oldest.
    const { sampling, roots, elicitation } = capabilities;
    this.#capabilities = { sampling, roots, ...(has(this.version, 'elicitation') && { elicitation }) };
    return {
      protocolVersion: this.version,
      capabilities: { ...CAPABILITIES, ...(has(this.version, 'builtInTasks') && { tasks: TASKS_CAPABILITY }) },
      serverInfo: SERVER_INFO,
      instructions: INSTRUCTIONS,
    };
  }

  /** Plays the modern client's part in an input round, putting each question to the legacy client as a request. */
  async #dispatch(request: RpcRequest, peer: Peer): Promise<JsonObject> {
    const _meta = {
      progressToken: dig(request.params, '_meta', 'progressToken'),
      [MetaKey.version]: MODERN_REVISION,
      // No request may go to a client that has not finished the handshake.
      [MetaKey.capabilities]: this.#initialized ? this.#capabilities : {},
      [MetaKey.logLevel]: this.#logLevel,
    };
    const { caller, signal, send } = peer;
    const emit = async (method: string, params: JsonObject): Promise<void> => {
      if (!signal.aborted) await send(notification(method, params));
    };
    const params = { ...request.params, _meta };
    const result = await this.#core.dispatch({ ...request, params }, { caller, signal, emit });
    if (result.resultType !== 'input_required') return result;

    const inputResponses: JsonObject = {};
    for (const [key, question] of entriesOf(result.inputRequests)) {
      inputResponses[key] = (await this.#ask(question as JsonObject, peer)).result;
      if (inputResponses[key] === undefined) return toolError('The client did not give the input that was asked for.');
    }
    const retry = { ...request.params, inputResponses, requestState: result.requestState };
    return this.#dispatch({ ...request, params: retry }, peer);
  }

  #ask(question: JsonObject, { send, signal }: Peer): Promise<JsonObject> {
    signal.throwIfAborted();
    const id = ++this.#lastId;
    return new Promise<JsonObject>((resolve, reject) => {
      this.#asked.set(id, resolve);
      signal.addEventListener('abort', () => reject(signal.reason));
      void send({ jsonrpc: '2.0', id, ...question });
    }).finally(() => this.#asked.delete(id));
  }
}

function translateError(thrown: unknown): JsonObject {
  const { code, message, data } = asRpcError(thrown);
  if (code === ErrorCode.missingCapability) return toolError(`${message}: ${jsonText(data)}`);
  if (code === ErrorCode.invalidParams && dig(data, 'uri') !== undefined) {
    throw new RpcError(RESOURCE_NOT_FOUND, message, data);
  }
  throw thrown;
}
