import { abridgeTrip } from '../../../corpus/abridge.ts';
import { responseText, writeReply } from '../../../corpus/reply.ts';
import { dig } from '../../../model/json.ts';
import { readRequest } from '../../../protocol/view.ts';
import { INVENTED } from '../../../replay/permits.ts';
import type { Correlator } from '../correlator.ts';
import { answeringTrip, atOrigin } from '../rules/views.ts';
import { type Courier, callWith, sendAbridged } from './send.ts';

const TOOL = `${INVENTED}payload`;

/** The origin port answers these requests by itself, so that each byte and each write is as the corpus has it. */
export function hopCourier(correlator: Correlator): Courier {
  return {
    job: 'proxy',
    hint: `the proxy must forward tools/list, and calls of ${TOOL}`,
    carries: ({ run }, { part }) => part === 'tools' || run.permits.calls !== 'none',
    async deliver(sender, payload, label) {
      const { connection } = sender.channel;
      correlator.script(connection, (passage) =>
        passage.answerWith((response, trip) => {
          abridgeTrip(trip);
          const id = dig(readRequest(trip.request), 'id');
          return writeReply(response, trip, payload.framing, responseText(payload, id, sender.run.discovered.era));
        }),
      );
      const outgoing =
        payload.part === 'tools' ? { request: { method: 'tools/list' } } : callWith(sender, payload, TOOL);
      const view = await sendAbridged(sender, { ...outgoing, label }).finally(() => correlator.script(connection));
      const trip = answeringTrip(view.exchange);
      return { payload, front: [view], back: trip && atOrigin(view.exchange, trip), isGateway: false };
    },
  };
}
