// The reference server with hooks on its wire. A mutation is an object; every member is optional:
//
//   options                 for the reference server: `legacy`, `tokens`, `wrap` and so on
//   before(call)            edits the request in place, or calls `call.answer(…)` or `call.ignore()` instead of serving it
//   edit(message, call)     edits each message of the reply in place
//   results[method](result, call)   the same, for the results of one method
//   emit(message, call)     returns a list of what goes out in place of a message: messages, text or bytes
//   head(call)              edits `call.reply` just before the status and headers go out
//   priming(text, call)     returns what goes out in place of an SSE event without a message
//   deaf                    HTTP: the server does not notice that the client has gone
//   alsoListensOn           HTTP: a second loopback address on which the port is open
//   lingers                 stdio: the process stays when its input closes
//   greeting                stdio: text written at start-up
//
// A `call` holds the request as the server will see it (`httpMethod`, `url`, `headers` by lower-case name, `message`,
// and `body` for text that is not JSON), shortcuts (`method`, `params`, `meta`, `id`, `tool`), the request as it was
// `sent`, a `connection` object for state, `push(…outputs)` to add to its reply at any time, and `reply`:
//
//   status, headers         by lower-case name
//   stream                  whether it is SSE; set it to change the framing
//   body                    text or bytes that replace a body which is no stream
//   frame(text)             wraps one SSE event or stdout line
//   end                     'hold' or 'reset', for a reply that does not end properly; on stdio 'reset' ends the process
//
// Over HTTP it also has `rawHeaders`, and `closed`, which resolves to whether the reply was finished.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { createInterface } from 'node:readline';
import { PassThrough, Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { parseJson } from '../../src/model/json.ts';
import { MetaKey } from '../../src/protocol/constants.ts';
import { referenceListener, serveReferenceStdio } from '../../src/reference/server/index.ts';

const isRaw = (output) => typeof output === 'string' || Buffer.isBuffer(output);
const bytesOf = (output) => Buffer.from(isRaw(output) ? output : JSON.stringify(output));

class Call {
  reply = { status: 200, headers: {}, stream: undefined };

  constructor(body, connection, http = {}) {
    Object.assign(this, { body, connection, message: parseJson(body), headers: {}, ...http });
    this.sent = { message: parseJson(body), headers: { ...this.headers } };
    this.id = this.message?.id;
    this.method = this.message?.method;
    this.params = this.message?.params ?? {};
    this.meta = this.params._meta ?? {};
    this.tool = this.method === 'tools/call' ? this.params.name : undefined;
  }

  /** Answers in the server's place with `{result}`, `{error}`, other messages, text, or (`[]`) nothing. */
  answer(outputs, status = 200, headers = {}) {
    const whole = (output) => (output.result || output.error ? { jsonrpc: '2.0', id: this.id, ...output } : output);
    this.answered = [outputs].flat().map(whole);
    const type = this.answered.length > 0 && { 'content-type': 'application/json' };
    Object.assign(this.reply, { status, headers: { ...type, ...headers } });
    this.reply.stream ??= this.answered.length > 1;
  }

  /** Never answers. */
  ignore() {
    this.ignored = true;
  }

  get text() {
    return this.message === undefined ? this.body : JSON.stringify(this.message);
  }
}

function mutate({ edit, results = {}, emit }, message, call) {
  edit?.(message, call);
  if (message.result && Object.hasOwn(results, call.method)) results[call.method](message.result, call);
  return emit?.(message, call) ?? [message];
}

/** Writes a reply to the real client. A reply that is no stream is held back until it is whole. */
class Outlet {
  #held = [];

  constructor(mutation, call, response) {
    Object.assign(this, { mutation, call, response });
  }

  head() {
    const { reply } = this.call;
    if (this.response.headersSent) return;
    delete reply.headers['content-length'];
    if (reply.stream) reply.headers = { 'x-accel-buffering': 'no', ...reply.headers };
    if (reply.stream || reply.headers['content-type'] === 'text/event-stream')
      reply.headers['content-type'] = reply.stream ? 'text/event-stream' : 'application/json';
    this.mutation.head?.(this.call);
    this.response.writeHead(reply.status, reply.headers);
    if (reply.stream) this.response.flushHeaders();
  }

  send(outputs) {
    const { reply } = this.call;
    if (this.response.writableEnded) return;
    if (!reply.stream) return void this.#held.push(...outputs);
    this.head();
    for (const bytes of [...this.#held.splice(0), ...outputs].map(bytesOf)) {
      const event = reply.frame?.(String(bytes)) ?? Buffer.concat(['data: ', bytes, '\n\n'].map(bytesOf));
      this.response.write(event);
    }
  }

  end() {
    const { call, response } = this;
    this.head();
    if (call.reply.stream) this.send([]);
    else response.write(call.reply.body ?? Buffer.concat(this.#held.map(bytesOf)));
    if (call.reply.end === 'reset') response.write('', () => response.destroy());
    else if (call.reply.end !== 'hold') response.end();
  }
}

/** As much of a `ServerResponse` as the reference server uses. */
class Intercept extends EventEmitter {
  headersSent = false;
  writableEnded = false;
  destroyed = false;

  constructor(outlet) {
    super();
    this.outlet = outlet;
    this.reply = outlet.call.reply;
    outlet.response.on('close', () => {
      this.destroyed = true;
      if (!outlet.mutation.deaf) this.emit('close');
    });
  }

  setHeader(name, value) {
    this.reply.headers[name.toLowerCase()] = value;
  }

  writeHead(status, headers = {}) {
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, value);
    this.reply.status = status;
    this.isStream = this.reply.headers['content-type'] === 'text/event-stream';
    this.reply.stream ??= this.isStream;
    this.headersSent = true;
    return this;
  }

  flushHeaders() {
    this.outlet.head();
  }

  write(text) {
    const { mutation, call, response } = this.outlet;
    const message = parseJson(this.isStream ? (/^data: (.*)$/m.exec(text)?.[1] ?? '') : text);
    if (message !== undefined) return this.outlet.send(mutate(mutation, message, call));
    if (!this.isStream) return this.outlet.send([text]);
    // An event without a message, such as the one that primes a legacy stream.
    if (!this.reply.stream) return;
    this.outlet.head();
    response.write(mutation.priming?.(text, call) ?? text);
  }

  end(text) {
    if (text) this.write(text);
    this.writableEnded = true;
    this.outlet.end();
  }
}

/** A Node request listener. Every call that it receives is added to `calls`. */
export function mutantHandler(mutation = {}, calls = []) {
  const listener = referenceListener(mutation.options);
  const connections = new WeakMap();
  return async (request, response) => {
    const { socket, method: httpMethod, url, rawHeaders } = request;
    if (!connections.has(socket)) connections.set(socket, {});
    const headers = Object.fromEntries(
      Object.entries(request.headersDistinct).map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
    );
    const body = await readText(request).catch(() => '');
    const closed = new Promise((resolve) => response.on('close', () => resolve(response.writableEnded)));
    const call = new Call(body, connections.get(socket), { httpMethod, url, headers, rawHeaders, closed });
    const outlet = new Outlet(mutation, call, response);
    call.push = (...outputs) => outlet.send(outputs);
    calls.push(call);
    await mutation.before?.(call);
    if (call.ignored) return;
    if (call.answered) {
      outlet.send(call.answered);
      return outlet.end();
    }
    const distinct = Object.entries(call.headers).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, [value].flat()]],
    );
    const forwarded = Object.assign(Readable.from([Buffer.from(call.text)]), {
      socket,
      method: call.httpMethod,
      url: call.url,
      headers: Object.fromEntries(distinct.map(([name, values]) => [name, values.join(', ')])),
      headersDistinct: Object.fromEntries(distinct),
    });
    listener(forwarded, new Intercept(outlet));
  };
}

