import { readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { transcriptFiles } from '../../src/cases/files.ts';
import { loadTranscripts } from '../../src/cases/load.ts';
import { supplied } from '../../src/cases/own.ts';
import { readBaseline, updateBaseline } from '../../src/evidence/baseline-file.ts';
import { readPins, updatePins } from '../../src/evidence/pins-file.ts';
import { save } from '../../src/yaml/files.ts';
import { readOneYaml } from '../../src/yaml/read.ts';
import { fileText } from '../../src/yaml/write.ts';
import { scratch } from '../support/cli.js';
import { awkwardText, json, objectOf } from '../support/json-values.js';

const fileOf = (text) => join(scratch({ 'a.yaml': text }), 'a.yaml');
const read = (text, options) => readOneYaml(fileOf(text), {}, options);
const DIGEST = `sha256:${'0'.repeat(64)}`;

test.each(['yaml', 'json'])('generated JSON reads back from a transcript, pins and a baseline in %s', (extension) => {
  const folder = scratch();
  const [transcript, pins, baseline] = ['t', 'p', 'b'].map((name) => join(folder, `${name}.${extension}`));
  const property = fc.property(objectOf(json), fc.array(awkwardText, { maxLength: 4 }), (value, texts) => {
    const step = { request: { params: value }, responseStatus: 200, responseBody: { result: value } };
    save(transcript, fileText(transcript, { name: 'a', era: 'modern', steps: [step] }));
    expect(isDeepStrictEqual(loadTranscripts([transcript], new Set())[0].recorded.steps, [step])).toBe(true);
    // Each round updates the files that the round before left.
    const tools = [...new Set(texts)].sort().map((name) => ({ name, digest: DIGEST, descriptor: value }));
    updatePins(pins, tools);
    expect(isDeepStrictEqual(readPins(pins), tools)).toBe(true);
    const entries = texts.map((text) => ({ rule: 'a.b', subject: text, reason: text }));
    updateBaseline(baseline, () => entries);
    expect(readBaseline(baseline, false)).toEqual(entries);
  });
  fc.assert(property, { seed: 14, numRuns: 60, endOnFailure: true });
});

const LONG = 'x'.repeat(300);
test.each([
  ['a BOM and CRLF', `\ufeffa:\r\n  b: [${LONG}]\r\nc:\r\n  b: [${LONG}]\r\n`],
  [
    'comments and markers',
    `# top\n---\na: # one\n  b:\n    - ${LONG}\n    # two\n# three\nc: {\n  b: ["${LONG}"]\n}\n---\n`,
  ],
  ['an anchor', `a: &a\n  b: [${LONG}]\nc: *a`],
  ['a merge', `a: &a { b: [${LONG}] }\nc:\n  <<: *a`],
  ['an anchor within', `a:\n  b: [&a ${LONG}]\nc:\n  b: [*a]`],
])('a file with %s reads the same', (_, text) => {
  expect(read(text).value).toEqual({ a: { b: [LONG] }, c: { b: [LONG] } });
});

test('a place within a long collection is exact', () => {
  expect(read(`a:\n  - b: ${LONG}\n    c: 1\nd: 2\n`).place(['a', 0, 'c'])).toMatch(/:3:8$/);
  expect(() => read(`a:\n  - b: ${LONG}\n    c: "\\q"\nd: 2\n`)).toThrow(/:3:9: Invalid escape/);
});

test('thousands of steps may share an anchor', () => {
  expect(read(`a: &a { b: 1 }\nsteps:\n${'  - { <<: *a, c: *a }\n'.repeat(3000)}`).value.steps).toHaveLength(3000);
});

test.each(['02134', '1.10', '1234e56', '0x1F', '+4930123', '[1, 007]'])('%s in arguments needs quotes', (typed) => {
  expect(() => read(`arguments:\n  a: ${typed}\n`)).toThrow(/:2:\d+: .*put it in quotes/);
});

test('numbers that are plain, in JSON, or not sent are numbers, and keys stay as typed', () => {
  const { value } = read('limit: 1e3\nparams: { a: -1.5, b: { "c": [1.10] }, 1.10: 2, 007: 3 }\n');
  expect(value).toEqual({ limit: 1000, params: { a: -1.5, b: { c: [1.1] }, '1.10': 2, '007': 3 } });
});

test('a variable can have a default, which is no secret', () => {
  vi.stubEnv('SET', 'yes');
  const told = [];
  const text = `- \${SET:-no}\n- \${UNSET:-a b}\n- \${UNSET:-\${SET}}\n- x\${UNSET:-}\n- $\${SET:-no}`;
  expect(read(text, { onVariable: (_, value) => told.push(value) }).value).toEqual([
    'yes',
    'a b',
    'yes',
    'x',
    `\${SET:-no}`,
  ]);
  expect(told).toEqual(['yes', 'yes']);
});

test("a live case's headers read the environment, and recorded ones do not", () => {
  vi.stubEnv('SET', 'yes');
  const live = `name: a\nera: modern\nheaders: { X-Key: "\${SET}" }\nrequest: { method: ping }\n`;
  const [written, recorded] = [live, `${live}responseStatus: 400`].map(
    (text) => loadTranscripts([fileOf(text)], new Set())[0],
  );
  const secrets = [];
  const headersAs = (transcript) => supplied(written.live, transcript, (value) => secrets.push(value)).steps[0].headers;
  expect([headersAs(written), headersAs(recorded), secrets]).toEqual([
    { 'X-Key': 'yes' },
    { 'X-Key': `\${SET}` },
    ['yes'],
  ]);
});

test('links among cases are followed, a loop ends, and a dangling link is named', () => {
  const folder = scratch({ 'cases/a.yaml': '', 'shared/b.yaml': '' });
  symlinkSync('../shared', join(folder, 'cases/linked'));
  symlinkSync('../cases', join(folder, 'shared/loop'));
  expect(transcriptFiles([join(folder, 'cases')]).map((file) => basename(file))).toEqual(['a.yaml', 'b.yaml']);
  symlinkSync('gone', join(folder, 'shared/dangling'));
  expect(() => transcriptFiles([join(folder, 'cases')])).toThrow(/linked\/dangling: this link leads nowhere/);
});

test('an update of pins changes only the tools concerned', () => {
  const pin = (name, digit) => ({ name, digest: DIGEST.replace(/0$/, digit) });
  const lines = (...pins) =>
    pins.map(({ name, digest }) => `  # ${name}\n  - name: ${name}\n    digest: ${digest}\n`).join('');
  const file = fileOf(`version: 1\ntools:\n${lines(pin('a', 0), pin('c', 0), pin('d', 0))}`);
  updatePins(file, [pin('b', 0), pin('c', 1), pin('d', 0)]);
  expect(readFileSync(file, 'utf8')).toBe(
    `version: 1\ntools:\n${lines(pin('b', 0), pin('c', 1), pin('d', 0))}`.replace('  # b\n', ''),
  );
});
