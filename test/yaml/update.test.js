import { chmodSync, lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { jsonText, readJson } from '../../src/model/json.ts';
import { readYaml } from '../../src/yaml/read.ts';
import { updateYaml } from '../../src/yaml/update.ts';
import { yamlText } from '../../src/yaml/write.ts';
import { json, objectOf } from '../support/json-values.js';

const folder = mkdtempSync(join(tmpdir(), 'update-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(text, name = 'file.yaml') {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** The text after `edit` has altered a copy of the documents. */
function updated(text, edit, options) {
  const file = saved(text);
  const change = (documents) => {
    const copies = readJson(jsonText(documents));
    edit(...copies);
    return copies;
  };
  updateYaml(file, change, options);
  return readFileSync(file, 'utf8');
}

test.each([
  ['a value', '# top\na:   1 # one\nb: 0x10\n', (d) => (d.a = 'x'), '# top\na: x # one\nb: 0x10\n'],
  ['a quoted value', 'a: "x"', (d) => (d.a = 'y'), 'a: "y"'],
  ['an empty value', 'a: # none\nb:\n', (d) => Object.assign(d, { a: 1, b: [2] }), 'a: 1 # none\nb:\n  - 2\n'],
  ['a block of text', 'a: | # why\n  x\n\nb: 1\n', (d) => (d.a = 'y\nz'), 'a: |- # why\n  y\n  z\n\nb: 1\n'],
  ['a value in brackets', 'a: {b: 1,  c: [2]} # c\n', (d) => (d.a.c[0] = 'x, y'), 'a: {b: 1,  c: ["x, y"]} # c\n'],
  ['a key in brackets', 'a: { b: 1 } # c\n', (d) => (d.a.c = 2), 'a: { b: 1, c: 2 } # c\n'],
  ['a later document', 'a: 1\n---\na: 1\n---\n', (_, d) => (d.a = 2), 'a: 1\n---\na: 2\n---\n'],
  ['CRLF and a BOM', '\ufeffa: 1\r\nb: 2\nc: 3\r\n', (d) => (d.d = [4]), '\ufeffa: 1\r\nb: 2\nc: 3\r\nd:\r\n  - 4\r\n'],
  ['an item with its comments', 'l:\n# a\n- a # a\n# b\n- b\n# end\n', (d) => d.l.shift(), 'l:\n# b\n- b\n# end\n'],
  ['the last item', 'l: # all\n  - a\nm: 1\n', (d) => d.l.pop(), 'l: [] # all\nm: 1\n'],
  ['the first item', 'l: [] # all\n', (d) => d.l.push({ a: 1 }), 'l: # all\n  - a: 1\n'],
  ['an alias alone', 'a: &x 1\nb: *x\nc: *x\n', (d) => (d.b = 2), 'a: &x 1\nb: 2\nc: *x\n'],
  ['an anchor alone', 'a: &x 1\nb: *x\n', (d) => (d.a = 2), 'a: &x 2\nb: 1\n'],
  ['an anchor with its alias', 'a: &x 1\nb: *x\n', (d) => Object.assign(d, { a: 2, b: 2 }), 'a: &x 2\nb: *x\n'],
  ['the entry of an anchor', 'l:\n- &x a\n- b\nm: *x\nn: *x\n', (d) => d.l.shift(), 'l:\n- b\nm: &x a\nn: *x\n'],
  ['a merged key', 'a: &x { k: 1 }\nb:\n  <<: *x\n', (d) => (d.b.k = 2), 'a: &x { k: 1 }\nb:\n  <<: *x\n  k: 2\n'],
  ['what is merged', 'a: &x { k: 1 }\nb:\n  <<: *x\n', (d) => (d.a.k = 2), 'a: &x { k: 2 }\nb:\n  <<: *x\n  k: 1\n'],
  [
    'what is merged in brackets',
    'a: &x { k: 1 }\nb: { <<: *x }\n',
    (d) => (d.a.k = 2),
    'a: &x { k: 2 }\nb: { k: 1 }\n',
  ],
  [
    'JSON',
    '{\n\t"a": 1.0,\n\t"b": 2\n}',
    (d) => Object.assign(d, { b: undefined, c: [3] }),
    '{\n\t"a": 1.0,\n\t"c": [\n\t\t3\n\t]\n}',
  ],
])('an update of %s leaves the rest as it was', (_, before, edit, after) => {
  expect(updated(before, edit)).toBe(after);
});

test("a new item does not take a removed one's comment", () => {
  const text = updated('l:\n  - a # about a\n', (d) => (d.l = ['b']), { nameOf: String });
  expect(text).toBe('l:\n  - b\n');
});

test('a link stays a link, and the mode stays', () => {
  const [file, link] = [saved('a: 1\n', 'real.yaml'), join(folder, 'link.yaml')];
  chmodSync(file, 0o660);
  symlinkSync('real.yaml', link);
  updateYaml(link, () => [{ a: 2 }]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['a: 2\n', 0o660]);
});

test('what someone saves during an update is kept', () => {
  const file = saved('a: 1\n');
  updateYaml(file, ([document]) => {
    if (!document.b) writeFileSync(file, 'a: 1\nb: 1\n');
    return [{ ...document, a: 2 }];
  });
  expect(readFileSync(file, 'utf8')).toBe('a: 2\nb: 1\n');
});

/** Takes some parts from each of two values, so that the result is an edit of the first. */
function mixed(one, other, choose) {
  if (typeof one !== 'object' || one === null) return choose() ? one : other;
  if (!choose()) return choose() ? one : other;
  const entries = Object.entries(one).flatMap(([key, value]) => [
    ...(choose() ? [] : [[`${key}+`, other]]),
    ...(choose() ? [[key, mixed(value, other, choose)]] : []),
  ]);
  return Array.isArray(one) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

test.each([
  ['YAML', 'file.yaml', yamlText],
  ['YAML with comments', 'file.yaml', (value) => yamlText(value, { quoted: true }).replaceAll('\n', ' # c\r\n')],
  ['YAML in brackets', 'file.yaml', (value) => yamlText(value, { flow: true })],
  ['JSON', 'file.json', (value) => jsonText(value, 2)],
])('%s reads back as it was written, and as it was updated', (_, name, write) => {
  const reads = (file, value) => isDeepStrictEqual(readYaml(file, {})[0].value, value);
  const property = fc.property(objectOf(json), json, fc.infiniteStream(fc.nat(3)), (before, other, choices) => {
    const file = saved(write({ top: before }), name);
    expect(reads(file, { top: before })).toBe(true);
    const after = { top: mixed(before, other, () => choices.next().value > 0) };
    updateYaml(file, () => [after]);
    expect(reads(file, after)).toBe(true);
    if (name.endsWith('.json')) expect(isDeepStrictEqual(readJson(readFileSync(file, 'utf8')), after)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
