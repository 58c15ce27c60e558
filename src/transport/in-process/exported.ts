// Serves a module's McpServer with the SDK that made it. Runs in the host's process.
import { createRequire } from 'node:module';
import { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { compilerFor, importFile } from './load.ts';

interface SdkServer {
  connect(transport: unknown): Promise<void>;
  setRequestHandler?: unknown;
  /** The low-level server inside an McpServer. */
  server?: SdkServer;
}
type Factory = (context?: object) => unknown;
interface Sdk {
  createMcpHandler?(factory: Factory): unknown;
  serveStdio?(factory: Factory, options: object): unknown;
  StdioServerTransport: new (input: unknown, output: unknown) => unknown;
}

/** For 2.x and 1.x: the module with the class `Server`, and the one for stdio. */
const SDKS = [
  ['@modelcontextprotocol/server', '@modelcontextprotocol/server/stdio'],
  ['@modelcontextprotocol/sdk/server/index.js', '@modelcontextprotocol/sdk/server/stdio.js'],
] as const;

const LINES_TO_ADD = `To serve one, put this in a file beside it and test that file:
  import { serveStdio } from '@modelcontextprotocol/server/stdio';
  serveStdio(() => createServer(/* its arguments */));
With the 1.x SDK:
  import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
  await server.connect(new StdioServerTransport());
To test an HTTP handler instead, make it the default export.`;

/** The server that a value is, or that it holds as in `{ server, cleanup }`. */
function serverOf(value: unknown): SdkServer | undefined {
  return [value, (value as SdkServer | undefined)?.server].find((each): each is SdkServer => {
    const one = each as SdkServer | undefined;
    return typeof one?.connect === 'function' && typeof (one.server ?? one).setRequestHandler === 'function';
  });
}

/** Only a function that plainly makes a server is called, since another export may do anything. */
export function looksLikeFactory(value: unknown): value is Factory {
  if (typeof value !== 'function') return false;
  const source = String(value);
  if (/^class\b|handleRequest|Response\b|Transport\b|\.(listen|fetch)\(/.test(source)) return false;
  const maker = /\b(create|build|make|get|new)\w*(Server|Mcp)\b/i;
  return maker.test(value.name) || /new [\w$.]*Server\(/.test(source) || (value.length === 0 && maker.test(source));
}

export async function madeBy(factory: Factory, context: object = {}): Promise<SdkServer | undefined> {
  return serverOf(await (factory.length === 0 ? factory() : factory(context)));
}

async function sdkOf(server: SdkServer, file: string): Promise<Sdk | undefined> {
  const compiler = await compilerFor(file);
  const imported = (name: string) => import(compiler.esmResolve(name, pathToFileURL(file).href));
  for (const load of [imported, createRequire(file)])
    for (const [core, stdio] of SDKS) {
      const sdk = await (async () => load(core))().catch(() => undefined);
      if (sdk && (server.server ?? server) instanceof sdk.Server) return { ...sdk, ...(await load(stdio)) };
    }
  return undefined;
}

async function exportsOf(file: string): Promise<unknown[]> {
  const loaded = (await importFile(file)) as { default?: object };
  return [...new Set([loaded.default, ...Object.values({ ...loaded.default, ...loaded })])];
}

/** The 2.x SDK's HTTP handler for the module's factory. It needs a new server for each request. */
export async function handlerOfFactory(file: string): Promise<unknown> {
  for (const factory of (await exportsOf(file)).filter(looksLikeFactory)) {
    const server = await madeBy(factory).catch(() => undefined);
    if (!server || server === (await madeBy(factory))) continue;
    return (await sdkOf(server, file))?.createMcpHandler?.((context) => madeBy(factory, context));
  }
  return undefined;
}

/** Serves over stdio. Resolves to what the user should do, if the module exports no server that can be served. */
export async function serveExported(file: string): Promise<string | undefined> {
  // The module was not written for stdio, so what it prints must not count as messages.
  const write = process.stdout.write.bind(process.stdout);
  const output = new Writable({ write: (chunk, _, done) => void write(chunk, done) });
  process.stdout.write = process.stderr.write.bind(process.stderr);

  const values = await exportsOf(file);
  const instance = values.map(serverOf).find(Boolean);
  const causes: string[] = [];
  for (const factory of [...values.filter(looksLikeFactory), () => instance]) {
    const server = await madeBy(factory).catch((error) => void causes.push(`${factory.name}() failed: ${error}`));
    const sdk = server && (await sdkOf(server, file));
    if (!sdk) continue;
    const transport = new sdk.StdioServerTransport(process.stdin, output);
    process.stdin.once('end', () => output.end(() => process.exit()));
    if (sdk.serveStdio) sdk.serveStdio((context) => madeBy(factory, context), { transport });
    else await server.connect(transport);
    return undefined;
  }
  return [
    ...causes,
    'It exports no McpServer of an SDK that is installed beside it, and no factory of one.',
    LINES_TO_ADD,
  ].join('\n');
}
