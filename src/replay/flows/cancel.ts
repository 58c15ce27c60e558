import { isDeepStrictEqual } from 'node:util';
import type { View } from '../../protocol/view.ts';
import type { Live } from '../attempt.ts';
import type { Flow } from '../flow.ts';
import type { Draft, Lane } from '../lane.ts';
import type { Message } from '../offer.ts';
import { durationOf } from '../offer.ts';
import { toolRequest } from '../requests.ts';
import { notApplicable } from '../stage.ts';
import { configuredCalls } from './configured.ts';

const START_MS = 200;
const WITNESS_POLLS = 10;

function slowDraft(lane: Lane, request: Message, label: string): Draft {
  const slow =
    lane.stage.permits.factsOf(request.params.name).slow ?? notApplicable('it needs tools.<name>.slow in the config');
  return { request, set: { 'params.arguments': slow }, meta: { progressToken: lane.stage.nextRequestId() }, label };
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
    async play(lane) {
      const { http, offer } = lane.stage;
      if (http && offer.era === 'modern') notApplicable('over modern HTTP a call is cancelled by closing its stream');
      for (const [request] of configuredCalls(lane.stage, 'slow')) {
        // One whole run tells how long to listen for a response that should not come.
        const whole = await lane.send(slowDraft(lane, request, 'uncancelled call'));
        const cancelled = await lane.send(slowDraft(lane, request, 'cancelled call'), async (live) => {
          if (!(await isUnderWay(live))) return;
          await lane.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
          await lane.send({ request: offer.simplest, label: 'request after cancelling' });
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
    async play(lane) {
      const { stage } = lane;
      for (const [request, { cancelWitness = '' }] of configuredCalls(stage, 'cancelWitness').slice(0, 1)) {
        const witness = toolRequest(stage, cancelWitness) ?? notApplicable(`${cancelWitness} cannot be called`);
        const ask = (label: string): Promise<View> => lane.send({ request: witness, label });
        const before = await ask('witness before');
        const { reply } = await lane.fork().send(slowDraft(lane, request, 'abandoned call'), isUnderWay);
        if (reply) notApplicable('the slow call ended before it could be cancelled');
        for (let poll = 0; poll < WITNESS_POLLS; poll++) {
          await stage.pause(20 * poll ** 1.5);
          if (!isDeepStrictEqual((await ask('witness after')).result?.content, before.result?.content)) break;
        }
      }
    },
  },
];
