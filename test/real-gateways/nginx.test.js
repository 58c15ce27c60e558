// Needs nginx.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { backendUrl, freePorts, portFlags, referenceSettings, suiteConfig } from '../gateway/rig.js';
import { ROOT, runCli, scratch, startCli } from '../support/cli.js';
import { gatewayConfig, startInstance } from '../support/gateway.js';

let instances;
let ports;
let judge;

beforeAll(async () => {
  const [front, ...backendPorts] = await freePorts(3);
  ports = portFlags(backendPorts);
  const url = backendUrl(front);
  const { config, tokens } = await gatewayConfig({ audience: url, ...referenceSettings(backendPorts) });
  instances = [await startInstance(config), await startInstance(config)];
  const conf = readFileSync(join(ROOT, 'examples/proxies/nginx.conf'), 'utf8')
    .replace('server 127.0.0.1:9000;', instances.map((instance) => `server ${new URL(instance.url).host};`).join(' '))
    .replace('127.0.0.1:8080', `127.0.0.1:${front}`);
  const cwd = scratch({ conf, 'mcp-conform.yaml': suiteConfig(tokens) });
  // Started by root, nginx works as another user.
  chmodSync(cwd, 0o755);
  const options = { cwd, env: { PATH: `${process.env.PATH}:/usr/sbin` } };
  judge = (command, ...flags) =>
    runCli([command, url, '--start', 'nginx -p "$PWD" -c conf -e stderr', ...flags], options);
});

afterAll(() => Promise.all(instances.map(({ close }) => close())));

function expectCleanPass({ code, evidence }) {
  expect(evidence.findings).toEqual([]);
  expect(code).toBe(0);
  for (const { audit } of instances) expect(audit.splice(0).map(({ method }) => method)).toContain('tasks/get');
}

it('two instances behind round-robin nginx pass gateway under the hardened profile', async () => {
  const run = await judge('gateway', ...ports);
  expectCleanPass(run);
  expect(
    run.evidence.results.filter(({ name, outcome }) => name.startsWith('gateway-') && outcome !== 'passed'),
    // Its pins keep out the tools that carry the schemas.
  ).toMatchObject([{ name: 'gateway-payload-schemas', outcome: 'not-applicable' }]);
});

it('and run', async () => {
  await startCli(['gateway', '--backends-only', ...ports], { out: false }).waitFor(/beta http/);
  expectCleanPass(await judge('run'));
});
