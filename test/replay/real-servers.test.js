import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, ROOT, runCli, scratch, startCli } from '../support/cli.js';
import { freePort } from '../support/port.js';

const outcomes = ({ evidence }) => Object.fromEntries(evidence.results.map(({ name, outcome }) => [name, outcome]));
const errors = ({ evidence }) => [
  ...new Set(evidence.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule)),
];

async function started(script, ...flags) {
  const port = await freePort();
  return runCli(['run', `http://127.0.0.1:${port}/mcp`, '--start', `node ${script} ${port}`, ...flags]);
}

test('the same cases give the same results in-process, over HTTP and over stdio', async () => {
  const [url] = await startCli(['serve', '--port', '0']).waitFor(/http:\S+/);
  const run = (...target) => runCli(['run', '--profile', 'hardened', '--fail-on', 'warning', ...target]);
  const runs = [
    await run('./dist/reference.js'),
    await run(url),
    await run('--stdio', '--', 'node', BIN, 'serve', '--stdio'),
  ];
  for (const { code, stdout } of runs) expect(code, stdout).toBe(0);
  const [inProcess, http, stdio] = runs.map(outcomes);
  expect(http).toEqual(inProcess);
  expect(Object.keys(stdio)).toEqual(Object.keys(http));
  const stdioOnly = runs[1].evidence.results
    .filter(({ reason }) => reason === 'it is for stdio')
    .map(({ name }) => name);
  const differing = runs[2].evidence.results.filter(
    ({ name, outcome }) => outcome !== http[name] && !stdioOnly.includes(name),
  );
  expect(new Set(differing.map(({ reason }) => reason))).toEqual(new Set(['it is for HTTP']));
});

test('the example on the 2.x SDK passes over HTTP and in-process', async () => {
  const runs = [await started('examples/sdk-server/http.js'), await runCli(['run', './examples/sdk-server'])];
  expect(runs.map(({ code }) => code)).toEqual([0, 0]);
  expect(outcomes(runs[0])).toEqual(outcomes(runs[1]));
});

test.each([
  ['resultType', 'result.type-present'],
  ['ttlMs', 'cache.hints-lists'],
])('the same example without %s in tools/list fails %s', async (field, rule) => {
  const folder = scratch({
    'broken.mjs': `import handle from './example/index.js';
      export default async (request) => {
        const response = await handle(request);
        if (request.headers.get('mcp-method') !== 'tools/list' || !response.ok) return response;
        const message = await response.json();
        delete message.result?.${field};
        return Response.json(message);
      };`,
  });
  cpSync(join(ROOT, 'examples/sdk-server'), join(folder, 'example'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const run = await runCli(['run', join(folder, 'broken.mjs')]);
  expect([run.code, errors(run)]).toEqual([1, [rule]]);
});

test('a server on the 1.x SDK has no verdict under strict, and is tested as legacy under fallback', async () => {
  const strict = await started('test/interop/servers/sdk-v1.js');
  expect(strict.code).toBe(3);
  expect(strict.stdout).toContain('--era fallback');
  const { code, evidence } = await started('test/interop/servers/sdk-v1.js', '--era', 'fallback');
  expect({ code, era: evidence.era.chosen }).toEqual({ code: 0, era: 'legacy' });
  expect(evidence.exercised).toEqual(expect.arrayContaining(['legacy.session-ended-404', 'tools.call-shape']));
});
