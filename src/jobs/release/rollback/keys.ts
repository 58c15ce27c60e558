import { createSecretKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ed25519Key, isEncodedKey, KEY_TEXT } from '../../../evidence/sign.ts';
import { UsageError } from '../../../model/errors.ts';
import { textOf, withFile } from '../../../yaml/files.ts';

export const ALGORITHMS = ['ed25519', 'hmac-sha256'] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

export type KeySource = { keyFile?: string; keyEnv?: string };

const LEAST_SECRET_LENGTH = 32;
const LEAST_DISTINCT_CHARACTERS = 8;
/** A public key, taken as an HMAC secret, would let anyone sign. */
const isAsymmetric = (text: string): boolean => KEY_TEXT.test(text) || isEncodedKey(text);

/** Errors name neither the file nor the variable, in case the user gave the key itself instead of a name. */
export function keyText({ keyFile, keyEnv }: KeySource): string {
  if ((keyFile === undefined) === (keyEnv === undefined))
    throw new UsageError('give the key either in a file or in an environment variable');
  if (keyFile === undefined) {
    const text = process.env[keyEnv as string]?.trim();
    if (text) return text;
    throw new UsageError('the environment variable that should hold the key is not set');
  }
  const name = 'the key file';
  return textOf(
    name,
    withFile(name, 'read', () => readFileSync(keyFile)),
  ).trim();
}

function secretKey(text: string): KeyObject {
  if (isAsymmetric(text))
    throw new UsageError(
      'an HMAC secret must not be a public or private key; give the key as PEM, with the algorithm ed25519',
    );
  if (text.length >= LEAST_SECRET_LENGTH && new Set(text).size >= LEAST_DISTINCT_CHARACTERS)
    return createSecretKey(text, 'utf8');
  throw new UsageError(
    `an HMAC secret needs at least ${LEAST_SECRET_LENGTH} random characters; make one with: openssl rand -hex 32`,
  );
}

export function signingKey(text: string): KeyObject {
  return isAsymmetric(text) ? ed25519Key(text, 'private') : secretKey(text);
}

/** `algorithm` must come from the policy: a forged attestation could name whichever suits it. */
export function checkingKey(text: string, algorithm: Algorithm): KeyObject {
  return algorithm === 'ed25519' ? ed25519Key(text, 'public') : secretKey(text);
}

export const algorithmOf = (key: KeyObject): Algorithm => (key.type === 'secret' ? 'hmac-sha256' : 'ed25519');
