import {
  createHash,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  type PublicKeyInput,
  sign,
  verify,
} from 'node:crypto';
import { UsageError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import { dig, type JsonObject, objectsOf, parseJson } from '../model/json.ts';
import { readGivenFile } from '../yaml/files.ts';
import { verdictAfterBaseline } from './after-baseline.ts';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
const PREDICATE_TYPE = 'urn:mcp-conform:evidence:1';

/** A key as PEM, OpenSSH, PuTTY or JWK. */
export const KEY_TEXT = /-{4} ?BEGIN|^(ssh|ecdsa)-|^PuTTY-|"kty"/;

function isDer(key: Buffer): boolean {
  const readers = [
    ...(['spki', 'pkcs1'] as const).map((type) => () => createPublicKey({ key, type, format: 'der' })),
    ...(['pkcs8', 'sec1'] as const).map((type) => () => createPrivateKey({ key, type, format: 'der' })),
  ];
  return readers.some((read) => {
    try {
      return Boolean(read());
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ERR_MISSING_PASSPHRASE';
    }
  });
}

/** Whether the text is a key under one or more layers of Base64 or hex, as CI secrets often are. */
export function isEncodedKey(text: string): boolean {
  const bare = text.replace(/[\s"']/g, '');
  if (!/^[\w+/=-]{32,}$/.test(bare)) return false;
  const bytes = Buffer.from(bare, /^[\da-f]+$/i.test(bare) ? 'hex' : 'base64');
  const inner = bytes.toString('latin1');
  return KEY_TEXT.test(inner) || /^\0{3}.(ssh|ecdsa)-/s.test(inner) || isDer(bytes) || isEncodedKey(inner);
}

function whyUnreadable(text: string, kind: 'private' | 'public'): string {
  if (/ENCRYPTED/.test(text))
    return 'is encrypted; remove its passphrase with: openssl pkey -in key.pem -out plain.pem';
  if (isEncodedKey(text))
    return 'is wrapped in Base64 or hex; give the PEM text itself, from its BEGIN line on (base64 -d undoes base64)';
  return `is not an unencrypted ${kind} key in PEM form; see docs/evidence.md`;
}

/** Each error starts with `source`, which says where the key came from. */
export function ed25519Key(pem: string | Buffer, kind: 'private' | 'public', source = ''): KeyObject {
  let key: KeyObject;
  try {
    key =
      kind === 'private'
        ? createPrivateKey({ key: pem, passphrase: '' })
        : createPublicKey({ key: pem, passphrase: '' } as PublicKeyInput);
  } catch {
    throw new UsageError(`${source}the key ${whyUnreadable(String(pem), kind)}`);
  }
  if (key.asymmetricKeyType === 'ed25519') return key;
  throw new UsageError(
    `${source}the key is ${key.asymmetricKeyType}; make one with: openssl genpkey -algorithm ed25519`,
  );
}

export function readKey(file: string, kind: 'private' | 'public'): KeyObject {
  return ed25519Key(readGivenFile(file), kind, `${file}: `);
}

/** DSSE's pre-authentication encoding: the bytes that are signed. */
function signedBytes(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);
}

/** Adds a DSSE envelope that holds an in-toto statement about the digest. */
export function signEvidence(evidence: Evidence, key: KeyObject): Evidence {
  const { digest, verdict, job, target, tool, startedAt } = evidence;
  const payload = Buffer.from(
    JSON.stringify({
      _type: STATEMENT_TYPE,
      subject: [{ name: 'evidence', digest: { sha256: digest.replace('sha256:', '') } }],
      predicateType: PREDICATE_TYPE,
      predicate: {
        verdict,
        afterBaseline: evidence.baseline && verdictAfterBaseline(evidence),
        job,
        target,
        tool,
        startedAt,
      },
    }),
  );
  const publicBytes = createPublicKey(key).export({ type: 'spki', format: 'der' });
  const keyid = createHash('sha256').update(publicBytes).digest('hex');
  const envelope: JsonObject = {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid, sig: sign(null, signedBytes(payload), key).toString('base64') }],
  };
  return { ...evidence, signatures: [...(evidence.signatures ?? []), envelope] };
}

/** Undefined when the key has signed this document's digest. */
export function whyUnsigned({ signatures = [], digest }: Evidence, key: KeyObject): string | undefined {
  if (signatures.length === 0) return 'it is not signed';
  const authentic = signatures.flatMap((envelope) => {
    if (envelope.payloadType !== PAYLOAD_TYPE || typeof envelope.payload !== 'string') return [];
    const payload = Buffer.from(envelope.payload, 'base64');
    const holds = objectsOf(envelope.signatures).some(
      ({ sig }) => typeof sig === 'string' && verify(null, signedBytes(payload), key, Buffer.from(sig, 'base64')),
    );
    return holds ? [parseJson(payload.toString())] : [];
  });
  if (authentic.length === 0) return 'none of its signatures is valid for this key';
  const aboutThis = authentic.some(
    (statement) =>
      dig(statement, '_type') === STATEMENT_TYPE &&
      dig(statement, 'predicateType') === PREDICATE_TYPE &&
      `sha256:${dig(statement, 'subject', 0, 'digest', 'sha256')}` === digest,
  );
  return aboutThis ? undefined : 'its signature is for another document';
}
