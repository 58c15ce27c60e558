import { dig, type Json, type JsonObject, objectsOf } from '../model/json.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { type Place, pathTo, stepsTo, treeOf } from './tree.ts';

const ANNOTATION = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORABLE = ['string', 'integer', 'boolean'] as const;

export interface MirroredProperty {
  /** The name after `Mcp-Param-`. */
  header: string;
  /** Where the value stands in the arguments. */
  path: string[];
  /** Absent unless the schema names exactly one type besides null, and that one may be mirrored. */
  type?: (typeof MIRRORABLE)[number];
}

export interface HeaderAnnotations {
  /** Annotations on reachable properties whose value can be a header name. */
  mirrored: MirroredProperty[];
  problems: { kind: 'token' | 'unique' | 'type' | 'reachable'; path: string; message: string }[];
  count: number;
}

/** The argument that a subschema describes, if `properties` keys alone lead to it. */
function argumentPath(place: Place): string[] | undefined {
  const steps = stepsTo(place);
  const direct = steps.length > 0 && steps.every((step, index) => index % 2 === 1 || step === 'properties');
  return direct && steps.length % 2 === 0 ? steps.filter((_, index) => index % 2 === 1).map(String) : undefined;
}

function typesBesidesNull({ type }: JsonObject): Json[] {
  return [type ?? []].flat().filter((name) => name !== 'null');
}

/** The specification does not address nullable or untyped properties, so they pass. */
function hasForbiddenType(schema: JsonObject): boolean {
  return schema.type === 'null' || typesBesidesNull(schema).some((name) => !MIRRORABLE.some((type) => type === name));
}

function mirroredType(schema: JsonObject): MirroredProperty['type'] {
  const sources = schema.type === undefined ? objectsOf(schema.anyOf ?? schema.oneOf) : [schema];
  const types = new Set(sources.flatMap(typesBesidesNull));
  return types.size === 1 ? MIRRORABLE.find((type) => types.has(type)) : undefined;
}

/** Finds and judges every `x-mcp-header` in a schema. Problem paths are relative to the schema. */
export function scanHeaderAnnotations(root: Json): HeaderAnnotations {
  const found: HeaderAnnotations = { mirrored: [], problems: [], count: 0 };
  const taken = new Set<string>();
  const seen = new Set<string>();
  for (const place of treeOf(root).places) {
    const header = dig(place.schema, ANNOTATION);
    if (header === undefined) continue;
    const at = pathTo(place, ANNOTATION);
    if (seen.has(at)) continue;
    seen.add(at);
    found.count++;
    const report = (kind: HeaderAnnotations['problems'][number]['kind'], message: string) =>
      found.problems.push({ kind, path: at, message });
    const schema = place.schema as JsonObject;
    const path = argumentPath(place);
    const isToken = typeof header === 'string' && TOKEN.test(header);
    if (!isToken) report('token', 'the value is not a non-empty HTTP token');
    if (typeof header === 'string') {
      if (taken.has(header.toLowerCase())) report('unique', 'another annotation has this value, ignoring case');
      taken.add(header.toLowerCase());
    }
    if (!path) report('reachable', 'it is not on a property reached through properties keys alone');
    else if (hasForbiddenType(schema)) report('type', 'the property is not a string, an integer or a boolean');
    if (path && isToken) found.mirrored.push({ header, path, type: mirroredType(schema) });
  }
  return found;
}

// Whole words at the end of a name: `user_email` is personal, `email_format` and `spin` are not.
const PERSONAL = new RegExp(
  `(?:^| )(?:${[
    'ssn|social security|passport|national id|tax ?id|drivers? licen[cs]e|date of birth|birth ?date|dob',
    'e ?mail|phone|home address|street address',
    'credit ?card|debit card|card ?number|cv[cv]|card security code|iban|bank account|pin|otp',
  ].join('|')})(?: ?(?:number|no|code|address|\\d))?$`,
);

/** Whether a name suggests a credential, payment details or personal data. */
export function looksSensitive(name: string): boolean {
  const words = name
    .slice(-64)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim();
  const isSwitch = /^(?:is|has|include|send|show|use|with) /.test(words);
  return !isSwitch && (isCredentialName(name) || PERSONAL.test(words));
}
