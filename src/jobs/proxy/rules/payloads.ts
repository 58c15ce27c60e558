import type { RuleSet } from '../../../judge/define.ts';
import { judgePayloads, payloadRules } from '../payloads/rules.ts';
import { answeringTrip, atOrigin, Boundary } from './views.ts';

export const payloads: RuleSet = {
  rules: payloadRules('proxy'),
  traffic: ({ all }, reporter) =>
    judgePayloads(
      {
        job: 'proxy',
        front: all,
        behind({ exchange }) {
          const trip = answeringTrip(exchange);
          return trip && atOrigin(exchange, trip);
        },
        boundaryOf({ payload, back }) {
          if (!back) return Boundary.intermediary;
          return payload.part === 'arguments' ? Boundary.request : Boundary.response;
        },
      },
      reporter,
    ),
};
