import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { canonical } from '../../evidence/digest.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { jsonText, readJson } from '../../model/json.ts';
import type { Caller, Parts } from './parts.ts';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** State travels with the caller, encrypted, so any instance that has the key can take the next request. */
export function sealer(secret: string): Pick<Parts, 'seal' | 'unseal'> {
  const key = Buffer.from(hkdfSync('sha256', secret, '', 'mcp-conform gateway seal 1', 32));
  const binding = ({ principal }: Caller, purpose: Json) => Buffer.from(canonical([principal, purpose]));
  return {
    seal(content, caller, purpose) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv(CIPHER, key, iv).setAAD(binding(caller, purpose));
      const pieces = [iv, cipher.update(jsonText(content)), cipher.final(), cipher.getAuthTag()];
      return Buffer.concat(pieces).toString('base64url');
    },
    unseal(sealed, caller, purpose) {
      const bytes = Buffer.from(sealed, 'base64url');
      // Buffer skips what it cannot read, so an altered text could otherwise give the same bytes.
      if (bytes.toString('base64url') !== sealed) return undefined;
      try {
        const cipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
        cipher.setAAD(binding(caller, purpose)).setAuthTag(bytes.subarray(-TAG_BYTES));
        return readJson(
          Buffer.concat([cipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), cipher.final()]).toString(),
        ) as JsonObject;
      } catch {
        return undefined;
      }
    },
  };
}
