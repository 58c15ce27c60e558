// test/slow/payloads.test.js proves every family.
import { expect, it } from 'vitest';
import { failuresIn, throughGateway, throughProxy } from './lossy.js';

const decodesInBlocks = { request: (bytes) => bytes.subarray(0, 4096).toString() + bytes.subarray(4096).toString() };

it.each([
  ['proxy', throughProxy, 'ingress-to-origin'],
  ['gateway', throughGateway, 'gateway → backend alpha'],
])('a %s that decodes a request in blocks is told where the text broke', async (job, through, boundary) => {
  const evidence = await through(decodesInBlocks, { only: [`${job}-payload-text`] });
  expect(failuresIn(evidence)[0]).toMatchObject({
    rule: `${job}.payload-text`,
    subject: expect.stringMatching(/^across-blocks-16-kib-. in a request$/),
    actual: expect.stringMatching(/pattern broken at \d+ by \ufffd/),
    boundary,
  });
  expect(JSON.stringify(evidence).length).toBeLessThan(1_000_000);
});
