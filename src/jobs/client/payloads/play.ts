import { abridge } from '../../../corpus/abridge.ts';
import { FAMILIES, KIB } from '../../../corpus/entry.ts';
import { BROKEN_REPLIES, CORPUS, isLegalIn, type Payload, PLAIN_PAYLOADS } from '../../../corpus/index.ts';
import type { Era } from '../../../model/case.ts';
import { groupBy } from '../../../model/collections.ts';
import { MODERN_REVISION } from '../../../protocol/constants.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { readTrip } from '../../../protocol/view.ts';
import { type Pairing, type Venue, whyStopped } from '../pairing.ts';
import { outputOf } from '../probe.ts';
import { type Attempt, attempt, type Passage } from './attempt.ts';

export interface PayloadCase {
  name: string;
  era: Era;
  family: Payload['family'];
}

export const PAYLOAD_CASES: PayloadCase[] = (['modern', 'legacy'] as const).flatMap((era) =>
  [...FAMILIES, 'broken' as const].map((family) => ({ name: `payloads-${era}-${family}`, era, family })),
);

/** Enough for a client that gives up its connection after each unreadable reply. */
const MOST_PROCESSES = 40;
/** The shares of the timeout for which a probe may be silent among other payloads. */
const PATIENCE = { legal: 1 / 4, broken: 1 / 20 };

const isReached = ({ exchanges }: Passage): boolean => exchanges.length > 0;
const isServed = ({ line }: Passage): boolean => 'result' in (outputOf(line ?? '') ?? {});

const isCached = (passage: Passage): boolean =>
  passage.payload.part === 'tools' && !passage.illegal && !isReached(passage) && isServed(passage);

/** A client that keeps its first tool list needs a process for each other one. Only the likeliest to fail get that. */
const isWorthProcess = ({ family, bytes = 0 }: Payload): boolean => family === 'broken' || bytes > 64 * KIB;

/**
 * The passages that say something about their own payload. After a failure a client may fail whatever comes, so of
 * the failures at the end only the first counts, unless failing is the right answer.
 */
function telling({ passages }: Attempt): Passage[] {
  const alive = passages.findLastIndex((passage) => isReached(passage) && isServed(passage));
  return passages.filter((passage, index) => {
    if (passage.line === undefined) return false;
    if (isReached(passage) && (index <= alive + 1 || passage.payload.family === 'broken')) return true;
    // A list that the client took from its cache, or a call that it would not send.
    return index === 0 || index < alive || passage.illegal || (isServed(passage) && index > alive);
  });
}

/** The payload at which a probe crashed or hung. It may have kept its earlier lines to itself. */
function suspectIn({ passages }: Attempt): Passage | undefined {
  const unanswered = passages.filter(({ line }) => line === undefined);
  return unanswered.findLast(isReached) ?? unanswered[0];
}

/** Plays the families of one era to one probe, in as few processes as the client's failures allow. */
function playEra(pairings: Pairing<PayloadCase>[], { turn, options }: Venue, waitedOn: Set<string>): Promise<void> {
  const first = pairings[0] as Pairing<PayloadCase>;
  const { probe } = first;
  const { era, family } = first.scenario;
  const isBroken = family === 'broken';
  const pairingOf = (payload: Payload) => pairings.find(({ scenario }) => scenario.family === payload.family);
  const chosen = [...CORPUS, ...BROKEN_REPLIES.filter(({ entry }) => !waitedOn.has(entry))].filter(
    (payload) => pairingOf(payload) && isLegalIn(payload, era === 'modern' ? MODERN_REVISION : NEWEST_LEGACY),
  );
  let pending = [...PLAIN_PAYLOADS, ...chosen].toSorted(
    (one, other) => Number(one.part === 'tools') - Number(other.part === 'tools'),
  );

  const settle = (passage: Passage, fault?: string): void => {
    const { payload, exchanges, line, illegal } = passage;
    // After an ordinary or a large payload fails, the rest of its route, or the larger ones, would only fail too.
    const isMoot = ({ route, bytes = 0 }: Payload): boolean =>
      route === payload.route &&
      (payload.family === 'plain' || (payload.family === 'size' && bytes > (payload.bytes ?? 0)));
    pending = pending.filter((other) => other !== payload && (isServed(passage) || !isMoot(other)));
    if (fault && payload.family === 'broken') {
      waitedOn.add(payload.entry);
      pending = pending.filter(({ entry }) => entry !== payload.entry);
    }
    if (illegal) return;
    const pairing = pairingOf(payload) ?? first;
    const given = payload.part === 'arguments' ? abridge(payload.json()) : undefined;
    pairing.exchanges.push(...exchanges);
    pairing.observed?.deliveries?.push({ payload: payload.name, given, line, fault });
  };

  return turn(pairings, async () => {
    for (const pairing of pairings)
      pairing.observed = { probe: probe.name, scenario: pairing.scenario.name, era, calls: [], deliveries: [] };
    const patienceMs = Math.ceil(options.timeoutMs * PATIENCE[isBroken ? 'broken' : 'legal']);
    /** The payloads that are to have a process of their own. */
    const apart = new Set<Payload>();
    for (let started = 0; pending.length > 0 && started < MOST_PROCESSES && !options.signal?.aborted; started++) {
      const alone = pending.find((payload) => apart.has(payload));
      const isPatient = alone && alone.family !== 'broken';
      const tried = await attempt(
        probe,
        era,
        alone ? [alone] : pending,
        isPatient ? options : { ...options, patienceMs },
      );
      const { run, others, passages } = tried;
      if (options.signal?.aborted) break;
      if (started === 0) first.exchanges.push(...others);
      const connected = passages.some(isReached) || others.some((trip) => readTrip(trip).result);
      const stopped = connected ? undefined : whyStopped(run, others, era);
      if (stopped || (!connected && started === 0)) {
        const refusal = { outcome: 'not-applicable', reason: `the client did not connect in the ${era} era` } as const;
        for (const pairing of pairings) Object.assign(pairing, { stopped: stopped ?? refusal, log: run.log.text });
        return;
      }
      for (const passage of telling(tried)) {
        if (!alone && isCached(passage) && isWorthProcess(passage.payload)) apart.add(passage.payload);
        else settle(passage);
      }
      const suspect = run.fault ? suspectIn(tried) : undefined;
      // To go on waiting is no empty success, so it is not worth the whole timeout.
      if (suspect && (alone || (suspect.payload.family === 'broken' && isReached(suspect)))) settle(suspect, run.fault);
      else if (suspect) apart.add(suspect.payload);
    }
    const reason = options.signal?.aborted
      ? 'the run was interrupted'
      : `the client had not got through the payloads after ${MOST_PROCESSES} starts`;
    for (const payload of pending) (pairingOf(payload) ?? first).stopped = { outcome: 'could-not-run', reason };
  });
}

/** Plays cases of the corpus to one probe: either legal families of one era, or the broken replies of both. */
export async function playPayloads(pairings: Pairing<PayloadCase>[], venue: Venue): Promise<void> {
  // Each unreadable reply that leaves the client waiting costs a process, so it is not sent a second time.
  const waitedOn = new Set<string>();
  for (const ofEra of groupBy(pairings, ({ scenario }) => scenario.era).values()) await playEra(ofEra, venue, waitedOn);
}
