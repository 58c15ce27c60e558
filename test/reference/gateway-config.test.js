import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import weather from '../../examples/sdk-server/index.js';
import { UsageError } from '../../src/model/errors.ts';
import { loadGatewayConfig } from '../../src/reference/gateway/load.ts';
import { ROOT, runCli, scratch, startCli } from '../support/cli.js';
import { listenOn, startGateway } from '../support/gateway.js';
import { callerOf, kept, recordingBackend } from './gateway-wire.js';

const EXAMPLE = join(ROOT, 'examples/gateway');
const keys = join(scratch(), 'keys.json');

beforeAll(() => {
  const printed = execFileSync(process.execPath, [join(EXAMPLE, 'issuer.js'), keys], { encoding: 'utf8' });
  for (const [, name, value] of printed.matchAll(/^export (\w+)=(.+)$/gm)) vi.stubEnv(name, value);
});

/** The config of a copy of the example. Each edit is `[file, old text, new text]`. */
function example(...edits) {
  const folder = scratch();
  cpSync(EXAMPLE, folder, { recursive: true });
  cpSync(keys, join(folder, 'keys.json'));
  for (const [name, from, to] of edits) {
    const file = join(folder, name);
    writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
  }
  return join(folder, 'gateway.yaml');
}
const pointedAt = (url) =>
  ['weather.server.json', 'weather.admission.yaml'].map((name) => [name, 'http://127.0.0.1:3001/mcp', url]);

describe('a config', () => {
  it.each([
    ['gateway.yaml', 'version: 1', 'version: 2', /gateway.yaml:1:10: version has an unknown value/],
    ['gateway.yaml', 'policy:', 'Policy:', /gateway.yaml:11:1: .*did you mean policy/],
    ['gateway.yaml', 'SEAL_KEY', 'UNSET', /GATEWAY_UNSET is not set/],
    ['gateway.yaml', /sealKey.*/, 'sealKey: short', /gateway.yaml:6:10: sealKey .*32/],
    ['gateway.yaml', '127.0.0.1:3000', '127.0.0.1:port', /gateway.yaml:4:13: the audience is not a URL/],
    ['gateway.yaml', '  weather:', '  my.weather:', /gateway.yaml:8:3: a backend name/],
    ['gateway.yaml', 'keys.json', 'absent.json', /absent.json: .*no such file/],
    ['gateway.yaml', 'enum:', 'enun:', /gateway.yaml:24:11: .*unknown keyword: "enun"/],
    ['gateway.yaml', 'prompts: [weather.', 'resources: [weather.', /arguments do not restrict resources/],
    ['keys.json', '"kty"', '"d":"AAAA","kty"', /keys.json:1:\d+: this key is private/],
    ['keys.json', 'P-256', 'P-1', /keys.json:1:\d+: this is not a public key/],
    ['weather.server.json', 'com.example/', '', /weather.server.json:3:11: .*registry name/],
    ['weather.admission.yaml', /reviewer.*/, '', /weather.admission.yaml.*lacks the key reviewer/],
    ['weather.admission.yaml', '2099-01-01', '01/02/2099', /weather.admission.yaml:8:10: .*Give a date/],
    ['weather.admission.yaml', '2099-01-01', '2099-13-01', /no such date/],
    ['weather.pins.json', 'sha256:', 'md5:', /weather.pins.json:\d+:\d+: .*A digest is/],
  ])('is refused when in %s, %s becomes "%s"', (name, from, to, message) => {
    const file = example([name, from, to]);
    expect(() => loadGatewayConfig(file)).toThrow(message);
    expect(() => loadGatewayConfig(file)).toThrow(UsageError);
  });

  it('reads the same from one file as from several, with a BOM and CRLF', () => {
    const config = loadGatewayConfig(example());
    const text = `\uFEFF${JSON.stringify(config, null, 2).replaceAll('\n', '\r\n')}`;
    expect(loadGatewayConfig(join(scratch({ 'all.json': text }), 'all.json'))).toEqual(config);
  });
});

describe('serve gateway', () => {
  it('serves the example, and prints an audit line', async () => {
    const { url } = await kept(listenOn(toNodeHandler({ fetch: weather })));
    const command = startCli(['serve', 'gateway', '--port', '0', '--config', example(...pointedAt(url))]);
    const reader = callerOf((await command.waitFor(/^http\S+(?=\n)/))[0], process.env.READER_TOKEN);
    expect(await reader.toolNames()).toEqual(['weather.get_alerts', 'weather.get_weather', 'weather.list_cities']);
    expect((await reader.call('weather.get_weather', { city: 'Nairobi' })).error.code).toBe(-32602);
    const { stdout, stderr } = await command.stop();
    expect(JSON.parse(stdout.trim().split('\n').at(-1))).toMatchObject({
      principal: 'example-reader',
      decision: 'deny',
    });
    expect(stderr).toBe('');
  });

  it('prints the pins of a backend, even over an emptied pins file', async () => {
    const backend = await kept(listenOn(toNodeHandler({ fetch: weather })));
    const config = example(...pointedAt(backend.url), ['weather.pins.json', /.*/s, '']);
    const pinsOf = (name) => runCli(['serve', 'gateway', '--config', config, '--print-pins', name]);
    expect(JSON.parse((await pinsOf('weather')).stdout)).toEqual(
      JSON.parse(readFileSync(join(EXAMPLE, 'weather.pins.json'))),
    );
    expect(await pinsOf('other')).toMatchObject({ code: 2, stderr: expect.stringContaining('use one of: weather') });
    await backend.close();
    expect(await pinsOf('weather')).toMatchObject({
      code: 3,
      stdout: '',
      stderr: expect.stringContaining('could not be reached'),
    });
  });

  it('says at start why a backend is not admitted', async () => {
    const config = example(['weather.server.json', '1.0.0', '1.1.0']);
    const command = startCli(['serve', 'gateway', '--port', '0', '--config', config]);
    await command.waitFor(/^http/);
    expect((await command.stop()).stderr).toContain('weather is not admitted: the record is for another version');
  });
});

it('passes the hardened profile in front of the reference server', async () => {
  const backends = { main: (await recordingBackend()).url };
  const { url, tokens } = await kept(startGateway({ backends }));
  const { code, evidence } = await runCli([
    'run',
    url,
    '-H',
    `Authorization: Bearer ${tokens.alice}`,
    '--profile',
    'hardened',
  ]);
  expect(evidence.findings).toEqual([]);
  expect(code).toBe(0);
});