async function serveLines(mutation, socket, calls) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const connection = {};
  const own = [];
  const write = (call, outputs) => {
    for (const bytes of outputs.map(bytesOf))
      socket.write(call.reply.frame?.(String(bytes)) ?? Buffer.concat([bytes, Buffer.from('\n')]));
    if (call.reply.end === 'reset') socket.end();
  };
  const causeOf = ({ id, params }) =>
    own.findLast(({ message, meta }) =>
      params?.progressToken === undefined
        ? message?.id !== undefined && message.id === (id ?? params?._meta?.[MetaKey.subscriptionId])
        : meta.progressToken === params.progressToken,
    ) ??
    own.findLast(({ method, id }) => method === undefined || id !== undefined) ??
    own.at(-1);
  createInterface({ input: output }).on('line', (line) => {
    const message = JSON.parse(line);
    const call = message.id === null ? (own.findLast(({ id }) => !(id >= 1000)) ?? own.at(-1)) : causeOf(message);
    write(call, mutate(mutation, message, call));
  });
  if (mutation.greeting) socket.write(mutation.greeting);
  const served = serveReferenceStdio(mutation.options, input, output);
  const lines = createInterface({ input: socket }).on('error', () => {});
  lines.on('line', (line) => {
    const call = new Call(line, connection);
    call.push = (...outputs) => write(call, outputs);
    own.push(call);
    calls.push(call);
    mutation.before?.(call);
    if (call.answered) write(call, call.answered);
    else if (!call.ignored) input.write(`${call.text}\n`);
  });
  await new Promise((resolve) => socket.on('end', resolve).on('close', resolve));
  input.end();
  await served;
  if (!mutation.lingers) setImmediate(() => socket.end());
}

// The child only relays bytes, so that a mutation can be a closure in the test.
const RELAY = `const socket = require('node:net').connect({ port: process.argv[1], host: '127.0.0.1', noDelay: true });
process.stdin.pipe(socket).on('end', () => process.stdout.write('', () => process.exit())).pipe(process.stdout);`;

/** Starts a mutant over `in-process`, `http` or `stdio`. Returns `{target, calls, close}`, and `url` or `command`. */
export async function startMutant(mutation = {}, transport = 'http') {
  const calls = [];
  if (transport === 'in-process')
    return { target: { kind: transport, handler: mutantHandler(mutation, calls) }, calls, close() {} };
  const server =
    transport === 'http'
      ? createServer(mutantHandler(mutation, calls))
      : createSocketServer({ allowHalfOpen: true, noDelay: true }, (socket) => serveLines(mutation, socket, calls));
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const second = mutation.alsoListensOn && createSocketServer((socket) => server.emit('connection', socket));
  if (second) await once(second.listen(port, mutation.alsoListensOn), 'listening');
  const place =
    transport === 'http'
      ? { url: `http://127.0.0.1:${port}/mcp` }
      : { command: [process.execPath, '-e', RELAY, String(port)] };
  const close = () => {
    for (const socket of sockets) socket.destroy();
    server.close();
    second?.close();
  };
  return { target: { kind: transport, ...place }, ...place, calls, close };
}
