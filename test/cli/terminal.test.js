import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { terminalReport } from '../../src/report/terminal/index.ts';
import { shellWord } from '../../src/report/terminal/reproduce.ts';
import { inert } from '../../src/report/terminal/text.ts';
import { BEARER, call, discover, faultyCall, recording } from '../evidence/recordings.js';
import { seal } from '../support/seal.js';

const HOSTILE = '\x1b[2J\x9b\r\n::error::x\n  ::stop-commands::y ##[error]z ##vso[task.complete]\u202e\u2028';

async function report(given, options, derived = {}) {
  const { evidence, judge } = await seal(given);
  return terminalReport({ ...evidence, derived }, judge, options);
}

it('groups failures by cause and says how to act on them', async () => {
  const text = await report(recording([discover(), faultyCall({ headers: [BEARER] }), faultyCall({}, 'other')]));
  expect(text.match(/✗ result\.type-present/g)).toHaveLength(1);
  expect(text).toMatch(/cases +call, other/);
  expect(text).toMatch(/clause +https:\/\/modelcontextprotocol\.io\/\S+\n +fix +\S/);
  expect(text).toMatch(/reproduce curl .* -H 'Authorization: Bearer \[redacted-1\]' --data-raw '\{"jsonrpc"/);
  expect(text).toMatch(/FAIL .*2 failed/);
});

it("gives a warning's one line what was expected and what came", async () => {
  const { evidence, judge } = await seal(recording([discover(), faultyCall()]));
  const findings = evidence.findings.map((finding) => ({ ...finding, severity: 'warning' }));
  expect(terminalReport({ ...evidence, findings }, judge)).toMatch(
    /^! result\.type-present .*; expected: "complete"; actual: nothing$/m,
  );
});

it('reproduces a stdio exchange with the quoted command', async () => {
  const target = { transport: 'stdio', name: 'node my server.js', command: ['node', 'my server.js'] };
  const text = await report(recording([discover(), faultyCall({ transport: 'stdio' })], { target }));
  expect(text).toMatch(/reproduce \(printf .*tools\/call.*\| node 'my server\.js'\n/);
});

it("prints a job's summary, with its headline in place of the verdict", async () => {
  const summary = {
    headline: 'promote',
    lines: ['All is well.'],
    tables: [{ title: 'Builds', columns: ['id', 'state'], rows: [['long-id', 'ok']] }],
  };
  const text = await report(recording([discover()]), {}, { summary });
  expect(text).toContain('Builds\n  id       state\n  long-id  ok\n\nAll is well.\n\n');
  expect(text).toMatch(/^promote /m);
  expect(text).not.toContain('PASS');
});

it.each([false, true])("keeps a target's text inert (verbose: %s)", async (verbose) => {
  const params = { name: HOSTILE, arguments: {} };
  const given = recording([discover(), call({ content: HOSTILE }, { params }, HOSTILE)], {
    target: { name: HOSTILE, subject: HOSTILE },
    notes: [HOSTILE],
    targetLog: HOSTILE,
    incomplete: HOSTILE,
  });
  const summary = {
    headline: HOSTILE,
    lines: ['::notice::x'],
    tables: [{ title: HOSTILE, columns: [HOSTILE], rows: [[HOSTILE]] }],
  };
  const text = await report(given, { verbose }, { summary });
  expect(text).toContain('stop-commands');
  expect(text).not.toMatch(/(?!\n)\p{Cc}|[\u202e\u2028]|^\s*::|##\w*\[/mu);
});

it('quotes any text so that a shell gives it back', () => {
  const odd = fc.string({ unit: fc.constantFrom(...'\'"\\$`!#[]:; \n\x1baé😀\u202e*~'), minLength: 1 });
  const words = [...fc.sample(odd, { seed: 3, numRuns: 300 }), HOSTILE];
  const line = words.map((word) => shellWord(word)).join(' ');
  expect(words.every((word) => inert(shellWord(word)) === shellWord(word))).toBe(true);
  expect(
    execFileSync('bash', ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' })
      .split('\0')
      .slice(0, -1),
  ).toEqual(words);
});
