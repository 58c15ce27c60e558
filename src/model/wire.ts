/** A header as it travels. The value holds one character per byte (Latin-1), so any byte can be sent and recorded. */
export type Header = [name: string, value: string];

export type TransportKind = 'http' | 'in-process' | 'stdio';

/** What is written to the target. stdio uses only `body`, as one line. */
export interface WireRequest {
  method: string;
  /** Path and query on the target's own origin, when it is not the endpoint's. */
  path?: string;
  headers: Header[];
  body: string;
}

/** One SSE event, or one line of a child's stdout. */
export interface StreamEvent {
  /** Arrival, in milliseconds on the run's clock. */
  at: number;
  /** Empty for an SSE block that holds only an id or a retry field. */
  data: string;
  event?: string;
  id?: string;
  retry?: number;
}

export interface WireResponse {
  /** Absent on stdio. */
  status?: number;
  /** As received: order, letter case and duplicates kept. */
  headers: Header[];
  /** The decoded text of a reply that is not a stream. Empty for SSE and stdio. */
  body: string;
  /** Present, even if empty, for SSE and stdio. */
  events?: StreamEvent[];
  /** The bytes were not UTF-8; the text holds replacement characters. */
  invalidUtf8?: true;
  /** Set when only a prefix is kept: the size and SHA-256 of the whole redacted text. */
  clipped?: { bytes: number; digest: string };
}

export type Ending =
  /** The reply's framing ended normally; on stdio, a response line arrived. */
  | 'complete'
  /** The response had arrived, but the stream stayed open until we closed it. */
  | 'held-open'
  /** We stopped listening on purpose. */
  | 'cancelled'
  | 'timeout'
  /** The connection broke, or the process exited, before the reply ended. */
  | 'reset'
  | 'unreachable'
  /** The reply was not HTTP, or its content coding could not be undone. */
  | 'malformed'
  | 'limit'
  | 'interrupted';

/** One request and all that came back for it. */
export interface Trip {
  request: WireRequest;
  response?: WireResponse;
  end: Ending;
  /** The cause in words, for endings other than complete, held-open and cancelled. */
  endDetail?: string;
  sentAt: number;
  endedAt: number;
}

/** Milliseconds since this process started, to a tenth: the one clock of every recording. */
export function now(): number {
  return Math.round(performance.now() * 10) / 10;
}
