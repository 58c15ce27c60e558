// The whole runs that test/replay/odd-servers.test.js leaves out.
import { describe } from 'vitest';
import { ANY_TRANSPORT, ODD_LISTS, ODD_TOOLS, testEachPasses } from '../replay/odd-servers.js';

describe.each([
  ['in-process', { ...ODD_TOOLS, ...ODD_LISTS }],
  ['stdio', { ...ODD_TOOLS, ...ODD_LISTS, ...ANY_TRANSPORT }],
])('%s', (over, servers) => testEachPasses(servers, { over }));
