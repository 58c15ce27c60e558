// The wire floor: sends the requests of a run and judges nothing. node bench/floor.js <url> <requests.json> <at once>
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';

const [url, file, concurrency] = process.argv.slice(2);
const requests = JSON.parse(readFileSync(file, 'utf8'));
const agent = new Agent({ keepAlive: true });
const { host } = new URL(url);

/** Resolves to the status, once the reply has been read. */
function send({ method, headers, body = '', cancelled }) {
  // A flat list keeps repeated headers, but Node then adds none of its own.
  const lines = ['Host', host, 'Content-Length', Buffer.byteLength(body), ...headers.flat()];
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers: lines, agent }, (reply) => {
      reply.on('close', () => resolve(reply.statusCode)).resume();
      // The run closed this stream itself, since it never ends.
      if (cancelled) reply.once('data', () => reply.destroy());
    });
    // A Buffer, or Node would encode the headers as UTF-8 along with the text.
    outgoing.on('error', reject).end(Buffer.from(body));
  });
}

const queue = requests.values();
async function work() {
  for (const next of queue) {
    const status = await send(next);
    // Another status means other work for the server, and so an unfair floor.
    if (status !== next.status) console.log(`${next.case}: ${status}, but the run got ${next.status}`);
  }
}
await Promise.all(Array.from({ length: Number(concurrency) }, work));
agent.destroy();
