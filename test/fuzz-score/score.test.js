// Whole runs of `fuzz` in its default time. The Python servers need test/interop/servers/install.sh.
import { availableParallelism, loadavg } from 'node:os';
import { expect, test } from 'vitest';
import { LIBRARY_BUGS, library, reported, SHOP_BUGS, shop } from '../fuzz/bugs.js';
import { runCli } from '../support/cli.js';

const SEEDS = (process.env.FUZZ_SEEDS ?? '1,2,3,4,5').split(',').map(Number);

/** The seeds take turns with the two major versions of the TypeScript SDK, and with the two Python ones. */
function servers(seed) {
  const [major, python] = seed % 2 ? ['2', 'mcp'] : ['1', 'fastmcp'];
  return { typescript: (bugs) => shop(major, bugs), python: (bugs) => library(python, bugs) };
}

async function judged(job, command, ...flags) {
  const shared = ['--era', 'fallback', '--calls', 'all', '--timeout', '15000'];
  const { evidence, code } = await runCli([job, ...shared, ...flags, '--stdio', '--', ...command]);
  return { found: reported(evidence), code };
}

/** The bugs that one run does not find. It must report nothing else, and nothing twice. */
async function missedBy(server, bugs, ...flags) {
  const { found } = await judged('fuzz', server(Object.keys(bugs)), ...flags);
  const genuine = Object.values(bugs).filter((one) => found.includes(one));
  expect.soft(found).toEqual(genuine.sort());
  return Object.keys(bugs).filter((bug) => !found.includes(bugs[bug]));
}

test.for(SEEDS)('seed %i finds nine bugs in ten, each once, and nothing else', { timeout: 1_800_000 }, async (seed) => {
  const { typescript, python } = servers(seed);
  const rounds = [...SHOP_BUGS.map((bugs) => [typescript, bugs]), ...LIBRARY_BUGS.map((bugs) => [python, bugs])];
  const [atFirst, missed] = [[], []];
  for (const [server, bugs] of rounds) {
    const round = (...flags) => missedBy(server, bugs, '--seed', String(seed), ...flags);
    const first = await round();
    atFirst.push(...first);
    // A busy machine gives a search only a share of its time, so there a miss gets the time that makes up for it.
    const crowding = Math.min(loadavg()[0] / availableParallelism(), 6);
    missed.push(...(first.length > 0 && crowding > 1 ? await round('--time', `${Math.ceil(30 * crowding)}`) : first));
  }
  const all = rounds.flatMap(([, bugs]) => Object.keys(bugs)).length;
  console.log(
    `Seed ${seed} found ${all - atFirst.length} of ${all} bugs in the default time, and ${all - missed.length} allowing for load. Missed: ${missed.join(', ') || 'none'}`,
  );
  expect(missed.length).toBeLessThanOrEqual(all / 10);
});

test.for(SEEDS)('seed %i finds nothing on the sound servers', async (seed) => {
  for (const server of Object.values(servers(seed)))
    expect(await judged('fuzz', server([]), '--seed', String(seed))).toEqual({ found: [], code: 0 });
});

test.for([1, 2])('run has no warning about the handlers of the sound servers (%i)', async (turn) => {
  for (const server of Object.values(servers(turn)))
    expect((await judged('run', server([]))).found.filter((one) => one.startsWith('handler.'))).toEqual([]);
});
