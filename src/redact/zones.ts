import { namesSecret } from '../protocol/credentials.ts';

/** What the keys of an object mean, which decides whether one such as `password` marks a secret. */
export type Zone =
  | 'data'
  /** Every string and number inside is secret. */
  | 'secret'
  /** Keys are ids that a peer chose, as in `inputRequests`, so they mark no secret. */
  | 'labels'
  | 'capabilities'
  | 'schema'
  /** The schema of a secret: only its sample values are secret. */
  | 'secret-schema'
  /** Keys name the properties of a schema. */
  | 'properties'
  | 'secret-properties'
  /** A list of property names, such as `required`. */
  | 'names';

export type Kind = 'object' | 'array' | 'scalar';

const OPENED_BY = new Map<string, Zone>([
  ['inputRequests', 'labels'],
  ['inputResponses', 'labels'],
  ['capabilities', 'capabilities'],
  ['requiredCapabilities', 'capabilities'],
  ['io.modelcontextprotocol/clientCapabilities', 'capabilities'],
  ['inputSchema', 'schema'],
  ['outputSchema', 'schema'],
  ['requestedSchema', 'schema'],
  ['properties', 'properties'],
]);
const SAMPLES = new Set(['default', 'const', 'example', 'examples', 'value']);
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const NAME_LISTS = new Set(['dependentRequired', 'dependencies', 'required']);

/** The zone of a member's value. The items of an array stay in the array's zone. */
export function zoneOf(parent: Zone, key: string, kind: Kind): Zone {
  if (parent === 'secret' || parent === 'names') return parent;
  const named = namesSecret(key);
  if (named && kind !== 'object') return 'secret';
  switch (parent) {
    case 'data':
      return named ? 'secret' : (OPENED_BY.get(key) ?? 'data');
    case 'labels':
      return 'data';
    case 'capabilities':
      return parent;
    case 'properties':
      return named ? 'secret-schema' : 'schema';
    case 'secret-properties':
      return 'secret-schema';
    default: {
      const secret = parent === 'secret-schema';
      if (SAMPLES.has(key)) return secret ? 'secret' : 'data';
      if (SCHEMA_MAPS.has(key)) return secret ? 'secret-properties' : 'properties';
      return NAME_LISTS.has(key) ? 'names' : parent;
    }
  }
}
