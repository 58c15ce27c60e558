import { describe, expect, test } from 'vitest';
import { judged } from '../support/judged.js';

const only = ['golden-discover', 'golden-initialize'];
const error = (code, data) => ({ error: { code, message: 'no', data } });

/** A dual-era server whose answer to discovery is replaced. */
async function decided(era, ...answer) {
  const before = (call) => answer.length > 0 && call.method === 'server/discover' && call.answer(...answer);
  const { recording, verdict, results, findings } = await judged({ options: { legacy: true }, before }, { era, only });
  const handshakes = recording.exchanges.filter(
    (exchange) => exchange.case === 'golden-initialize' && exchange.request.body.includes('"initialize"'),
  );
  return { ...recording.era, verdict, results, findings, handshakes: handshakes.length };
}

const INCONCLUSIVE = [
  ['-32601', [error(-32601), 404]],
  ['-32000', [error(-32000), 400]],
  ['an HTML page', ['<html>', 400, { 'content-type': 'text/html' }]],
  ['an empty result', [{ result: {} }]],
];

describe.each(INCONCLUSIVE)('discovery answered with %s', (_, answer) => {
  test('gives no verdict under strict, and names the way on', async () => {
    const decision = await decided('strict', ...answer);
    expect(decision).toMatchObject({
      verdict: 'inconclusive',
      findings: [],
      handshakes: 0,
      reason: expect.stringContaining('--era fallback'),
    });
    expect(decision.results.map(({ outcome }) => outcome)).not.toContain('passed');
  });

  test('is followed by one initialize under fallback', async () => {
    expect(await decided('fallback', ...answer)).toMatchObject({
      chosen: 'legacy',
      revision: '2025-11-25',
      probe: 0,
      legacyProof: 1,
      handshakes: 1,
    });
  });
});

test.each([
  ['-32020', [error(-32020), 400]],
  ['-32021', [error(-32021, { requiredCapabilities: { roots: {} } }), 400]],
  ['-32022', [error(-32022), 400]],
  ['a result without resultType', [{ result: { supportedVersions: ['2026-07-28'], capabilities: {} } }]],
  ['a result without versions', [{ result: { resultType: 'complete' } }]],
])('%s is modern, is judged and never falls back', async (_, answer) => {
  expect(await decided('fallback', ...answer)).toMatchObject({ chosen: 'modern', verdict: 'fail', handshakes: 0 });
});

test.each([
  [
    'a later revision only',
    [error(-32022, { supported: ['2027-01-01'], requested: '2026-07-28' }), 400],
    /does not support/,
  ],
  ['a demand for credentials', [[], 401, { 'www-authenticate': 'Bearer' }], /credentials/],
  ['a redirect', [[], 307, { location: '/mcp/' }], /redirects to \/mcp\//],
])('%s gives no verdict and no fallback', async (_, answer, reason) => {
  expect(await decided('fallback', ...answer)).toMatchObject({
    verdict: 'inconclusive',
    handshakes: 0,
    reason: expect.stringMatching(reason),
  });
});

test.each([
  [404, /URL's path/],
  [500, /server's log/],
])('a bare HTTP %i names its usual cause', async (status, cause) => {
  expect((await decided('strict', '<html>', status, { 'content-type': 'text/html' })).reason).toMatch(cause);
});

test('legacy needs a valid initialize result', async () => {
  expect(await decided('legacy')).toMatchObject({ chosen: 'legacy', verdict: 'pass' });
  const modernOnly = await judged({}, { era: 'legacy' });
  const empty = await judged({ before: (call) => call.answer({ result: {} }) }, { era: 'fallback' });
  for (const { verdict, recording } of [modernOnly, empty])
    expect([verdict, recording.era.chosen]).toEqual(['inconclusive', undefined]);
});

test('a legacy process that exits on discovery is started again for initialize', async () => {
  const before = (call) => {
    if (call.method !== 'server/discover') return;
    call.answer([]);
    call.reply.end = 'reset';
  };
  const { recording } = await judged({ options: { legacy: true }, before }, { over: 'stdio', era: 'fallback', only });
  expect(recording.era.chosen).toBe('legacy');
});
