import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ACTION, runStep } from '../report/action-steps.js';
import { brokenRun, rendered, SAMPLES } from '../report/samples.js';
import { ROOT, scratch } from '../support/cli.js';
import { installed } from './tools.js';

const READ_JUNIT = `
import json, sys, junitparser
[suite] = junitparser.JUnitXml.fromstring(sys.stdin.buffer.read())
stated = [suite.tests, suite.failures, suite.errors, suite.skipped]
suite.update_statistics()
print(json.dumps({
  'stated': stated,
  'counted': [suite.tests, suite.failures, suite.errors, suite.skipped],
  'cases': {case.name: [type(result).__name__ for result in case.result] for case in suite},
}))`;
const RENDER_MARKDOWN = `
import sys, cmarkgfm
print(cmarkgfm.github_flavored_markdown_to_html(sys.stdin.read(), options=cmarkgfm.Options.CMARK_OPT_UNSAFE))`;

const python = (script, input) =>
  execFileSync(installed('python/bin/python'), ['-X', 'utf8', '-c', script], { input, encoding: 'utf8' });
const samples = {};

beforeAll(async () => {
  for (const [name, make] of Object.entries({ ...SAMPLES, brokenRun })) samples[name] = await make();
});

test('junitparser reads every sample and arrives at the stated totals', async () => {
  const read = {};
  for (const [name, evidence] of Object.entries(samples)) {
    const { stated, counted, cases } = JSON.parse(python(READ_JUNIT, await rendered('junit', evidence)));
    expect(counted, name).toEqual(stated);
    read[name] = cases;
  }
  expect(read.fail).toEqual({ discover: [], list: [], call: ['Failure'] });
  expect(read.known.call).toEqual(['Skipped']);
  expect(read.noCases).toEqual({ 'run verdict': ['Error'] });
  expect(Object.keys(read.hostile).join()).toContain('<!-- ]]> &amp;');
});

test("Microsoft's SARIF validator, with its rules for GitHub, objects only to a log that was spoilt", async () => {
  const files = {};
  for (const [name, evidence] of Object.entries(samples)) files[`${name}.sarif`] = await rendered('sarif', evidence);
  files['spoilt.sarif'] = files['fail.sarif'].replace(/"ruleIndex": \d+/, '"ruleIndex": 999');
  // This rule would fetch every link.
  const rules = { 'SARIF2006.UrisShouldBeReachable.Options': { RuleEnabled: 'Disabled' } };
  const cwd = scratch({ ...files, 'rules.json': JSON.stringify(rules) });
  // The package exports the program's path. Its launcher would hand the arguments to a shell.
  const validator = createRequire(import.meta.url)(installed('node/node_modules/@microsoft/sarif-multitool'));
  const flags = ['--rule-kind', 'Sarif;Gh', '--config', 'rules.json', '--output', 'verdict.json'];
  const env = { ...process.env, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' };
  const { stdout } = spawnSync(validator, ['validate', ...Object.keys(files), ...flags], {
    cwd,
    env,
    encoding: 'utf8',
  });
  const [{ results }] = JSON.parse(readFileSync(join(cwd, 'verdict.json'), 'utf8')).runs;
  const filesOf = (some) =>
    new Set(some.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri.split('/').at(-1)));
  expect(filesOf(results.filter(({ level }) => level === 'error')), stdout).toEqual(new Set(['spoilt.sarif']));
  // It skips a log that it cannot read without a word. Its remark that we name no home page shows that it read one.
  expect(filesOf(results.filter(({ ruleId }) => ruleId === 'SARIF2005'))).toEqual(new Set(Object.keys(files)));
});

test("GitHub's Markdown parser makes nothing but text of hostile text", async () => {
  const html = python(RENDER_MARKDOWN, await rendered('markdown', samples.hostile));
  const outsideCode = html
    .replace(/<pre lang="sh"><code>[^<]*<\/code><\/pre>/g, '')
    .replace(/<code>[^<]*<\/code>/g, '')
    .replace(/<a href="https:\/\/modelcontextprotocol.*?<\/a>/g, '');
  expect(outsideCode).not.toMatch(/<(a|img|script|h1|hr|ol|em|pre|!--)|<strong>b|@someone|www\.|<li>\s*<ul>/);
  expect(html).toContain('<td>last cell</td>');
  expect(html).toContain('&lt;script&gt;alert(1)&lt;/script&gt;');
});

test("actionlint accepts the example workflow, and shellcheck the Action's scripts", () => {
  const workflow = readFileSync(join(ROOT, 'examples/ci/github.yml'), 'utf8');
  const cwd = scratch({
    '.git/HEAD': '',
    '.github/workflows/example.yml': workflow,
    '.github/workflows/misspelt.yml': workflow.replace('target:', 'targte:'),
    '.mcp-conform/action.yml': readFileSync(join(ROOT, 'action.yml')),
  });
  const lint = (name) =>
    spawnSync(installed('conda/bin/actionlint'), [`.github/workflows/${name}.yml`], { cwd, encoding: 'utf8' });
  expect(lint('example')).toMatchObject({ status: 0, stdout: '' });
  expect(lint('misspelt').stdout).toContain('input "targte" is not defined');
  for (const { run: input } of ACTION.runs.steps) {
    const result = spawnSync(installed('conda/bin/shellcheck'), ['--shell=bash', '-'], {
      input: `set -e\n${input}`,
      encoding: 'utf8',
    });
    expect(result).toMatchObject({ status: 0, stdout: '' });
  }
});

test('the Action builds itself from a bare checkout and tests a server', { timeout: 300_000 }, async () => {
  const actionPath = scratch();
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const files = execFileSync('git', listing, { cwd: ROOT, encoding: 'utf8' }).split('\0').filter(Boolean);
  for (const file of files) cpSync(join(ROOT, file), join(actionPath, file));
  const given = { target: join(actionPath, 'dist/reference.js'), args: '--only=golden-discover' };
  let last;
  for (const step of ACTION.runs.steps) {
    last = await runStep(step, given, { workspace: scratch(), actionPath });
    expect(last.code, last.log).toBe(0);
  }
  expect(last.outputs.verdict).toBe('pass');
});
