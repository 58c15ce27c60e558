import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import type { Pin } from '../../evidence/pins.ts';
import { pinsSchema } from '../../evidence/pins-file.ts';
import { messageOf } from '../../model/errors.ts';
import { entriesOf, type JsonObject } from '../../model/json.ts';
import type { Path } from '../../yaml/mistakes.ts';
import { type Loaded, readOneYaml } from '../../yaml/read.ts';
import {
  type Admission,
  admissionSchema,
  type GatewayConfig,
  gatewayConfigSchema,
  keySetSchema,
  registryEntrySchema,
} from './config.ts';
import { compileRestriction } from './schemas.ts';

type Source<T> = Pick<Loaded<T>, 'value' | 'fail'> & { file: string };

/** Reads a gateway config and the files it names. Any mistake is a UsageError that names its place. */
export function loadGatewayConfig(file: string, { withPins = true } = {}): GatewayConfig {
  const root = { file, ...readOneYaml<GatewayConfig>(file, gatewayConfigSchema, { onVariable: () => {} }) };
  const { value: config, fail } = root;
  const { auth, backends, policy } = config;
  if (!URL.canParse(auth.audience)) fail(['auth', 'audience'], 'the audience is not a URL');

  const keys = follow(root, ['auth', 'keys'], auth.keys, keySetSchema);
  auth.keys = keys.value;
  for (const [index, key] of auth.keys.keys.entries()) {
    if (key.d !== undefined) keys.fail(['keys', index], 'this key is private; give only its public half');
    attempt(keys, ['keys', index], 'this is not a public key', () =>
      createPublicKey({ key: key as JsonWebKey, format: 'jwk' }),
    );
  }

  for (const [name, backend] of Object.entries(backends)) {
    // The name also starts the scheme of a public resource URI.
    if (!/^[a-z][a-z\d-]*$/.test(name)) {
      fail(['backends', name], 'a backend name is a lower-case letter, then lower-case letters, digits or hyphens');
    }
    backend.server = follow(root, ['backends', name, 'server'], backend.server, registryEntrySchema).value;
    backend.admission &&= readAdmission(
      follow(root, ['backends', name, 'admission'], backend.admission, admissionSchema),
      withPins,
    );
  }

  for (const [role, grants] of Object.entries(policy?.roles ?? {})) {
    for (const [index, grant] of grants.entries()) {
      const path = ['policy', 'roles', role, index, 'arguments'];
      if (grant.arguments && grant.resources)
        fail(path, 'arguments do not restrict resources; give those a grant of their own');
      for (const [name, schema] of entriesOf(grant.arguments)) {
        attempt(root, [...path, name], 'this is not a JSON Schema', () => compileRestriction(schema as JsonObject));
      }
    }
  }
  return config;
}

/** A member that is given in place, or as the path of a file relative to the one that names it. */
function follow<T>(parent: Source<unknown>, path: Path, given: T | string, schema: JsonObject): Source<T> {
  if (typeof given !== 'string') {
    return { file: parent.file, value: given, fail: (inner, cause) => parent.fail([...path, ...inner], cause) };
  }
  const file = resolve(dirname(parent.file), given);
  return { file, ...readOneYaml<T>(file, schema) };
}

function readAdmission(source: Source<Admission>, withPins: boolean): Admission {
  const { value, fail } = source;
  if (!URL.canParse(value.endpoint)) fail(['endpoint'], 'the endpoint is not a URL');
  if (Number.isNaN(Date.parse(value.expires))) fail(['expires'], 'there is no such date');
  const pins: unknown = value.pins;
  if (typeof pins !== 'string') return value;
  return { ...value, pins: withPins ? follow<{ tools: Pin[] }>(source, ['pins'], pins, pinsSchema).value.tools : [] };
}

function attempt({ fail }: Source<unknown>, path: Path, cause: string, work: () => unknown): void {
  try {
    work();
  } catch (error) {
    fail(path, `${cause}: ${messageOf(error)}`);
  }
}
