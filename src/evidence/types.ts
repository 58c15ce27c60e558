import type { Limits } from '../limits.ts';
import type { Era } from '../protocol/constants.ts';
import type { Json, JsonObject } from '../protocol/json.ts';
import type { TransportKind, Trip } from '../transport/types.ts';

export const EVIDENCE_FORMAT = 1;

/** The command that made a recording. It selects the rules that judge it. */
export type Job = 'run' | 'check' | 'proxy' | 'client' | 'gateway' | 'health' | 'gate';
export type Profile = 'spec' | 'hardened';
export type EraPolicy = 'strict' | 'fallback' | 'legacy';
export type Severity = 'error' | 'policy' | 'warning' | 'info';
export type Verdict = 'pass' | 'fail' | 'inconclusive';
export type Outcome = 'passed' | 'warned' | 'failed' | 'not-applicable' | 'could-not-run' | 'harness-error';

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

/** What a case demands of one exchange. It is recorded, so `verify` can apply it again. */
export interface Expectation {
  rule: string;
  anyOf: Answer[];
  /** Lowers the rule's severity where its latitude calls for it. */
  severity?: 'warning' | 'info';
}

export interface Exchange extends Trip {
  /** Position in the recording. */
  id: number;
  case: string;
  /** Tells apart the steps and repetitions of one case. */
  label?: string;
  transport: TransportKind;
  era: Era;
  /** The revision negotiated for a legacy exchange. */
  revision?: string;
  /** Exchanges with the same number shared a socket or a process. */
  connection: number;
  /** Exchanges with the same number shared a legacy `initialize`. */
  session?: number;
  /** The configured identity that sent it, when not the default one. */
  identity?: string;
  /** Recorded only to learn something about the target; no rule judges the reply. */
  unjudged?: true;
  expect?: Expectation;
  /** The well-formed exchange that must have been served for this negative one to count. */
  twin?: number;
  /** The legacy GET exchanges that resumed this one's stream after the server closed it. */
  resumed?: number[];
  /** What the origin behind an intermediary received and answered for this exchange, in order. */
  origin?: Trip[];
  /** Which link of a chain it was recorded on, when not the one between us and the target. */
  link?: string;
}

export interface CaseRecord {
  name: string;
  /** Why the case was not replayed to its end. */
  stopped?: { outcome: 'not-applicable' | 'could-not-run' | 'harness-error'; reason: string };
  /** For a recorded transcript: the rules it must break. */
  mustFind?: string[];
  /** What was seen outside any exchange, such as whether a process exited. Rules read it. */
  observed?: JsonObject;
}

export interface EraDecision {
  policy: EraPolicy;
  /** Absent when no era was established. */
  chosen?: Era;
  revision?: string;
  /** The `server/discover` exchange. */
  probe?: number;
  /** The `initialize` exchange that proved a legacy side. */
  legacyProof?: number;
  reason: string;
}

/** Everything besides the exchanges that bears on the verdict. */
export interface Settings {
  profile: Profile;
  failOn: 'error' | 'warning';
  only: string[];
  skip: string[];
  calls: 'read-only' | 'none';
  limits: Limits;
  /** The target is known to be an intermediary, whose refusals may be a bare HTTP error. */
  intermediary?: true;
}

/** What a command observed: the whole input of the judge. */
export interface Recording {
  job: Job;
  startedAt: string;
  durationMs: number;
  target: { transport?: TransportKind; name: string; subject?: string; command?: string[] };
  settings: Settings;
  era?: EraDecision;
  casesDigest: string;
  cases: CaseRecord[];
  exchanges: Exchange[];
  /** Why the run ended early. Such a recording never passes. */
  incomplete?: string;
  /** Things a reader should know, such as that a catalogue was sampled. */
  notes: string[];
  /** The tail of what the target wrote outside the protocol. */
  targetLog?: string;
  /** Further input of the job's own rules. */
  input?: JsonObject;
}

export interface Finding {
  rule: string;
  severity: Severity;
  case: string;
  message: string;
  exchange?: number;
  /** Where in the message, such as `result.tools[3].name`. */
  path?: string;
  /** The tool, prompt or resource concerned. */
  subject?: string;
  expected?: string;
  actual?: string;
  /** For a chain: the boundary that changed the behaviour. */
  boundary?: string;
  /** Replaces the rule's general fix. */
  fix?: string;
  /** How often the same fault occurred in this case, when more than once. */
  count?: number;
  /** The recorded transcript lists this finding, so it is no failure. */
  anticipated?: true;
}

export interface CaseResult {
  name: string;
  outcome: Outcome;
  reason?: string;
}

/** What the judge derives from a recording. `verify` derives it again and compares. */
export interface Judgement {
  verdict: Verdict;
  /** Why there is no verdict. */
  reason?: string;
  findings: Finding[];
  results: CaseResult[];
  /** Rules that had something to judge, whether or not it passed. */
  exercised: string[];
  /** Tables derived for readers, by name: the page trace, admitted tools, a job's own summary. */
  derived: Record<string, Json>;
}

/**
 * A finding that the stored, redacted exchanges do not yield (`lost`) or yield wrongly (`spurious`),
 * or a case to which they give another `outcome` for some other reason; its rule is `*`.
 */
export interface RedactionEffect {
  effect: 'lost' | 'spurious' | 'outcome';
  rule: string;
  case: string;
}

/** A known finding. A member that is left out matches any value. */
export interface BaselineEntry {
  rule: string;
  case?: string;
  subject?: string;
  path?: string;
  boundary?: string;
  reason?: string;
  /** The last day, in UTC, on which the entry excuses anything. */
  expires?: string;
}

/** What a baseline did to the exit code. It never changes the verdict. */
export interface BaselineEffect {
  digest: string;
  /** `finding` is a position in `findings`. */
  excused: { finding: number; reason?: string; expires?: string }[];
  /** Entries whose finding no longer occurs. */
  stale: BaselineEntry[];
  /** Entries whose finding still occurs after their last day. */
  expired: BaselineEntry[];
  /** Why the run would have no verdict even without its failures. */
  unfinished?: string;
}

/** A job's own words for readers, at `derived.summary`. The headline stands in place of the verdict. */
export interface Summary {
  headline?: string;
  lines?: string[];
  tables?: { title: string; columns: string[]; rows: string[][] }[];
}

export interface Evidence extends Recording, Judgement {
  format: typeof EVIDENCE_FORMAT;
  tool: { name: string; version: string; rules: string };
  redactionEffects: RedactionEffect[];
  baseline?: BaselineEffect;
  /** `sha256:` and the hex SHA-256 of the RFC 8785 form of the document without `digest` and `signatures`. */
  digest: string;
  signatures?: JsonObject[];
}
