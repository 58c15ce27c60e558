import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { has, isLegacyRevision, REVISIONS } from '../../src/protocol/revisions.ts';

const SOURCES = new URL('../../src/', import.meta.url);

test("no source file but the table holds a revision's date", () => {
  const holders = readdirSync(SOURCES, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .filter((file) => REVISIONS.some((date) => readFileSync(new URL(file, SOURCES), 'utf8').includes(date)));
  expect(holders.map((file) => file.replaceAll('\\', '/'))).toEqual(['protocol/revisions.ts']);
});

test.each([
  ['batches', ['2025-03-26']],
  ['versionHeader', ['2025-06-18', '2025-11-25', '2026-07-28']],
  ['builtInTasks', ['2025-11-25']],
])('%s lasts from the revision that adds it to the one that drops it', (feature, revisions) => {
  expect(REVISIONS.filter((revision) => has(revision, feature))).toEqual(revisions);
});

test('an unpublished date is no legacy revision, and has the features of the one before it', () => {
  expect(['2024-11-05', '2025-07-01', '2026-07-28'].map(isLegacyRevision)).toEqual([true, false, false]);
  expect([has('2025-07-01', 'elicitation'), has('2025-07-01', 'icons')]).toEqual([true, false]);
});
