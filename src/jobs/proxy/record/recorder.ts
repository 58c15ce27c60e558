import { FIRST_IDENTITY } from '../../../cases/callers.ts';
import { IDENTITIES } from '../../../model/case.ts';
import { messageOf } from '../../../model/errors.ts';
import type { Header, TransportKind, Trip } from '../../../model/wire.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { has } from '../../../protocol/revisions.ts';
import { readTrip, type View, viewOf } from '../../../protocol/view.ts';
import type { Redactor } from '../../../redact/index.ts';
import { redactorFor, type Secrets } from '../../../redact/secrets.ts';
import type { Facts } from '../../../replay/facts.ts';
import { Folder } from './folder.ts';
import { type Document, documentsOf, type Heard } from './transcripts.ts';

const SAVE_DELAY_MS = 200;
/** A save goes through all that was heard and holds up the traffic, so the next waits this many times as long. */
const PAUSE_PER_SAVE = 10;
/** Of a stream that answers nothing, only the start is kept. */
const STREAM_BYTES = 64 * 1024;

/** A request on its way, whose trip is filled in as the reply comes. */
export interface Underway {
  trip: Trip;
  open: boolean;
  done: Promise<void>;
}

export interface RecorderOptions {
  transport: TransportKind;
  folder: string;
  secrets: Secrets;
  /** The first identity's headers, and the config's other callers. They only tell who asked, and are never sent. */
  headers: Header[];
  facts: Facts;
  /** The size of the largest file that loads. */
  maxBytes: number;
  warn(text: string): void;
}

function knownCallers({ headers, facts: { auth = {}, secondIdentity } }: RecorderOptions): [string, Header[]][] {
  const second = Object.entries(secondIdentity?.headers ?? {});
  const first = headers.filter(([name]) => isCredentialName(name) || headerValue(second, name) !== undefined);
  const tokens = Object.entries(auth).filter(([name]) => IDENTITIES.some((known) => known === name));
  const callers: [string, Header[]][] = [
    ['secondIdentity', second],
    ...tokens.map(([name, token]): [string, Header[]] => [name, [['Authorization', `Bearer ${token}`]]]),
    [FIRST_IDENTITY, first],
  ];
  return callers.filter(([, own]) => own.length > 0);
}

/** What can be written of a trip now. Part of a body may end in the middle of a secret, so it is left out. */
function snapshotOf({ trip, open }: Underway): Trip | undefined {
  const { response } = trip;
  const weLeft = open || trip.end === 'held-open';
  if (trip.end === 'unreachable' || trip.end === 'limit' || (weLeft && !response?.events)) return undefined;
  if (!weLeft && trip.end === 'complete') return trip;
  let bytes = 0;
  const start = response?.events?.filter(({ data }) => {
    bytes += data.length + 32;
    return bytes <= STREAM_BYTES;
  });
  const events = readTrip(trip).reply ? response?.events : start;
  return { ...trip, end: weLeft ? 'cancelled' : trip.end, response: response && { ...response, body: '', events } };
}

/** Keeps redacted transcripts of real traffic on disk. */
export class Recorder {
  readonly #options: RecorderOptions;
  readonly #folder: Folder;
  readonly #redactor: Redactor;
  /** In the order of the requests. `events` is how many of them the trip had when it was last read. */
  readonly #calls = new Map<Underway, { heard?: Heard; events?: number }>();
  #secrets = 0;
  #delayMs = SAVE_DELAY_MS;
  #timer?: NodeJS.Timeout;

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#folder = new Folder(options.folder, options.maxBytes);
    this.#redactor = redactorFor(options.secrets);
  }

  add(call: Underway): void {
    this.#calls.set(call, {});
    void call.done.then(() => {
      const { end, endDetail, request, response } = call.trip;
      // Text takes up to twice its length once it is quoted.
      const isHuge =
        2 * Buffer.byteLength(JSON.stringify([request, response])) > this.#options.maxBytes && end === 'complete';
      const cause = isHuge ? 'it is too large for a file; raise limits.transcriptBytes' : endDetail;
      if (isHuge || end === 'unreachable' || end === 'limit') {
        this.#calls.delete(call);
        this.#options.warn(`An exchange was not recorded: ${cause}`);
      } else this.#calls.set(call, {});
      this.#timer ??= setTimeout(() => this.#saveMeanwhile(), this.#delayMs);
    });
  }

  save(): { files: string[]; exchanges: number; documents: Document[] } {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const fresh = [...this.#calls].flatMap(([call, state]) => {
      const events = call.trip.response?.events?.length;
      const trip = state.heard && state.events === events ? undefined : snapshotOf(call);
      if (trip) this.#redactor.learnTrip(trip);
      return trip ? [{ state: Object.assign(state, { events }), trip }] : [];
    });
    // A secret that was first named just now may have appeared before.
    const secrets = [...this.#redactor.secrets].slice(this.#secrets);
    this.#secrets += secrets.length;
    const listed = fresh.some(({ trip }) => readTrip(trip).method === 'tools/list');
    for (const state of secrets.length > 0 || listed ? this.#calls.values() : [])
      if (state.heard) state.heard = this.#read(state.heard.raw.exchange);
    for (const { state, trip } of fresh) state.heard = this.#read(trip);

    const heard = [...this.#calls.values()].flatMap((state) => state.heard ?? []);
    const documents = documentsOf(heard, knownCallers(this.#options), this.#options.maxBytes);
    return { files: this.#folder.hold(documents), exchanges: documents.length > 0 ? heard.length : 0, documents };
  }

  #read(trip: Trip): Heard {
    const version = headerValue(trip.request.headers, 'mcp-protocol-version') ?? '';
    const era = has(version, 'stateless') || readTrip(trip).meta[MetaKey.version] !== undefined ? 'modern' : 'legacy';
    const read = (form: Trip): View =>
      viewOf({ ...form, id: 0, case: '', connection: 0, era, transport: this.#options.transport });
    const redacted = this.#redactor.trip(trip);
    const raw = read(trip);
    const since = performance.timeOrigin;
    return {
      raw,
      view: redacted === trip ? raw : read(redacted),
      moment: { since, sent: since + trip.sentAt, ended: since + trip.endedAt },
    };
  }

  #saveMeanwhile(): void {
    try {
      const start = performance.now();
      this.save();
      this.#delayMs = Math.max(SAVE_DELAY_MS, PAUSE_PER_SAVE * (performance.now() - start));
    } catch (error) {
      this.#options.warn(`The transcripts could not be saved for now: ${messageOf(error)}`);
    }
  }
}
