// test/slow/odd-servers.test.js replays every case against each of these servers, and repeats them over stdio.
import { describe } from 'vitest';
import {
  ANY_TRANSPORT,
  HTTP,
  LEGACY,
  LEGACY_STDIO,
  ODD_LISTS,
  ODD_TOOLS,
  STDIO,
  testEachPasses,
} from './odd-servers.js';

describe.each([
  ['tools', ODD_TOOLS, { only: ['golden-list-tools', 'golden-call-tools', 'negative-invalid-arguments'] }],
  ['lists', ODD_LISTS, { only: ['golden-list-*', 'golden-read-resources', 'golden-cursor-reused'] }],
  ['in-process', { ...ANY_TRANSPORT, ...HTTP }, {}],
  ['stdio', STDIO, { over: 'stdio' }],
  ['legacy HTTP', LEGACY, { over: 'http', era: 'legacy' }],
  ['legacy stdio', LEGACY_STDIO, { over: 'stdio', era: 'legacy' }],
])('%s', (_, servers, choices) => testEachPasses(servers, choices));
