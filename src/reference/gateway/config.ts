import type { JSONWebKeySet } from 'jose';
import type { Pin } from '../../evidence/pins.ts';
import { pinsSchema } from '../../evidence/pins-file.ts';
import { dig, type JsonObject } from '../../model/json.ts';
import { LONGEST_WAIT_MS } from '../../model/limits.ts';
import { anyObject, described, listOf, mapOf, oneOf, positive, record, text } from '../../yaml/schema.ts';

/** The members of a registry `server.json` that admission reads. */
export interface RegistryEntry {
  name: string;
  version: string;
  repository?: { url?: string };
  remotes?: { type: string; url: string }[];
}

/** What a reviewer approved. */
export interface Admission {
  version: 1;
  server: { name: string; version: string };
  publisher: { namespace: string; verifiedBy: string };
  provenance: { repository: string; revision: string };
  endpoint: string;
  authorization?: { issuer: string; resource: string };
  reviewer: string;
  expires: string;
  pins?: Pin[];
}

export interface BackendConfig {
  server: RegistryEntry;
  admission?: Admission;
  credential?: { issuer: string; resource: string; token: string; header?: string };
  adapter?: 'legacy';
}

export type Kind = 'tools' | 'prompts' | 'resources';
export type Grant = Partial<Record<Kind | 'except', string[]>> & { arguments?: Record<string, JsonObject> };

/** The config with every file it names read in. `gatewayConfigSchema` describes each member. */
export interface GatewayConfig {
  version: 1;
  auth: { issuer: string; audience: string; keys: JSONWebKeySet; rolesClaim?: string };
  sealKey: string;
  backends: Record<string, BackendConfig>;
  policy?: { version: string; roles: Record<string, Grant[]> };
  limits?: { tools: string[]; calls: number; perMs: number }[];
  legacyAllowlist?: string[];
  allowedHosts?: string[];
  timeoutMs?: number;
  roundLifetimeMs?: number;
}

const filled: JsonObject = { ...text, minLength: 1 };
const milliseconds: JsonObject = { ...positive, maximum: LONGEST_WAIT_MS };
const patterns = listOf(filled);
const matching = (pattern: string, description: string): JsonObject => ({ ...text, pattern, description });
const url = matching('^https?://[^\\s"#@]+$', 'Give an http or https URL without a user name or fragment.');
const open = (properties: JsonObject, required: string[]): JsonObject => ({ ...anyObject, properties, required });
const complete = (properties: Record<string, JsonObject>): JsonObject => record(properties, Object.keys(properties));
const fileOr = (schema: JsonObject): JsonObject => ({ if: text, else: schema });

export const registryEntrySchema = open(
  {
    name: matching('^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$', 'A registry name looks like com.example/weather.'),
    description: filled,
    version: filled,
    repository: open({ url: text }, []),
    remotes: listOf(open({ type: text, url: text }, ['type', 'url'])),
  },
  ['name', 'description', 'version'],
);

export const admissionSchema = record(
  {
    version: oneOf(1),
    server: described('The registry entry that was reviewed.', complete({ name: filled, version: filled })),
    publisher: described(
      'Who owns its name, and how that is known.',
      complete({ namespace: filled, verifiedBy: filled }),
    ),
    provenance: described('The source that was reviewed.', complete({ repository: filled, revision: filled })),
    endpoint: url,
    authorization: described(
      'What its credential must be issued by and for.',
      complete({ issuer: url, resource: url }),
    ),
    reviewer: filled,
    expires: matching(
      '^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?(Z|[+-]\\d\\d:\\d\\d))?$',
      'Give a date such as 2030-01-31, or a time with its zone such as 2030-01-31T12:00Z.',
    ),
    pins: described(
      'The approved tools, or a pins file.',
      fileOr(dig(pinsSchema, 'properties', 'tools') as JsonObject),
    ),
  },
  ['version', 'server', 'publisher', 'provenance', 'endpoint', 'reviewer', 'expires'],
);

export const keySetSchema = open({ keys: { ...listOf(open({ kty: text }, ['kty'])), minItems: 1 } }, ['keys']);

const credential = record(
  {
    issuer: url,
    resource: url,
    token: matching(
      '^[!#-\\[\\]-~]{8,}$',
      'A token is 8 or more ASCII characters without spaces, quotes or backslashes.',
    ),
    header: matching('^[\\w-]+$', 'Name the header that carries the token, if it is no bearer token.'),
  },
  ['issuer', 'resource', 'token'],
);

const backend = record(
  {
    server: described('Its registry server.json, as a file or in place.', fileOr(registryEntrySchema)),
    admission: described('Its admission record, as a file or in place.', fileOr(admissionSchema)),
    credential: described("The gateway's own credential for this backend.", credential),
    adapter: described('legacy: it opens with initialize.', oneOf('legacy')),
  },
  ['server'],
);

const grant = record({
  tools: patterns,
  prompts: patterns,
  resources: patterns,
  except: described('Names and URIs that this grant leaves out.', patterns),
  arguments: described('A JSON Schema for each restricted argument of a tool or prompt.', mapOf(anyObject)),
});

/** The JSON Schema of the file that `serve gateway --config` reads. */
export const gatewayConfigSchema: JsonObject = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'mcp-conform reference gateway config',
  ...record(
    {
      version: described('The version of this format.', oneOf(1)),
      auth: record(
        {
          issuer: url,
          audience: url,
          keys: described("The issuer's public keys (JWKS), as a file or in place.", fileOr(keySetSchema)),
          rolesClaim: described("The claim that lists a caller's roles. roles by default.", filled),
        },
        ['issuer', 'audience', 'keys'],
      ),
      sealKey: described('Seals task ids and requestState. The same on every instance.', { ...text, minLength: 32 }),
      backends: described('Backends, by the prefix of their public names.', mapOf(backend)),
      policy: described(
        'What each role may use. Without it nobody may use anything.',
        complete({ version: filled, roles: mapOf(listOf(grant)) }),
      ),
      limits: described(
        'Calls allowed to each principal for each tool. The first entry that matches applies.',
        listOf(complete({ tools: patterns, calls: positive, perMs: milliseconds })),
      ),
      legacyAllowlist: described('The only endpoints that may use the legacy adapter.', listOf(url)),
      allowedHosts: described("Names for Host and Origin, besides loopback and the audience's.", listOf(filled)),
      timeoutMs: described('How long a backend may take to answer. 60000 by default.', milliseconds),
      roundLifetimeMs: described('How long a requestState is honoured. 600000 by default.', milliseconds),
    },
    ['version', 'auth', 'sealKey', 'backends'],
  ),
};
