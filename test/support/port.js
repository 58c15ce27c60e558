import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the range from which the system hands out ports, so that no other socket gets one before the program binds it.
const [FIRST, COUNT] = [12_000, 20_000];
let offset = randomInt(COUNT);

/** A free loopback port, for a program that cannot choose its own. */
export async function freePort() {
  const port = FIRST + (offset++ % COUNT);
  const server = createServer();
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}
