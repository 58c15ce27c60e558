import type { JsonObject } from '../../../model/json.ts';
import { invalidParams, Refusal } from '../../front/errors.ts';
import type { Context } from '../../front/messages.ts';
import { type Caller, isAdmin, requireAdmin } from '../auth.ts';
import type { Changes } from '../changes.ts';
import { type FlatSchema, readFields } from '../fields.ts';
import type { ReferenceOptions } from '../options.ts';
import { RequestStates } from '../state.ts';
import type { Tasks } from '../tasks.ts';
import { backgroundTools } from './background.ts';
import { controlTools } from './controls.ts';
import { generatedTool, plainTools } from './plain.ts';
import { roundTools } from './rounds.ts';
import type { Shared, Tool } from './tool.ts';

const BUILT_IN = [...plainTools, ...roundTools, ...backgroundTools, ...controlTools];
const BUILT_IN_PAGE_SIZE = 6;
const GENERATED_PAGE_SIZE = 100;

/** Lists tools and calls them, after the checks that every call shares. */
export class Toolbox {
  readonly #tools: Map<unknown, Tool>;
  readonly #generatedPages: JsonObject[][];
  readonly #shared: Shared;
  readonly #callsPerSecond: number;
  readonly #usage = new Map<string, { since: number; calls: number }>();

  constructor(options: ReferenceOptions, changes: Changes, tasks: Tasks) {
    const generated = Array.from({ length: options.extraTools ?? 0 }, (_, index) => generatedTool(index + 1));
    this.#tools = new Map([...BUILT_IN, ...generated].map((tool) => [tool.name, tool]));
    this.#generatedPages = paginate(generated, GENERATED_PAGE_SIZE);
    const states = new RequestStates(options.stateLifetimeMs, options.stateKey);
    this.#shared = { changes, tasks, states, counters: { cancelled: 0 } };
    this.#callsPerSecond = options.callsPerSecond ?? 10_000;
  }

  pages(caller: Caller): JsonObject[][] {
    const visible = BUILT_IN.filter((tool) => !tool.adminOnly || isAdmin(caller));
    return [...paginate(visible, BUILT_IN_PAGE_SIZE), ...this.#generatedPages];
  }

  inputSchemaOf(name: string): FlatSchema | undefined {
    const tool = this.#tools.get(name);
    return tool && inputSchema(tool);
  }

  async call(params: JsonObject, context: Context<Caller>): Promise<JsonObject> {
    const { name, arguments: given = {}, requestState } = params;
    const { caller, signal } = context;
    this.#limitRate(caller);
    const tool = this.#tools.get(name);
    if (!tool) throw invalidParams('Unknown tool');
    if (tool.adminOnly) requireAdmin(caller);
    const args = readFields(inputSchema(tool), given);
    const binding = [caller.principal, tool.name, args];
    if (requestState !== undefined) this.#shared.states.verify(requestState, binding);

    const countCancellation = (): void => void this.#shared.counters.cancelled++;
    signal.addEventListener('abort', countCancellation);
    try {
      return await tool.run({ ...context, ...this.#shared, args, params, binding });
    } finally {
      signal.removeEventListener('abort', countCancellation);
    }
  }

  #limitRate({ principal }: Caller): void {
    const now = performance.now();
    const last = this.#usage.get(principal);
    const usage = last && now - last.since < 1000 ? last : { since: now, calls: 0 };
    this.#usage.set(principal, usage);
    if (++usage.calls > this.#callsPerSecond) throw new Refusal(429, 'Too many tool calls', { 'Retry-After': '1' });
  }
}

function inputSchema({ properties = {}, required }: Tool): FlatSchema & { additionalProperties: false } {
  return { type: 'object', properties, ...(required && { required }), additionalProperties: false };
}

function describe(tool: Tool): JsonObject {
  const { name, description, outputSchema, annotations } = tool;
  return { name, description, inputSchema: inputSchema(tool), ...(outputSchema && { outputSchema }), annotations };
}

function paginate(tools: Tool[], size: number): JsonObject[][] {
  const length = Math.ceil(tools.length / size);
  return Array.from({ length }, (_, index) => tools.slice(index * size, (index + 1) * size).map(describe));
}
