// Users' scripts, configs and baselines hold these names. More may come, but none may go.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { good } from './server.js';

// Node would read these certificates at the start of each of the many commands below.
delete process.env.NODE_EXTRA_CA_CERTS;

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const names = readJson(new URL('1/names.json', import.meta.url));
const missing = (wanted, present) => wanted.filter((name) => !present.includes(name));
const casesIn = (evidence) => evidence.cases.map(({ name }) => name);

test.concurrent.each(Object.entries(names.commands))('%s has its flags', async (command, flags) => {
  const { code, stdout } = await runCli([...command.split(' '), '--help'], { out: false });
  expect(code).toBe(0);
  expect(stdout).toContain(`Usage: mcp-conform ${command} `);
  // Only where an option is defined, since an example may still name one that has gone.
  const defined = [...stdout.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap((match) => match.slice(1));
  expect(missing(flags, defined)).toEqual([]);
});

test('the config has its keys', () => {
  // A * stands for any name in a map, or any item of a list.
  const member = (schema, key) =>
    key === '*' ? (schema?.items ?? schema?.additionalProperties) : schema?.properties?.[key];
  const schema = readJson(join(ROOT, 'schemas/config.json'));
  expect(names.configKeys.filter((path) => !path.split('.').reduce(member, schema))).toEqual([]);
});

test('the library has its functions', () => {
  expect(library).toMatchObject(Object.fromEntries(names.library.map((name) => [name, expect.any(Function)])));
});

test('the rules have their ids', async () => {
  const { stdout } = await runCli(['rules', '--json']);
  const ids = JSON.parse(stdout).map(({ id }) => id);
  expect(missing(names.rules, ids)).toEqual([]);
});

// Evidence lists the cases that were left out too, so a run of one case shows every name.
test('run has its cases, in both eras', async () => {
  const modern = await library.run(good, { only: ['golden-discover'] });
  expect(missing(names.cases.run, casesIn(modern))).toEqual([]);
  const legacy = await library.run(good, { era: 'legacy', only: ['golden-legacy-ping'] });
  expect(missing(names.cases.legacy, casesIn(legacy))).toEqual([]);
});

test.concurrent.each([
  ['proxy', '--origin-port'],
  ['gateway', '--backend-port'],
])('%s has its own cases and those of run', async (job, flag) => {
  // The command is pointed at its own server, since the names do not depend on what stands between.
  const port = String(await freePort());
  const { evidence } = await runCli([job, `http://127.0.0.1:${port}/mcp`, flag, port, '--only', 'golden-discover']);
  expect(missing([...names.cases.run, ...names.cases[job]], casesIn(evidence))).toEqual([]);
});

test('client has its scenarios, and names each after its probe when there are several', async () => {
  const probe = `"${process.execPath}" "${fileURLToPath(new URL('probe.js', import.meta.url))}"`;
  const { evidence } = await runCli(['client', '--probe', `a=${probe}`, '--probe', `b=${probe}`, '--only', 'plain@a']);
  const wanted = names.cases.client.map((name) => `${name}@a`);
  expect(missing(wanted, casesIn(evidence))).toEqual([]);
});

test('a probe gets the URL as its last argument, and the calls on stdin', async () => {
  const cwd = scratch({
    'probe.cjs': `const fs = require('node:fs');
      fs.writeFileSync('given.json', JSON.stringify([process.argv.slice(2), JSON.parse(fs.readFileSync(0, 'utf8'))]));`,
  });
  const scenarios = fileURLToPath(new URL('1/scenarios', import.meta.url));
  const args = ['client', '--cases', scenarios, '--only', 'forecast', '--', process.execPath, 'probe.cjs', 'own'];
  const { code } = await runCli(args, { cwd });
  expect(readJson(join(cwd, 'given.json'))).toEqual([
    ['own', expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/)],
    { calls: [{ method: 'tools/call', params: { name: 'forecast', arguments: { city: 'Oslo' } } }] },
  ]);
  // It printed no line for its call, so it could not run.
  expect(code).toBe(3);
});

test('the scripted backends have their tools, with the digests that gateways have pinned', async () => {
  const pins = JSON.parse((await runCli(['gateway', '--print-pins'], { out: false })).stdout);
  for (const [backend, tools] of Object.entries(names.backendTools)) {
    expect(Object.fromEntries(pins[backend].tools.map(({ name, digest }) => [name, digest]))).toMatchObject(tools);
  }
});
