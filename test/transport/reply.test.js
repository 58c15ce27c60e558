import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/model/limits.ts';
import { ReplyReader } from '../../src/transport/reply.ts';

const SSE = ['Content-Type', 'Text/Event-Stream; charset=utf-8'];
const coded = (coding) => ['Content-Encoding', coding];

async function read(headers, chunks, { whole, ...limits } = {}) {
  const failures = [];
  const onFailure = ({ end }) => failures.push(end);
  const reader = new ReplyReader(200, headers, { limits: { ...DEFAULT_LIMITS, ...limits }, onFailure });
  for (const chunk of chunks) reader.push(Buffer.from(chunk));
  await reader.end(whole);
  return { ...reader.response, events: reader.response.events?.map(({ at, ...event }) => event), failures };
}

const bytewise = (bytes) => [...bytes].map((byte) => [byte]);

test('events are the same however the stream is split, and whatever ends its lines', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', ':', 'é', '世', '😀', '\uFEFF', 'data') });
  const block = fc.record(
    { lines: fc.array(line, { maxLength: 3 }), event: fc.constant('message'), id: line, retry: fc.nat() },
    { requiredKeys: ['lines'] },
  );
  const stream = fc.tuple(fc.array(block), fc.constantFrom('\n', '\r', '\r\n'), fc.constantFrom('', '\uFEFF'));
  const property = fc.asyncProperty(stream, fc.array(fc.nat()), async ([blocks, newline, bom], cuts) => {
    const text = blocks.flatMap(({ lines, ...fields }) => [
      ...Object.entries(fields).map(([name, value]) => `${name}: ${value}`),
      ...lines.map((data) => `data: ${data}`),
      ': comment',
      '',
    ]);
    const bytes = Buffer.from(bom + text.map((content) => content + newline).join(''));
    const expected = blocks
      .filter(({ lines, id, retry }) => lines.length > 0 || id !== undefined || retry !== undefined)
      .map(({ lines, ...fields }) => ({ ...fields, data: lines.join('\n') }));
    const starts = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)];
    for (const chunks of [starts.map((start, index) => bytes.subarray(start, starts[index + 1])), bytewise(bytes)]) {
      const { events, invalidUtf8 } = await read([SSE], chunks);
      expect([events, invalidUtf8]).toEqual([expected, undefined]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each(['data: b', 'data: b\n', 'id: 1\r\n'])('the unfinished block %j is not an event', async (rest) => {
  expect((await read([SSE], [`\n\ndata: a\n\n\n${rest}`])).events).toEqual([{ data: 'a' }]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['BR', brotliCompressSync],
  ['deflate, gzip', (text) => gzipSync(deflateSync(text))],
  ['identity', Buffer.from],
])('undoes %s, and counts the decoded bytes', async (coding, encode) => {
  expect(await read([coded(coding)], bytewise(encode('世界')))).toMatchObject({ body: '世界', failures: [] });
  expect(await read([coded(coding)], [])).toMatchObject({ body: '', failures: [] });
  const bomb = await read([coded(coding)], [encode('a'.repeat(200_000))], { responseBytes: 1000 });
  expect(bomb).toMatchObject({ body: 'a'.repeat(1000), failures: ['limit'] });
});

test.each(['gzip', 'zstd', 'gzip, gzip', 'gzip, gzip, gzip, gzip'])(
  'plain text under %s is malformed',
  async (coding) => {
    expect((await read([coded(coding)], ['plain text'])).failures).toEqual(['malformed']);
  },
);

test('comments count towards the byte limit, and a reply of exactly the limits is whole', async () => {
  expect((await read([SSE], Array(100).fill(': ping\n\n'), { responseBytes: 500 })).failures).toEqual(['limit']);
  expect((await read([SSE], ['data:a\n\n'], { responseBytes: 8, streamEvents: 1 })).failures).toEqual([]);
});

test('half a character is invalid only at the end of a whole reply', async () => {
  const half = [Buffer.from('a世').subarray(0, 3)];
  expect(await read([], half)).toMatchObject({ body: 'a\uFFFD', invalidUtf8: true });
  expect((await read([], half, { whole: false })).invalidUtf8).toBeUndefined();
  expect((await read([], ['\uFFFD'])).invalidUtf8).toBeUndefined();
});
