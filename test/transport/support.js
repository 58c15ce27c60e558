import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/model/limits.ts';
import { openTransport } from '../../src/transport/open.ts';

export const PATIENT = { timeoutMs: 60_000 };

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

// Throwaway P-256 keys, valid for a century. The CA signed a certificate for 127.0.0.1 and one for "client";
// "named" is for mcp.test, and signs itself.
export const pem = (name) => readFileSync(fixture(`tls/${name}.pem`), 'utf8');

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

export async function open(target, { limits, ...options } = {}) {
  const transport = await openTransport(
    { stopMs: 1_000, ...target },
    {
      limits: { ...DEFAULT_LIMITS, ...limits },
      startTimeoutMs: 60_000,
      ...options,
    },
  );
  onTestFinished(() => transport.close());
  return transport;
}

export const post = (body = '{}', headers = []) => ({ method: 'POST', headers, body });

export const rpc = (method, id = 1, params = {}) => post(JSON.stringify({ jsonrpc: '2.0', id, method, params }));

export const ask = (transport, request = post(), options = PATIENT) => transport.connect().send(request, options).done;

/** The texts that came back, whether as a body or as events. */
export const texts = ({ response }) => response.events?.map(({ data }) => data) ?? [response.body];

export const faultsIn = ({ findings }) => findings.filter(({ severity }) => severity !== 'info');

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

export { freePort } from '../support/port.js';

export function folder(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'transport-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

/** A zombie is not running: in a container nobody may reap it. */
export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch (error) {
    if (error.status === 1) return false;
    throw error;
  }
}
