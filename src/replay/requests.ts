import { isObject, type JsonObject, objectsOf } from '../model/json.ts';
import { LIST_METHODS, NAME_SOURCE } from '../protocol/constants.ts';
import type { Listing } from '../protocol/listing.ts';
import { nextCursor } from '../protocol/listing.ts';
import { expandTemplate, isUriTemplate, templateVariables } from '../protocol/uri-template.ts';
import { scanHeaderAnnotations } from '../schema/header-annotations.ts';
import { sampleArguments } from '../schema/sample.ts';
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

/** A call with the configured arguments, or with ones that fit the tool's schema. */
export function toolRequest(run: RunState, name: string): Message | undefined {
  const schema = run.discovered.item('tools/list', name)?.inputSchema;
  const { schemaMs } = run.options.settings.limits;
  const given = run.permits.factsOf(name).arguments ?? (isObject(schema) ? sampleArguments(schema, schemaMs) : {});
  if (!given)
    run.notes.add(`no valid arguments were found for ${name}; give them as tools.${name}.arguments in the config`);
  return given && { method: 'tools/call', params: { name, arguments: given } };
}

function noteContradictions({ discovered, permits, options, notes }: RunState): void {
  const isLeftOut = (tool: JsonObject): boolean =>
    saysBoth(tool) && !Object.hasOwn(options.facts.tools ?? {}, tool.name as string);
  const [first, ...others] = discovered.items('tools/list').filter(isLeftOut);
  if (!first || permits.calls === 'none') return;
  notes.add(
    `marked both readOnlyHint and destructiveHint, so not called: ${first.name}${others.length > 0 ? ` and ${others.length} more` : ''}; set destructiveHint to false, or name each under "tools" in the config`,
  );
}

export function toolRequests(run: RunState): Message[] {
  const { discovered, permits, options } = run;
  noteContradictions(run);
  const usable = ({ name, inputSchema = null }: JsonObject): boolean => {
    const { changes, endsSubscriptions } = permits.factsOf(name);
    if (!permits.mayCall(name as string) || changes || endsSubscriptions) return false;
    // A client must drop a tool with an invalid annotation, and could not know which headers to send.
    return !run.http || discovered.era === 'legacy' || scanHeaderAnnotations(inputSchema).problems.length === 0;
  };
  const names = discovered
    .items('tools/list')
    .filter(usable)
    .map(({ name }) => name as string);
  const configured = names.filter((name) => Object.hasOwn(options.facts.tools ?? {}, name));
  const chosen = new Set([...sampled(run, names, 'callable tools'), ...configured]);
  return [...chosen].flatMap((name) => toolRequest(run, name) ?? []);
}

/** A prompt's argument has no schema, so only its name can tell that it must be a URI. Ours leads nowhere if fetched. */
const promptValue = ({ name }: JsonObject): string => (/ur[il]$/i.test(String(name)) ? 'mcp-conform://sample' : '1');

export function promptRequests(run: RunState): Message[] {
  return sampled(run, run.discovered.items('prompts/list'), 'prompts').map(({ name, arguments: declared }) => {
    const required = objectsOf(declared).filter((argument) => argument.required === true);
    const given = run.options.facts.prompts?.[name as string]?.arguments;
    return {
      method: 'prompts/get',
      params: {
        name,
        arguments: given ?? Object.fromEntries(required.map((argument) => [argument.name, promptValue(argument)])),
      },
    };
  });
}

export function templatesOf({ discovered }: RunState): string[] {
  return discovered
    .items('resources/templates/list')
    .map(({ uriTemplate }) => uriTemplate as string)
    .filter(isUriTemplate);
}

export function resourceRequests(run: RunState): Message[] {
  const { responseBytes } = run.options.settings.limits;
  const readable = run.discovered.items('resources/list').filter(({ size }) => !(Number(size) > responseBytes / 8));
  const expanded = sampled(run, templatesOf(run), 'resource templates').map((template) =>
    expandTemplate(template, Object.fromEntries(templateVariables(template).map((name) => [name, '1']))),
  );
  const uris = [...sampled(run, readable, 'resources').map(({ uri }) => uri), ...(run.options.facts.resources ?? [])];
  // A template that leads to the web would have the server fetch an address that we made up.
  return [...new Set([...uris, ...expanded.filter((uri) => !/^https?:/i.test(uri))])].map((uri) => ({
    method: 'resources/read',
    params: { uri },
  }));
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
