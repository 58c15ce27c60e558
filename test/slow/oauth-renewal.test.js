import { setTimeout as sleep } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../../src/index.ts';
import { chainFor, oauthFor } from '../oauth/support.js';
import { guarded, promote } from '../rules/credentials.js';
import { complaints, judgedTarget } from '../support/judged.js';
import { startMutant } from '../support/mutant.js';

test.for(['strict', 'legacy'])(
  'a token that is revoked at each new kind of request causes no finding (%s)',
  async (era) => {
    const chain = await chainFor();
    const [kinds, revoked] = [new Set(), new Set()];
    const before = (call) => {
      const token = call.headers.authorization?.slice?.('Bearer '.length);
      if (!chain.credentials.has(token) || JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).aud !== server.url)
        return;
      const kind = [call.httpMethod, call.method, call.tool, Object.keys(call.params)].join();
      if (!kinds.has(kind)) revoked.add(token);
      kinds.add(kind);
      if (!revoked.has(token)) promote(call);
    };
    const server = await startMutant({ before, options: { ...guarded().options, legacy: true } });
    onTestFinished(server.close);
    const facts = { oauth: oauthFor(chain, { scope: 'mcp' }) };
    const judged = await judgedTarget(server.target, { era, facts, concurrency: 1, skip: ['golden-audience-case'] });
    expect([judged.verdict, complaints(judged)], JSON.stringify(judged.findings)).toEqual(['pass', []]);
    expect(revoked.size).toBeGreaterThan(10);
  },
);

test.for([
  ['subscriptions/listen', 'golden-listen-one-kind'],
  ['tools/call', 'golden-call-tools'],
])('a stream of %s that ends is excused only as its token expires', async ([method, name]) => {
  async function verdictWith({ seconds, waits }) {
    let hasCut = false;
    async function onRequest({ headers }) {
      if (hasCut || headers.get('mcp-method') !== method) return;
      hasCut = true;
      if (waits) await sleep(decodeJwt(headers.get('authorization').split(' ')[1]).exp * 1000 - Date.now());
      return new Response(': open\n\n', { headers: { 'content-type': 'text/event-stream' } });
    }
    const chain = await chainFor({ seconds, onRequest });
    const { verdict } = await run(chain.url, { only: [name], oauth: oauthFor(chain) });
    expect(hasCut).toBe(true);
    return verdict;
  }
  expect(await verdictWith({ seconds: 3, waits: true })).toBe('pass');
  expect(await verdictWith({ seconds: 600 })).toBe('fail');
});
