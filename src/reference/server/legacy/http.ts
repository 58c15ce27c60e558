import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { dig, type Json } from '../../../model/json.ts';
import { ErrorCode, LEGACY_REVISIONS } from '../../../protocol/constants.ts';
import { has } from '../../../protocol/revisions.ts';
import { Refusal } from '../../front/errors.ts';
import { Reply, type ReplyOptions } from '../../front/reply.ts';
import type { Caller } from '../auth.ts';
import type { Core } from '../core.ts';
import { LegacySession } from './session.ts';

const MAX_SESSIONS = 1000;

interface Entry {
  id: string;
  owner: string;
  session: LegacySession;
  /** Open GET streams. Only the newest is written to, since a message must not go out twice. */
  streams: Map<ServerResponse, Reply>;
}

/** Streamable HTTP as it is in the legacy era, with sessions. */
export class LegacyHttp {
  readonly #entries = new Map<unknown, Entry>();
  readonly #core: Core;
  readonly #pace: ReplyOptions['pace'];

  constructor(core: Core, pace: ReplyOptions['pace']) {
    this.#core = core;
    this.#pace = pace;
  }

  async serve(request: IncomingMessage, response: ServerResponse, body: Json | undefined, caller: Caller) {
    if (body !== undefined && dig(body, 'method') === 'initialize') return this.#open(response, body, caller);
    if (body === undefined && request.method !== 'GET' && request.method !== 'DELETE') {
      throw new Refusal(405, 'The endpoint takes GET, POST and DELETE', { Allow: 'GET, POST, DELETE' });
    }
    const entry = this.#find(request, caller);
    if (body !== undefined) return this.#post(entry, response, body, caller);
    if (request.method === 'DELETE') {
      this.#end(entry);
      return void response.writeHead(204).end();
    }
    const stream = this.#reply(entry, response);
    entry.streams.set(response, stream);
    response.on('close', () => entry.streams.delete(response));
    stream.openStream();
    response.flushHeaders();
  }

  async #open(response: ServerResponse, body: Json, caller: Caller): Promise<void> {
    const streams: Entry['streams'] = new Map();
    const session = new LegacySession(this.#core, (message) => [...streams.values()].at(-1)?.send(message));
    const entry = { id: randomUUID(), owner: caller.principal, session, streams };
    const outcome = await session.receive(body, caller, () => {});
    if (session.version === undefined) session.close();
    else {
      const [oldest] = this.#entries.values();
      if (oldest && this.#entries.size >= MAX_SESSIONS) this.#end(oldest);
      this.#entries.set(entry.id, entry);
      response.setHeader('Mcp-Session-Id', entry.id);
    }
    if (outcome) await new Reply(response).finish(outcome);
    else response.writeHead(202).end();
  }

  // Unlike in the modern protocol, a dropped connection cancels nothing here.
  async #post(entry: Entry, response: ServerResponse, body: Json, caller: Caller): Promise<void> {
    const reply = this.#reply(entry, response);
    const outcome = await entry.session.receive(body, caller, (message) => reply.send(message));
    if (outcome) {
      // A 404 would tell the client that its session has ended.
      const error = outcome.error?.code === ErrorCode.methodNotFound ? undefined : outcome.error;
      return reply.finish({ response: outcome.response, error });
    }
    const cancelled = [body].flat().some((message) => ['id', 'method'].every((key) => dig(message, key) !== undefined));
    if (cancelled) reply.openStream();
    else response.writeHead(202);
    response.end();
  }

  #reply({ session }: Entry, response: ServerResponse): Reply {
    const primingId = has(session.version ?? '', 'streamPolling') ? randomUUID() : undefined;
    return new Reply(response, { pace: this.#pace, primingId });
  }

  #find({ headers }: IncomingMessage, { principal }: Caller): Entry {
    const { 'mcp-protocol-version': version, 'mcp-session-id': id } = headers;
    if (version !== undefined && !LEGACY_REVISIONS.some((known) => known === version)) {
      throw new Refusal(400, 'Unsupported MCP-Protocol-Version');
    }
    if (id === undefined) throw new Refusal(400, 'Mcp-Session-Id is missing');
    const entry = this.#entries.get(id);
    if (entry?.owner !== principal) throw new Refusal(404, 'Unknown session');
    return entry;
  }

  #end({ id, session, streams }: Entry): void {
    this.#entries.delete(id);
    session.close();
    for (const stream of streams.keys()) stream.end();
  }
}
