import { isObject } from '../protocol/json.ts';
import { readTrip } from '../protocol/view.ts';
import { exchangesOf } from './recorded.ts';
import type { LiveCase, LiveStep, RecordedCase } from './types.ts';

/** A recorded conversation as a live case: each request is sent again and must get the answer it got then. */
export function asRegressionCase(recorded: RecordedCase): LiveCase {
  const steps = exchangesOf(recorded, 0).flatMap((exchange): LiveStep[] => {
    const { sent, method, params, result, code } = readTrip(exchange);
    if (sent !== 'request' || method === 'initialize') return [];
    const { _meta, ...rest } = params;
    const { _meta: _, ...answer } = result ?? {};
    return [
      {
        label: method,
        request: { method, params: rest },
        meta: isObject(_meta) ? _meta : undefined,
        expect: result
          ? { body: { result: answer } }
          : typeof code === 'number'
            ? { error: code }
            : { reply: 'refusal' },
      },
    ];
  });
  return { name: recorded.name, era: recorded.era, requires: [], steps, literal: true };
}
