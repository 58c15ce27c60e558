import { createHmac, type KeyObject, sign, timingSafeEqual, verify } from 'node:crypto';
import { canonical, wellFormed } from '../../../evidence/digest.ts';
import type { Json } from '../../../model/json.ts';
import { firstMistake } from '../../../yaml/mistakes.ts';
import { described, oneOf, text } from '../../../yaml/schema.ts';
import { fileSchema, instant } from '../fields.ts';
import { ALGORITHMS, type Algorithm, algorithmOf } from './keys.ts';
import type { RollbackRecord } from './record.ts';
import { completeRecord } from './record.ts';

export const ATTESTATION_KIND = 'rollback-attestation';

export type Attestation = {
  version: 1;
  kind: typeof ATTESTATION_KIND;
  record: RollbackRecord;
  issuedAt: string;
  expiresAt: string;
  algorithm: Algorithm;
  signature: string;
};

export interface Signer {
  name: string;
  key: KeyObject;
}

export const attestationSchema = fileSchema(
  'rollback attestation',
  {
    kind: oneOf(ATTESTATION_KIND),
    record: completeRecord,
    issuedAt: instant,
    expiresAt: instant,
    algorithm: oneOf(...ALGORITHMS),
    signature: described('A signature is 64 or 128 lower-case hex digits.', {
      ...text,
      pattern: '^([0-9a-f]{64}){1,2}$',
    }),
  },
  ['kind', 'record', 'issuedAt', 'expiresAt', 'algorithm', 'signature'],
);

/** Everything but the signature. `kind` keeps these bytes from meaning anything else under the same key. */
const signedBytes = (statement: object): Buffer => Buffer.from(canonical({ ...statement, signature: undefined }));
const mac = (bytes: Buffer, key: KeyObject): Buffer => createHmac('sha256', key).update(bytes).digest();

export function attest(record: RollbackRecord, key: KeyObject, now: number, lifetimeMs: number): Attestation {
  const statement = {
    version: 1,
    kind: ATTESTATION_KIND,
    record: wellFormed(record),
    issuedAt: new Date(now).toISOString(),
    expiresAt: new Date(now + lifetimeMs).toISOString(),
    algorithm: algorithmOf(key),
  } as const;
  const bytes = signedBytes(statement);
  return {
    ...statement,
    signature: (key.type === 'secret' ? mac(bytes, key) : sign(null, bytes, key)).toString('hex'),
  };
}

function isSignedWith(attestation: Attestation, key: KeyObject): boolean {
  const [bytes, signature] = [signedBytes(attestation), Buffer.from(attestation.signature, 'hex')];
  if (key.type !== 'secret') return verify(null, bytes, key, signature);
  const expected = mac(bytes, key);
  return signature.length === expected.length && timingSafeEqual(signature, expected);
}

/** Undefined when the document is a well-formed attestation that its trusted signer made. A signer may have several keys. */
export function whyUnattested(document: Json, signers: Signer[]): string | undefined {
  const mistake = firstMistake(attestationSchema, document);
  if (mistake) return mistake.cause;
  // The canonical form would repair it, and so give two documents one signature.
  if (wellFormed(document) !== document) return 'it holds text that is not Unicode';
  const attestation = document as Attestation;
  const { signer } = attestation.record;
  const keys = signers.filter(({ name }) => name === signer).map(({ key }) => key);
  if (keys.length === 0) return `its signer ${signer} is not among rollback.signers in the policy`;
  const fitting = keys.filter((key) => algorithmOf(key) === attestation.algorithm);
  if (fitting.length === 0) return `it uses ${attestation.algorithm}, for which the policy has no key of ${signer}`;
  if (fitting.some((key) => isSignedWith(attestation, key))) return undefined;
  return 'its signature is not valid: it was changed, or signed with another key';
}
