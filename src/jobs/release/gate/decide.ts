import { globMatches } from '../../../cases/selection.ts';
import { holdsPlaceholder } from '../../../protocol/placeholders.ts';
import { DEFAULT_HEALTH_AGE, whyNotReady } from '../rollback/readiness.ts';
import type { RollbackRecord } from '../rollback/record.ts';
import {
  type Decision,
  type EvidenceFacts,
  type GateInput,
  INPUTS_CASE,
  JOB_OF,
  type Reason,
  type Requirement,
  SOURCE_OF,
  SOURCES,
  type Source,
  TARGET_CASE,
  type Topic,
  waivesEveryBoundary,
} from './types.ts';
import { doubt, inForce, type Remark, weigh } from './weigh.ts';

// The decision is a pure function of the recorded input, so `verify` can make it again.

const about = (topic: Topic, remarks: Remark[]): Reason[] => remarks.map((remark) => ({ topic, ...remark }));

/** Two placeholders may look alike and stand for different builds. */
const isNamed = (subject: string | undefined): subject is string => !!subject?.trim() && !holdsPlaceholder(subject);

/** The build that the caller names, or else the only one that the evidence names. */
export function candidateOf({ candidate, evidence }: GateInput): string | undefined {
  const [only, other] = new Set(evidence.map(({ subject }) => subject).filter(isNamed));
  return candidate ?? (other === undefined ? only : undefined);
}

function inputDoubts(input: GateInput): Remark[] {
  const candidate = candidateOf(input);
  const misfits = input.evidence.map(({ file, job, subject }) => {
    if (!SOURCE_OF[job]) return `${file}: the evidence of ${job} is no input of a gate`;
    if (!isNamed(subject)) return `${file}: it names no build; make it with --subject`;
    if (subject === candidate) return undefined;
    return `${file}: it is about ${subject}, ${candidate ? `not ${candidate}` : 'and other evidence about another build'}`;
  });
  return [
    ...input.unverified.map(({ file, problem }) => `${file}: ${problem}`),
    ...misfits,
    waivesEveryBoundary(input.policy.waive ?? []) && 'the policy waives every source but health',
  ].flatMap((text) => (text ? doubt(text) : []));
}

/** Whether it replayed the user's cases that are required. A run of those alone meets no requirement that names none. */
function hasCases({ cases, casesDigest }: Requirement, { ownCases, onlyCases }: EvidenceFacts): boolean {
  if (!cases && !casesDigest) return !onlyCases;
  if (!ownCases || (casesDigest ?? ownCases.digest) !== ownCases.digest) return false;
  const among = (names: string[], pattern: string) => names.some((name) => globMatches(pattern, name));
  return (cases ?? ['*']).every((pattern) => among(ownCases.replayed, pattern) && !among(ownCases.left, pattern));
}

function unmet(requirement: Requirement, { evidence }: GateInput): Remark[] {
  const { job, transport, target, against, hosts = [], cases, casesDigest, pins, count = 1 } = requirement;
  const { length } = evidence.filter(
    (facts) =>
      facts.job === job &&
      (transport ?? facts.transport) === facts.transport &&
      globMatches(target ?? '*', facts.target) &&
      (!against || facts.against) &&
      (!pins || facts.pinned) &&
      hasCases(requirement, facts) &&
      hosts.every((host) => facts.hosts?.includes(host)),
  );
  const wanted = [
    job,
    transport,
    target,
    against && '--against',
    hosts.length > 0 && `--hosts ${hosts}`,
    pins && '--pins',
    cases && `with the cases ${cases.join(', ')}`,
    casesDigest && `with cases whose digest is ${casesDigest}`,
  ]
    .filter(Boolean)
    .join(' ');
  return length >= count ? [] : [doubt(`the policy requires ${count} of ${wanted}, and there are ${length}`)];
}

function absence(source: Source, { evidence, policy, now }: GateInput): Remark[] {
  if (evidence.some(({ job }) => job === JOB_OF[source])) return [];
  const waiver = inForce(policy.waive, now).find((entry) => entry.source === source && entry.reason.trim());
  if (waiver) return [{ kind: 'exception', text: `waived: ${waiver.reason}` }];
  const standIn = evidence.find(({ job }) => SOURCE_OF[job] === source);
  const lapsed = policy.waive?.find((entry) => entry.source === source);
  const notes = [
    standIn && `; ${standIn.job} does not stand in for it`,
    lapsed && `; its waiver ended on ${lapsed.expires}`,
  ];
  return [doubt(`there is no verified evidence of ${JOB_OF[source]}${notes.filter(Boolean).join('')}`)];
}

/** A waiver excuses absence only: evidence that is given counts. */
function sourceRemarks(source: Source, input: GateInput): Remark[] {
  const given = input.evidence.filter(({ job }) => SOURCE_OF[job] === source);
  const weighed = given.flatMap((facts) =>
    weigh(facts, input).map(({ kind, text }) => ({ kind, text: `${facts.file}: ${text}` })),
  );
  const required = (input.policy.require ?? []).filter(({ job }) => SOURCE_OF[job] === source);
  return [
    ...new Map(weighed.map((remark) => [remark.text, remark])).values(),
    ...absence(source, input),
    ...required.flatMap((requirement) => unmet(requirement, input)),
  ];
}

/** Also under another spelling: `v1.2.0`, a short commit, or the digest of the artifact. */
function isCandidate({ previousVersion, artifactDigest }: RollbackRecord, candidate: string): boolean {
  const plain = (name: string) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^v(?=\d)|^.*sha256:/, '');
  const wanted = plain(candidate);
  return [previousVersion, artifactDigest].map(plain).some((name) => {
    const hashes = [name, wanted].every((text) => /^[0-9a-f]{7,}$/.test(text) && /[a-f]/.test(text));
    return name === wanted || (hashes && (name.startsWith(wanted) || wanted.startsWith(name)));
  });
}

function targetDoubts(input: GateInput): Remark[] {
  const { attestations, evidence, policy, now } = input;
  const [attested, rival] = attestations;
  if (!attested) return [doubt('there is no verified attestation of a rollback target')];
  if (rival) return [doubt(`${attested.file} and ${rival.file} are different attestations; give one`)];
  const { record, file } = attested;
  const candidate = candidateOf(input);
  return [
    ...whyNotReady(attested, Date.parse(now), policy.rollback?.maxAge ?? DEFAULT_HEALTH_AGE),
    candidate && isCandidate(record, candidate) && `${record.previousVersion} is the candidate itself`,
    evidence.some(({ digest }) => digest === record.admissionDigest) && "admissionDigest is the candidate's evidence",
  ].flatMap((text) => (text ? doubt(`${file}: ${text}`) : []));
}

export function decide(input: GateInput): Decision {
  const [inputs, target] = [inputDoubts(input), targetDoubts(input)];
  const reasons = [
    ...about(INPUTS_CASE, inputs),
    ...SOURCES.flatMap((source) => about(source, sourceRemarks(source, input))),
    ...about(TARGET_CASE, target),
  ];
  const any = (wanted: Reason['kind']) => reasons.some(({ kind }) => kind === wanted);
  const ready = target.length === 0 ? input.attestations[0] : undefined;
  // A proven failure needs no other source, but nothing is acted on beside an input that cannot be trusted.
  const mayAct = ready && inputs.length === 0;
  return {
    action: mayAct && any('failure') ? 'rollback' : mayAct && !any('doubt') ? 'promote' : 'hold',
    candidate: candidateOf(input),
    rollbackTarget: ready && { ...ready.record, attestation: ready.digest },
    reasons,
  };
}
