import type { Transform } from 'node:stream';
import { constants, createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import type { Limits } from '../model/limits.ts';
import type { Header, StreamEvent, WireResponse } from '../model/wire.ts';
import { headerValues, mediaType } from '../protocol/headers.ts';
import { type Outcome, tooManyBytes, tooManyEvents } from './ending.ts';
import { readSse } from './sse.ts';

// A stream that was cut short still yields what it held.
const gunzip = (): Transform => createGunzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  ['deflate', () => createInflate({ finishFlush: constants.Z_SYNC_FLUSH })],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);
const MAX_CODINGS = 3;

export interface ReplyOptions {
  limits: Limits;
  onEvent?: (event: StreamEvent) => void;
  /** Called at most once, with `limit` or `malformed`. Later bytes are ignored. */
  onFailure?: (outcome: Outcome) => void;
}

/** Turns the body bytes of one HTTP reply into a `WireResponse`: `push` each chunk, then `end` or `stop`. */
export class ReplyReader {
  /** Grows as bytes are pushed. */
  readonly response: WireResponse;
  readonly #options: ReplyOptions;
  readonly #codings: string[];
  readonly #take: (text: string) => void;
  readonly #lenient = new TextDecoder('utf-8', { ignoreBOM: true });
  readonly #strict = new TextDecoder('utf-8', { fatal: true });
  #stages: Transform[] = [];
  #drained: Promise<unknown> | undefined;
  #wireBytes = 0;
  #decodedBytes = 0;
  #stopped = false;

  constructor(status: number, headers: Header[], options: ReplyOptions) {
    this.#options = options;
    this.response = { status, headers, body: '' };
    this.#codings = headerValues(headers, 'content-encoding')
      .flatMap((value) => value.toLowerCase().split(/[ \t,]+/))
      .filter((coding) => coding !== '' && coding !== 'identity');
    if (mediaType(headers) === 'text/event-stream') {
      const events: StreamEvent[] = [];
      this.response.events = events;
      this.#take = readSse((event) => this.#record(events, event));
    } else {
      this.#take = (text) => {
        this.response.body += text;
      };
    }
  }

  push(chunk: Uint8Array): void {
    if (this.#stopped || chunk.length === 0) return;
    if (this.#codings.length === 0) {
      this.#decode(chunk);
      return;
    }
    if (this.#wireBytes === 0) this.#openStages();
    this.#wireBytes += chunk.length;
    if (this.#wireBytes > this.#options.limits.responseBytes) this.#fail(tooManyBytes(this.#options.limits));
    else this.#stages[0]?.write(chunk);
  }

  /** Resolves when all that was pushed is in `response`. A reply that is not `whole` may end inside a character. */
  async end(whole = true): Promise<void> {
    if (!this.#stopped) {
      this.#stages[0]?.end();
      await this.#drained;
    }
    if (whole && !this.#stopped) this.#decodeText(undefined);
    this.stop();
  }

  /** Leaves `response` as it is now. */
  stop(): void {
    this.#stopped = true;
    for (const stage of this.#stages.splice(0)) stage.destroy();
  }

  #openStages(): void {
    const refuse = (cause: string): void => {
      const endDetail = `the content coding "${this.#codings.join(', ')}" could not be undone: ${cause}`;
      this.#fail({ end: 'malformed', endDetail });
    };
    const makers = this.#codings.toReversed().flatMap((coding) => DECOMPRESSORS.get(coding) ?? []);
    if (makers.length < this.#codings.length || makers.length > MAX_CODINGS) {
      refuse(`only gzip, deflate and br are read, at most ${MAX_CODINGS} deep`);
      return;
    }
    this.#stages = makers.map((make) => make().on('error', (error) => refuse(error.message)));
    const last = this.#stages.reduce((from, to) => from.pipe(to));
    last.on('data', (chunk: Buffer) => this.#decode(chunk));
    this.#drained = new Promise((resolve) => last.once('end', resolve).once('close', resolve));
  }

  #decode(chunk: Uint8Array): void {
    if (this.#stopped) return;
    const room = this.#options.limits.responseBytes - this.#decodedBytes;
    this.#decodedBytes += chunk.length;
    this.#decodeText(chunk.subarray(0, room));
    if (chunk.length > room) this.#fail(tooManyBytes(this.#options.limits));
  }

  #decodeText(bytes: Uint8Array | undefined): void {
    const options = { stream: bytes !== undefined };
    try {
      if (!this.response.invalidUtf8) this.#strict.decode(bytes, options);
    } catch {
      this.response.invalidUtf8 = true;
    }
    this.#take(this.#lenient.decode(bytes, options));
  }

  #record(events: StreamEvent[], event: StreamEvent): void {
    if (this.#stopped) return;
    if (events.length >= this.#options.limits.streamEvents) {
      this.#fail(tooManyEvents(this.#options.limits));
      return;
    }
    events.push(event);
    this.#options.onEvent?.(event);
  }

  #fail(outcome: Outcome): void {
    if (this.#stopped) return;
    this.stop();
    this.#options.onFailure?.(outcome);
  }
}
