import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readHostFile } from '../../src/config/host-file.ts';
import { liveOptionsOf, secretsOf } from '../../src/config/resolve.ts';
import { scratch } from '../support/cli.js';

const saved = (content, name = 'mcp.json', more = {}) =>
  join(scratch({ [name]: typeof content === 'string' ? content : JSON.stringify(content), ...more }), name);
const variable = (name) => `\${${name}}`;

test('reads a file with a BOM, CRLF, comments, last commas and variables', () => {
  const text = `\uFEFF{ /* ours */\r\n"servers": { // two\r\n
    "other": { "command": "${variable('env:MCP_CONFORM_UNSET')}" },
    "notes": { "command": "node", "args": ["${variable('workspaceFolder')}/a.js", "http://x/,]"], "cwd": "app",
      "envFile": ".env", "env": { "KEY": "${variable('input:api-key')}", "N": 5, "M": "${variable('MCP_CONFORM_UNSET:-dev')}" }, },
  } }`;
  const file = saved(text, '.vscode/mcp.json', { '.env': 'LEVEL=debug\nN=1\n' });
  const root = join(file, '../..');
  expect(readHostFile(file, 'notes', { API_KEY: 'k-1' })).toMatchObject({
    command: ['node', `${root}/a.js`, 'http://x/,]'],
    cwd: join(root, 'app'),
    env: { KEY: 'k-1', N: '5', M: 'dev', LEVEL: 'debug' },
  });
});

test.each([
  [{ command: 'node  "my server.js"', args: ['-v'] }, ['node', 'my server.js', '-v']],
  [{ command: '/absent/My App/server' }, ['/absent/My App/server']],
  [{ command: 'node', args: ['~/a.js', 'b~/'] }, ['node', `${homedir()}/a.js`, 'b~/']],
  [{ command: 'a', args: [variable('MCP_OWN')], env: { MCP_OWN: 'k' } }, ['a', variable('MCP_OWN')]],
])('reads the command of %j, wherever a host lists it', (a, command) => {
  for (const content of [{ mcpServers: { a } }, { context_servers: { a } }, { a }])
    expect(readHostFile(saved(content)).command).toEqual(command);
});

test('sends a listed URL its headers, lets ours replace them, and knows them as secrets', () => {
  const headers = { Authorization: 'Bearer tok-5e1d', 'X-Team': 'a' };
  const choices = { target: saved({ mcpServers: { notes: { url: 'http://127.0.0.1:9/mcp', headers } } }) };
  const secrets = secretsOf(choices, {}, []);
  const options = liveOptionsOf(choices, {}, [['x-team', 'b']], secrets);
  expect(options.target).toMatchObject({ kind: 'http', url: 'http://127.0.0.1:9/mcp' });
  expect(options.headers.map(([, value]) => value).sort()).toEqual(['Bearer tok-5e1d', 'b']);
  expect(secrets.headers).toContainEqual(['Authorization', 'Bearer tok-5e1d']);
});

test.each([
  [{ mcpServers: { a: {}, 'b c': {} } }, /several servers.*--server a\n.*--server 'b c'$/s],
  [{ name: 'a', repository: { url: 'http://127.0.0.1:9/' } }, /lists no server/],
  [{ tools: [] }, /lists no server/],
  [{ servers: { a: {} } }, /server a: it has neither "command" nor "url"/],
  [{ servers: { a: { command: variable('MCP_CONFORM_UNSET') } } }, /set the environment variable MCP_CONFORM_UNSET/],
  ['{\n"servers": { "a": "tok-5e1d" 1 } }', /mcp.json:2: this is not valid JSON$/],
])('refuses %j', (content, message) => {
  expect(() => readHostFile(saved(content))).toThrow(message);
});
