import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { backendUrl, freePorts, portFlags, referenceSettings, suiteConfig } from '../gateway/rig.js';
import { BIN, runCli, scratch, startCli } from '../support/cli.js';
import { gatewayConfig, listenOn } from '../support/gateway.js';

describe('the reference gateway, served from its config file', () => {
  it('passes gateway and run under the hardened profile', async () => {
    const [port, ...ports] = await freePorts(3);
    const url = backendUrl(port);
    const { config, tokens } = await gatewayConfig({ audience: url, ...referenceSettings(ports) });
    const cwd = scratch({ 'gateway.json': JSON.stringify(config), 'mcp-conform.yaml': suiteConfig(tokens) });
    const start = ['--start', `node "${BIN}" serve gateway --config gateway.json --port ${port}`];

    const suite = await runCli(['gateway', url, ...portFlags(ports), ...start], { cwd });
    expect(suite.evidence.findings).toEqual([]);
    expect(suite.code).toBe(0);
    expect(suite.stdout).toContain('beta.conform_search');
    expect(suite.stdout + JSON.stringify(suite.evidence)).not.toMatch(/backend-credential|eyJhbGci/);
    expect((await runCli(['verify', join(suite.out, 'evidence.json')])).code).toBe(0);
    expect(suite.evidence.redactionEffects).toEqual([]);

    await startCli(['gateway', '--backends-only', ...portFlags(ports)], { out: false }).waitFor(/beta http/);
    const run = await runCli(['run', url, ...start], { cwd });
    expect(run.evidence.findings).toEqual([]);
    expect(run.code).toBe(0);
  });

  it('takes the pins that --print-pins gives', async () => {
    const { alpha, beta } = JSON.parse((await runCli(['gateway', '--print-pins'])).stdout);
    const { backends } = referenceSettings([1, 2]);
    expect([alpha.tools, beta.tools]).toEqual([backends.alpha.pins, backends.beta.pins]);
  });
});

describe('there is no verdict', () => {
  const against = async (url, ...flags) =>
    runCli(['gateway', url, ...portFlags(await freePorts()), '--wait', '300', ...flags]);

  it('on a sound server that reaches no backend', async () => {
    const [url] = await startCli(['serve']).waitFor(/http:\S+/);
    const { code, evidence } = await against(url);
    expect(code).toBe(3);
    expect(evidence.reason).toMatch(/no backend was reached: point the gateway at http/);
  });

  it('on a closed port', async () => {
    expect((await against(backendUrl((await freePorts(1))[0]))).code).toBe(3);
  });

  it('on a gateway that quits over the shared tool name, and its last words are shown', async () => {
    const quits = `node -e "console.error('duplicate tool' + ' conform_search'); process.exit(1)"`;
    const { code, stdout } = await against(backendUrl((await freePorts(1))[0]), '--start', quits);
    expect(code).toBe(3);
    expect(stdout).toContain('duplicate tool conform_search');
  });
});

describe('a usage error', () => {
  const URL = 'http://127.0.0.1:9/mcp';
  it.each([
    [[URL], 'give --backend-port once or twice'],
    [[URL, ...portFlags([9001, 9001])], 'different ports'],
    [portFlags([9001]), "give the gateway's URL"],
    [['./gateway.js', ...portFlags([9001])], 'is no URL'],
  ])('names its cause: %j', async (args, cause) => {
    expect(await runCli(['gateway', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });

  it('names a backend port that is taken', async () => {
    const { url, server, close } = await listenOn();
    const run = await runCli(['gateway', url, ...portFlags([server.address().port])]).finally(close);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('the port is in use') });
  });
});
