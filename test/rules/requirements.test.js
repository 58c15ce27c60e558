import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { loadCatalogue } from '../../src/jobs/index.ts';

// A table of the specification's requirements, kept outside the repository.
const table =
  process.env.MCP_REQUIREMENTS ?? fileURLToPath(new URL('../../../shared/spec/requirements.tsv', import.meta.url));
const catalogue = await loadCatalogue();

/** Rules below the severity of their level, each because the specification leaves that much room. */
const LOWERED = {
  'error.legacy-range': 'info',
  'error.message-brief': 'info',
  'meta.key-reverse-dns': 'info',
  'http.authenticates': 'info',
  'cancel.stdio-silence': 'warning',
  'subscribe.close-cancelled': 'warning',
  'elicit.form-no-secrets': 'warning',
  'legacy.challenge-metadata': 'warning',
};
/** It is about old-style clients, and those are met in a legacy session. */
const OTHER_ERA = { 'tasks.legacy-flow-access': 'legacy' };

function serverRows() {
  const [names, ...lines] = readFileSync(table, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t'));
  const rows = lines.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index]])));
  return rows.filter(({ role }) => role === 'server');
}

describe.skipIf(!existsSync(table))('the requirements on servers, over HTTP and stdio and in authorization', () => {
  test('each has a rule of its level, era and transport', () => {
    const rows = serverRows();
    expect(rows.length).toBeGreaterThan(250);
    for (const { id, level, era, transport } of rows) {
      const rule = catalogue.get(id);
      expect.soft(rule && { ...rule, transport: rule.transport ?? 'any' }, id).toMatchObject({
        level,
        transport,
        severity: LOWERED[id] ?? { MUST: 'error', SHOULD: 'warning' }[level],
        // A rule also covers the legacy revisions where they say the same.
        era: expect.toBeOneOf([OTHER_ERA[id] ?? era, 'both']),
      });
    }
  });

  test('one that needs no config has a rule that asks for none', () => {
    const asksForConfig = ({ id }) => /\.<name>\.|^(auth|secondIdentity)\b|^\w+$/.test(catalogue.get(id)?.needs ?? '');
    const free = serverRows().filter(({ needs }) => needs !== 'configured');
    expect(free.filter(asksForConfig).map(({ id }) => id)).toEqual([]);
  });
});
