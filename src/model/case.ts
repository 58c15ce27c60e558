import type { Json, JsonObject } from './json.ts';
import type { Ending } from './wire.ts';

export type Era = 'modern' | 'legacy';

/**
 * A path in the response. In the text there, `part` selects what its wildcards stand for, and `pattern` its first
 * group. `type` turns captured digits into a number, or lets a value that may differ be anything or absent. `ahead` is
 * how long after the call a time that may differ lies, such as `7d`.
 */
export type Selector =
  string | { path: string; part?: string; pattern?: string; type?: 'number' | 'any'; ahead?: string };

/** In milliseconds since 1970. */
export interface Period {
  since: number;
  ended: number;
}

/** What a step says about the values in its reply, in live cases and recorded transcripts alike. */
export interface Marks {
  /** Variables for later steps. */
  capture?: Record<string, Selector>;
  mayDiffer?: Selector[];
  /** The paths of lists, or of texts with lines, whose order is free. */
  anyOrder?: string[];
  /** JSON Schemas by path. */
  checks?: Record<string, JsonObject>;
}

/** One acceptable answer. Everything it states must hold. */
export interface Answer extends Marks {
  /** A code, or a class such as `4xx`. Ignored on stdio. */
  status?: number | string | (number | string)[];
  /** A JSON-RPC error with one of these codes, or with any code. */
  error?: number | number[] | 'any';
  /** What kind of reply it is; see docs/transcripts.md. */
  reply?: 'result' | 'success' | 'tool-error' | 'input-required' | 'refusal' | 'none' | 'stream' | 'closed' | 'any';
  /** Members that the response message must hold. */
  body?: JsonObject;
  /** `body` was recorded: the response may hold nothing more, and its text has no wildcards. */
  exact?: true;
  /** From the start of the run to the request: what marked times are held to. */
  period?: Period;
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

/** What a case states about a request. All else is derived for the era and the transport. */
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

export interface LiveStep extends Stimulus, Marks {
  /** For the user's own steps: `file:line`, and the position among the steps of its case. */
  place?: string;
  position?: number;
  label?: string;
  rule?: string;
  identity?: IdentityName;
  /** The step gets a connection or a process of its own, and in the legacy era a session of its own. */
  connection?: 'new';
  /** The step is only for items whose members have these values. */
  when?: JsonObject;
  expect?: Answer | Answer[];
  /** The step is sent without waiting for the answer to the one before it. */
  overlaps?: boolean;
  delayMs?: number;
  /** The step polls a task until it stops working. Only the last reply must be the expected one. */
  settles?: true;
  /** Why the recorded step cannot be sent. */
  unsendable?: string;
  /** The recorded step changed nothing and gave no value, so later steps can go on without it. */
  harmless?: boolean;
  /** Why a refusal of this request would say nothing about the server. */
  doubt?: string;
  /** The recorded client's responses to what a legacy server asked meanwhile, in order. */
  responses?: JsonObject[];
  /** For `--update-cases`: the recorded values of captures that are followed only if they turn out to be new. */
  tentative?: JsonObject;
}

const MESSAGE = ['method', 'params'];
const REQUEST = [...MESSAGE, 'otherMethod', 'otherCaseMethod'];

/** What `each` can repeat a case over, and the members of its `{{item}}`. docs/transcripts.md explains them. */
export const ITEM_MEMBERS = {
  request: REQUEST,
  'simplest-request': REQUEST,
  'named-request': [...REQUEST, 'name', 'header', 'base64', 'unpadded', 'otherCase', 'shorter', 'nonAscii', 'sibling'],
  'read-only-call': REQUEST,
  'foreign-origin': [...REQUEST, 'origin'],
  tool: ['name', 'arguments'],
  prompt: ['name', 'arguments'],
  resource: ['uri'],
  'paged-list': ['method'],
  'protected-request': MESSAGE,
  'scoped-call': MESSAGE,
  'mirrored-argument': [...MESSAGE, 'path', 'type', 'first', 'falsy', 'name', 'otherCaseName', 'header', 'otherCase'],
  'input-round': [...MESSAGE, 'hasState', 'hasRequests', 'elicitation'],
  task: ['taskId', 'capabilities'],
};
export type Repetition = keyof typeof ITEM_MEMBERS;

/** The callers that a step can be sent as. All but the first two are keys of the config. */
export const IDENTITIES = [
  'anonymous',
  'badToken',
  'secondIdentity',
  'expiredToken',
  'foreignAudienceToken',
  'upperCaseAudienceToken',
  'narrowToken',
  'broaderToken',
] as const;
export type IdentityName = (typeof IDENTITIES)[number];

export interface LiveCase {
  name: string;
  era: Era | 'both';
  transport?: 'http' | 'stdio';
  requires: string[];
  each?: Repetition;
  /** On stdio, the case gets a process of its own. Over HTTP every case starts on a new connection. */
  connection?: 'new';
  steps: LiveStep[];
  /** The case was recorded, so its text is taken literally but for the variables that it captures. */
  recorded?: true;
  supply?: JsonObject;
  /** The case opens a legacy session of its own in this way, whatever the era of the run. */
  opening?: { revision?: string; capabilities: JsonObject };
}

/** One request and its reply, as the client or the origin saw them. A body that is a string is raw text. */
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

export interface RecordedStep extends RecordedTrip, Marks {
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
  /** What each captured variable was when it was recorded. */
  recordedValues?: JsonObject;
  /** What to send in place of each placeholder, such as `redacted-1`. */
  supply?: JsonObject;
  steps: RecordedStep[];
}

/** Where a step is written. `index` is its position in the `steps` of the document `name`, if that has any. */
export interface StepSource {
  file: string;
  name: string;
  index?: number;
  /** `file:line`. */
  place: string;
}

/** A case, with the `file:line:column` at which it starts. */
export type Transcript = { place: string; sources: StepSource[] } & ({ live: LiveCase } | { recorded: RecordedCase });
