import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { now, type Trip } from '../../../model/wire.ts';
import { redactorFor, type Secrets } from '../../../redact/secrets.ts';
import { save } from '../../../yaml/files.ts';
import { yamlText } from '../../../yaml/write.ts';
import type { Passage } from '../tap.ts';
import { conversationsIn, stepOf } from './transcripts.ts';

const SAVE_DELAY_MS = 250;
/** Saving holds up the traffic, so it gets at most this share of the time. */
const SAVING_SHARE = 0.02;

export interface RecorderOptions {
  upstream: URL;
  folder: string;
  /** Starts the name of each transcript. */
  name: string;
  secrets: Secrets;
  /** How much traffic is recorded. What comes after it is only forwarded. */
  maxBytes: number;
  warn(text: string): void;
}

function sizeOf({ request, response }: Trip): number {
  return Buffer.byteLength(JSON.stringify([request, response]));
}

/** What can be written of a trip now. Part of a body may end in the middle of a secret, so it is left out. */
function snapshotOf({ trip, open }: Passage): Trip[] {
  const { response } = trip;
  const weLeft = open || trip.end === 'held-open';
  if (trip.end === 'unreachable' || trip.end === 'limit' || (weLeft && !response?.events)) return [];
  if (weLeft) return [{ ...trip, end: 'cancelled', endedAt: now() }];
  return [trip.end === 'complete' ? trip : { ...trip, response: response && { ...response, body: '' } }];
}

/** Forwards real traffic, and keeps redacted transcripts of it on disk. */
export class Recorder {
  readonly #options: RecorderOptions;
  readonly #passages = new Set<Passage>();
  #files: string[] = [];
  #bytes = 0;
  #isFull = false;
  #timer?: NodeJS.Timeout;
  #delay = SAVE_DELAY_MS;

  constructor(options: RecorderOptions) {
    this.#options = options;
  }

  readonly receive = (passage: Passage): void => {
    const { upstream, warn } = this.#options;
    const { path = '/' } = passage.trip.request;
    const [pathname, query] = path.split(/\?(.*)/);
    const isEndpoint = pathname === upstream.pathname;
    passage.forward({ path: isEndpoint && query === undefined ? pathname + upstream.search : path });
    // Other paths serve the sign-in, which is no part of a transcript.
    if (!isEndpoint || this.#isFull || !['POST', 'GET', 'DELETE'].includes(passage.trip.request.method)) return;
    this.#passages.add(passage);
    void passage.done.then(() => {
      const { end, endDetail } = passage.trip;
      if (end === 'unreachable' || end === 'limit') warn(`An exchange was not recorded: ${endDetail}`);
      else this.#count(passage);
      this.#timer ??= setTimeout(() => this.#saveMeanwhile(), this.#delay);
    });
  };

  /** Writes every transcript anew, since a secret that was first named just now may have appeared before. */
  save(): { files: string[]; exchanges: number } {
    const { folder, name, secrets } = this.#options;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const redactor = redactorFor(secrets);
    for (const { trip } of this.#passages) redactor.learnTrip(trip);
    const conversations = conversationsIn([...this.#passages].flatMap(snapshotOf));
    let sessions = 0;
    const files = conversations.map(({ era, trips }) => {
      const title = era === 'modern' ? `${name}-modern` : `${name}-legacy-${++sessions}`;
      const steps = trips.map((trip) => stepOf(redactor.trip(trip), trips[0]?.sentAt ?? 0));
      const file = join(folder, `${title}.yaml`);
      return save(file, yamlText({ version: 1, name: title, era, steps }));
    });
    for (const file of this.#files) if (!files.includes(file)) rmSync(file, { force: true });
    this.#files = files;
    return { files, exchanges: conversations.reduce((sum, { trips }) => sum + trips.length, 0) };
  }

  #count(passage: Passage): void {
    const { maxBytes, warn } = this.#options;
    this.#bytes += sizeOf(passage.trip);
    if (this.#bytes <= maxBytes) return;
    this.#passages.delete(passage);
    if (!this.#isFull)
      warn('The recording is full, and further traffic is only forwarded. Raise limits.transcriptBytes for more.');
    this.#isFull = true;
  }

  #saveMeanwhile(): void {
    const start = now();
    try {
      this.save();
    } catch (error) {
      this.#options.warn(`The transcripts could not be saved for now: ${(error as Error).message}`);
    }
    this.#delay = Math.max(SAVE_DELAY_MS, (now() - start) / SAVING_SHARE);
  }
}
