import { expect, test } from 'vitest';
import { crashIn } from '../../src/protocol/outcome.ts';
import { demands, rejectsValue } from '../../src/protocol/refusal-wording.ts';

const reply = (text, isError = true) => ({
  method: 'tools/call',
  params: {},
  result: { isError, content: [{ type: 'text', text }] },
});
const thrownBy = (work) => {
  try {
    work();
  } catch (error) {
    return error.message;
  }
};

test.for([
  (nothing) => nothing.id,
  () => ({}).map(),
  (nothing) => [...nothing],
  (nothing) => Object.keys(nothing),
  () => JSON.stringify(1n),
  () => [].reduce(Math.max),
  () => new Array(-1),
  () => 'a'.repeat(-1),
  () => new Date('a').toISOString(),
  () => (1).toFixed(101),
  () => decodeURIComponent('%'),
  () => 'a'.match('('),
  () => JSON.parse('a'),
  () => JSON.parse(''),
  () => JSON.parse('{a'),
  () => BigInt(1.5),
  () => Buffer.alloc(-1),
  () => btoa('日'),
  () => atob('a'),
  () => new Date().toLocaleString('en', { timeZone: 'a' }),
  () => (1).toLocaleString('a b'),
  () => (1).toLocaleString('en', { style: 'currency', currency: 'a' }),
  () => new Map([1]),
])('what this Node throws for %s is a crash', (work) => {
  expect(crashIn(reply(thrownBy(work)))).toMatchObject({ opaque: undefined });
});

test.for([
  ["Could not load the note: Cannot read properties of null (reading 'id')", {}],
  ['{"error": "TypeError: rows.map is not a function"}', {}],
  ['MCP error -32602: Output validation error: Invalid structured content for tool a', { output: true }],
  ['Error executing tool a', { opaque: true }],
  ["Error executing tool a: 'NoneType' object has no attribute 'id'", {}],
  ["Error calling tool 'a': 'owner'", {}],
  ["Error calling tool 'a': division by zero", {}],
  ['Traceback (most recent call last):\n  File "a.py"\nIndexError: list index out of range', {}],
  ['panic recovered in a tool handler: boom', {}],
  ['validating tool output: validating root: type', { output: true }],
  ['Cannot invoke "String.length()" because "name" is null', {}],
  ['Tool (a) output validation failed: Validation failed', { output: true }],
  ["An error occurred invoking 'a'.", { opaque: true }],
  ['Object reference not set to an instance of an object.', {}],
  ['called `Option::unwrap()` on a `None` value', {}],
])('%j is a crash', ([text, kind]) => {
  expect(crashIn(reply(text))).toMatchObject({ opaque: undefined, output: undefined, ...kind });
  expect(crashIn(reply(text, false))).toBeUndefined();
});

test.for([
  'There is no note 7.',
  'Error executing tool a: There is no note 7.',
  "An error occurred invoking 'a': There is no note 7.",
  'Error executing tool a: 1 validation error for aArguments',
  'Input validation error: Invalid arguments for tool a',
  'Division by zero',
  'Invalid currency code: a',
  'Invalid character in the name',
  'division by zero',
  'Invalid filter: Unexpected end of JSON input',
  "The upstream returned 500: Cannot read properties of null (reading 'id')",
  "The build failed.\nTypeError: Cannot read properties of null (reading 'id')",
  'total is not a function name',
  'Internal server error',
  'connect ECONNREFUSED 127.0.0.1:5432',
])('%j is a refusal', (text) => {
  expect(crashIn(reply(text))).toBeUndefined();
});

test("a parser's words are a refusal from a tool that says it takes such input", () => {
  const failed = reply('Invalid regular expression: /(/: Unterminated group');
  expect(crashIn(failed, { description: 'Searches notes.' })).toBeDefined();
  expect(crashIn(failed, { description: 'Searches notes by regex.' })).toBeUndefined();
});

test.for([
  ['Either user_id or email is required', true],
  ['You must provide a user ID', true],
  ['Missing user_id', true],
  ['User not found. Provide a user_id.', false],
  ['name is required', false],
])('%j demands user_id: %s', ([text, is]) => {
  expect(demands(text, 'user_id')).toBe(is);
});

test.for([
  ['Cannot group by quarter', true],
  ['The report does not support xml', true],
  ['Cannot reach the warehouse north', false],
  ['Your plan does not support xml', false],
])('whether %j rejects a value is %s', ([text, rejects]) => {
  expect(rejectsValue(text)).toBe(rejects);
});
