import { isDeepStrictEqual } from 'node:util';
import type { View } from '../../../protocol/view.ts';
import type { Live } from '../../../replay/attempt.ts';
import type { Message } from '../../../replay/discovered.ts';
import { durationOf } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { toolRequest } from '../../../replay/requests.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { configuredCalls } from './configured.ts';

const START_MS = 200;
const WITNESS_POLLS = 10;

function slowRequest(sender: Sender, request: Message, label: string): Outgoing {
  const slow =
    sender.run.permits.factsOf(request.params.name).slow ?? notApplicable('it needs tools.<name>.slow in the config');
  return { request, set: { 'params.arguments': slow }, meta: { progressToken: sender.run.nextRequestId() }, label };
}

async function isUnderWay(live: Live): Promise<boolean> {
  await live.until(() => live.messages.length > 0, START_MS);
  return !live.ended;
}

export const cancelFlows: Flow[] = [
  {
    name: 'golden-cancel-notification',
    era: 'both',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      const { http, discovered } = sender.run;
      if (http && discovered.era === 'modern')
        notApplicable('over modern HTTP a call is cancelled by closing its stream');
      for (const [request] of configuredCalls(sender.run, 'slow')) {
        // An uncancelled call shows how long to wait before concluding that the cancelled one got no response.
        const whole = await sender.send(slowRequest(sender, request, 'uncancelled call'));
        const cancelled = await sender.send(slowRequest(sender, request, 'cancelled call'), async (live) => {
          if (!(await isUnderWay(live))) return;
          await sender.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
          await sender.send({ request: discovered.simplest, label: 'request after cancelling' });
          await live.until(() => false, durationOf(whole) + START_MS);
        });
        // We gave the call up, so the server may close its stream with no response.
        if (!cancelled.reply && cancelled.exchange.end === 'complete') cancelled.exchange.end = 'cancelled';
      }
    },
  },
  {
    name: 'golden-cancel-by-disconnect',
    era: 'both',
    transport: 'http',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      const { run } = sender;
      for (const [request, { cancelWitness = '' }] of configuredCalls(run, 'cancelWitness').slice(0, 1)) {
        const witness = toolRequest(run, cancelWitness) ?? notApplicable(`${cancelWitness} cannot be called`);
        const ask = (label: string): Promise<View> => sender.send({ request: witness, label });
        const before = await ask('witness before');
        const { reply } = await sender.fork().send(slowRequest(sender, request, 'abandoned call'), isUnderWay);
        if (reply) notApplicable('the slow call ended before it could be cancelled');
        for (let poll = 0; poll < WITNESS_POLLS; poll++) {
          await run.pause(20 * poll ** 1.5);
          if (!isDeepStrictEqual((await ask('witness after')).result?.content, before.result?.content)) break;
        }
      }
    },
  },
];
