// Fuzzing servers that die or are slow.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { shop as plain, reads, text } from '../arguments/shop.js';
import { expected, KNOWN, narrowed, reported, shop } from '../fuzz/bugs.js';
import { runCli } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';
import { freePort } from '../support/port.js';

test('a server that --start started is restarted when it dies', async () => {
  const port = await freePort();
  const bugs = ['exits', 'negative-number'];
  const start = shop('2', bugs, port).join(' ');
  const { evidence } = await runCli(
    ['fuzz', `http://127.0.0.1:${port}/mcp`, '--start', start],
    narrowed('check_stock', 'draw_stars'),
  );
  expect(reported(evidence)).toEqual(expected(bugs));
  const flags = ['--only', 'golden-vary-calls', '--start', start];
  const ran = await runCli(['run', `http://127.0.0.1:${port}/mcp`, ...flags], narrowed('check_stock'));
  expect(reported(ran.evidence)).toContain(KNOWN.exits);
});

test('a death just after the answer is traced to its call, and its case replays', async () => {
  const server = narrowed('check_stock', 'list_returns');
  const target = ['--stdio', '--', ...shop('2', ['dies-after-answering'])];
  const found = await runCli(['fuzz', '--seed', '1', ...target], server);
  const replayed = await runCli(['run', '--only-cases', '--cases', join(found.out, 'cases'), ...target], server);
  for (const { code, evidence } of [found, replayed]) expect([code, reported(evidence)]).toEqual([1, [KNOWN.exits]]);
});

test('a module that dies is loaded again, and one that cannot be restarted has its suspect named', async () => {
  const bugs = ['exits', 'negative-number'];
  const server = narrowed('check_stock', 'draw_stars');
  const port = await freePort();
  const [node, ...words] = shop('2', bugs, port);
  const child = spawn(node, words, { env: { ...process.env, ...server.env } });
  onTestFinished(() => child.kill());
  await once(child.stdout, 'data');
  const [loaded, remote] = await Promise.all([
    runCli(['fuzz', 'test/fuzz/servers/shop-module.js'], { env: { ...server.env, SHOP_BUGS: bugs.join() } }),
    runCli(['fuzz', `http://127.0.0.1:${port}/mcp`]),
  ]);
  expect(reported(loaded.evidence)).toEqual(expected(bugs));
  expect(remote.code).toBe(3);
  expect(remote.stdout).toMatch(/suspect.*check_stock/);
});

test('a slow tool neither starves the others nor goes untested', async () => {
  const slowly = (handler) => (given) => sleep(1_000).then(() => handler(given));
  const tools = {
    build_report: reads(
      { title: text, size: { type: 'integer' }, style: { enum: ['plain', 'fancy'] } },
      slowly(({ style }) => ({ plain: { font: 'serif' } })[style].font),
    ),
    decode: reads({ text }, ({ text }) => decodeURIComponent(text)),
  };
  const { url, close } = await startMutant(plain(tools));
  onTestFinished(close);
  const { evidence } = await runCli(['fuzz', url, '--seed', '1', '--time', '20']);
  expect(reported(evidence)).toEqual(['handler.no-crash build_report', 'handler.no-crash decode']);
});

test('a refusal that leaves its tool stuck is found', async () => {
  const target = ['--stdio', '--', ...shop('2', ['lock-kept'])];
  const { evidence } = await runCli(['fuzz', '--seed', '1', '--timeout', '5000', ...target], narrowed('get_discount'));
  expect(reported(evidence)).toEqual(expected(['lock-kept']));
});
