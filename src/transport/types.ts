import type { StreamEvent, TransportKind, Trip, WireRequest, WireResponse } from '../model/wire.ts';

export interface SendOptions {
  timeoutMs: number;
  /** Called when the status and headers of an HTTP reply arrive. */
  onHead?: (response: WireResponse) => void;
  onEvent?: (event: StreamEvent) => void;
}

export interface Call {
  /** Never rejects: every failure is an `Ending`. */
  done: Promise<Trip>;
  /** Stops listening and keeps what arrived. Over HTTP this closes the socket; on stdio it writes nothing. */
  stop(end: 'held-open' | 'cancelled' | 'interrupted'): void;
}

/** One keep-alive socket (more while calls overlap), or one child process. Opened by its first `send`. */
export interface Connection {
  send(request: WireRequest, options: SendOptions): Call;
  /** On stdio: closes stdin, waits `graceMs`, then kills. Resolves to whether the target ended by itself. */
  close(graceMs?: number): Promise<boolean>;
}

/** Carries and records. It never repairs or judges a message. */
export interface Transport {
  readonly kind: TransportKind;
  /** What a path turned out to be. */
  readonly target?: Target;
  connect(): Connection;
  /** On stdio: this many more connections will be needed, so their processes may be started ahead. */
  startAhead?(count: number): void;
  /** On stdio: whether a new process that is sent nothing ends within this time. */
  exitsUnasked?(ms: number): Promise<boolean>;
  /** Why the request could not reach the target as it is. */
  whyUnsendable?(request: WireRequest): string | undefined;
  /** What a reader of the evidence should know about the way to the target. */
  notes?(): string[];
  /** The tail of what the target wrote outside the protocol, unredacted. */
  log(): string;
  /** Stops the process of a module or of `--start`, and starts it again. Throws a TargetError if that fails. */
  restart?(): Promise<void>;
  /** Ends every connection and every process this transport started. */
  close(): Promise<void>;
}

export interface TlsOptions {
  ca?: string;
  cert?: string;
  key?: string;
}

/** How a target's processes are run. */
export interface Launch {
  /** Added to our own environment. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** How long they have to end after SIGTERM. */
  stopMs?: number;
}

export type Target = Launch &
  (
    | { kind: 'http'; url: string; start?: string; tls?: TlsOptions }
    /** `module` is a file that exports a `handler`, or a `factory` of servers. `path` defaults to /mcp. */
    | { kind: 'in-process'; module?: string; factory?: true; handler?: unknown; path?: string }
    /** `listed` says which host's config file gave the command, and under which name. */
    | { kind: 'stdio'; command: string[]; listed?: { file: string; server: string } }
    /** A file or a folder, which turns out to be one of the above when it is opened. */
    | { kind: 'path'; file: string; path?: string }
  );
