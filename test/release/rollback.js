import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { sha256 } from '../../src/evidence/digest.ts';

export const SECRET = randomBytes(32).toString('hex');
export const PAIR = generateKeyPairSync('ed25519');
export const PRIVATE_PEM = PAIR.privateKey.export({ type: 'pkcs8', format: 'pem' });
export const PUBLIC_PEM = PAIR.publicKey.export({ type: 'spki', format: 'pem' });

export const rollbackRecord = (members = {}) => ({
  version: 1,
  previousVersion: '1.4.2',
  admissionDigest: sha256('admission'),
  artifactDigest: sha256('artifact'),
  descriptorDigest: sha256('descriptors'),
  registryStatus: 'active',
  healthy: true,
  healthCheckedAt: new Date().toISOString(),
  restore: 'deploy route --to 1.4.2',
  signer: 'release-team',
  ...members,
});
