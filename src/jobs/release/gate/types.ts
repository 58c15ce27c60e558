import type { Verdict } from '../../../model/evidence.ts';
import type { TransportKind } from '../../../model/wire.ts';
import type { Bounds, Health } from '../health/window.ts';
import type { Algorithm, KeySource } from '../rollback/keys.ts';
import type { Statement } from '../rollback/readiness.ts';
import type { Duration } from '../time.ts';

export const SOURCES = ['transcript', 'sdk', 'proxy', 'health'] as const;
export type Source = (typeof SOURCES)[number];

/** The one job whose evidence stands for each source. */
export const JOB_OF: Record<Source, string> = { transcript: 'run', sdk: 'client', proxy: 'proxy', health: 'health' };

/** `check` and `gateway` can speak against a source, but not for it. */
export const SOURCE_OF: Partial<Record<string, Source>> = {
  run: 'transcript',
  check: 'transcript',
  client: 'sdk',
  proxy: 'proxy',
  gateway: 'proxy',
  health: 'health',
};

/** Something that the policy lets through, until the end of the day `expires` in UTC. */
export type Exception = { reason: string; expires?: string };
type SignerEntry = KeySource & { name: string; algorithm?: Algorithm };
export type Requirement = {
  job: string;
  transport?: TransportKind;
  target?: string;
  against?: boolean;
  hosts?: string[];
  cases?: string[];
  casesDigest?: string;
  pins?: boolean;
  count?: number;
};
export type SdkDifference = { probe: string; case: string; path: string; kind: string; meaning: string };
export type KnownFinding = { rule: string; case: string; subject?: string; expires?: string };

/** See docs/release.md. */
export type Policy = {
  version: 1;
  evidence?: { maxAge?: Duration; signers?: SignerEntry[] };
  health?: Partial<Bounds> & { maxAge?: Duration };
  rollback?: { attestation?: string; maxAge?: Duration; signers?: SignerEntry[] };
  require?: Requirement[];
  waive?: (Exception & { source: Source })[];
  accept?: {
    differences?: (Exception & Partial<SdkDifference>)[];
    findings?: (Exception & { rule: string; case?: string; subject?: string })[];
    skipped?: (Exception & { name: string })[];
  };
};

export function waivesEveryBoundary(waive: { source: Source }[]): boolean {
  return SOURCES.every((name) => name === 'health' || waive.some(({ source }) => source === name));
}

/** What the gate found in a piece of evidence that verified. */
export type EvidenceFacts = {
  file: string;
  digest: string;
  job: string;
  target: string;
  transport?: TransportKind;
  subject?: string;
  startedAt: string;
  durationMs: number;
  /** The verdict after its baseline. */
  standing: Verdict;
  reason?: string;
  /** The trusted signer who signed it. */
  signer?: string;
  /** Why its verdict could not be derived again in full. */
  onTrust?: string;
  /** Why it does not show the boundary that its job is about. */
  hollow?: string;
  only: string[];
  skip: string[];
  /** It was made with `--calls none`, or called none of the read-only tools that it was offered. */
  callsNoTool?: boolean;
  /** Its tools were compared with those of an earlier release. */
  against?: true;
  /** The user's own cases, unless the run updated them. `left` are those that were not replayed. */
  ownCases?: { digest: string; replayed: string[]; left: string[] };
  /** It replayed nothing but the user's own cases, so it can only add to a full run. */
  onlyCases?: true;
  /** Its tools were compared with pins. */
  pinned?: true;
  /** The hosts that it was checked for. */
  hosts?: string[];
  /** The warnings that callers without credentials are served. */
  unprotected?: KnownFinding[];
  /** The rules that it failed, without those that its baseline excuses. */
  failures: string[];
  baselined: KnownFinding[];
  /** Without those of mere bookkeeping. */
  differences: SdkDifference[];
  health?: Health;
};

/** An attestation whose signature a trusted signer made. */
export type AttestationFacts = Statement & { file: string; digest: string };

export type Unverified = { file: string; digest?: string; problem: string };

/** All that the decision rests on: the `input` of a gate's recording. */
export type GateInput = {
  now: string;
  /** The build that the caller says is the candidate. */
  candidate?: string;
  policy: Policy;
  policyDigest: string;
  evidence: EvidenceFacts[];
  attestations: AttestationFacts[];
  unverified: Unverified[];
};

export const INPUTS_CASE = 'inputs';
export const TARGET_CASE = 'rollback-target';
export type Topic = Source | typeof INPUTS_CASE | typeof TARGET_CASE;

/** `failure`: the candidate is shown to be unfit. `doubt`: something is not shown. `exception`: the policy allows it. */
export type Reason = { topic: Topic; kind: 'failure' | 'doubt' | 'exception'; text: string };

/** `derived.decision` of a gate's evidence. */
export type Decision = {
  action: 'promote' | 'rollback' | 'hold';
  candidate?: string;
  /** Present only when it is ready. */
  rollbackTarget?: Statement['record'] & { attestation: string };
  reasons: Reason[];
};
