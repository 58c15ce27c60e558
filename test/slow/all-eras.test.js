// The commands that read evidence, on files that hold both eras.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verify } from '../../dist/index.js';
import { decide } from '../../src/jobs/release/gate/decide.ts';
import { gather } from '../../src/jobs/release/gate/gather.ts';
import { readPolicy } from '../../src/jobs/release/gate/policy.ts';
import { serve } from '../replay/bad-servers.js';
import { answers, failure, result } from '../rules/mutations.js';
import { runCli, scratch } from '../support/cli.js';
import { mutantHandler } from '../support/mutant.js';

const cwd = scratch({ 'policy.yaml': JSON.stringify({ version: 1, require: [{ job: 'run' }] }) });
const NAMELESS_IN_LEGACY = result(
  ({ method, headers }) => method === 'prompts/list' && headers['mcp-session-id'],
  ({ prompts }) => delete prompts[0].name,
);

async function run(mutation, ...flags) {
  const url = await serve(mutantHandler({ ...mutation, options: { legacy: true } }));
  return runCli(['run', url, '--subject', '2.0.0', ...flags], { cwd });
}

async function heldAgainst({ out }) {
  const { reasons } = decide(await gather({ files: [out], trust: readPolicy(join(cwd, 'policy.yaml')) }, verify));
  return reasons.filter(({ topic }) => topic === 'transcript').map(({ kind, text }) => `${kind}: ${text}`);
}

test('verify, diff, report and the gate see a fault that only the legacy era has', { timeout: 240_000 }, async () => {
  const [sound, faulty] = [await run({}, '--era', 'all'), await run(NAMELESS_IN_LEGACY, '--era', 'all')];
  expect([sound.code, faulty.code]).toEqual([0, 1]);
  for (const { out } of [sound, faulty]) expect((await runCli(['verify', out], { out: false })).code).toBe(0);
  const { stdout } = await runCli(['diff', sound.out, faulty.out], { out: false });
  expect(stdout).toContain('prompts.list-shape (error) in golden-list-prompts@legacy');
  const { out } = await runCli(['report', faulty.out, '--format', 'junit', '--out', scratch()]);
  expect(readFileSync(join(out, 'junit.xml'), 'utf8')).toContain('golden-list-prompts@legacy');
  expect(await heldAgainst(sound)).toEqual([]);
  expect(await heldAgainst(faulty)).toEqual([expect.stringMatching(/^failure: .*prompts\.list-shape/)]);
});

test('strict names the era of a legacy server, and prints the command that tests it, without its secrets', async () => {
  const flags = ['--era', 'strict', '-H', 'Authorization: Bearer s3cr3t-t0ken-value'];
  const { code, stdout } = await run(answers('server/discover', failure(-32601), 404), ...flags);
  expect(code).toBe(3);
  expect(stdout).toMatch(
    /legacy era.*\n {2}mcp-conform run --era fallback .*http:\S+ --subject 2.0.0 -H 'Authorization: /,
  );
  expect(stdout).not.toMatch(/s3cr3t|--era strict/);
});
