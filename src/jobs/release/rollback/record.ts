import { verdictAfterBaseline } from '../../../evidence/after-baseline.ts';
import type { Evidence } from '../../../model/evidence.ts';
import type { JsonObject } from '../../../model/json.ts';
import { firstMistake } from '../../../yaml/mistakes.ts';
import { readOneYaml } from '../../../yaml/read.ts';
import { described, flag, oneOf, text } from '../../../yaml/schema.ts';
import type { Verify } from '../../job.ts';
import { fileSchema, instant, words } from '../fields.ts';
import { trustedEvidence } from '../trusted.ts';

export type RollbackRecord = {
  version: 1;
  previousVersion: string;
  admissionDigest: string;
  artifactDigest: string;
  descriptorDigest: string;
  registryStatus: string;
  healthy: boolean;
  healthCheckedAt: string;
  restore: string;
  signer: string;
};

const digest = described('A digest is sha256: and 64 lower-case hex digits.', {
  ...text,
  pattern: '^sha256:[0-9a-f]{64}$',
});

const MOVING = '([Ll]atest|LATEST|[Ss]table|[Pp]revious|[Cc]urrent|main|master|HEAD|next)';

const properties: Record<string, JsonObject> = {
  previousVersion: described('Name one exact build, as --subject did: no range, wildcard or moving tag.', {
    ...text,
    pattern: `^(?!(.*[:@])?${MOVING}$)(?!.*\\.[xX](\\.|$))[A-Za-z0-9][\\w.+:@/-]*$`,
  }),
  admissionDigest: digest,
  artifactDigest: digest,
  descriptorDigest: digest,
  registryStatus: described('What its registry says of it now.', oneOf('active', 'deprecated', 'revoked', 'deleted')),
  healthy: described('Whether it was healthy at healthCheckedAt.', flag),
  healthCheckedAt: instant,
  restore: words,
  signer: words,
};

/** `attest` can take these from evidence. */
const DERIVABLE = ['admissionDigest', 'healthy', 'healthCheckedAt'];
const FIELDS = Object.keys(properties);

export const rollbackRecordSchema = fileSchema(
  'rollback record',
  properties,
  FIELDS.filter((name) => !DERIVABLE.includes(name)),
);
export const { $schema: _, ...completeRecord } = fileSchema('complete rollback record', properties, FIELDS);

/** Evidence about the previous version, from which the record is completed. */
export interface Proofs {
  admission?: string;
  health?: string;
}

export async function readRecord(file: string, proofs: Proofs, verify: Verify): Promise<RollbackRecord> {
  const { value, fail } = readOneYaml<RollbackRecord>(file, rollbackRecordSchema);
  const about = async (path: string, ...jobs: string[]): Promise<Evidence> => {
    const evidence = await trustedEvidence(path, jobs, verify);
    const { subject = 'no named build' } = evidence.target;
    if (subject !== value.previousVersion) fail(['previousVersion'], `${path} is about ${subject}, not this version`);
    return evidence;
  };
  const record = { ...value };
  if (proofs.admission !== undefined) {
    const evidence = await about(proofs.admission, 'gate', 'run');
    if (verdictAfterBaseline(evidence) !== 'pass')
      fail(['admissionDigest'], `${proofs.admission} did not admit this version`);
    record.admissionDigest ??= evidence.digest;
    if (record.admissionDigest !== evidence.digest) fail(['admissionDigest'], `${proofs.admission} has another digest`);
  }
  if (proofs.health !== undefined) {
    const { verdict, startedAt, durationMs } = await about(proofs.health, 'health');
    record.healthy = verdict === 'pass' && value.healthy !== false;
    record.healthCheckedAt = new Date(Date.parse(startedAt) + durationMs).toISOString();
  }
  const mistake = firstMistake(completeRecord, record);
  if (mistake) fail(mistake.path, `${mistake.cause}; write it, or take it from evidence with --admission and --health`);
  return record;
}
