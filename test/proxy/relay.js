import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { createGzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import { runOptionsOf } from '../../src/config/resolve.ts';
import { replayThroughProxy } from '../../src/jobs/proxy/run.ts';
import { jsonText, parseJson } from '../../src/model/json.ts';
import { freePort } from '../support/port.js';
import { seal } from '../support/seal.js';

export async function serve(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  return {
    port,
    url: `http://127.0.0.1:${port}/mcp`,
    cut: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}

const FRAMING = ['connection', 'keep-alive', 'content-length', 'transfer-encoding'];
const unframed = (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => !FRAMING.includes(name)));

function relayStream(reply, out, call, hooks) {
  const write = ({ id, data }) => {
    const lines = data.split('\n').map((line) => `data:${line}\r\n`);
    out.write(`: keep-alive\r\n\r\n${id ? `id:${id}\r\n` : ''}${lines.join('')}\r\n`);
    if (hooks.gzip === 'flush') out.flush();
  };
  const parser = createParser({
    onEvent({ id, data }) {
      const message = parseJson(data);
      if (!message) return write({ id, data });
      hooks.message?.(message, call);
      for (const event of hooks.event?.({ id, message }, call) ?? [{ id, message }])
        write({ id: event.id, data: jsonText(event.message, 1) });
    },
  });
  // It also takes a byte order mark off.
  const decoder = new TextDecoder();
  reply.on('data', (bytes) => parser.feed(decoder.decode(bytes, { stream: true })));
  reply.on('end', () => out.end());
}

async function relayReply(reply, response, call, hooks) {
  const head = { status: reply.statusCode, headers: { ...unframed(reply.headers), via: '1.1 relay' } };
  if (!head.headers['content-type']?.toLowerCase().includes('event-stream') || hooks.buffers?.(call)) {
    head.body = Buffer.concat(await reply.toArray()).toString();
    const message = parseJson(head.body);
    if (message) hooks.message?.(message, call);
    if (message) head.body = jsonText(message, 2);
    hooks.response?.(head, call);
    return response.writeHead(head.status, head.headers).end(head.body);
  }
  hooks.response?.(head, call);
  response
    .writeHead(head.status, { ...head.headers, ...(hooks.gzip && { 'content-encoding': 'gzip' }) })
    .flushHeaders();
  const out = hooks.gzip ? createGzip() : response;
  if (hooks.gzip) out.pipe(response);
  if (hooks.idleMs) reply.setTimeout(hooks.idleMs, () => response.destroy());
  relayStream(reply, out, call, hooks);
}

/**
 * A proxy that parses and rewrites everything, and changes no meaning unless a hook does:
 * `request(call)` may edit the call or return its own reply, `response(head, call)` edits status, headers and body,
 * `message(message, call)` edits each message, and `event(event, call)` returns the events to send in its place.
 */
export function startRelay(originPort, hooks = {}, wrap = (listener) => listener) {
  const listener = async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const headers = { ...unframed(request.headers), host: 'backend.internal', 'x-forwarded-for': '192.0.2.1' };
    const call = { method: request.method, path: `/inner${request.url}`, headers, message: parseJson(body), body };
    const own = hooks.request?.(call);
    if (own) return response.writeHead(own.status, own.headers).end(own.body);
    const forward = (onReply) => {
      const { method, path, headers } = call;
      const outgoing = send({ port: originPort, host: '127.0.0.1', method, path, headers }, onReply);
      outgoing.on('error', () => response.headersSent || response.writeHead(502).end());
      if (!hooks.ignoresDisconnect) response.on('close', () => response.writableEnded || outgoing.destroy());
      outgoing.end(call.message === undefined ? body : jsonText(call.message, 1));
    };
    const relay = (reply) => relayReply(reply, response, call, hooks).catch(() => response.destroy());
    forward((reply) => (hooks.again?.(reply, call) ? reply.resume() && forward(relay) : relay(reply)));
  };
  return serve(wrap(listener));
}

/** The evidence of a proxy run through a relay with these hooks. The corpus takes long, so `skip: []` asks for it. */
export async function judgeRelay(hooks, { config, headers = [], facts = {}, ...choices } = {}) {
  const originPort = await freePort();
  const relay = await startRelay(originPort, hooks);
  const stop = hooks.start?.(originPort);
  try {
    const options = runOptionsOf(
      { kind: 'http', url: relay.url },
      { skip: ['proxy-payload-*'], ...choices },
      facts,
      headers,
    );
    const recording = await replayThroughProxy(options, { originPort, idle: 0, ...config });
    return (await seal(recording, { secrets: { headers } })).evidence;
  } finally {
    stop?.();
    relay.close();
  }
}

export const placesOf = ({ findings }) => [
  ...new Set(findings.filter(({ severity }) => severity !== 'info').map(({ rule, boundary }) => `${rule} ${boundary}`)),
];
