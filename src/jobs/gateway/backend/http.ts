import { randomUUID } from 'node:crypto';
import { dig, type Json, parseJson } from '../../../model/json.ts';
import type { Exchange } from '../../../model/recording.ts';
import { ErrorCode, LEGACY_REVISIONS, MODERN_REVISION } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { has } from '../../../protocol/revisions.ts';
import type { RpcError } from '../../../reference/front/errors.ts';
import {
  answer,
  hasModernMeta,
  notification,
  type RpcRequest,
  readEnvelope,
} from '../../../reference/front/messages.ts';
import { ANYONE } from '../../../reference/server/auth.ts';
import { LegacySession } from '../../../reference/server/legacy/session.ts';
import { answerWith, takes } from './payloads.ts';
import type { RecordedReply } from './reply.ts';
import type { Script } from './script.ts';

export interface Manner {
  legacyOnly: boolean;
  /** Every result comes on an SSE stream. */
  streams: boolean;
}

interface Session {
  number: number;
  speaker: LegacySession;
  /** Open GET streams. Only the newest is written to, since a message must not go out twice. */
  listeners: RecordedReply[];
}

const SERVER_ERROR = -32000;

function refuse(reply: RecordedReply, status: number, message: string): void {
  reply.end(status, { jsonrpc: '2.0', id: null, error: { code: SERVER_ERROR, message } });
}

function isModern({ request: { method, headers } }: Exchange, body: Json | undefined): boolean {
  if (hasModernMeta(body) || dig(body, 'method') === 'server/discover') return true;
  // Outside a session, the version header tells a modern request that lacks its _meta.
  const sessionless = dig(body, 'method') !== 'initialize' && headerValue(headers, 'mcp-session-id') === undefined;
  return method === 'POST' && sessionless && headerValue(headers, 'mcp-protocol-version') === MODERN_REVISION;
}

/**
 * Streamable HTTP of both eras, at any path. It checks no mirrored header, Origin or credential,
 * so that what the caller sees of these is the gateway's own doing.
 */
export class BackendHttp {
  readonly #sessions = new Map<string, Session>();
  #opened = 0;

  constructor(
    readonly script: Script,
    readonly manner: Manner,
  ) {}

  /** Notes the era and the session in `exchange`. */
  async serve(exchange: Exchange, reply: RecordedReply): Promise<void> {
    const { method, body: text, path = '' } = exchange.request;
    const body = parseJson(text);
    const modern = isModern(exchange, body);
    if (modern) exchange.era = 'modern';
    const cue = [...this.script.payloads].find((each) => takes(each, exchange, body));
    if (cue) reply.instead = (usual) => answerWith(cue, usual, exchange, reply);
    const { outage } = this.script;
    if (outage === 401) reply.headers.push(['WWW-Authenticate', 'Bearer error="invalid_token"']);
    if (outage) return reply.end(outage);
    if (path.includes('/.well-known/')) return reply.end(404);
    if (method === 'POST' && body === undefined) return refuse(reply, 400, 'The body is not JSON');
    if (modern && !this.manner.legacyOnly) return this.#modern(body ?? null, reply);
    if (dig(body, 'method') === 'initialize') return this.#initialize(exchange, body ?? null, reply);
    return this.#inSession(exchange, body, reply);
  }

  close(): void {
    for (const { speaker } of this.#sessions.values()) speaker.close();
  }

  #finish(
    reply: RecordedReply,
    { response, error }: { response: Json; error?: RpcError },
    status = error?.status,
  ): void | Promise<void> {
    if (reply.instead && !error && !reply.trip.response) return reply.instead(response);
    if (this.manner.streams && !error) reply.openStream();
    reply.end(status ?? 200, response);
  }

  async #modern(body: Json, reply: RecordedReply): Promise<void> {
    if (dig(body, 'id') === undefined) return reply.end(202);
    const outcome = await answer(body, () =>
      this.script.dispatch(readEnvelope(body) as RpcRequest, {
        caller: ANYONE,
        signal: reply.abandoned,
        emit: async (method, params) => reply.send(notification(method, params)),
      }),
    );
    return this.#finish(reply, outcome);
  }

  #enter({ number, speaker }: Session, exchange: Exchange, reply: RecordedReply): void {
    Object.assign(exchange, { session: number, revision: speaker.version });
    if (has(speaker.version ?? '', 'streamPolling')) reply.primingId = randomUUID();
  }

  async #initialize(exchange: Exchange, body: Json, reply: RecordedReply): Promise<void> {
    const listeners: RecordedReply[] = [];
    const speaker = new LegacySession(this.script, (message) =>
      listeners.findLast(({ abandoned }) => !abandoned.aborted)?.send(message),
    );
    const outcome = await speaker.receive(body, ANYONE, () => {});
    if (speaker.version === undefined) speaker.close();
    else {
      const [id, session] = [randomUUID(), { number: ++this.#opened, speaker, listeners }];
      this.#sessions.set(id, session);
      reply.headers.push(['Mcp-Session-Id', id]);
      this.#enter(session, exchange, reply);
    }
    if (outcome) this.#finish(reply, outcome);
    else reply.end(202);
  }

  async #inSession(exchange: Exchange, body: Json | undefined, reply: RecordedReply): Promise<void> {
    const { method, headers } = exchange.request;
    const id = headerValue(headers, 'mcp-session-id');
    if (id === undefined) return refuse(reply, method === 'POST' ? 400 : 405, 'Mcp-Session-Id is missing');
    const session = this.#sessions.get(id);
    if (!session) return refuse(reply, 404, 'Unknown session');
    this.#enter(session, exchange, reply);
    const version = headerValue(headers, 'mcp-protocol-version');
    if (version !== undefined && !LEGACY_REVISIONS.some((known) => known === version))
      return refuse(reply, 400, 'Unsupported MCP-Protocol-Version');

    if (method === 'GET') {
      session.listeners.push(reply);
      return reply.openStream();
    }
    if (method === 'DELETE') {
      this.#sessions.delete(id);
      session.speaker.close();
      for (const listener of session.listeners) listener.end(200);
      return reply.end(200);
    }
    if (body === undefined) return reply.end(405);
    const outcome = await session.speaker.receive(body, ANYONE, (message) => reply.send(message));
    // A 404 would tell the gateway that its session has ended.
    if (outcome)
      return this.#finish(reply, outcome, outcome.error?.code === ErrorCode.methodNotFound ? 200 : undefined);
    const wasCancelled = dig(body, 'id') !== undefined && dig(body, 'method') !== undefined;
    if (wasCancelled) reply.openStream();
    reply.end(202);
  }
}
