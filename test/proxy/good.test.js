import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { judgeRelay, placesOf, serve, startRelay } from './relay.js';

// test/slow/odd-proxies.test.js has more.
const GOOD = {
  'reformats JSON and SSE, rewrites Host and path, and compresses with a flush': [{ gzip: 'flush' }],
  'does so in the legacy era': [{ gzip: 'flush' }, { era: 'legacy' }],
  'does so under the hardened profile': [{}, { profile: 'hardened' }],
};

describe('a good proxy passes when it', () => {
  it.each(Object.entries(GOOD))('%s', async (_, [hooks, options]) => {
    const evidence = await judgeRelay(hooks, options);
    expect(placesOf(evidence)).toEqual([]);
    expect([evidence.verdict, evidence.reason]).toEqual(['pass', undefined]);
    expect(evidence.redactionEffects).toEqual([]);
  });
});

describe('the command', () => {
  it('keeps three views of each exchange, in evidence that verifies', async () => {
    const originPort = await freePort();
    const relay = await startRelay(originPort);
    const { code, evidence, out } = await runCli(['proxy', relay.url, '--origin-port', String(originPort)]);
    relay.close();
    expect(code).toBe(0);
    const own = evidence.results.filter(({ name }) => name.startsWith('proxy-'));
    expect(own.map(({ outcome }) => outcome)).toEqual(Array(16).fill('passed'));
    const { id, origin, response } = evidence.exchanges.find((exchange) => exchange.case === 'golden-discover');
    expect(origin[0].request.headers).toContainEqual(['x-forwarded-for', '192.0.2.1']);
    expect(response.headers).toContainEqual(['via', '1.1 relay']);
    expect(evidence.derived.hops[id].origin).toMatchObject({ route: '/inner/mcp', status: 200 });
    expect((await runCli(['verify', `${out}/evidence.json`])).code).toBe(0);
  });

  it('gives no verdict when a conforming server answers, but nothing reaches the origin', async () => {
    const server = await serve((await import('../../src/reference/server/index.ts')).default);
    const { code, stdout, evidence } = await runCli(['proxy', server.url, '--origin-port', String(await freePort())]);
    server.close();
    expect([code, stdout]).toEqual([3, expect.stringContaining('nothing reached the origin')]);
    expect(evidence.exchanges.length).toBeLessThan(200);
  });

  it('gives no verdict when the proxy forwards elsewhere, or the upstream is down', async () => {
    const [originPort, closed] = [String(await freePort()), await freePort()];
    const [astray, relay] = [await startRelay(closed), await startRelay(originPort)];
    const lost = await runCli(['proxy', astray.url, '--origin-port', originPort, '--timeout', '1000']);
    const down = await runCli([
      'proxy',
      relay.url,
      '--origin-port',
      originPort,
      '--upstream',
      `http://127.0.0.1:${closed}/mcp`,
    ]);
    for (const server of [astray, relay]) server.close();
    expect([lost.code, lost.evidence.reason]).toEqual([3, expect.stringMatching(/nothing reached the origin.*502/)]);
    expect([down.code, down.evidence.reason]).toEqual([3, expect.stringContaining('the upstream is unreachable')]);
  });

  it('names a mistake in its arguments', async () => {
    const taken = await serve();
    const mistakes = {
      '--origin-port': [taken.url],
      'in use': [taken.url, '--origin-port', String(taken.port)],
      circle: [taken.url, '--origin-port', '9', '--upstream', taken.url],
      "proxy's URL": ['--origin-port', '9'],
    };
    for (const [cause, args] of Object.entries(mistakes))
      expect(await runCli(['proxy', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    taken.close();
  });
});
