// test/slow/odd-servers.test.js replays every case against each of these servers, and against many more.
import { describe } from 'vitest';
import { ODD_LISTS, ODD_TOOLS, testEachPasses } from './odd-servers.js';

describe.each([
  ['tools', ODD_TOOLS, ['golden-list-tools', 'golden-call-tools', 'negative-invalid-arguments']],
  ['lists', ODD_LISTS, ['golden-list-*', 'golden-read-resources', 'golden-cursor-reused']],
])('%s', (_, servers, only) => testEachPasses(servers, { only }));
