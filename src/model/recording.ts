import type { Answer, Era } from './case.ts';
import type { JsonObject } from './json.ts';
import type { Limits } from './limits.ts';
import { DEFAULT_LIMITS } from './limits.ts';
import type { TransportKind, Trip } from './wire.ts';
export type Profile = 'spec' | 'hardened';
export type EraPolicy = 'strict' | 'fallback' | 'legacy' | 'all';

/** What a case demands of one exchange. It is recorded, so `verify` can apply it again. */
export interface Expectation {
  rule: string;
  anyOf: Answer[];
  /** Lowers the rule's severity where its latitude calls for it. */
  severity?: 'warning' | 'info';
  /** For the user's own steps: `file:line`, and the position among the steps of its case. */
  place?: string;
  position?: number;
  /** Why a refusal in place of the expected result would say nothing about the server. */
  doubt?: string;
}

/** Why a request was sent, when it was not as a test. */
export type Purpose =
  /** To learn whether the target speaks an era. */
  | 'era'
  /** To learn something else, or for the rules of one job that look for this request. */
  | 'probe'
  /** To learn whether the target still serves what it served before. */
  | 'control'
  /** To keep the run going, such as ending a session or greeting a restarted process. */
  | 'housekeeping';

/** Where a value came from, best first. `server` is the target's own data: a result, a resource list or a completion. */
export type ArgumentSource = 'config' | 'schema' | 'server' | 'description' | 'refusal' | 'meaning' | 'generated';

export interface ArgumentOrigin {
  /** A scalar in the request, such as `params.arguments.ids[0]` or `params.uri`. */
  path: string;
  source: ArgumentSource;
  /** For `server` and `refusal`: the exchange whose reply gave the value. */
  exchange?: number;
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
  purpose?: Purpose;
  /** We did not take this reply for the answer, and went on to send the request again. */
  retried?: true;
  /** We took this refusal to mean that the request came too soon, and waited before sending it again. */
  waited?: true;
  /** The control that followed this failure: a request that was served before. `unsent` if the run ended first. */
  control?: number | 'unsent';
  /** On a control: the exchange during which the server died, and which this sends to a new process. */
  repeats?: number;
  /** Version 0.1.0 wrote this in place of the members above: no rule judges the reply. */
  unjudged?: true;
  /** Where each argument came from, in the requests of our own cases. */
  argumentSources?: ArgumentOrigin[];
  /** A tool's result lacks `isError`, but its text, which the evidence may withhold, reports a failure. */
  readsAsError?: true;
  expect?: Expectation;
  /** The well-formed exchange that must have been served for this negative one to count. */
  twin?: number;
  /** The legacy GET exchanges that resumed this one's stream after the server closed it. */
  resumed?: number[];
  /** What the origin behind an intermediary received and answered for this exchange, in order. */
  origin?: Trip[];
  /** Which link of a chain it was recorded on, when not the one between us and the target. For an authorization server, its origin. */
  link?: string;
}

export interface CaseRecord {
  name: string;
  /** The user wrote or recorded the case, so the target's data in it is not withheld. */
  own?: true;
  /** It belongs to the run that `secondEra` opened. */
  second?: true;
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
  calls: 'read-only' | 'none' | 'all';
  /** The percentage of the listed tools that must give a real result. */
  minTools?: number;
  limits: Limits;
  /** The target is known to be an intermediary, whose refusals may be a bare HTTP error. */
  intermediary?: true;
  /** The text of the target's data is stored as it came. */
  keepData?: true;
}

export const DEFAULT_SETTINGS: Settings = {
  profile: 'spec',
  failOn: 'error',
  only: [],
  skip: [],
  calls: 'read-only',
  limits: DEFAULT_LIMITS,
};

/** The name of a target that was given to the library as a function or an object. */
export const UNNAMED_HANDLER = 'an in-process handler';

/** What a command observed: the whole input of the judge. */
export interface Recording {
  /** The command that made it, which selects the rules that judge it. */
  job: string;
  startedAt: string;
  durationMs: number;
  target: {
    transport?: TransportKind;
    name: string;
    subject?: string;
    command?: string[];
    /** `name` is a file or a folder, from which we found out how to start the server. */
    fromFile?: true;
    /** Its name in a host's config file. */
    server?: string;
  };
  settings: Settings;
  era?: EraDecision;
  /** Under `--era all`, once the modern era is proved: the decision of the legacy run that followed. */
  secondEra?: EraDecision;
  casesDigest: string;
  /** The user's own cases. `digest` covers those alone, and is absent if the run rewrote them. */
  ownCases?: { paths: string[]; names: string[]; digest?: string; only?: true };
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
