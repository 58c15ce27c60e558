import type { Recording } from '../../../model/recording.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { isResponse, saysTooSoon, viewOf } from '../../../protocol/view.ts';

import { PERCENTILES } from '../config.ts';
import type { Measured, Percentiles } from './window.ts';

export const WINDOW_CASE = 'health-window';
/** Each sample is a case of its own, so that the judge says which of them break a rule. */
export const SAMPLE_CASE = 'health-sample-';
/** Ends the label of a call whose arguments were built from its schema, and which the tool may therefore decline. */
export const GUESSED = ' with generated arguments';

/** The requests of the samples that ran to their end. A legacy sample may have further exchanges. */
export function samplesAmong(views: View[]): View[] {
  return views.filter(
    ({ exchange, sent }) =>
      exchange.case.startsWith(SAMPLE_CASE) &&
      sent === 'request' &&
      !exchange.purpose &&
      exchange.end !== 'interrupted',
  );
}

/** Why a sample is an error even if it breaks no rule of the protocol. */
export function whyUnserved(view: View): string | undefined {
  const { exchange, status = 0, reply, result, code } = view;
  if (saysTooSoon(view)) return 'the request was throttled';
  if (status >= 500 || status === 401 || status === 403) return `the server answered HTTP ${status}`;
  if (!reply) return exchange.end === 'complete' ? `HTTP ${status} held no response` : `no response (${exchange.end})`;
  if (code === ErrorCode.internal) return 'the server reported an internal error';
  // A legacy server answers 404 once it has lost the session.
  if (exchange.label?.endsWith(GUESSED) && status !== 404) return undefined;
  if (!result) return 'the request was refused';
  return result.isError === true ? 'the tool reported an error' : undefined;
}

export const callsAmong = (samples: View[]): View[] => samples.filter(({ method }) => method === 'tools/call');

/** A reply that is too large to be stored whole is taken for a result: errors are short. */
export function succeeded({ exchange, result }: View): boolean {
  if (exchange.response?.clipped) return true;
  return result !== undefined && result.isError !== true && !exchange.readsAsError;
}

/** The labels of the calls that succeeded at least once. */
export function successesIn({ exchanges }: Recording): string[] {
  const calls = callsAmong(samplesAmong(exchanges.map((exchange) => viewOf(exchange, exchanges))));
  return [...new Set(calls.filter(succeeded).map(({ exchange }) => exchange.label ?? ''))];
}

const tenths = (ms: number): number => Math.round(ms * 10) / 10;

/** By nearest rank, so that each is a value that occurred. */
function percentilesOf(values: number[]): Percentiles {
  const sorted = values.toSorted((one, other) => one - other);
  const rank = (share: number) => tenths(sorted[Math.ceil((share * sorted.length) / 100) - 1] as number);
  if (sorted.length === 0) return {};
  return { ...Object.fromEntries(PERCENTILES.map((share) => [`p${share}`, rank(share)])), max: rank(100) };
}

/** Until the response, or until the sample failed. A stream that stays open after its response is no slower for it. */
function latencyOf({ exchange, frames }: View): number {
  const response = exchange.response?.clipped ? frames.at(-1) : frames.find(({ value }) => isResponse(value));
  const held = exchange.end === 'held-open' ? response?.at : undefined;
  return (held ?? exchange.endedAt) - exchange.sentAt;
}

export function measure(samples: View[], failed: ReadonlySet<string>): Measured {
  const streams = samples.filter(({ sse }) => sse);
  const firstEvent = ({ exchange, frames }: View) => (frames[0]?.at ?? exchange.endedAt) - exchange.sentAt;
  return {
    samples: samples.length,
    errors: samples.filter(({ exchange }) => failed.has(exchange.case)).length,
    durationMs: tenths((samples.at(-1)?.exchange.endedAt ?? 0) - (samples[0]?.exchange.sentAt ?? 0)),
    latencyMs: percentilesOf(samples.map(latencyOf)),
    ...(streams.length > 0 && {
      streams: {
        count: streams.length,
        durationMs: percentilesOf(streams.map(({ exchange }) => exchange.endedAt - exchange.sentAt)),
        firstEventMs: percentilesOf(streams.map(firstEvent)),
        events: percentilesOf(streams.map(({ frames }) => frames.length)),
      },
    }),
  };
}
