import { expect, test } from 'vitest';
import { both, request, result } from '../rules/mutations.js';
import { BIN, runCli } from '../support/cli.js';
import { complaints, judged } from '../support/judged.js';

const node = (script) => ['--stdio', '--', process.execPath, '-e', script];

test('every process of a stdio server has the start timeout, and not only the timeout of an exchange', async () => {
  const slow = ['--stdio', '--', 'sh', '-c', 'sleep 4; exec "$0" "$1" serve --stdio', process.execPath, BIN];
  const { code, evidence } = await runCli(['run', '--timeout', '3000', '--only', 'stateless.*', ...slow]);
  expect(code).toBe(0);
  expect(new Set(evidence.exchanges.map(({ connection }) => connection)).size).toBeGreaterThan(2);
});

test('a process that is used again still shows a list that depends on the connection', async () => {
  const growsAfterACall = both(
    request('tools/call', ({ connection }) => Object.assign(connection, { used: true })),
    result('tools/list', (page, { connection }) => connection.used || page.tools.pop()),
  );
  const only = ['golden-no-handshake', 'golden-list-any-connection'];
  const judgement = await judged(growsAfterACall, { over: 'stdio', only });
  expect(complaints(judgement)).toContain('error tools.list-connection-independent');
  const sent = judgement.recording.exchanges.filter((exchange) => only.includes(exchange.case));
  expect(new Set(sent.map(({ connection }) => connection)).size).toBe(2);
});

const answersOnlyPing = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  if (method === 'ping') console.log(JSON.stringify({ jsonrpc: '2.0', id, result: {} }));
})`;

test.each([
  ['lacks a variable', 'throw new Error("KEY is not set")', /KEY is not set.*under env/s, false],
  ['never gets ready', 'setTimeout(() => {}, 60_000)', /--start-timeout/, false],
  ['exits on discovery', 'process.stdin.on("data", () => process.exit(1))', /exited with code 1/, true],
  ['ignores discovery', answersOnlyPing, /no response within/, true],
])('the hint fits a stdio server that %s', async (_, script, hint, mayBeLegacy) => {
  const { code, stdout } = await runCli(['run', '--timeout', '3000', '--start-timeout', '3000', ...node(script)]);
  expect([code, stdout.includes('--era fallback')]).toEqual([3, mayBeLegacy]);
  expect(stdout).toMatch(hint);
});
