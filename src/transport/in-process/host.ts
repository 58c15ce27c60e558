// The program that loads a target's module. In a process of its own, the module cannot exit, move or block ours.
import { readFileSync } from 'node:fs';
import type { Server } from 'node:http';
import { messageOf } from '../../model/errors.ts';
import { STARTS_ITSELF } from '../resolve/ways.ts';
import { handlerOfFactory, looksLikeFactory, madeBy, serveExported } from './exported.ts';
import { importFile, runAsMain } from './load.ts';
import { dialServer, serverFor } from './server.ts';
import { type Packet, Tunnel } from './tunnel.ts';

/** Serve the module's handler or its factory to our parent, run the module as a program, or serve its McpServer over stdio. */
export type Task = 'handler' | 'factory' | 'main' | 'export';

/** The host's first message. Packets follow it. */
export type Loaded = { serves: boolean } | { error: string };

// The module must not take our channel for that of a process manager.
const toParent = process.send?.bind(process);
process.send = undefined;
const send = (message: Loaded | Packet): void => void toParent?.(message, () => {});
const log = console.error;
const exit = process.exit.bind(process);

const startsItself = (file: string): boolean => STARTS_ITSELF.test(readFileSync(file, 'utf8'));

/** A function that takes nothing, or only an object of options. */
const takesNoRequest = (value: unknown): boolean =>
  typeof value === 'function' &&
  /^[\w\s$]*\(\s*(\)|\{[^}]*\}\s*[)=])/.test(String(value)) &&
  value.length < 2 &&
  !('fetch' in value);

/** A named export counts only if it is plainly a web app, and the module serves nothing else when it is run. */
function namedApp(file: string, loaded: object): unknown {
  if (startsItself(file)) return undefined;
  const { handler, app } = loaded as Record<string, { fetch?: unknown; listen?: unknown } | undefined>;
  return [app, handler].find((each) => each?.fetch ?? each?.listen);
}

async function serverIn(file: string): Promise<Server | undefined> {
  const loaded = (await importFile(file)) as { default?: { default?: unknown } };
  // A factory of servers is a function too, and would pass for a fetch handler.
  for (const value of [loaded?.default, loaded?.default?.default]) {
    if (looksLikeFactory(value) && (await madeBy(value).catch(() => takesNoRequest(value)))) return undefined;
    // So would a program's main function.
    if (takesNoRequest(value) && startsItself(file)) return undefined;
  }
  // CommonJS compiled from a module nests its default export once more.
  const server = serverFor(loaded?.default, log) ?? serverFor(loaded?.default?.default, log) ?? serverFor(loaded, log);
  return server ?? serverFor(namedApp(file, loaded ?? {}), log);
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

async function serveHandler(find: () => Promise<Server | undefined>): Promise<void> {
  process.on('uncaughtException', (error) => log('Uncaught', error));
  // The module first learns of the last disconnects. A proper exit also lets coverage tools write their files.
  const exitSoon = (): void => void setImmediate(() => exit());
  process.on('disconnect', exitSoon);
  // A module that listens for the signal has its own clean-up to finish.
  process.on('SIGTERM', () => (process.listenerCount('SIGTERM') > 1 ? process.channel?.unref() : exitSoon()));
  try {
    const server = await find();
    if (server) serve(server);
    send({ serves: server !== undefined });
  } catch (error) {
    send({ error: messageOf(error) });
  }
}

const [task, file] = process.argv.splice(2) as [Task, string];
if (task === 'handler') await serveHandler(() => serverIn(file));
else if (task === 'factory') await serveHandler(async () => serverFor(await handlerOfFactory(file), log));
else if (task === 'main') await runAsMain(file);
else {
  const advice = await serveExported(file);
  if (advice) process.stderr.write(`${advice}\n`, () => exit(1));
}
