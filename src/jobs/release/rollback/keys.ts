import { createSecretKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ed25519Key } from '../../../evidence/sign.ts';
import { UsageError } from '../../../model/errors.ts';

export const ALGORITHMS = ['ed25519', 'hmac-sha256'] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

export type KeySource = { keyFile?: string; keyEnv?: string };

const LEAST_SECRET_LENGTH = 32;
const LEAST_DISTINCT_CHARACTERS = 8;
/** A public key as PEM, OpenSSH, bare Base64 or JWK. As an HMAC secret it would let anyone sign. */
const ASYMMETRIC = /-----BEGIN|^ssh-|^MCowBQYDK2Vw|"kty"/;

/** Errors name neither the file nor the variable, in case the user gave the key itself instead of a name. */
export function keyText({ keyFile, keyEnv }: KeySource): string {
  if ((keyFile === undefined) === (keyEnv === undefined))
    throw new UsageError('give the key either in a file or in an environment variable');
  if (keyFile === undefined) {
    const text = process.env[keyEnv as string]?.trim();
    if (text) return text;
    throw new UsageError('the environment variable that should hold the key is not set');
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(keyFile)).trim();
  } catch (error) {
    throw new UsageError(`the key file cannot be read as text (${(error as NodeJS.ErrnoException).code})`);
  }
}

function secretKey(text: string): KeyObject {
  if (ASYMMETRIC.test(text)) throw new UsageError('an HMAC secret must not be a public or private key');
  if (text.length >= LEAST_SECRET_LENGTH && new Set(text).size >= LEAST_DISTINCT_CHARACTERS)
    return createSecretKey(text, 'utf8');
  throw new UsageError(
    `an HMAC secret needs at least ${LEAST_SECRET_LENGTH} random characters; make one with: openssl rand -hex 32`,
  );
}

export function signingKey(text: string): KeyObject {
  return ASYMMETRIC.test(text) ? ed25519Key(text, 'private') : secretKey(text);
}

/** `algorithm` must come from the policy: a forged attestation could name whichever suits it. */
export function checkingKey(text: string, algorithm: Algorithm): KeyObject {
  return algorithm === 'ed25519' ? ed25519Key(text, 'public') : secretKey(text);
}

export const algorithmOf = (key: KeyObject): Algorithm => (key.type === 'secret' ? 'hmac-sha256' : 'ed25519');
