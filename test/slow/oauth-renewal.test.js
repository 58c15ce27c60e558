import { expect, onTestFinished, test } from 'vitest';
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
    const run = await judgedTarget(server.target, { era, facts, concurrency: 1, skip: ['golden-audience-case'] });
    expect([run.verdict, complaints(run)], JSON.stringify(run.findings)).toEqual(['pass', []]);
    expect(revoked.size).toBeGreaterThan(10);
  },
);
