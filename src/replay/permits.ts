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
  /** The configured tools that the config lets our own cases call. */
  readonly #opened: Set<string>;
  readonly #readOnly = new Set<string>();
  readonly #others = new Set<string>();

  constructor(
    readonly calls: Settings['calls'],
    facts: Facts,
  ) {
    this.#configured = new Map(Object.entries(facts.tools ?? {}));
    const { auth, secondIdentity } = facts;
    const witnesses = [...this.#configured.values()].map(({ cancelWitness }) => cancelWitness);
    const cited = [auth?.scopedTool, ...(secondIdentity?.forbiddenTools ?? []), ...witnesses];
    const opened = [...this.#configured].filter(([name, told]) => Object.keys(told).length > 0 || cited.includes(name));
    this.#opened = new Set(opened.map(([name]) => name));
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

  /** Whether a tool is callable only because of `--calls all`. */
  needsFlag(name: string): boolean {
    return !this.isReadOnly(name) && !this.#opened.has(name);
  }

  /** Merely naming a tool in the config permits the user's own cases. Ours need `call: true`, or facts about it. */
  mayCall(name: string, inUsersCase = false): boolean {
    if (this.calls === 'none' || this.factsOf(name).call === false) return false;
    const isListed = this.#others.has(name);
    return (this.calls === 'all' && isListed) || !this.needsFlag(name) || (inUsersCase && this.#configured.has(name));
  }

  /** Why a request must not be sent. A lax server may run whatever the body or the headers name. */
  objection(request: WireRequest, inUsersCase = false): string | undefined {
    const { headers, body } = request;
    const isCall = (method: Json | undefined): boolean => typeof method === 'string' && folded(method) === 'tools/call';
    const parsed = readRequest(request);
    if (parsed === undefined && /tools\\?\/call/i.test(body))
      return 'a tools/call that is not JSON could name any tool';
    const routedAsCall = headerValues(headers, 'mcp-method').some(isCall);
    const calls = [parsed ?? null].flat().filter((message) => routedAsCall || isCall(dig(message, 'method')));
    if (calls.length === 0) return undefined;
    if (this.calls === 'none') return '--calls none permits no tools/call';

    const mayCall = (name: string): boolean => this.mayCall(name, inUsersCase);
    const inBody = calls.map((call) => dig(call, 'params', 'name')).filter((name) => typeof name === 'string');
    const inHeaders = headerValues(headers, 'mcp-name').map((value) => decodeHeaderValue(value).text);
    const refused =
      inBody.find((name) => !this.#isHarmless(name, mayCall)) ??
      inHeaders.find((name) => this.#resemblesForbidden(name, mayCall));
    if (refused === undefined) return undefined;
    if (this.factsOf(refused).call === false) return `the config forbids calling ${refused}`;
    const permit = inUsersCase ? 'name it' : 'give it call: true';
    return `${refused} is not listed as read-only; ${permit} under "tools" in the config to permit the call`;
  }

  #resemblesForbidden(name: string, mayCall: (name: string) => boolean): boolean {
    if (mayCall(name)) return false;
    return [...this.#others, ...this.#configured.keys()].some(
      (other) => folded(other) === folded(name) && !mayCall(other),
    );
  }

  #isHarmless(name: string, mayCall: (name: string) => boolean): boolean {
    if (mayCall(name)) return true;
    if (this.#resemblesForbidden(name, mayCall)) return false;
    return name.startsWith(INVENTED) || [...this.#readOnly].some((known) => folded(known) === folded(name));
  }
}
