import { isDeepStrictEqual } from 'node:util';
import type { Era } from '../model/case.ts';
import { groupBy } from '../model/collections.ts';
import { dig, isObject, type Json, type JsonObject, objectsOf } from '../model/json.ts';
import type { CaseRecord, Recording } from '../model/recording.ts';
import { LISTS, type ListMethod, TASKS_EXTENSION } from '../protocol/constants.ts';
import { type Listing, listingsIn } from '../protocol/listing.ts';
import type { View } from '../protocol/view.ts';
import { isOpening } from '../protocol/view.ts';
import { type Validator, validatorWithin } from '../schema/validate.ts';

/** The exchanges with one target, and what they reveal about it. Undefined means that they do not tell. */
export class Traffic {
  readonly listings: Listing[];
  readonly capabilities?: JsonObject;
  readonly supportedVersions?: Json[];
  /** The result of discovery, or of `initialize` in the legacy era. */
  readonly opening?: View;
  /** The revisions that `initialize` agreed to; empty for a modern-only server. */
  readonly legacyRevisions?: Json[];
  /** Validates a value against one of the target's schemas. */
  readonly validate: Validator;
  readonly #items = new Map<ListMethod, Map<unknown, JsonObject>>();
  readonly #toolsByEra = { modern: new Map<unknown, JsonObject>(), legacy: new Map<unknown, JsonObject>() };
  readonly #everListed: Partial<Record<Era, Map<string, JsonObject[]>>> = {};

  constructor(
    readonly recording: Recording,
    readonly cases: CaseRecord[],
    /** Every exchange, on every link. */
    readonly all: View[],
    /** The exchanges between us and the target whose replies can be judged. */
    readonly views: View[],
    readonly hardened: boolean,
    /** The exchanges come from a file, which may leave out what a live run always records. */
    readonly fromFile: boolean,
  ) {
    this.validate = validatorWithin(recording.settings.limits.schemaMs);
    this.opening = views.find(isOpening);
    const { capabilities, supportedVersions } = this.opening?.result ?? {};
    if (isObject(capabilities)) this.capabilities = capabilities;
    if (Array.isArray(supportedVersions)) this.supportedVersions = supportedVersions;

    const handshakes = all.filter(({ method, exchange }) => method === 'initialize' && !exchange.link);
    const agreed = handshakes.map(({ result }) => result?.protocolVersion).filter((version) => version !== undefined);
    const refused = ({ status, error }: View): boolean =>
      status === 400 || status === 404 || (error !== undefined && (status ?? 200) < 400);
    if (agreed.length > 0 || (handshakes.length > 0 && handshakes.every(refused))) this.legacyRevisions = agreed;

    this.listings = listingsIn(views);
    for (const { method, items, pages } of this.listings) {
      if (pages[0]?.exchange.identity) continue;
      const known = this.#items.get(method) ?? new Map<unknown, JsonObject>();
      this.#items.set(method, known);
      for (const item of items) if (!known.has(item[LISTS[method].key])) known.set(item[LISTS[method].key], item);
      if (method !== 'tools/list') continue;
      const tools = this.#toolsByEra[pages[0]?.exchange.era ?? 'modern'];
      for (const tool of items) if (!tools.has(tool.name)) tools.set(tool.name, tool);
    }
  }

  get modernOnly(): boolean {
    return this.legacyRevisions?.length === 0;
  }

  get hasTasks(): boolean | undefined {
    return this.advertises('extensions', TASKS_EXTENSION);
  }

  advertises(...path: string[]): boolean | undefined {
    if (!this.capabilities) return undefined;
    const value = dig(this.capabilities, ...path);
    return value !== undefined && value !== false && value !== null;
  }

  listed(method: ListMethod): ReadonlyMap<unknown, JsonObject> | undefined {
    return this.#items.get(method);
  }

  tool(name: unknown): JsonObject | undefined {
    return this.listed('tools/list')?.get(name);
  }

  /** The tool that a request calls. A dual-era server may describe it differently in each era. */
  toolCalledIn({ exchange, params }: View): JsonObject | undefined {
    return this.#toolsByEra[exchange.era].get(params.name);
  }

  /** The other forms in which that tool was listed. A tool may change at any time, as during a deployment. */
  otherVersionsOf(call: View): JsonObject[] {
    const { era } = call.exchange;
    this.#everListed[era] ??= groupBy(
      this.all
        .filter(({ method, exchange }) => method === 'tools/list' && !exchange.link && exchange.era === era)
        .flatMap(({ result }) => objectsOf(result?.tools)),
      ({ name }) => String(name),
    );
    const first = this.toolCalledIn(call);
    const listed = this.#everListed[era].get(String(call.params.name)) ?? [];
    return listed.filter((tool) => !isDeepStrictEqual(tool, first));
  }

  /** A value the config gave the rules. */
  input(name: string): Json | undefined {
    return this.recording.input?.[name];
  }

  labelled(label: string): View[] {
    return this.views.filter(({ exchange }) => exchange.label === label);
  }

  /** Pairs each case that noted `key` with what it noted. */
  observations(key: string): [caseName: string, value: Json][] {
    return this.cases.flatMap(({ name, observed }) => (observed?.[key] === undefined ? [] : [[name, observed[key]]]));
  }
}
