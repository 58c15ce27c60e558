import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, runCli, scratch } from '../support/cli.js';

const CACHE = join(ROOT, '.cache/interop');
const npm = (name, ...args) => [
  'node',
  join(CACHE, 'node/node_modules/@modelcontextprotocol', name, 'dist/index.js'),
  ...args,
];
const python = (name, ...args) => [join(CACHE, 'published/bin', name), ...args];

const COMMANDS = {
  'server-everything': npm('server-everything', 'stdio'),
  'server-memory': npm('server-memory'),
  'server-filesystem': npm('server-filesystem', '.'),
  'server-sequential-thinking': npm('server-sequential-thinking'),
  'mcp-server-time': python('mcp-server-time'),
  'mcp-server-git': python('mcp-server-git', '--repository', '.'),
};

// The table in the docs is the expected result.
const ROWS = [...readFileSync(join(ROOT, 'docs/tools.md'), 'utf8').matchAll(/^\| `([\w-]+)` \| (\d+) of (\d+) \|/gm)];

/** A throwaway folder that is also a git repository with one commit. */
function folder() {
  const cwd = scratch({ 'notes.txt': 'hello\n' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'first');
  return cwd;
}

it('the docs list each server, and at least 60% of all their tools', () => {
  const sum = (column) => ROWS.reduce((total, row) => total + Number(row[column]), 0);
  expect(ROWS.map(([, name]) => name)).toEqual(Object.keys(COMMANDS));
  expect(sum(2) / sum(3)).toBeGreaterThanOrEqual(0.6);
});

it.each(ROWS.map((row) => row.slice(1)))(
  '%s gives a real result from %s of %s tools',
  async (name, succeeded, listed) => {
    const cwd = folder();
    const env = {
      MEMORY_FILE_PATH: join(cwd, 'memory.jsonl'),
      // By default one tool of server-everything fetches a file from the web. No URL that we send has this host.
      GZIP_ALLOWED_DOMAINS: 'nowhere.invalid',
    };
    const args = ['run', '--era', 'fallback', '--calls', 'all', '--stdio', '--', ...COMMANDS[name]];
    const { code, evidence, out } = await runCli(args, { cwd, env });
    const { coverage } = evidence.derived;
    expect([code, coverage.succeeded, coverage.tools.length]).toEqual([0, Number(succeeded), Number(listed)]);
    expect((await runCli(['verify', out])).code).toBe(0);
  },
);
