import type { Dispatcher } from '../front/messages.ts';
import type { Caller, Grant } from './auth.ts';

export interface ReferenceOptions {
  /** Also serve clients that open with `initialize`. */
  legacy?: boolean;
  /** What each bearer token grants. Without this, and on stdio, every caller may do everything. */
  tokens?: Record<string, Grant>;
  /** How long a `requestState` is honoured. Five minutes by default. */
  stateLifetimeMs?: number;
  /** Signs `requestState`. Processes that share it can continue each other's rounds. Random by default over HTTP. */
  stateKey?: string;
  /** Tool calls allowed to one principal. 10,000 by default. */
  callsPerSecond?: number;
  /** How many generated read-only tools to add. */
  extraTools?: number;
  /** Awaited before each event of an HTTP stream but the first, the final response included. */
  pace?: () => Promise<void> | void;
  /** Host names, besides loopback, that `Host` and `Origin` may name. */
  allowedHosts?: string[];
  /** Stands between the transport and the core, to watch it or to break it. */
  wrap?: (core: Dispatcher<Caller>) => Dispatcher<Caller>;
}
