// The program that loads a target's module. In a process of its own, the module cannot exit, move or block ours.
import type { Server } from 'node:http';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../model/errors.ts';
import { dialServer, serverFor } from './server.ts';
import { type Packet, Tunnel } from './tunnel.ts';

/** The host's first message. Packets follow it. */
export type Loaded = { serves: boolean } | { error: string };

// The module must not take our channel for that of a process manager.
const toParent = process.send?.bind(process);
process.send = undefined;
const send = (message: Loaded | Packet): void => void toParent?.(message, () => {});
const log = console.error;
const exit = process.exit.bind(process);

async function importFile(file: string): Promise<unknown> {
  const url = pathToFileURL(file).href;
  if (!/\.[cm]?tsx?$/i.test(file)) return import(url);
  const { createJiti } = await import('jiti');
  return createJiti(url).import(file);
}

async function serverIn(file: string): Promise<Server | undefined> {
  const loaded = (await importFile(file)) as { default?: { default?: unknown } };
  // CommonJS compiled from a module nests its default export once more.
  return serverFor(loaded?.default, log) ?? serverFor(loaded?.default?.default, log) ?? serverFor(loaded, log);
}

function serve(server: Server): void {
  const tunnels = new Map<number, Tunnel>();
  const open = (id: number): Tunnel => {
    const [tunnel, socket] = [new Tunnel(id, send), dialServer(server)];
    tunnels.set(id, tunnel);
    tunnel.pipe(socket).pipe(tunnel);
    return tunnel.once('close', () => socket.destroy());
  };
  process.on('message', (packet: Packet) => {
    if (packet.kind !== 'end') (tunnels.get(packet.id) ?? open(packet.id)).receive(packet);
    else {
      tunnels.get(packet.id)?.destroy();
      tunnels.delete(packet.id);
    }
  });
}

process.on('uncaughtException', (error) => log('Uncaught', error));
// The module first learns of the last disconnects. A proper exit also lets coverage tools write their files.
for (const event of ['disconnect', 'SIGTERM']) process.on(event, () => setImmediate(() => exit()));

try {
  const server = await serverIn(process.argv.pop() as string);
  if (server) serve(server);
  send({ serves: server !== undefined });
} catch (error) {
  send({ error: messageOf(error) });
}
