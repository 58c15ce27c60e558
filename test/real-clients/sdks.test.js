// Needs test/interop/servers/install.sh to have run.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, runCli, scratch } from '../support/cli.js';

const DOCS = readFileSync(join(ROOT, 'docs/clients.md'), 'utf8');
const NAMES = ['TypeScript', 'Python', 'Go'];
let run;

/** The rows of the table in the docs whose first column has this heading. */
function documented(heading) {
  const table = DOCS.split('\n\n').find((block) => block.startsWith(`| ${heading} |`));
  const cells = (line) =>
    line
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  return table.trim().split('\n').slice(2).map(cells);
}

/** A row for each subject, with what each SDK's entries say about it. */
function tabulated(entries, subjectOf, says, otherwise) {
  return [...new Set(entries.map(subjectOf))].sort().map((subject) => [
    subject,
    ...NAMES.map((name) => {
      const own = entries.filter((entry) => subjectOf(entry) === subject && entry.case.endsWith(`@${name}`));
      return own.length > 0 ? says(own) : otherwise;
    }),
  ]);
}

const scenariosOf = (entries) => [...new Set(entries.map((entry) => entry.case.split('@')[0]))].join(', ');

beforeAll(async () => {
  const go = join(scratch(), 'probe');
  execFileSync('go', ['build', '-C', join(ROOT, 'test/interop/servers/go'), '-o', go, join(ROOT, 'probes/probe.go')]);
  const commands = ['node probes/typescript.mjs', '.cache/interop/mcp/bin/python probes/python.py', `"${go}"`];
  const probes = NAMES.flatMap((name, index) => ['--probe', `${name}=${commands[index]}`]);
  run = await runCli(['client', '--timeout', '60000', ...probes]);
}, 600_000);

test('every SDK finishes every scenario', () => {
  expect(run.evidence.results.filter(({ outcome }) => !['passed', 'warned', 'failed'].includes(outcome))).toEqual([]);
  expect(run.stdout).toContain('Where the clients disagree');
});

test('the docs name the versions that ran', () => {
  const versions = documented('SDK').map(([name, sdk, version]) => `${name}: ${sdk} ${version}`);
  expect(run.evidence.derived.summary.lines.slice(0, NAMES.length)).toEqual(versions);
});

test('the docs hold the findings', () => {
  const subjectOf = ({ rule, severity }) => `${rule} (${severity})`;
  expect(documented('Finding')).toEqual(tabulated(run.evidence.findings, subjectOf, scenariosOf, 'ok'));
});

test('the docs hold what becomes of additive members', () => {
  const additive = run.evidence.derived.differences.filter(
    (difference) => difference.meaning === 'additive' && difference.case.startsWith('additive-fields@'),
  );
  expect(documented('Additive member')).toEqual(
    tabulated(
      additive,
      ({ path }) => path,
      ([{ kind }]) => kind,
      'kept',
    ),
  );
});

test('the evidence verifies', async () => {
  expect((await runCli(['verify', join(run.out, 'evidence.json')])).code).toBe(0);
});
