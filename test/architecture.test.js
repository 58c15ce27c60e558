import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, it } from 'vitest';
import { JOBS } from '../src/jobs/index.ts';

// The table of docs/architecture.md: a folder imports only from the rows above its own.
const ROWS = [
  ['model'],
  ['protocol', 'yaml'],
  ['schema'],
  ['transport', 'cases'],
  ['arguments', 'corpus', 'oauth'],
  ['replay', 'judge', 'redact'],
  ['evidence'],
  ['report', 'reference'],
  ['jobs'],
  ['config'],
  ['cli', 'index.ts'],
];

const SOURCE = new URL('../src/', import.meta.url);
const textOf = (file) => readFileSync(new URL(file, SOURCE), 'utf8');
const files = readdirSync(SOURCE, { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));

/** Imports of values and of types, re-exports, and imports on demand. */
function importsOf(file) {
  const specifiers = [...textOf(file).matchAll(/(?:from |import\(?\s*)'(\.[^']+)'/g)].map((match) => match[1]);
  return specifiers.map((specifier) => posix.join(posix.dirname(file), specifier));
}

const graph = new Map(files.map((file) => [file, importsOf(file)]));
const folderOf = (file) => file.split('/')[0];
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));
const importsWhere = (test) =>
  [...graph].flatMap(([file, imports]) => imports.filter((other) => test(file, other)).map((to) => `${file} → ${to}`));

function firstCycle(edges) {
  const cleared = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return [...trail.slice(trail.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const next of edges.get(file) ?? []) {
      const cycle = visit(next, [...trail, file]);
      if (cycle) return cycle;
    }
    cleared.add(file);
    return undefined;
  };
  return [...edges.keys()].map((file) => visit(file, [])).find(Boolean);
}

describe('imports', () => {
  it('lead only to rows above', () => {
    expect(files.filter((file) => rowOf(file) < 0)).toEqual([]);
    expect(importsWhere((file, to) => folderOf(file) !== folderOf(to) && rowOf(to) >= rowOf(file))).toEqual([]);
  });

  it('lead from a job only to the jobs before it', () => {
    const folderOfJob = ({ name }) =>
      files.find((file) => /^jobs\/\w+\/index\.ts$/.test(file) && textOf(file).includes(`name: '${name}'`));
    const order = ['shared', ...JOBS.map((job) => folderOfJob(job).split('/')[1]), 'index.ts'];
    const placeOf = (file) => Math.max(order.indexOf(file.split('/')[1]), 0);
    const amongJobs = (...both) => both.every((file) => folderOf(file) === 'jobs');
    expect(importsWhere((file, to) => amongJobs(file, to) && placeOf(to) > placeOf(file))).toEqual([]);
  });

  it('keep the rules and the reference apart, so that a bug in both cannot cancel out', () => {
    expect(importsWhere((file, to) => /\/rules(\/|\.ts)/.test(file) && folderOf(to) === 'reference')).toEqual([]);
    expect(importsWhere((file, to) => folderOf(file) === 'reference' && folderOf(to) === 'judge')).toEqual([]);
  });

  it('form no cycle between files', () => {
    expect(firstCycle(new Map([...graph, ['model/json.ts', ['cli/main.ts']]]))).toBeDefined();
    expect(firstCycle(graph)).toBeUndefined();
  });
});

it('only cli/ prints or picks an exit code', () => {
  const outside = files.filter((file) => !['cli', 'reference', 'transport'].includes(folderOf(file)));
  expect(outside.filter((file) => /\bconsole\.|process\.(exit|std(out|err))/.test(textOf(file)))).toEqual([]);
});
