// The JSON Schemas of the files that `health`, `attest` and `gate` read and write.

export { policySchema } from './gate/policy.ts';
export { figuresSchema } from './health/figures.ts';
export { attestationSchema } from './rollback/attestation.ts';
export { rollbackRecordSchema } from './rollback/record.ts';
