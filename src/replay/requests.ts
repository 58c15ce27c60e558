import type { Operation } from '../arguments/operation.ts';
import { EFFECTS, promptOperation, requestOf, templateOperation, toolOperation } from '../arguments/operation.ts';
import type { NotCalled } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import { LIST_METHODS, NAME_SOURCE } from '../protocol/constants.ts';
import type { Listing } from '../protocol/listing.ts';
import { nextCursor } from '../protocol/listing.ts';
import { isUriTemplate } from '../protocol/uri-template.ts';
import { scanHeaderAnnotations } from '../schema/header-annotations.ts';
import type { Message } from './discovered.ts';
import { saysBoth } from './permits.ts';
import type { RunState } from './run-state.ts';
import { someOf } from './run-state.ts';

// Valid requests, built from what the target lists.

/** At most `limits.sample` items, evenly spread. The last is always kept, since the last page is often the faulty one. */
export function sampled<T>(run: RunState, items: T[], what: string): T[] {
  const { sample } = run.options.settings.limits;
  if (items.length <= sample) return items;
  run.notes.add(`${sample} of ${items.length} ${what} were sampled; limits.sample in the config changes that`);
  return Array.from(
    { length: sample },
    (_, index) => items[Math.round((index * (items.length - 1)) / Math.max(sample - 1, 1))] as T,
  );
}

const operationOf = ({ permits }: RunState, tool: JsonObject): Operation =>
  toolOperation(tool, permits.isReadOnly(tool.name));

/** The arguments that the config gives for a tool or a prompt. */
export function givenArguments({ permits, options }: RunState, { method, name }: Operation): JsonObject | undefined {
  if (method === 'tools/call') return permits.factsOf(name).arguments;
  return method === 'prompts/get' ? options.facts.prompts?.[name]?.arguments : undefined;
}

/** A request with the configured arguments, or else with ones that succeeded, or else with the best guess. */
function bestRequest(run: RunState, operation: Operation): Message | undefined {
  const given = givenArguments(run, operation);
  const values = given ? run.arguments.given(operation, given).values : run.arguments.best(operation);
  return values && requestOf(operation, values);
}

export function toolRequest(run: RunState, name: string): Message | undefined {
  const request = bestRequest(run, operationOf(run, run.discovered.item('tools/list', name) ?? { name }));
  if (!request)
    run.notes.add(`no valid arguments were found for ${name}; give them as tools.${name}.arguments in the config`);
  return request;
}

/** Why our cases do not call a tool, whatever else is listed. */
export function whyNotCalled(run: RunState, tool: JsonObject, inUsersCase = false): NotCalled | undefined {
  const { permits, discovered } = run;
  const name = tool.name as string;
  const { call, changes, endsSubscriptions } = permits.factsOf(name);
  if (permits.calls === 'none') return 'calls-none';
  if (call === false) return 'forbidden';
  if (!permits.mayCall(name, inUsersCase)) return saysBoth(tool) ? 'says-both' : 'not-read-only';
  if (changes || endsSubscriptions) return 'no-case';
  // A client must drop a tool with an invalid annotation, and could not know which headers to send.
  const mirrors = run.http && discovered.era === 'modern';
  return mirrors && scanHeaderAnnotations(tool.inputSchema ?? null).problems.length > 0 ? 'bad-annotation' : undefined;
}

/** The tools to call, those that create first and those that destroy last. */
export function callableTools(run: RunState, inUsersCase = false): Operation[] {
  const tools = run.discovered.items('tools/list').filter((tool) => !whyNotCalled(run, tool, inUsersCase));
  const configured = tools.filter(({ name }) => Object.hasOwn(run.options.facts.tools ?? {}, name as string));
  const chosen = new Set([
    ...(run.permits.calls === 'all' ? tools : sampled(run, tools, 'callable tools')),
    ...configured,
  ]);
  const operations = [...chosen].map((tool) => operationOf(run, tool));
  return EFFECTS.flatMap((effect) => operations.filter((operation) => operation.effect === effect));
}

/** For `each: tool`, which only a user's case has. */
export function toolRequests(run: RunState): Message[] {
  return callableTools(run, true).flatMap(({ name }) => toolRequest(run, name) ?? []);
}

export function promptsOf(run: RunState): Operation[] {
  return sampled(run, run.discovered.items('prompts/list'), 'prompts').map(promptOperation);
}

export function promptRequests(run: RunState): Message[] {
  return promptsOf(run).flatMap((prompt) => bestRequest(run, prompt) ?? []);
}

export function templatesOf({ discovered }: RunState): string[] {
  return discovered
    .items('resources/templates/list')
    .map(({ uriTemplate }) => uriTemplate as string)
    .filter(isUriTemplate);
}

/** A template that leads to the web is left out, since the server would fetch an address that we made up. */
export function readableTemplates(run: RunState): Operation[] {
  return sampled(run, templatesOf(run), 'resource templates')
    .filter((uriTemplate) => !/^https?:/i.test(uriTemplate))
    .map((uriTemplate) =>
      templateOperation(run.discovered.item('resources/templates/list', uriTemplate) as JsonObject),
    );
}

/** The reads of the resources that are listed, or that the config names. */
export function listedReads(run: RunState): Message[] {
  const { responseBytes } = run.options.settings.limits;
  const readable = run.discovered.items('resources/list').filter(({ size }) => !(Number(size) > responseBytes / 8));
  const uris = [...sampled(run, readable, 'resources').map(({ uri }) => uri), ...(run.options.facts.resources ?? [])];
  return [...new Set(uris)].map((uri) => ({ method: 'resources/read', params: { uri } }));
}

export function resourceRequests(run: RunState): Message[] {
  const reads = [
    ...listedReads(run),
    ...readableTemplates(run).flatMap((template) => bestRequest(run, template) ?? []),
  ];
  return [...new Map(reads.map((read) => [read.params.uri, read])).values()];
}

export function inOtherCase(text: string): string | undefined {
  const change = (to: 'toUpperCase' | 'toLowerCase'): string => text.replace(/[a-z]+/gi, (letters) => letters[to]());
  return [change('toUpperCase'), change('toLowerCase')].find((other) => other !== text);
}

/** The name or URI that a request is about, or else its method. */
export const nameIn = ({ method, params }: Message): string => String(params[NAME_SOURCE.get(method) ?? ''] ?? method);

export function pagedLists({ discovered }: RunState): Listing[] {
  const listings = LIST_METHODS.flatMap((method) => discovered.listings.get(method) ?? []);
  return someOf(
    listings.filter(({ pages }) => nextCursor(pages[0]) !== undefined),
    'no list has a second page',
  );
}
