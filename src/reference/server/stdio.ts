import type { Readable, Writable } from 'node:stream';
import { dig, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import {
  type Answer,
  answer,
  checkMeta,
  checkVersion,
  failure,
  hasModernMeta,
  notification,
  parseBody,
  readEnvelope,
} from '../front/messages.ts';
import { ANYONE } from './auth.ts';
import { type Core, createCore } from './core.ts';
import { LegacySession } from './legacy/session.ts';
import type { ReferenceOptions } from './options.ts';
import { Running } from './running.ts';

/** How long requests that are still running may take once the input has closed. */
const GRACE_MS = 500;

/** Serves one message per line, concurrently, and resolves once the input has closed and all work has ended. */
export async function serveReferenceStdio(
  options: ReferenceOptions = {},
  input: Readable = process.stdin,
  output: Writable = process.stdout,
): Promise<void> {
  // Processes that one client started must accept each other's requestState, so the key comes from their parent.
  const core = createCore({ stateKey: `stdio client ${process.ppid}`, ...options });
  const running = new Running();
  const write = (message: Json): void => void output.write(`${jsonText(message)}\n`);
  const session = options.legacy ? new LegacySession(core, write) : undefined;
  const cancelAll = (): void => {
    running.cancelAll();
    session?.close();
  };
  output.on('error', cancelAll);

  async function receive(line: string): Promise<void> {
    let body: Json | undefined;
    try {
      body = parseBody(line);
      const legacy = session && !hasModernMeta(body);
      // A cancellation carries no sign of its era, so both sides hear it.
      if (isCancellation(body)) {
        running.cancel(readEnvelope(body).params.requestId);
        await session?.receive(body, ANYONE, write);
        return;
      }
      const outcome = await (legacy ? session.receive(body, ANYONE, write) : serveModern(body, core, running, write));
      if (outcome) write(outcome.response);
    } catch (error) {
      write(failure(body, error).response);
    }
  }

  const pending = new Set<Promise<void>>();
  for await (const line of lines(input)) {
    if (line.trim() === '') continue;
    const work = receive(line).then(() => void pending.delete(work));
    pending.add(work);
  }
  core.changes.closeSubscriptions();
  const grace = setTimeout(cancelAll, GRACE_MS);
  await Promise.all(pending);
  clearTimeout(grace);
}

function isCancellation(body: Json): boolean {
  return dig(body, 'method') === 'notifications/cancelled' && dig(body, 'id') === undefined;
}

async function serveModern(
  body: Json,
  core: Core,
  running: Running,
  write: (message: Json) => void,
): Promise<Answer | undefined> {
  const message = readEnvelope(body);
  if (message.id === undefined) return undefined;
  return running.track(message.id, (signal) =>
    answer(body, () => {
      checkVersion(checkMeta(message));
      const emit = async (method: string, params: JsonObject): Promise<void> => {
        if (!signal.aborted) write(notification(method, params));
      };
      return core.dispatch(message, { caller: ANYONE, signal, emit });
    }),
  );
}

// `readline` also breaks at a lone carriage return, which is only whitespace inside a message.
async function* lines(input: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const parts = (chunk as string).split('\n');
    parts[0] = rest + parts[0];
    rest = parts.pop() as string;
    yield* parts;
  }
  yield rest;
}
