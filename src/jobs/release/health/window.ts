import { type Duration, inWords, milliseconds } from '../time.ts';

export type Percentiles = Partial<Record<`p${number}` | 'max', number>>;

/** What was measured, by us or by the user's monitoring. Times are in milliseconds. */
export type Measured = {
  samples: number;
  errors: number;
  durationMs: number;
  latencyMs: Percentiles;
  streams?: { count: number; durationMs: Percentiles; firstEventMs: Percentiles; events: Percentiles };
};

export type Resources = Record<string, number>;

/** `derived.health` of health evidence. */
export type Health = Measured & { errorRate: number; resources?: Resources };

export type Bounds = {
  samples: number;
  duration: Duration;
  maxErrorRate: number;
  percentile: number;
  maxLatency?: Duration;
  maxFirstEvent?: Duration;
  maxResources?: Resources;
};

export type Regression = { latency: number; errorRate: number; resources?: number };

/** One bound against one figure. `holds` is absent when too little was seen to tell. */
export interface Comparison {
  rule: string;
  figure: string;
  seen: string;
  bound: string;
  holds?: boolean;
}

/** Latencies this close differ by noise alone. */
const NOISE_MS = 5;

export const percent = (share: number): string => `${Number((share * 100).toFixed(2))}%`;
export const errorRateOf = ({ samples, errors }: Measured): number => (samples > 0 ? errors / samples : 0);
const inMs = (ms: number): string => `${Number(ms.toFixed(1))} ms`;
const plainly = (value: number): string => String(Number(value.toPrecision(12)));

function atMost(rule: string, figure: string, seen: number | undefined, bound: number, show = inMs): Comparison {
  const stated = { rule, figure, bound: `at most ${show(bound)}` };
  if (seen === undefined) return { ...stated, seen: 'not measured' };
  return { ...stated, seen: show(seen), holds: seen <= Number(plainly(bound)) };
}

/** In a window that is too small a figure proves nothing, good or bad. */
const unless = (tooSmall: boolean, comparison: Comparison): Comparison =>
  tooSmall ? { ...comparison, holds: undefined } : comparison;

export function compareTraffic(traffic: Measured, bounds: Bounds): Comparison[] {
  const { samples, errors, durationMs, latencyMs, streams } = traffic;
  const { maxErrorRate, maxLatency, maxFirstEvent } = bounds;
  const at = `p${bounds.percentile}` as const;
  const [few, least] = [!(samples >= bounds.samples), milliseconds(bounds.duration)];
  const size = (figure: string, seen: string, bound: string, enough: boolean): Comparison => ({
    rule: 'health.window-filled',
    figure,
    seen,
    bound: `at least ${bound}`,
    holds: enough || undefined,
  });
  const latency = (figure: string, seen: number | undefined, bound: Duration | undefined): Comparison[] =>
    bound === undefined ? [] : [unless(few, atMost('health.latency', figure, seen, milliseconds(bound)))];
  // Errors that the full window could not have made up for are a failure already.
  const hopeless = errors / bounds.samples > maxErrorRate;
  return [
    size('samples', String(samples), String(bounds.samples), !few),
    size('duration', inWords(durationMs), inWords(least), durationMs >= least),
    unless(few && !hopeless, atMost('health.error-rate', 'error rate', errorRateOf(traffic), maxErrorRate, percent)),
    ...latency(`${at} latency`, latencyMs[at], maxLatency),
    ...latency(`${at} time to the first event`, streams?.firstEventMs[at], maxFirstEvent),
  ];
}

const use = (resources: Resources, name: string) => (Object.hasOwn(resources, name) ? resources[name] : undefined);

export function compareResources({ resources = {} }: Health, { maxResources = {} }: Bounds): Comparison[] {
  return Object.entries(maxResources)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, most]) => atMost('health.resources', name, use(resources, name), most, plainly));
}

export function compareWithAdmitted(now: Health, before: Health, bounds: Bounds, allowed: Regression): Comparison[] {
  const at = `p${bounds.percentile}` as const;
  const latency = before.latencyMs[at] ?? 0;
  const slowest = Math.max(latency * (1 + allowed.latency), latency + NOISE_MS);
  const { resources: growth } = allowed;
  const resources = growth === undefined ? [] : Object.keys(before.resources ?? {}).sort();
  const rule = 'health.regression';
  return [
    atMost(rule, `${at} latency`, now.latencyMs[at], slowest),
    atMost(rule, 'error rate', now.errorRate, before.errorRate + allowed.errorRate, percent),
    ...resources.map((name) =>
      atMost(
        rule,
        name,
        use(now.resources ?? {}, name),
        (before.resources?.[name] ?? 0) * (1 + (growth ?? 0)),
        plainly,
      ),
    ),
  ].map((comparison) => unless(now.samples < bounds.samples, comparison));
}

export const labelled = (label: string, comparisons: Comparison[]): Comparison[] =>
  comparisons.map((comparison) => ({ ...comparison, figure: `${comparison.figure} ${label}` }));

export const inOneLine = ({ figure, seen, bound }: Comparison): string => `${figure} is ${seen}, and must be ${bound}`;
