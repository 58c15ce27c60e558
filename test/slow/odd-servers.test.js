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
} from '../replay/odd-servers.js';

const EVERYWHERE = { ...ODD_TOOLS, ...ODD_LISTS, ...ANY_TRANSPORT };

describe.each([
  ['in-process', { ...EVERYWHERE, ...HTTP }, {}],
  ['stdio', { ...EVERYWHERE, ...STDIO }, { over: 'stdio' }],
  ['legacy HTTP', LEGACY, { over: 'http', era: 'legacy' }],
  ['legacy stdio', LEGACY_STDIO, { over: 'stdio', era: 'legacy' }],
])('%s', (_, servers, choices) => testEachPasses(servers, choices));
