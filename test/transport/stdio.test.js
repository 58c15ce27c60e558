import { expect, test } from 'vitest';
import { MetaKey } from '../../src/protocol/constants.ts';
import { ask, eventually, fixture, open, PATIENT, post, rpc, texts } from './support.js';

const stdio = (...args) => open({ kind: 'stdio', command: [process.execPath, ...args] });
const reply = (id) => JSON.stringify({ jsonrpc: '2.0', id, result: {} });
const notice = (params) => JSON.stringify({ jsonrpc: '2.0', method: 'notice', params });

/** `send(message, ...lines)` writes the message and has the server print the lines. */
async function parrot() {
  const connection = (await stdio(fixture('parrot.js'))).connect();
  return (message, ...lines) => {
    const say = lines.map((line) => `${line}\n`).join('');
    return connection.send(post(typeof message === 'string' ? message : JSON.stringify({ ...message, say })), PATIENT);
  };
}

const linesOf = async (call) => texts(await call.done);

test('keeps every line raw, and only a response completes a call', async () => {
  const send = await parrot();
  const noise = ['', 'Listening…', '{"level":"warn","error":"x"}', '{"jsonrpc":"2.0","id":1,"method":"roots/list"}'];
  const seen = await send({ id: 1 }, ...noise, `${reply(1)}\r`).done;
  expect(seen.end).toBe('complete');
  expect(seen.response.status).toBeUndefined();
  expect(texts(seen)).toEqual([...noise, reply(1)]);

  const unanswered = send({ id: 2 }, ...noise.slice(0, 3), noise[3].replace('1', '2'));
  await send({ id: 3 }, reply(3)).done;
  unanswered.stop('cancelled');
  expect((await unanswered.done).end).toBe('cancelled');
});

test('routes by id and its type, subscription and progress token, and else to the newest call', async () => {
  const send = await parrot();
  const subscribed = notice({ _meta: { [MetaKey.subscriptionId]: 1 } });
  const progress = notice({ progressToken: 't' });
  const calls = [
    send({ id: 1 }),
    send({ id: '1', params: { _meta: { progressToken: 't' } } }),
    send({ id: 3 }, subscribed, progress, 'other', reply('1'), reply(3), reply(1)),
  ];
  expect(await Promise.all(calls.map(linesOf))).toEqual([
    [subscribed, reply(1)],
    [progress, reply('1')],
    ['other', reply(3)],
  ]);
});

test('appends late lines to the call they belong to', async () => {
  const send = await parrot();
  const stopped = send({ id: 1, params: { _meta: { progressToken: 7 } } });
  stopped.stop('cancelled');
  const progress = notice({ progressToken: 7 });
  const last = await send({ id: 2 }, progress, reply(1), reply(2), reply(2), 'late').done;
  await eventually(() => expect(texts(last)).toEqual([reply(2), reply(2), 'late']));
  expect(await linesOf(stopped)).toEqual([progress, reply(1)]);
});

test.each([
  ['invalid JSON', '{"id":', reply(null)],
  ['a notification', '{"method":"n"}', reply('invented')],
  ['a null id', '{"id":null,"method":"n"}', '{"jsonrpc":"2.0","error":{}}'],
  ['a batch', '[{"id":8},{"id":9}]', `[${reply(8)},${reply(9)}]`],
])('gives a stray response to %s rather than to a request', async (_name, body, response) => {
  const send = await parrot();
  const calls = [send({ id: 1 }), send(body), send({ id: 2 }, response, reply(1), reply(2))];
  expect(await Promise.all(calls.map(linesOf))).toEqual([[reply(1)], [response], [reply(2)]]);
});

test('otherwise gives a stray response to the oldest call', async () => {
  const send = await parrot();
  const calls = [send({ id: 1 }), send({ id: 2 }, reply('1'), reply(2))];
  expect(await Promise.all(calls.map(linesOf))).toEqual([[reply('1')], [reply(2)]]);
});

test('reads on after a line that is too long', async () => {
  const command = [process.execPath, fixture('stdio.js')];
  const connection = (await open({ kind: 'stdio', command }, { limits: { responseBytes: 1000 } })).connect();
  expect((await connection.send(rpc('echo', 1, { fill: 'x'.repeat(1500) }), PATIENT).done).end).toBe('limit');
  expect(await linesOf(connection.send(rpc('echo', 2), PATIENT))).toEqual([reply(2)]);
});

test('an exit ends open and later calls with its code, and keeps an unfinished line', async () => {
  const connection = (await stdio('-e', 'process.stdout.write("half"); process.exitCode = 3')).connect();
  const reset = { end: 'reset', endDetail: 'the process exited with code 3' };
  const trip = await connection.send(rpc('ping'), PATIENT).done;
  expect(trip).toMatchObject(reset);
  expect(texts(trip)).toEqual(['half']);
  expect(await connection.send(rpc('ping'), PATIENT).done).toMatchObject(reset);
});

test('a command that does not exist is unreachable', async () => {
  const trip = await ask(await open({ kind: 'stdio', command: [fixture('missing')] }));
  expect(trip).toMatchObject({ end: 'unreachable', endDetail: expect.stringContaining('missing was not found') });
});

test.each([
  ['stdio.js', 60_000, true],
  ['family.js', 20, false],
])('close says whether %s ended by itself', async (name, graceMs, byItself) => {
  const connection = (await stdio(fixture(name))).connect();
  await connection.send(rpc('echo'), PATIENT).done;
  expect(await connection.close(graceMs)).toBe(byItself);
});
