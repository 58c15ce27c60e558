// Starts a program and finds out whether it serves stdio or HTTP. What is sent here is neither recorded nor judged.
import { once } from 'node:events';
import { request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../model/wire.ts';
import { NEWEST_LEGACY } from '../../protocol/revisions.ts';
import { type Child, type Exit, startChild } from '../child.ts';
import type { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';
import type { Launch } from '../types.ts';

const POLL_MS = 100;
const ANSWER_MS = 2_000;
/** How long stdio may still answer once a port has, though not plainly as MCP. */
const DOUBT_MS = 3_000;
const USUAL_PATHS = ['/mcp', '/mcp/', '/', '/api/mcp', '/mcp/mcp'];
const NOT_HERE = [404, 405, 501, 502, 503, 504];

const PING = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 2,
  method: 'initialize',
  params: { protocolVersion: NEWEST_LEGACY, capabilities: {}, clientInfo: { name: 'mcp-conform', version: '0' } },
});

export type Found =
  | { serves: 'stdio'; child: Child }
  | { serves: 'http'; child: Child; url: URL }
  /** `failure` completes "it …". */
  | { serves?: undefined; failure: string; exit?: Exit };

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** How much the answer to a ping looks like that of an MCP endpoint. */
function knock(url: URL): Promise<'surely' | 'perhaps' | undefined> {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise((resolve) => {
    const sent = request(url, { method: 'POST', headers, agent: false, signal: AbortSignal.timeout(ANSWER_MS) });
    sent.on('error', () => resolve(undefined)).end(PING);
    sent.on('response', (response) => {
      response
        .on('error', () => {})
        .on('close', () => resolve(NOT_HERE.includes(response.statusCode ?? 0) ? undefined : 'perhaps'));
      response.on('data', (chunk: Buffer) => {
        if (!chunk.includes('"jsonrpc"')) return;
        resolve('surely');
        sent.destroy();
      });
    });
  });
}

/** Only addresses at which the child's own processes listen are tried. */
export async function detect(
  command: string[],
  launch: Launch & { path?: string },
  log: LogTail,
  { startTimeoutMs, signal }: OpenOptions,
): Promise<Found> {
  const deadline = now() + startTimeoutMs;
  const answered = new AbortController();
  let output = '';
  let exit: Exit | undefined;
  const onStdout = (chunk: Buffer): void => {
    if (answered.signal.aborted) return;
    output = output.slice(-(2 ** 16)) + chunk;
    // A server that logs what it reads would echo a request, which has no result or error.
    if (output.includes('"jsonrpc"') && /"(result|error)"\s*:/.test(output) && !listens) answered.abort();
    else log.write(String(chunk));
  };
  let listens = false;
  const child = startChild(command, { ...launch, log, onStdout });
  void child.exited.then((result) => {
    exit = result;
  });
  // A server of either era answers one of these, if only with an error.
  child.write(`${PING}\n${INITIALIZE}\n`);

  const origins = new Set<string>();
  const paths = launch.path ? [launch.path] : USUAL_PATHS;
  let likely: { url: URL; since: number } | undefined;
  const serving = (url: URL): Found => {
    listens = true;
    return { serves: 'http', child, url };
  };
  // A program that exits with 0 may have left its server running in the background.
  while (!signal?.aborted && now() < deadline && !(exit && (exit.code !== 0 || !child.isAlive()))) {
    await sleep(POLL_MS, undefined, { signal: answered.signal }).catch(() => undefined);
    if (answered.signal.aborted) break;
    for (const { host, port } of await child.listeners()) {
      origins.add(`http://${host}:${port}`);
      for (const url of paths.map((path) => new URL(`http://${host}:${port}${path}`))) {
        const look = await knock(url);
        if (look === 'surely') return serving(url);
        if (!look) continue;
        likely ??= { url, since: now() };
      }
    }
    if (likely && now() - likely.since > DOUBT_MS) break;
  }
  if (answered.signal.aborted) return { serves: 'stdio', child };
  if (likely && !exit) return serving(likely.url);
  const ended = exit;
  await child.stop();
  if (signal?.aborted) return { failure: 'was interrupted' };
  if (ended) return { failure: ended.description + (ended.code === 0 ? ' without serving' : ''), exit: ended };
  const [origin] = origins;
  return {
    failure: origin
      ? `listens at ${origin}, but has no MCP endpoint at ${paths.join(', ')}; name its path with --path. The old HTTP+SSE transport is not tested`
      : `neither answered on stdio nor opened a port within ${startTimeoutMs} ms; --start-timeout gives it longer`,
  };
}
