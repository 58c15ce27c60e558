import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, runCli } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { SERVERS } from './servers.js';

const cellsOf = (line) => line.split('|').map((cell) => cell.trim());
// The table in the docs is the expected result.
const ROWS = readFileSync(join(ROOT, 'docs/interop.md'), 'utf8')
  .split('\n')
  .map(cellsOf)
  .filter(([, name]) => name in SERVERS)
  .map(([, name, version, transport, era, errors]) => ({ name, version, transport, era, errors }));

it('the docs list every server and transport', () => {
  const all = Object.entries(SERVERS).flatMap(([name, { ways }]) => Object.keys(ways).map((way) => `${name} ${way}`));
  expect([...new Set(ROWS.map(({ name, transport }) => `${name} ${transport}`))]).toEqual(all);
});

it.each(ROWS)('$name over $transport, $era era', async ({ name, version, transport, era, errors }) => {
  const { pins, ways } = SERVERS[name];
  expect(readFileSync(join(ROOT, pins.file), 'utf8')).toContain(pins.line(version));
  const port = await freePort();
  const command = ways[transport](port);
  const target =
    transport === 'HTTP'
      ? [`http://127.0.0.1:${port}/mcp`, '--start', command]
      : ['--stdio', '--', ...command.split(' ')];
  const { code, evidence, out } = await runCli(['run', '--era', era === 'modern' ? 'strict' : 'legacy', ...target], {
    env: { FASTMCP_CHECK_FOR_UPDATES: 'off' },
  });
  const found = new Set(evidence.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule));
  const expected = errors.match(/[\w-]+\.[\w-]+/g) ?? [];
  expect([[...found].sort(), code, evidence.reason]).toEqual([expected, expected.length > 0 ? 1 : 0, undefined]);
  expect((await runCli(['verify', out])).code).toBe(0);
});
