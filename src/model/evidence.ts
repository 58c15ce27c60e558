import type { Era } from './case.ts';
import type { Json, JsonObject, JsonPath } from './json.ts';
import type { Recording, Settings } from './recording.ts';

export const EVIDENCE_FORMAT = 1;

export type Severity = 'error' | 'policy' | 'warning' | 'info';
export type Verdict = 'pass' | 'fail' | 'inconclusive';
export type Outcome = 'passed' | 'warned' | 'failed' | 'not-applicable' | 'could-not-run' | 'harness-error';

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
  /** For the user's own cases: `file:line` of the step, every difference as lines, and the server's own error text. */
  place?: string;
  diff?: string[];
  said?: string;
  /** `--update-cases` would accept the reply. */
  acceptable?: true;
  /** For a chain: the boundary that changed the behaviour. For authorization: the party at fault. */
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
  era?: Era;
  /** The flags of the run that showed it. A run with narrower ones does not find it stale. */
  calls?: Settings['calls'];
  profile?: 'hardened';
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
  /** `faults` are the positions of the rows that count against the verdict. */
  tables?: { title: string; columns: string[]; rows: string[][]; faults?: number[] }[];
}

/** Why a listed tool was never called. */
export type NotCalled =
  | 'calls-none'
  | 'forbidden'
  | 'not-read-only'
  | 'says-both'
  | 'bad-annotation'
  | 'sampled'
  | 'not-chosen'
  | 'no-arguments'
  | 'no-case';

export interface ToolCoverage extends JsonObject {
  name: string;
  outcome: 'succeeded' | 'refused' | 'not-called';
  /** The refusal's text, or why it was not called. */
  detail?: string;
  /** The config line or flag that would reach it. */
  remedy?: string;
}

/** Which of the listed tools gave a real result, at `derived.coverage`. */
export interface Coverage extends JsonObject {
  succeeded: number;
  tools: ToolCoverage[];
}

export interface Evidence extends Recording, Judgement {
  format: typeof EVIDENCE_FORMAT;
  /** `build` identifies the code that judged it. */
  tool: { name: string; version: string; rules: string; build?: string };
  redactionEffects: RedactionEffect[];
  baseline?: BaselineEffect;
  /** The paths of the strings that stand for integers past 2^53. */
  bigIntegers?: JsonPath[];
  /** `sha256:` and the hex SHA-256 of the RFC 8785 form of the document without `digest` and `signatures`. */
  digest: string;
  signatures?: JsonObject[];
}

/** The rule that an expectation breaks when its case names none. */
export const EXPECTATION_RULE = 'case.expectation';
/** The rule that a recorded transcript breaks by not yielding a finding that it lists. */
export const FINDINGS_RULE = 'case.findings-yielded';
