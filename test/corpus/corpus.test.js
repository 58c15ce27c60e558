import { describe, expect, it } from 'vitest';
import { abridge } from '../../src/corpus/abridge.ts';
import { BATCHES } from '../../src/corpus/batches.ts';
import { lossOf } from '../../src/corpus/compare.ts';
import { BROKEN_REPLIES, CORPUS, isLegalIn, payloadNamed } from '../../src/corpus/index.ts';
import { responseText } from '../../src/corpus/reply.ts';
import { excerptOf } from '../../src/model/changes.ts';
import { dig, jsonText, parseJson, readJson } from '../../src/model/json.ts';
import { repeatedKeys } from '../../src/model/json-text.ts';
import { checkSchema } from '../../src/schema/validity.ts';
import { readSse } from '../../src/transport/sse.ts';

const revision = '2026-07-28';
const small = CORPUS.filter(({ bytes = 0 }) => bytes < 200_000);
const partOf = (name) => readJson(payloadNamed(name).json());
const pathOfLoss = (part, sent, received, leeway) => {
  const loss = lossOf(part, sent, received, { revision, ...leeway });
  return loss && excerptOf(loss).path;
};

function messagesIn({ framing, carrier }, message) {
  const texts = carrier === 'json' ? [framing.spell(message)] : [];
  if (carrier === 'sse') readSse(({ data }) => data && texts.push(data))(framing.spell(message));
  return texts.map(parseJson);
}

describe('the corpus', () => {
  it('names each payload once', () => {
    const all = [...CORPUS, ...BROKEN_REPLIES];
    expect(all.filter((payload) => payloadNamed(payload.name) !== payload)).toEqual([]);
  });

  it('spells each reply so that it reads as the same response, and no broken one', () => {
    for (const payload of [...small, ...BROKEN_REPLIES]) {
      const message = responseText(payload, 7, 'modern');
      const read = expect(messagesIn(payload, message), payload.name);
      (payload.family === 'broken' ? read.not : read).toEqual([readJson(message)]);
    }
  });

  it('joins small payloads into batches that lose nothing of them', () => {
    for (const { name, json, members, part } of BATCHES) {
      expect([parseJson(json()) !== undefined, repeatedKeys(json())], name).toEqual([true, []]);
      const count = (text) =>
        Object.keys(part === 'result' ? Object.values(readJson(text)).at(-1) : readJson(text)).length;
      expect(count(json()), name).toBe(members.reduce((sum, member) => sum + count(member.json()), 0));
    }
  });

  it('has no size that ends in a space', () => {
    const sizes = CORPUS.filter(({ family, part }) => family === 'size' && part === 'arguments');
    expect(sizes.filter(({ json }) => json().endsWith(' "}')).map(({ name }) => name)).toEqual([]);
  });

  it('has only valid schemas', () => {
    for (const payload of small.filter(({ part }) => part === 'tools'))
      for (const { inputSchema } of readJson(payload.json()))
        expect(checkSchema(inputSchema), payload.name).toEqual({ status: 'valid' });
  });

  it('keeps from a revision what it does not have', () => {
    expect(isLegalIn(payloadNamed('null in a result as SSE'), '2025-03-26')).toBe(false);
    expect(isLegalIn(payloadNamed('null in a request'), '2025-03-26')).toBe(true);
    expect(isLegalIn(payloadNamed('structured-list in a result as SSE'), '2025-11-25')).toBe(false);
  });

  it('puts a character across each block boundary, wherever the text starts', () => {
    const pair = ['a', 'b'].map((which) =>
      Buffer.from(payloadNamed(`across-blocks-132-kib-${which} in a request`).json()),
    );
    for (const boundary of [1024, 4096, 8192, 65_536, 131_072])
      for (const start of [300, 301, 302, 303])
        expect(pair.some((bytes) => bytes[boundary - start] >> 6 === 2)).toBe(true);
  });
});

describe('abridging', () => {
  const text = payloadNamed('across-blocks-16-kib-b in a result as JSON').json();

  it('depends on the value of a string, not on its spelling', () => {
    const escaped = text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);
    expect(abridge(escaped)).toBe(abridge(text));
    expect(abridge(text).length).toBeLessThan(300);
  });

  it('shows where a long string was damaged, and keeps what is not JSON so', () => {
    const damaged = `${text.slice(0, 2001)}\ufffd\ufffd${text.slice(2003)}`.toWellFormed();
    expect(dig(readJson(abridge(damaged)), 'content', 0, 'text')).toMatch(/pattern broken at 196\d/);
    const cut = abridge(payloadNamed('257-kib in a request').json().slice(0, -9));
    expect([parseJson(cut), cut.length < 300]).toEqual([undefined, true]);
  });
});

describe('comparing meaning', () => {
  it('finds no loss in a payload that was written anew', () => {
    for (const { part, json, name } of small)
      expect(pathOfLoss(part, readJson(json()), readJson(jsonText(readJson(json()), 2))), name).toBeUndefined();
  });

  it('compares numbers exactly, whatever their spelling', () => {
    const loss = (sent, received) => pathOfLoss('arguments', readJson(`{"a":${sent}}`), readJson(`{"a":${received}}`));
    expect(loss('1e21', '1000000000000000000000')).toBeUndefined();
    expect(loss('1E+2', '100.0')).toBeUndefined();
    expect(loss('9007199254740993', '9007199254740992')).toBe('arguments.a');
    expect(loss('18446744073709551617', '1.8446744073709552e19')).toBe('arguments.a');
  });

  it('allows what may be added to a result, and nothing else', () => {
    const sent = partOf('no-content-structured in a result as JSON');
    const loss = (more) => pathOfLoss('result', sent, { ...sent, ...more });
    const copy = [{ type: 'text', text: '{ "a": 1 }' }];
    expect(loss({ isError: false, resultType: 'complete', _meta: { by: 'us' }, content: copy })).toBeUndefined();
    expect(loss({ content: [{ type: 'text', text: 'No output' }] })).toBe('result.content[0]');
    expect(loss({ structuredContent: { a: 1, b: null } })).toBe('result.structuredContent.b');
    expect(loss({ isError: true })).toBe('result.isError');
  });

  it('takes a schema for the same if it means the same', () => {
    const loss = (entry, rewrite) => {
      const [tool] = partOf(`${entry} in a tool list as JSON`);
      const renamed = { ...tool, name: 'other', inputSchema: rewrite(structuredClone(tool.inputSchema)) };
      return pathOfLoss('tools', [tool], [renamed], { renames: true })?.replace(/^.*?inputSchema\./, '');
    };
    const inlined = ({ $defs: { point }, type }) => ({ type, properties: { from: point, to: point } });
    expect(loss('defs', inlined)).toBeUndefined();
    expect(loss('defs', ({ $defs, ...rest }) => rest)).toBe('$defs');
    expect(loss('keywords-draft-07', ({ $schema, ...rest }) => rest)).toBe('$schema');
    expect(loss('vendor-keywords', ({ type, properties }) => ({ type, properties }))).toBe('x-example-order');
  });
});
