import type { Judge } from '../judge/judge.ts';
import { directViews } from '../judge/views.ts';
import { runsIn } from '../model/eras.ts';
import type { Exchange, Recording } from '../model/recording.ts';
import type { StreamEvent, Trip, WireResponse } from '../model/wire.ts';
import { listingsIn } from '../protocol/listing.ts';
import { isOpening } from '../protocol/view.ts';
import { sha256 } from './digest.ts';

const PREFIX_LENGTH = 16_384;

function textOf({ body, events }: WireResponse): string {
  return events ? events.map(({ data }) => data).join('\n') : body;
}

function isLarge({ response }: Trip, limit: number): boolean {
  return response !== undefined && !response.clipped && Buffer.byteLength(textOf(response)) > limit;
}

function firstEvents(events: StreamEvent[], length: number): StreamEvent[] {
  const kept: StreamEvent[] = [];
  let room = length;
  for (const event of events) {
    if (room <= 0) break;
    kept.push({ ...event, data: event.data.slice(0, room) });
    room -= event.data.length + 1;
  }
  return kept;
}

function clipTrip<T extends Trip>(trip: T, limit: number): T {
  const { response } = trip;
  if (!response || !isLarge(trip, limit)) return trip;
  const text = textOf(response);
  const length = Math.min(limit, PREFIX_LENGTH);
  return {
    ...trip,
    response: {
      ...response,
      body: response.body.slice(0, length),
      events: response.events && firstEvents(response.events, length),
      clipped: { bytes: Buffer.byteLength(text), digest: sha256(text) },
    },
  };
}

/** Discovery and the first pass through each list: the rules read them to judge other exchanges. */
function foundations(recording: Recording, judge: Judge): number[] {
  const { era } = recording;
  const targets = new Map(judge.split(recording).flatMap((cases, index) => cases.map(({ name }) => [name, index])));
  const views = directViews(recording);
  const openings = views.filter(isOpening);
  const firsts = new Map<string, number[]>();
  for (const pages of [...openings.map((view) => [view]), ...listingsIn(views).map((listing) => listing.pages)]) {
    const [first] = pages;
    const key = JSON.stringify([first?.method, first?.exchange.identity, targets.get(first?.exchange.case ?? '')]);
    const ids = pages.map(({ exchange }) => exchange.id);
    if (!firsts.has(key)) firsts.set(key, ids);
  }
  return [era?.probe ?? [], era?.legacyProof ?? [], ...firsts.values()].flat();
}

/** Shortens the large replies among `redacted`, the exchanges of `raw` after redaction. */
export function clipExchanges(redacted: Exchange[], raw: Recording, judge: Judge): Exchange[] {
  const limit = raw.settings.limits.storedBodyBytes;
  let whole: Set<number> | undefined;
  return redacted.map((exchange) => {
    if (![exchange, ...(exchange.origin ?? [])].some((trip) => isLarge(trip, limit))) return exchange;
    whole ??= new Set(runsIn(raw).flatMap((run) => foundations(run.recording, judge).map((id) => id + run.offset)));
    if (whole.has(exchange.id)) return exchange;
    return { ...clipTrip(exchange, limit), origin: exchange.origin?.map((trip) => clipTrip(trip, limit)) };
  });
}
