import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { runOptionsOf, secretsOf } from '../../src/config/resolve.ts';
import { seal } from '../../src/evidence/seal.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { replayServer } from '../../src/jobs/server/run.ts';
import { updatingCases } from '../../src/jobs/server/update-cases.ts';
import { BIN, ROOT, scratch, startCli } from '../support/cli.js';
import { serveTickets, TOKENS } from './tickets.js';

export const STDIO = [process.execPath, join(ROOT, 'test/goldens/tickets-stdio.js')];
export const bearer = (caller) => ({ Authorization: `Bearer ${TOKENS[caller] ?? caller}` });
export const FACTS = {
  secondIdentity: { headers: bearer('viewer') },
  tools: { create_ticket: {}, add_comment: {}, close_ticket: {}, book_visit: {}, cancel_visit: {}, lend_key: {} },
};
export const CONFIG = JSON.stringify({ headers: bearer('admin'), ...FACTS });

export const textsIn = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));

async function connected(era, transport) {
  const client = new Client(
    { name: 'test', version: '1' },
    era === 'modern' ? { versionNegotiation: { mode: 'auto' } } : {},
  );
  await client.connect(transport);
  return client;
}

export const connect = (era, url, caller) =>
  connected(
    era,
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: caller && bearer(caller) } }),
  );

/** A morning at the desk. */
async function work(admin, viewer) {
  const call = (client, name, given = {}, options = undefined) => client.callTool({ name, arguments: given }, options);
  await admin.listTools();
  await call(admin, 'list_tickets');
  await call(admin, 'get_ticket', { id: 'tk_200b' });
  await call(admin, 'report', {}, { onprogress() {} });
  const { content } = await call(admin, 'create_ticket', { title: 'Door stuck' });
  const [id] = /tk_\w+/.exec(content[0].text);
  await call(admin, 'add_comment', { id, text: 'Looking into it' });
  if (viewer) await call(viewer, 'close_ticket', { id: 'tk_100a' });
  await call(viewer ?? admin, 'get_ticket', { id });
  await call(admin, 'close_ticket', { id });
  await call(admin, 'list_tickets');
}

/** Records over HTTP while `use` is given the URL for clients. Returns the folder. */
export async function recordHttp(use, { config = CONFIG, folder = scratch(), build } = {}) {
  const server = await serveTickets(build);
  const command = startCli(['record', server.url, '--out', folder], { cwd: scratch({ 'mcp-conform.yaml': config }) });
  const [url] = await command.waitFor(/http:\S+/);
  await use(url);
  await command.stop('SIGINT');
  server.close();
  return folder;
}

export async function recordMorning(era, over, options) {
  if (over === 'http') {
    return recordHttp(async (url) => {
      const clients = [await connect(era, url, 'admin'), await connect(era, url, 'viewer')];
      for (const caller of [undefined, 'stolen-1234']) await connect(era, url, caller).catch(() => {});
      await work(...clients);
      for (const client of clients) await client.close();
    }, options);
  }
  const folder = scratch();
  const args = [BIN, 'record', '--out', folder, '--stdio', '--', ...STDIO];
  const client = await connected(era, new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
  await work(client);
  await client.close();
  return folder;
}

/** Replays a folder on a fresh start of the desk, as `run --cases --only-cases` does. */
export async function replay(
  folder,
  { era = 'modern', over = 'http', update = false, build, facts = FACTS, ...given } = {},
) {
  const server = over === 'http' ? await serveTickets(build) : undefined;
  const target = server ? { kind: 'http', url: server.url } : { kind: 'stdio', command: STDIO };
  const choices = { cases: [folder], onlyCases: true, era: era === 'modern' ? 'strict' : era, ...given };
  const headers = server ? Object.entries(bearer('admin')) : [];
  const secrets = secretsOf(choices, facts, headers);
  const outcome = { server };
  const plain = {
    secrets,
    signal: new AbortController().signal,
    runOptions: () => ({
      ...runOptionsOf(target, choices, facts, headers),
      onSecret: (value) => secrets.values.push(value),
    }),
    async finish(recording, afterwards) {
      outcome.evidence = seal(recording, await loadJudge('run'), { secrets }).evidence;
      outcome.said = (await afterwards?.(outcome.evidence))?.text;
    },
  };
  const invocation = update ? updatingCases(plain) : plain;
  await invocation.finish(await replayServer(invocation.runOptions()).finally(() => server?.close()));
  const { verdict, reason, findings } = outcome.evidence;
  return { ...outcome, verdict, reason, failures: findings.filter(({ severity }) => severity === 'error') };
}
