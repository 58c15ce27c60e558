// While the idle stream is awaited, the run is sealed ahead of time. That must never change the evidence.
import { expect, it } from 'vitest';
import { runOptionsOf } from '../../src/config/resolve.ts';
import { prepareSeal, seal } from '../../src/evidence/seal.ts';
import { replayThroughProxy } from '../../src/proxy/run.ts';
import { freePort } from '../support/port.js';
import { placesOf, startRelay } from './relay.js';

const headers = [['Authorization', 'Bearer key-of-the-proxy']];
const secrets = { headers };

/** Seals a run with and without what was prepared. `meanwhile` acts on the relay once the forecast is made. */
async function sealedBothWays(meanwhile) {
  const originPort = await freePort();
  const relay = await startRelay(originPort);
  const choices = { only: ['proxy-idle-stream', 'golden-call-tools'] };
  const options = runOptionsOf({ kind: 'http', url: relay.url }, choices, {}, headers);
  let prepared;
  const recording = await replayThroughProxy(options, { originPort, idle: 5000 }, async (forecast) => {
    prepared = await prepareSeal(forecast, secrets);
    meanwhile?.(relay);
  }).finally(relay.close);
  const [quick, plain] = [await seal(recording, { secrets, prepared }), await seal(recording, { secrets })];
  expect(quick.evidence).toEqual(plain.evidence);
  return { evidence: quick.evidence, wasUsed: quick.redactor === prepared.redactor };
}

it('uses a forecast that came true, with the times that were measured', async () => {
  const { evidence, wasUsed } = await sealedBothWays();
  expect([wasUsed, evidence.verdict]).toEqual([true, 'pass']);
  const { sentAt, endedAt } = evidence.exchanges.find((exchange) => exchange.case === 'proxy-idle-stream');
  expect(endedAt - sentAt).toBeGreaterThan(5000);
});

it('drops a forecast when the stream is cut after all', async () => {
  const { evidence, wasUsed } = await sealedBothWays((relay) => relay.cut());
  expect([wasUsed, placesOf(evidence)]).toEqual([false, ['proxy.stream-cut origin-to-egress']]);
});
