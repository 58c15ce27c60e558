// A hop that holds each POST and its reply whole, and has one fault in what it does with them.
// In front of the origin it is a proxy. Behind the reference gateway, it gives the gateway that fault.
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { runOptionsOf } from '../../src/config/resolve.ts';
import { replayThroughProxy } from '../../src/jobs/proxy/run.ts';
import { isObject, jsonText, parseJson } from '../../src/model/json.ts';
import { readSse } from '../../src/transport/sse.ts';
import { asAliceAndBob, CORPUS_CASES, freePorts, judgedGateway, referenceSettings, UNPINNED } from '../gateway/rig.js';
import { listenOn, startGateway } from '../support/gateway.js';
import { seal } from '../support/seal.js';

const unframed = ({ 'content-length': _, 'transfer-encoding': __, ...headers }) => headers;

/** The texts of the messages in a reply. */
export function read(bytes, type) {
  if (!/^text\/event-stream/i.test(type)) return [String(bytes)];
  const texts = [];
  readSse(({ data }) => data && texts.push(data))(String(bytes));
  return texts;
}

/**
 * `request(bytes)` and `reply(text, asked)` return what is passed on, or a status to answer with.
 * A reply that `reply` returns nothing for is never answered. `read` replaces the reading of replies.
 */
export function startHop(port, fault) {
  return listenOn(async (incoming, response) => {
    const { method, url: path } = incoming;
    const asked = await buffer(incoming);
    const body = fault.request?.(asked) ?? asked;
    if (typeof body === 'number') return response.writeHead(body).end();
    const headers = unframed(incoming.headers);
    const outgoing = request({ host: '127.0.0.1', port, method, path, headers }, async (reply) => {
      const [type = '', head] = [reply.headers['content-type'], unframed(reply.headers)];
      const message = parseJson(String(asked));
      if (!/^tools\//.test(message?.method)) return reply.pipe(response.writeHead(reply.statusCode, head));
      const bytes = await buffer(reply).catch(() => Buffer.alloc(0));
      const [text = ''] = (fault.read ?? read)(bytes, type);
      const passed = fault.reply ? fault.reply(text, message) : text;
      if (typeof passed === 'number') response.writeHead(passed).end();
      else if (passed !== undefined)
        response
          .writeHead(reply.statusCode === 202 ? 200 : reply.statusCode, { ...head, 'content-type': 'application/json' })
          .end(passed);
    });
    response.on('close', () => response.writableEnded || outgoing.destroy());
    outgoing.on('error', () => response.destroy()).end(body);
  });
}

export async function throughProxy(fault, choices = {}) {
  const [originPort] = await freePorts(1);
  const { url, close } = await startHop(originPort, fault);
  const options = runOptionsOf({ kind: 'http', url }, { only: ['proxy-payload-*'], ...choices }, {}, []);
  return (await seal(await replayThroughProxy(options, { originPort, idle: 0 }).finally(close))).evidence;
}

export async function throughGateway(fault, { legacyBackend, ...choices } = {}) {
  const backendPorts = await freePorts(1);
  const hop = await startHop(backendPorts[0], fault);
  const settings = referenceSettings([new URL(hop.url).port], { legacyBackend });
  const { url, tokens, close } = await startGateway({ ...settings, replace: UNPINNED.replace });
  const only = CORPUS_CASES;
  const run = judgedGateway(url, { backendPorts, legacyBackend }, { ...asAliceAndBob(tokens), only, ...choices });
  return (await seal((await run.finally(() => Promise.all([close(), hop.close()]))).recording)).evidence;
}

/** Calls `visit` on each object within a value. */
export function walk(value, visit) {
  if (isObject(value)) visit(value);
  if (typeof value === 'object' && value) for (const member of Object.values(value)) walk(member, visit);
}

export const editing = (edit) => (text) => {
  const message = parseJson(String(text));
  if (!message) return text;
  edit(message);
  return jsonText(message);
};

export const onResult = (edit) => ({ reply: editing(({ result }) => result && edit(result)) });

export const onSchemas = (edit) =>
  onResult(({ tools = [] }) => {
    for (const tool of tools.filter(({ name }) => name.startsWith('payload_'))) edit(tool.inputSchema);
  });

export const failuresIn = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'policy' || severity === 'error');
