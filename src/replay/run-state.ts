import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { Seeker } from '../arguments/seeker.ts';
import { Arguments } from '../arguments/source.ts';
import { messageOf } from '../model/errors.ts';
import type { CaseRecord, EraDecision, Exchange } from '../model/recording.ts';
import { now } from '../model/wire.ts';
import type { Access } from '../oauth/access.ts';
import type { Bearer } from '../oauth/bearer.ts';
import type { Protection } from '../oauth/discovery.ts';
import type { Call, Connection, Transport } from '../transport/types.ts';
import { Controls } from './controls.ts';
import { Discovered, type Served } from './discovered.ts';
import type { RunOptions } from './options.ts';
import type { Identity } from './outgoing.ts';
import { Permits } from './permits.ts';
import { Polls } from './polls.ts';

/** Ends a case early with a named outcome. */
export class CaseStop extends Error {
  constructor(
    readonly outcome: 'not-applicable' | 'could-not-run',
    reason: string,
  ) {
    super(reason);
  }
}

/** The guard refused to send a request that might run a tool which is not permitted. */
export class NotPermitted extends CaseStop {}

export function notApplicable(reason: string): never {
  throw new CaseStop('not-applicable', reason);
}

export function someOf<T>(items: T[], otherwise: string): T[] {
  return items.length > 0 ? items : notApplicable(otherwise);
}

export interface Session {
  number: number;
  id?: string;
  revision: string;
  /** Who opened it, if not the usual caller. */
  identity?: Identity;
  /** We have sent `notifications/initialized`. */
  confirmed?: true;
}

/** A socket or a process, and the legacy session that it speaks in. */
export interface Channel {
  number: number;
  connection: Connection;
  session?: Session;
  /** Something has been answered on it. */
  alive?: true;
  /** The process has exited or hangs. */
  broken?: true;
}

/** What the cases of one run share: the transport, the recording so far and what is known of the target. */
export class RunState {
  readonly exchanges: Exchange[] = [];
  readonly cases = new Map<string, CaseRecord>();
  readonly notes = new Set<string>();
  readonly discovered = new Discovered();
  readonly permits: Permits;
  readonly arguments: Arguments;
  readonly seeker: Seeker;
  /** The names of the user's own cases, which may call more tools than ours. */
  readonly usersCases = new Set<string>();
  readonly controls: Controls;
  readonly polls = new Polls();
  /** The legacy sessions that we have yet to end, by id, each with the case that opened it. */
  readonly openSessions = new Map<string, { session: Session; caseName: string }>();
  /** For each request that a server of ours may have died of, the way to send it again. */
  readonly cutOff = new Set<() => Promise<void>>();
  /** By case: why the transport could not carry one of its requests. */
  readonly unsendable = new Map<string, string>();
  /** The forms of rate limit that we have waited for in vain, and do not wait for again. */
  readonly lastingLimits = new Set<string>();
  readonly http: boolean;
  /** Bounds the requests in flight. It narrows to one when the server throttles us. */
  readonly inFlight: LimitFunction;
  readonly openCalls = new Set<Call>();
  /** The link on which the era was established. On stdio most cases share it. */
  main: Channel;
  /** On stdio: a process that has only been asked for lists, kept for the cases that need any other than `main`. */
  second?: Channel;
  era: EraDecision;
  /** Set if the run obtains its own tokens. */
  access?: Access;
  /** The tokens that it has obtained in place of those under `auth` in the config, by their keys there. */
  readonly obtained = new Map<string, Bearer>();
  /** What the server's challenge led to. */
  protection?: Protection;
  /** Why nothing more is sent. */
  halted?: string;
  readonly tally = {
    bytes: 0,
    timeouts: 0,
    restarts: 0,
    heldOpen: 0,
    channels: 0,
    sessions: 0,
    requests: 0,
    futileRenewals: 0,
  };
  /** Settles once it is known whether the target still answers. */
  lifeCheck?: Promise<void>;
  readonly #halting = new AbortController();
  readonly #openedAt = now();

  constructor(
    readonly options: RunOptions,
    readonly transport: Transport,
    /** The job counts 5xx replies and resets against the target, whatever their cause. */
    readonly countsBreakdowns = false,
  ) {
    this.permits = new Permits(options.settings.calls, options.facts);
    const { target, settings } = options;
    this.arguments = new Arguments({
      budgetMs: settings.limits.schemaMs,
      disposable: settings.calls === 'all',
      workingFolder: target.kind === 'http' && !target.start ? undefined : process.cwd(),
    });
    this.seeker = new Seeker(this.arguments);
    this.controls = new Controls(this.permits);
    this.era = { policy: options.era, reason: 'the run ended before an era was established' };
    this.http = transport.kind !== 'stdio';
    this.inFlight = pLimit(options.concurrency);
    this.main = this.connect();
  }

  /** We started the server, and it has time left to give its first answer. A job with an intermediary waits in its own way. */
  get mayBeStarting(): boolean {
    const { target, settings, startTimeoutMs } = this.options;
    if (this.discovered.opening || settings.intermediary || target.kind !== 'http' || !target.start) return false;
    return now() - this.#openedAt < startTimeoutMs;
  }

  /** Served calls that may be repeated freely, also with other arguments. The quick ones come first. */
  get variableCalls(): Served[] {
    return this.discovered.servedBy('tools/call').filter(({ request }) => this.permits.isReadOnly(request.params.name));
  }

  /** We started the server, and so can start it again. */
  get canRestart(): boolean {
    return !this.http || this.transport.restart !== undefined;
  }

  /** Replaces the server's process. `main` then has no session yet. */
  async restart(): Promise<void> {
    await this.main.connection.close();
    await this.transport.restart?.().catch((error) => this.halt(`the server did not start again: ${messageOf(error)}`));
    this.main = this.connect();
  }

  connect(session?: Session): Channel {
    return { number: this.tally.channels++, connection: this.transport.connect(), session };
  }

  /** Clear of the small ids that cases spell out, since a legacy session may use each id once. */
  nextRequestId(): number {
    return 1000 + this.tally.requests++;
  }

  caseRecord(name: string): CaseRecord {
    const record = this.cases.get(name) ?? { name };
    this.cases.set(name, record);
    return record;
  }

  halt(reason: string): void {
    this.halted ??= reason;
    this.#halting.abort();
    for (const call of this.openCalls) call.stop('interrupted');
  }

  /** Waits, unless the run is halted. */
  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: AbortSignal.any([this.#halting.signal]) }).catch(() => undefined);
  }
}
