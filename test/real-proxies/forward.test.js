import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { referenceListener } from '../../src/reference/server/index.ts';
import { runCli, scratch } from '../support/cli.js';
import { eventually, faultsIn, fixture, freePort, listen, pem } from '../transport/support.js';

/** Starts a Squid that alone knows mcp.test, and opens tunnels to one of its ports. */
async function squid(allowedPort) {
  const port = await freePort();
  const folder = scratch({ hosts: '127.0.0.1 mcp.test\n' });
  // Started by root, Squid works as another user.
  chmodSync(folder, 0o755);
  const settings = `http_port 127.0.0.1:${port}
hosts_file ${join(folder, 'hosts')}
dns_nameservers 127.0.0.1
udp_incoming_address 127.0.0.1
visible_hostname localhost
acl allowed port ${allowedPort}
http_access allow CONNECT allowed
http_access deny all
pinger_enable off
pid_filename none
access_log none
cache_log /dev/null
`;
  writeFileSync(join(folder, 'conf'), settings);
  const child = spawn('squid', ['-N', '-n', `test${port}`, '-f', join(folder, 'conf')], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child, 'spawn');
  await eventually(() => once(connect(port, '127.0.0.1').end(), 'connect'));
  return `http://127.0.0.1:${port}`;
}

test('a run passes through Squid, and has no verdict where Squid refuses', async () => {
  const keys = { cert: pem('named'), key: pem('named-key') };
  const port = await listen(createServer(keys, referenceListener({ allowedHosts: ['mcp.test'] })));
  const proxy = await squid(port);
  const env = { https_proxy: '', HTTPS_PROXY: proxy, no_proxy: '', NO_PROXY: '' };
  const runAt = (at) => runCli(['run', `https://mcp.test:${at}/mcp`, '--ca', fixture('tls/named.pem')], { env });

  const passed = await runAt(port);
  expect([passed.code, faultsIn(passed.evidence)], passed.stdout).toEqual([0, []]);
  expect(passed.evidence.notes).toContainEqual(expect.stringContaining(`through the proxy ${proxy}`));

  const refused = await runAt(await freePort());
  expect([refused.code, refused.evidence.findings]).toEqual([3, []]);
  expect(refused.evidence.exchanges[0].endDetail).toContain('answered CONNECT with HTTP 403');
});
