import type { Flow } from '../../../replay/flow.ts';
import { payloadFlows } from '../../proxy/payloads/send.ts';
import { TRAFFIC_CASE } from '../names.ts';
import { callerFlows } from './callers.ts';
import { faultFlows } from './faults.ts';
import { brokenReplyFlow, gatewayCourier } from './payloads.ts';
import type { GatewayFlow, Rig } from './probes.ts';
import { relayFlows } from './relay.ts';
import { routingFlows } from './routing.ts';

/** It sends nothing: the backends record into it. */
const trafficFlow: GatewayFlow = { name: TRAFFIC_CASE, play: async () => undefined };

export function gatewayFlows(rig: Rig): Flow[] {
  return [
    trafficFlow,
    ...relayFlows,
    ...routingFlows,
    ...callerFlows,
    ...payloadFlows(gatewayCourier(rig)),
    ...faultFlows,
    brokenReplyFlow,
  ].map((flow) => ({
    era: 'both',
    ...flow,
    selfContained: true,
    play: (sender) => flow.play(sender, rig),
  }));
}
