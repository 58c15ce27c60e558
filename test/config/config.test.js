import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { mergeHeaders, parseHeader } from '../../src/config/headers.ts';
import { loadConfig } from '../../src/config/load.ts';
import { eraOf, targetOf } from '../../src/config/resolve.ts';
import { configSchema } from '../../src/config/schema.ts';
import { ROOT, scratch } from '../support/cli.js';

const load = (content) => loadConfig(join(scratch({ 'ci/config.yaml': content }), 'ci/config.yaml'));

afterEach(() => vi.unstubAllEnvs());

it('splits a file into choices, facts and sections, with paths relative to it', async () => {
  const { choices, facts, sections, folder } = await load(
    'version: 1\ntarget: ../server.js\ncases: [mine]\nout: /out\ntls: { ca: ca.pem }\nlocal: true\nproxy: {}\n',
  );
  expect(choices).toMatchObject({
    target: join(folder, '../server.js'),
    cases: [join(folder, 'mine')],
    out: '/out',
    tls: { ca: join(folder, 'ca.pem') },
  });
  expect([facts, sections]).toEqual([{ local: true }, { proxy: {} }]);
});

it('reads an empty file, and one with a BOM and CRLF', async () => {
  expect((await load('# nothing yet\n')).facts).toEqual({});
  expect((await load('\ufefftimeout: 5\r\n\r\nonly:\r\n  - a\r\n')).choices).toMatchObject({ timeout: 5, only: ['a'] });
});

it('takes variables for secrets only where credentials stand', async () => {
  vi.stubEnv('TENANT', 'acme-corp');
  vi.stubEnv('BUILD', 'abc123');
  const { choices, secrets } = await load(`subject: \${BUILD}\nheaders:\n  X-Tenant: id \${TENANT}\n`);
  expect([choices.subject, choices.headers, secrets]).toEqual([
    'abc123',
    { 'X-Tenant': 'id acme-corp' },
    ['acme-corp'],
  ]);
});

it.each([
  ['fail-on: warning', /:1:1: unknown key "fail-on"; did you mean failOn/],
  ['version: 2', /:1:10: version/],
  ['timeout: 5s', /:1:10: timeout must be a whole number/],
  ['timeout: 99999999999', /:1:10: timeout must be <=/],
  ['era: Legacy', /did you mean legacy/],
  [`target: \${MCP_CONFORM_UNSET}`, /:1:9: the environment variable MCP_CONFORM_UNSET is not set/],
  ['target: a.js\nstdio: [node]', /:2:1: give either target or stdio/],
  ['headers:\n  X-A: "a\\nb"', /:2:8: the value of X-A holds a line break/],
])('points at the mistake in %j', async (content, message) => {
  await expect(load(content)).rejects.toThrow(message);
});

it('lets a given header replace the configured one, in any letter case', () => {
  const given = ['x-a:  new: one ', 'X-C: é'].map((line) => parseHeader(line, []));
  expect(mergeHeaders({ 'X-A': 'old', 'X-B': 'kept' }, given)).toEqual([
    ['X-B', 'kept'],
    ['x-a', 'new: one'],
    ['X-C', '\xc3\xa9'],
  ]);
});

it('permits fallback only for allowlisted targets', () => {
  const legacyAllowlist = ['https://old.test/*', './old.js'];
  const eras = ['https://old.test/mcp', 'old.js', 'https://new.test/mcp'].map((target) =>
    eraOf({ target, legacyAllowlist }),
  );
  expect(eras).toEqual(['fallback', 'fallback', 'strict']);
});

it.each([
  [{}, /no target/],
  [{ target: 'localhost:3000/mcp' }, /needs its scheme/],
  [{ target: 'ws://localhost/mcp' }, /not a valid http/],
  [{ target: 'a.js', start: 'npm start' }, /needs the URL/],
])('refuses the target %j', (choices, message) => {
  expect(() => targetOf(choices)).toThrow(message);
});

it('has every key in its manual', () => {
  const manual = readFileSync(join(ROOT, 'docs/config.md'), 'utf8');
  const { limits, auth, secondIdentity, tools } = configSchema.properties;
  const groups = [configSchema, limits, auth, secondIdentity, tools.additionalProperties];
  const keys = groups.flatMap(({ properties }) => Object.keys(properties));
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});
