import { dig, type Json, type JsonObject } from '../model/json.ts';
import type { Settings } from '../model/recording.ts';
import type { WireRequest } from '../model/wire.ts';
import { decodeHeaderValue, headerValues } from '../protocol/headers.ts';
import { readRequest } from '../protocol/view.ts';
import type { Facts, ToolFacts } from './facts.ts';

/** Starts every name that we make up, so that it is no real tool's. */
export const INVENTED = 'mcp-conform-';

const folded = (name: string): string => name.trim().toLowerCase();

const hints = (tool: JsonObject, hint: string): boolean => dig(tool, 'annotations', hint) === true;

/** Some SDKs mark every tool destructive unless told otherwise. That cannot be told from a real warning. */
export const saysBoth = (tool: JsonObject): boolean => hints(tool, 'readOnlyHint') && hints(tool, 'destructiveHint');

export const saysReadOnly = (tool: JsonObject): boolean => hints(tool, 'readOnlyHint') && !saysBoth(tool);

/** Which tools may be called. Every request passes `objection` before it is sent. */
export class Permits {
  readonly #configured: Map<string, ToolFacts>;
  readonly #readOnly = new Set<string>();
  readonly #others = new Set<string>();

  constructor(
    readonly calls: Settings['calls'],
    facts: Facts,
  ) {
    this.#configured = new Map(Object.entries(facts.tools ?? {}));
  }

  learn(tools: JsonObject[]): void {
    for (const tool of tools) {
      if (typeof tool.name === 'string') (saysReadOnly(tool) ? this.#readOnly : this.#others).add(tool.name);
    }
  }

  /** For a tool that the run itself hosts, whatever its descriptor says. */
  trust(name: string): void {
    this.#others.delete(name);
    this.#readOnly.add(name);
  }

  factsOf(name: Json | undefined): ToolFacts {
    return this.#configured.get(name as string) ?? {};
  }

  /** A name that is listed twice is read-only only if both descriptors say so. */
  isReadOnly(name: Json | undefined): boolean {
    return this.#readOnly.has(name as string) && !this.#others.has(name as string);
  }

  /** Whether a request calls no tool, or only a read-only one. */
  callsNoWriter({ method, params }: { method?: string; params: JsonObject }): boolean {
    return method !== 'tools/call' || this.isReadOnly(params.name);
  }

  mayCall(name: string): boolean {
    if (this.calls === 'none' || this.factsOf(name).call === false) return false;
    return this.#configured.has(name) || this.isReadOnly(name);
  }

  /** Why a request must not be sent. A lax server may run whatever the body or the headers name. */
  objection(request: WireRequest): string | undefined {
    const { headers, body } = request;
    const isCall = (method: Json | undefined): boolean => typeof method === 'string' && folded(method) === 'tools/call';
    const parsed = readRequest(request);
    if (parsed === undefined && /tools\\?\/call/i.test(body))
      return 'a tools/call that is not JSON could name any tool';
    const routedAsCall = headerValues(headers, 'mcp-method').some(isCall);
    const calls = [parsed ?? null].flat().filter((message) => routedAsCall || isCall(dig(message, 'method')));
    if (calls.length === 0) return undefined;
    if (this.calls === 'none') return '--calls none permits no tools/call';

    const inBody = calls.map((call) => dig(call, 'params', 'name')).filter((name) => typeof name === 'string');
    const inHeaders = headerValues(headers, 'mcp-name').map((value) => decodeHeaderValue(value).text);
    const refused =
      inBody.find((name) => !this.#isHarmless(name)) ?? inHeaders.find((name) => this.#resemblesForbidden(name));
    return refused && `${refused} is not listed as read-only; name it under "tools" in the config to permit the call`;
  }

  #resemblesForbidden(name: string): boolean {
    if (this.mayCall(name)) return false;
    return [...this.#others, ...this.#configured.keys()].some(
      (other) => folded(other) === folded(name) && !this.mayCall(other),
    );
  }

  #isHarmless(name: string): boolean {
    if (this.mayCall(name)) return true;
    if (this.#resemblesForbidden(name)) return false;
    return name.startsWith(INVENTED) || [...this.#readOnly].some((known) => folded(known) === folded(name));
  }
}
