import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locator } from '../../src/report/checkout.ts';
import { ACTION, runStep } from '../report/action-steps.js';
import { ROOT, scratch } from '../support/cli.js';

function repository(files) {
  const root = scratch(files);
  for (const words of [
    ['init', '--quiet'],
    ['add', '.'],
  ])
    execFileSync('git', words, { cwd: root });
  return root;
}
const about = (name) => ({ target: { name } });
const REMOTE = about('http://127.0.0.1:1/mcp');

test('a finding points at the line that defines its subject, in each language', () => {
  const root = repository({
    'app/package.json': '{}',
    'app/a.ts': "const rows = [{ name: 'search' }];\nconst x = { name: 'twice' };\n",
    'app/server.ts': "// Tools\r\nserver.registerTool(\r\n  'search',\r\n  {});\r\nconst y = { name: 'twice' };",
    'app/server.test.ts': "server.registerTool('search', {});",
    'app/server.py': 'import x\n@mcp.tool(\n  annotations=READ,\n)\nasync def forecast(city): ...',
    'app/main.go': 'package main\n\nvar t = &mcp.Tool{Name: "greet"}',
    'app/lib.rs': '#[tool(description = "Adds")]\nasync fn sum() {}',
  });
  const locate = locator(REMOTE, join(root, 'app'));
  const places = ['search', 'forecast', 'greet', 'sum', 'twice', 'unknown'].map((subject) => locate({ subject }));
  expect(places.map(({ file, line }) => `${file}:${line}`)).toEqual([
    'app/server.ts:3',
    'app/server.py:5',
    'app/main.go:3',
    'app/lib.rs:2',
    'app/package.json:1',
    'app/package.json:1',
  ]);
});

test('only a file of the repository stands for the server', () => {
  const root = repository({ '.gitignore': 'out', 'out/server.js': '', 'server.js': '', 'mcp-conform.yaml': '' });
  const fileFor = (name) => locator(about(name), root)({ place: '../outside.yaml:4' }).file;
  expect(fileFor('./server.js')).toBe('server.js');
  for (const name of ['out/server.js', 'gone.js', process.execPath, 'a\0b'])
    expect(fileFor(name)).toBe('mcp-conform.yaml');
  expect(locator(REMOTE, repository({ 'notes.txt': '' }))()).toEqual({ file: 'notes.txt', line: 1 });
  expect(locator(REMOTE, scratch())()).toBeUndefined();
});

test("from a subfolder, a failure is annotated on the user's case, by its path from the repository's root", async () => {
  const own = '# Ours\nname: no-tools\nera: modern\nrequest: { method: tools/list }\nexpect: { error: -32601 }\n';
  const workspace = repository({ 'app/cases/own.yaml': own });
  const target = join(ROOT, 'dist/reference.js');
  const given = { target, args: '--cases=cases\n--only-cases', 'working-directory': 'app' };
  const { code, log, outputs } = await runStep(ACTION.runs.steps.at(-1), given, { workspace });
  expect(code, log).toBe(1);
  expect(log).toMatch(/^::error title=case\.expectation,file=app\/cases\/own\.yaml,line=2::.*no-tools/m);
  const [{ results }] = JSON.parse(readFileSync(join(outputs.out, 'report.sarif'), 'utf8')).runs;
  expect(results.find(({ ruleId }) => ruleId === 'case.expectation').locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: 'app/cases/own.yaml' },
    region: { startLine: 2 },
  });
});
