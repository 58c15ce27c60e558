import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the range from which the system hands out ports, so that no other socket gets one before the program binds it.
const [FIRST, COUNT] = [12_000, 20_000];
let offset = randomInt(COUNT);

/** A free loopback port, for a program that cannot choose its own. */
export async function freePort() {
  const port = FIRST + (offset++ % COUNT);
  // The UDP port of the same number stays bound for a while, so that no other worker picks this one.
  const claim = createSocket('udp4').unref();
  const server = createServer();
  try {
    await once(claim.bind(port, '127.0.0.1'), 'listening');
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    claim.close();
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  setTimeout(() => claim.close(), 60_000).unref();
  await once(server.close(), 'close');
  return port;
}
