import type { Json, JsonObject } from './json.ts';
import type { Ending } from './wire.ts';

export type Era = 'modern' | 'legacy';

/** One acceptable answer. Everything it states must hold. */
export interface Answer {
  /** A code, or a class such as `4xx`. Ignored on stdio. */
  status?: number | string | (number | string)[];
  /** A JSON-RPC error with one of these codes, or with any code. */
  error?: number | number[] | 'any';
  /** What kind of reply it is; see docs/transcripts.md. */
  reply?: 'result' | 'success' | 'tool-error' | 'input-required' | 'refusal' | 'none' | 'stream' | 'closed' | 'any';
  /** Members that the response message must hold. */
  body?: JsonObject;
  /** Response headers by name: a value, or whether the header is present. */
  headers?: Record<string, string | boolean>;
  /** Messages that must appear on the stream, in this order. */
  events?: JsonObject[];
  /** Why this answer is acceptable. */
  because?: string;
  /** The answer is tolerated, but reported at this severity. */
  severity?: 'warning' | 'info';
}

/** A list repeats the header. In a live case, null removes a derived one. */
export type HeaderMap = Record<string, string | string[] | null>;

/** What is special about a request. All else is derived for the era and the transport. */
export interface Stimulus {
  request?: JsonObject;
  /** Merged into `params._meta`; null removes a key. */
  meta?: JsonObject;
  /** Members to set, or to leave out, by path in the finished message. */
  set?: JsonObject;
  omit?: string[];
  headers?: HeaderMap;
  /** Sent in place of the message. */
  body?: string;
  httpMethod?: string;
}

export interface LiveStep extends Stimulus {
  label?: string;
  rule?: string;
  expect?: Answer | Answer[];
  /** Variables for later steps, each from a path in the response. */
  capture?: Record<string, string>;
  /** A poll of a task, repeated while the task is at work. Only the last reply must be the expected one. */
  settles?: true;
}

export const REPETITIONS = [
  'request',
  'simplest-request',
  'named-request',
  'read-only-call',
  'foreign-origin',
  'tool',
  'prompt',
  'resource',
] as const;
export type Repetition = (typeof REPETITIONS)[number];

export interface LiveCase {
  name: string;
  era: Era | 'both';
  transport?: 'http' | 'stdio';
  requires: string[];
  each?: Repetition;
  /** On stdio, the case gets a process of its own. Over HTTP every case starts on a new connection. */
  connection?: 'new';
  steps: LiveStep[];
  /** The case opens a legacy session of its own in this way, whatever the era of the run. */
  opening?: { revision?: string; capabilities: JsonObject };
}

/** One request and its reply, as seen at one place. Text stands for a body that is given raw. */
export interface RecordedTrip {
  httpMethod?: string;
  path?: string;
  headers?: HeaderMap;
  request?: Json;
  responseStatus?: number;
  responseHeaders?: HeaderMap;
  responseBody?: Json;
  /** Each is a message, raw text, or an SSE event with `data`. */
  responseEvents?: Json[];
  end?: Ending;
  sentAt?: number;
  endedAt?: number;
}

export interface RecordedStep extends RecordedTrip {
  label?: string;
  identity?: string;
  /** What the origin behind a proxy received and answered. */
  origin?: RecordedTrip | RecordedTrip[];
}

export interface RecordedCase {
  name: string;
  era: Era;
  revision?: string;
  transport?: 'http' | 'stdio';
  findings: string[];
  steps: RecordedStep[];
}

/** A case, with the `file:line:column` at which it starts. */
export type Transcript = { place: string } & ({ live: LiveCase } | { recorded: RecordedCase });
