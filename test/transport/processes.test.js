import { spawnSync } from 'node:child_process';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { TargetError } from '../../src/model/errors.ts';
import { startChild } from '../../src/transport/child.ts';
import { ask, eventually, fixture, freePort, isRunning, listen, open, rpc, texts } from './support.js';

const node = `"${process.execPath}"`;
const family = [process.execPath, fixture('family.js')];
const pidsIn = (text) => JSON.parse(text).result;
const expectGone = (pids) => eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));

async function start(command, options) {
  const port = await freePort();
  return open({ kind: 'http', url: `http://127.0.0.1:${port}/`, start: command.replace('PORT', port) }, options);
}

test.each([
  ['in the foreground', ''],
  ['in the background', ' &'],
])('closing ends a stubborn server started %s, and its child', async (_name, suffix) => {
  const transport = await start(`${node} "${fixture('family.js')}" PORT${suffix}`);
  const pids = await eventually(() => pidsIn(transport.log()));
  expect(pids.map(isRunning)).toEqual([true, true]);
  await transport.close();
  await expectGone(pids);
});

test('closing ends a stubborn stdio server and its child', async () => {
  const transport = await open({ kind: 'stdio', command: family });
  const pids = pidsIn(texts(await ask(transport, rpc('ping')))[0]);
  await transport.close();
  await expectGone(pids);
});

test.each(['process.exit(0)', 'throw new Error()'])('no descendant outlives %s', async (ending) => {
  const source = fileURLToPath(new URL('../../src/transport/child.ts', import.meta.url));
  const script = `
    const { startChild } = require('jiti').createJiti(process.cwd(), { fsCache: false })(${JSON.stringify(source)});
    startChild(${JSON.stringify(family)}, { onStdout(line) { require('fs').writeSync(1, line); ${ending}; } });`;
  await expectGone(pidsIn(spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' }).stdout));
});

test('a start command that fails is reported with its code and output', async () => {
  const error = await start('echo no database >&2; exit 4').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TargetError);
  expect(error.message).toMatch(/exited with code 4.*\nno database$/);
});

test('a start command that never listens is given up on, or interrupted', async () => {
  await expect(start('sleep 100', { startTimeoutMs: 50 })).rejects.toThrow(/did not open port \d+ .* within 50 ms/);
  await expect(start('sleep 100', { signal: AbortSignal.timeout(20) })).rejects.toThrow(/interrupted/);
});

test('refuses to start on a port that already answers', async () => {
  const url = `http://127.0.0.1:${await listen(createServer())}/`;
  await expect(open({ kind: 'http', url, start: 'exit 0' })).rejects.toThrow(/already listens/);
});

test('the log keeps a bounded tail that starts at a whole word', async () => {
  const child = startChild([process.execPath, '-e', 'console.error("abcdefghij ".repeat(1e5) + "end")']);
  expect(await child.exited).toMatchObject({ started: true, code: 0 });
  await child.stop();
  expect(child.log.text.length).toBeLessThan(20_000);
  expect(child.log.text).toMatch(/^(abcdefghij )+end\n$/);
});
