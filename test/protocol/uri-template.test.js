import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  couldMatchTemplate,
  expandTemplate,
  isUri,
  isUriTemplate,
  templateVariables,
} from '../../src/protocol/uri-template.ts';

test('isUri follows RFC 3986', () => {
  const good = [
    'file:///a%20b',
    'urn:a:b',
    'a:',
    'x+y://u:p@[::1]:80/a?b/?#c?',
    'db://my_table',
    'a://[v1.x]',
    'a:/b//c',
  ];
  const bad = [
    '',
    '/a',
    'a',
    '1a:b',
    'file:///a b',
    'a:é',
    'a:%2',
    'a:{b}',
    'a:b#c#d',
    'a://h:port',
    'a://[x]',
    'a:b\n',
  ];
  expect(good.filter((text) => !isUri(text))).toEqual([]);
  expect(bad.filter(isUri)).toEqual([]);
});

test('isUriTemplate follows RFC 6570', () => {
  const good = ['', 'a://b', '{a}{+b}{#c}{.d}{/e*}{;f:3}{?g,h}{&i.j}', "é'%20{%20}"];
  const bad = [
    '{',
    '}',
    '{}',
    '{a',
    '{{a}}',
    '{a b}',
    '{a-b}',
    '{a,}',
    '{a:0}',
    '{a:10000}',
    '{a..b}',
    '{=a}',
    'a b',
    '%',
  ];
  expect(good.filter((text) => !isUriTemplate(text))).toEqual([]);
  expect(bad.filter(isUriTemplate)).toEqual([]);
});

test('megabytes of text get an answer', () => {
  const long = 'a'.repeat(2 ** 23);
  expect([isUri(`a://${long}/${long}`), isUri(`a://${long} `), isUriTemplate(`${long}{${long}}`)]).toEqual([
    true,
    false,
    true,
  ]);
});

test('templateVariables names each variable once', () => {
  expect(templateVariables('a://{b}/{+c:2}{?b,d*}')).toEqual(['b', 'c', 'd']);
});

test.each([
  ['{text}', 'a%20b%2F%C3%A9%21'],
  ['{+text}', 'a%20b/%C3%A9!'],
  ['{#word,word:2}', '#red,re'],
  ['{.word,word}', '.red.red'],
  ['{/word*,none,empty}', '/red/'],
  ['{;word,empty}', ';word=red;empty'],
  ['{?word,empty}{&word}', '?word=red&empty=&word=red'],
  ['é%20{?none}{constructor}', '%C3%A9%20'],
])('%s expands to %s', (template, uri) => {
  expect(expandTemplate(template, { word: 'red', text: 'a b/é!', empty: '' })).toBe(uri);
});

test.each([
  ['file:///{path}', 'file:///a/b', true],
  ['Notes://{id}/é', 'notes://1/%c3%a9', true],
  ['notes://{id}/body', 'notes://1/body?a=b', true],
  ['notes://{bad-name}', 'other://1', true],
  ['notes://{id}', 'other://1', false],
  ['notes://{id}/body', 'notes://1/head', false],
  ['notes://fixed', 'notes://fixed-not', false],
  [`${'{a}a'.repeat(200)}b`, 'a'.repeat(10_000), false],
])('couldMatchTemplate, case %#', (template, uri, expected) => {
  expect(couldMatchTemplate(template, uri)).toBe(expected);
});

test('a template could match each of its expansions', () => {
  const part = fc.constantFrom('a', '/', 'é', '%41', '?', '{x}', '{+x}', '{#y}', '{/x,y}', '{?x,y:2}', '{;y*}');
  const text = fc.string({ unit: fc.constantFrom('a', '/', '%', '4', ' ', '😀', '#') });
  fc.assert(
    fc.property(fc.array(part), fc.record({ x: text, y: text }, { requiredKeys: [] }), (parts, values) => {
      const template = `s://${parts.join('')}`;
      expect(couldMatchTemplate(template, expandTemplate(template, values))).toBe(true);
    }),
    { seed: 4, numRuns: 500 },
  );
});
