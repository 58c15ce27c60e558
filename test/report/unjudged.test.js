import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readConfig } from '../../src/config/read.ts';
import { loadCatalogue } from '../../src/jobs/index.ts';
import { UNLOCKS } from '../../src/report/unlocks.ts';
import { scratch } from '../support/cli.js';

test('each key or flag that a rule needs is explained, and nothing else is', async () => {
  const needs = new Set([...(await loadCatalogue()).values()].map((rule) => rule.needs));
  const settings = [...needs].filter((text) => text && text !== '--hosts' && /^\S+$|^[\w<>]+\.\w/.test(text));
  expect(settings.filter((text) => !UNLOCKS[text])).toEqual([]);
  expect(Object.keys(UNLOCKS).filter((text) => !needs.has(text))).toEqual([]);
});

test('each line to paste is a valid config', async ({ onTestFinished }) => {
  onTestFinished(() => vi.unstubAllEnvs());
  const lines = Object.values(UNLOCKS).flatMap(([, paste]) => (paste.startsWith('--') ? [] : paste));
  for (const [, name] of lines.join().matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name, 'a-made-up-value');
  const folder = scratch(Object.fromEntries(lines.map((line, index) => [`${index}.yaml`, line])));
  for (const [index, line] of lines.entries())
    await expect((async () => readConfig(join(folder, `${index}.yaml`)))(), line).resolves.toBeDefined();
});
