import type { JsonObject } from '../../model/json.ts';
import { described, listOf, mapOf, oneOf, positive, record } from '../../yaml/schema.ts';
import { amount, fraction, words } from './fields.ts';
import { duration } from './time.ts';

export const MAX_SAMPLES = 10_000;
export const MAX_RATE = 1_000;
export const PERCENTILES = [50, 90, 95, 99] as const;

/** The bounds of a health window, which a gate policy can demand too. */
export const boundProperties: Record<string, JsonObject> = {
  samples: described('The least number of samples.', { ...positive, maximum: MAX_SAMPLES }),
  duration,
  maxErrorRate: described('The share of samples that may fail, from 0 to 1.', fraction),
  percentile: described('The percentile that maxLatency and maxFirstEvent are about.', oneOf(...PERCENTILES)),
  maxLatency: duration,
  maxFirstEvent: duration,
  maxResources: described('The highest value of each resource in the monitoring figures.', mapOf(amount)),
};

export const configSection: JsonObject = record({
  ...boundProperties,
  rate: described('The most requests in a second.', { ...positive, maximum: MAX_RATE }),
  tools: described('The only tools to call. Each must be read-only.', listOf(words)),
  figures: described('A file of figures from your own monitoring.', words),
  against: described('The health evidence of an admitted build.', words),
  maxRegression: described(
    'How much worse than the admitted build: latency and resources as a share of its value, errorRate as a difference.',
    record({ latency: amount, errorRate: fraction, resources: amount }),
  ),
});
