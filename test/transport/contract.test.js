import { describe, expect, test } from 'vitest';
import { ask, eventually, fixture, freePort, open, PATIENT, rpc, texts } from './support.js';

const targets = {
  async http() {
    const port = await freePort();
    const start = `"${process.execPath}" "${fixture('http.js')}" ${port}`;
    return { kind: 'http', url: `http://127.0.0.1:${port}/mcp`, start };
  },
  'in-process': () => ({ kind: 'in-process', module: fixture('listener.js') }),
  stdio: () => ({ kind: 'stdio', command: [process.execPath, fixture('stdio.js')] }),
};

function stalled(connection) {
  return new Promise((resolve) => {
    const call = connection.send(rpc('stall', 'stalled'), { ...PATIENT, onEvent: () => resolve(call) });
  });
}

describe.each(Object.keys(targets))('%s', (kind) => {
  const start = async (options) => open(await targets[kind](), options);

  test('records the request, each event in order with its time, and the ending', async () => {
    const transport = await start();
    const request = rpc('echo', 1, { notes: ['é', '世界'] });
    const seen = [];
    const trip = await ask(transport, request, { ...PATIENT, onEvent: (event) => seen.push(event) });
    expect(transport.kind).toBe(kind);
    expect(trip).toMatchObject({ request, end: 'complete' });
    expect(texts(trip).map(JSON.parse)).toMatchObject([
      { params: { text: 'é' } },
      { params: { text: '世界' } },
      { id: 1 },
    ]);
    expect(seen).toEqual(trip.response.events);
    expect(trip.response.invalidUtf8).toBeUndefined();
    const times = [trip.sentAt, ...seen.map(({ at }) => at), trip.endedAt];
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  });

  test('keeps overlapping calls apart, large ones too', async () => {
    const connection = (await start()).connect();
    const waiting = await stalled(connection);
    const fill = '世'.repeat(200_000);
    const trips = await Promise.all([1, 2, 3].map((id) => connection.send(rpc('echo', id, { fill }), PATIENT).done));
    expect(trips.map((trip) => texts(trip).map(JSON.parse))).toEqual(
      [1, 2, 3].map((id) => [{ jsonrpc: '2.0', id, result: { fill } }]),
    );
    waiting.stop('cancelled');
    expect(texts(await waiting.done)).toHaveLength(1);
  });

  test.each(['held-open', 'cancelled', 'interrupted'])('stops as %s and goes on serving', async (end) => {
    const connection = (await start()).connect();
    const call = await stalled(connection);
    call.stop(end);
    expect(await call.done).toMatchObject({
      end,
      response: { events: [{ data: expect.stringContaining('working') }] },
    });
    expect((await connection.send(rpc('echo'), PATIENT).done).end).toBe('complete');
  });

  test('times out on silence', async () => {
    const connection = (await start()).connect();
    await connection.send(rpc('echo'), PATIENT).done;
    const trip = await connection.send(rpc('silence', 2), { timeoutMs: 50 }).done;
    expect(trip).toMatchObject({ end: 'timeout', endDetail: expect.stringContaining('within 50 ms') });
  });

  test('keeps what arrived before a crash', async () => {
    const trip = await ask(await start(), rpc('crash'));
    expect(trip.end).toBe('reset');
    expect(texts(trip)).toEqual([expect.stringContaining('last words')]);
  });

  test('ends endless events at the limit', async () => {
    const trip = await ask(await start({ limits: { streamEvents: 20 } }), rpc('events'));
    expect(trip).toMatchObject({ end: 'limit', endDetail: expect.stringContaining('streamEvents') });
    expect(texts(trip)).toHaveLength(20);
  });

  test('ends an endless line at the limit', async () => {
    const trip = await ask(await start({ limits: { responseBytes: 100_000 } }), rpc('line'));
    expect(trip).toMatchObject({ end: 'limit', endDetail: expect.stringContaining('responseBytes') });
  });

  test('flags bytes that are not UTF-8', async () => {
    const trip = await ask(await start(), rpc('latin1'));
    expect(trip.response.invalidUtf8).toBe(true);
    expect(texts(trip)[0]).toBe('caf\uFFFD');
  });

  test('keeps the log', async () => {
    const transport = await start();
    await ask(transport, rpc('log'));
    await eventually(() => expect(transport.log()).toContain('a log line'));
  });

  test('closing a connection cancels its calls', async () => {
    const connection = (await start()).connect();
    const call = await stalled(connection);
    await connection.close();
    expect((await call.done).end).toBe('cancelled');
  });

  test('the signal interrupts open and later calls', async () => {
    const controller = new AbortController();
    const transport = await start({ signal: controller.signal });
    const call = await stalled(transport.connect());
    controller.abort();
    expect((await call.done).end).toBe('interrupted');
    expect((await ask(transport, rpc('echo'))).end).toBe('interrupted');
  });
});
