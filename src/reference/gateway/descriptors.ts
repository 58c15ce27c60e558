import { dig, entriesOf, isObject, type Json, type JsonObject, rounded } from '../../model/json.ts';
import { encodeHeaderValue } from '../../protocol/headers.ts';
import { pinOf } from './admit.ts';
import { listAll } from './backend/pages.ts';
import type { Backend, Call, Descriptors, Route } from './parts.ts';
import { validatorFor } from './schemas.ts';

const ANNOTATION = 'x-mcp-header';
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];
const SCHEMA_MAPS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** Approved tool descriptors. They are remembered by digest, which cannot go stale; what a backend offers now never is. */
export class RememberedDescriptors implements Descriptors {
  readonly #known = new Map<string | undefined, { tool: JsonObject; usable: boolean }>();

  async current(call: Call, backend: Backend): Promise<JsonObject[]> {
    const listed = await listAll(await call.clientOf(backend), 'tools/list', backend, call.parts);
    // With two descriptors under one name, there is no telling which a call would reach.
    const changed = new Set(listed.filter((tool) => !call.parts.isPinned(backend, tool)).map(({ name }) => name));
    return listed.filter((tool) => !changed.has(tool.name) && this.#learn(backend, tool));
  }

  async approved(call: Call, { backend, name }: Route): Promise<JsonObject | undefined> {
    const pin = pinOf(backend, name);
    if (!pin) return undefined;
    if (!this.#known.has(pin.digest)) {
      if (pin.descriptor && call.parts.isPinned(backend, pin.descriptor)) this.#learn(backend, pin.descriptor);
      else await this.current(call, backend);
    }
    const known = this.#known.get(pin.digest);
    return known?.usable ? known.tool : undefined;
  }

  #learn(backend: Backend, tool: JsonObject): boolean {
    const digest = pinOf(backend, tool.name)?.digest;
    const known = this.#known.get(digest) ?? { tool, usable: isUsable(tool) };
    this.#known.set(digest, known);
    return known.usable;
  }
}

/** A client must drop a tool whose header annotations are invalid, and cannot check results without a sound schema. */
function isUsable({ inputSchema, outputSchema }: JsonObject): boolean {
  if (!isObject(inputSchema) || inputSchema.type !== 'object') return false;
  try {
    if (isObject(outputSchema)) validatorFor(outputSchema).compile(rounded(outputSchema));
    else if (outputSchema !== undefined) return false;
    if (!validatorFor(inputSchema).validateSchema(rounded(inputSchema))) return false;
  } catch {
    return false;
  }
  const mirrors = mirrorsOf(inputSchema);
  const sound = mirrors.filter(({ header, type }) => {
    const mirrorable = [type ?? []]
      .flat()
      .every((name) => ['string', 'integer', 'boolean', 'null'].includes(String(name)));
    return mirrorable && type !== 'null' && typeof header === 'string' && /^[\w!#$%&'*+.^`|~-]+$/.test(header);
  });
  return new Set(sound.map(({ header }) => String(header).toLowerCase())).size === countAnnotations(inputSchema);
}

/** The annotated properties that `properties` keys alone lead to. */
function mirrorsOf(schema: Json | undefined, path: string[] = []): { header: Json; type?: Json; path: string[] }[] {
  return entriesOf(dig(schema, 'properties')).flatMap(([key, property]) => {
    const header = dig(property, ANNOTATION);
    const own = header === undefined ? [] : [{ header, type: dig(property, 'type'), path: [...path, key] }];
    return [...own, ...mirrorsOf(property, [...path, key])];
  });
}

function countAnnotations(schema: Json): number {
  const children = Array.isArray(schema)
    ? schema
    : entriesOf(schema)
        .filter(([key]) => !DATA_KEYWORDS.includes(key))
        .flatMap(([key, value]) => (SCHEMA_MAPS.includes(key) ? entriesOf(value).map(([, child]) => child) : [value]));
  return children.reduce<number>(
    (sum, child) => sum + countAnnotations(child),
    dig(schema, ANNOTATION) === undefined ? 0 : 1,
  );
}

/** The `Mcp-Param-*` headers of a call, made from its arguments. */
export function paramHeaders({ inputSchema }: JsonObject, args: Json | undefined): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { header, path } of mirrorsOf(inputSchema)) {
    const value = dig(args, ...path);
    if (value !== undefined && typeof value !== 'object')
      headers[`Mcp-Param-${header}`] = encodeHeaderValue(String(value));
  }
  return headers;
}
