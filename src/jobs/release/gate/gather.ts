import { digestOf } from '../../../evidence/digest.ts';
import { whyUnsigned } from '../../../evidence/sign.ts';
import { messageOf } from '../../../model/errors.ts';
import { dig, type Json, parseJson } from '../../../model/json.ts';
import type { Recording, Settings } from '../../../model/recording.ts';
import { readGivenFile } from '../../../yaml/files.ts';
import { readOneYaml } from '../../../yaml/read.ts';
import type { Verify } from '../../job.ts';
import { ATTESTATION_KIND, type Attestation, type Signer, whyUnattested } from '../rollback/attestation.ts';
import { candidateOf } from './decide.ts';
import { factsOf } from './facts.ts';
import type { Trust } from './policy.ts';
import {
  type AttestationFacts,
  type EvidenceFacts,
  type GateInput,
  INPUTS_CASE,
  SOURCES,
  TARGET_CASE,
  type Unverified,
} from './types.ts';

type Input = EvidenceFacts | AttestationFacts | Unverified;

function readAttestation(file: string, signers: Signer[]): Input {
  // Unlike JSON.parse, this refuses a key that occurs twice.
  const { value } = readOneYaml<Json>(file, {});
  const problem = whyUnattested(value, signers);
  if (problem) return { file, digest: digestOf(value), problem: `the attestation is refused: ${problem}` };
  const { record, issuedAt, expiresAt } = value as Attestation;
  return { file, digest: digestOf(value), record, issuedAt, expiresAt };
}

function isAttestation(file: string): boolean {
  try {
    return dig(parseJson(new TextDecoder().decode(readGivenFile(file))), 'kind') === ATTESTATION_KIND;
  } catch {
    return false;
  }
}

async function readAny(file: string, { evidenceSigners, rollbackSigners }: Trust, verify: Verify): Promise<Input> {
  const verification = await verify(file);
  const { ok, evidence, problems } = verification;
  if (!evidence && isAttestation(file)) return readAttestation(file, rollbackSigners);
  if (!ok || !evidence) return { file, digest: evidence?.digest, problem: `it does not verify: ${problems[0]}` };
  const signer = evidenceSigners.find(({ key }) => !whyUnsigned(evidence, key));
  if (signer || evidenceSigners.length === 0) return factsOf(file, evidence, verification, signer?.name);
  return { file, digest: evidence.digest, problem: 'none of evidence.signers in the policy has signed it' };
}

export interface Given {
  /** Evidence and attestations. */
  files: string[];
  attestation?: string;
  candidate?: string;
  trust: Trust;
}

/** Verifies each input. Whatever is wrong with one becomes a fact, not an exception. */
export async function gather({ files, attestation, candidate, trust }: Given, verify: Verify): Promise<GateInput> {
  const inputs = new Map<string, Input>();
  const take = async (file: string, read: () => Input | Promise<Input>): Promise<void> => {
    const input = await Promise.resolve()
      .then(read)
      .catch((error): Input => ({ file, problem: messageOf(error).replace(`${file}: `, '') }));
    // A copy counts once. One that lacks its signature is not hidden by one that has it.
    const identity = 'problem' in input ? `file ${file}` : input.digest;
    if (!inputs.has(identity)) inputs.set(identity, input);
  };
  for (const file of files) await take(file, () => readAny(file, trust, verify));
  const named = attestation ?? trust.attestation;
  if (named !== undefined) await take(named, () => readAttestation(named, trust.rollbackSigners));
  const all = [...inputs.values()];
  return {
    // Read last, since verifying takes time.
    now: new Date().toISOString(),
    candidate,
    policy: trust.policy,
    policyDigest: digestOf(trust.policy),
    evidence: all.filter((input) => 'job' in input),
    attestations: all.filter((input) => 'record' in input),
    unverified: all.filter((input) => 'problem' in input),
  };
}

export function recordingOf(input: GateInput, settings: Settings): Recording {
  const topics = [INPUTS_CASE, ...SOURCES, TARGET_CASE];
  return {
    job: 'gate',
    startedAt: input.now,
    durationMs: 0,
    target: { name: 'release', subject: candidateOf(input) },
    settings,
    casesDigest: digestOf(topics),
    cases: topics.map((name) => ({ name })),
    exchanges: [],
    notes: [],
    input,
  };
}
