import { arrayOf, dig, entriesOf, isObject, type JsonObject } from '../../../model/json.ts';
import { scanHeaderAnnotations } from '../../../schema/header-annotations.ts';
import type { Place } from '../../../schema/tree.ts';
import { type Hit, type Limit, ofEachTool, type SchemaMember, type Server, type Tool } from './limit.ts';

// Limits on names, lengths and counts, and on a descriptor's outline.

/** The name with `_` for the characters that some host refuses, and cut to length. */
const plain = (name: string, most: number): string =>
  name
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^(?=\d|$)/, '_')
    .slice(0, most);

export const toolName = (pattern: RegExp, most = 64): Limit => ({
  needs: `each tool's name to match ${pattern.source}`,
  fix: 'Rename the tool, with letters, digits and underscores only.',
  find: ofEachTool(({ name }) =>
    pattern.test(name) ? [] : [{ steps: ['name'], fix: `Rename it to ${plain(name, most)}.` }],
  ),
});

/** `room` is what the host's prefix leaves of its longest name. */
export const nameLength = (needs: string, room: (server: string) => number): Limit => ({
  needs,
  fix: "Shorten the tool's name, or the server's.",
  find: ofEachTool(({ name }, server) => {
    const most = room(server.name);
    return name.length > most && most > 0 ? [{ steps: ['name'], fix: `Shorten the name to ${most} characters.` }] : [];
  }),
});

export const argumentNames = (pattern: RegExp): Limit => ({
  needs: `the name of each top-level argument to match ${pattern.source}`,
  fix: 'Rename the argument, with letters, digits and underscores only.',
  find: ofEachTool(({ descriptor }) =>
    entriesOf(dig(descriptor, 'inputSchema', 'properties'))
      .filter(([name]) => !pattern.test(name))
      .map(([name]) => ({
        steps: ['inputSchema', 'properties', name],
        actual: name,
        fix: `Rename it to ${plain(name, 64)}.`,
      })),
  ),
});

export const descriptionLength = (most: number): Limit => ({
  needs: `a description of at most ${most} characters`,
  fix: 'Shorten the description, and move reference material to a resource.',
  find: ofEachTool(({ descriptor: { description } }) =>
    typeof description === 'string' && description.length > most
      ? [{ steps: ['description'], actual: description.length }]
      : [],
  ),
});

export const toolCount = (most: number): Limit => ({
  needs: `at most ${most} tools`,
  fix: 'Merge tools, or let the user choose which sets of them are listed.',
  find: ({ tools }) => (tools.length > most ? [{ steps: [], actual: `${tools.length} tools` }] : []),
});

type Measure = (schema: JsonObject, place: Place) => number;

const sumIn = ({ trees }: Tool, measure: Measure): number =>
  (trees.inputSchema?.places ?? []).reduce(
    (sum, place) => sum + (isObject(place.schema) ? measure(place.schema, place) : 0),
    0,
  );

/** A limit on a sum over all subschemas, of each tool or of the whole server. */
export function total(most: number, things: string, per: 'tool' | 'server', measure: Measure): Limit {
  const over = (sum: number, ...steps: string[]): Hit[] => (sum > most ? [{ steps, actual: sum }] : []);
  return {
    needs: `at most ${most} ${things} in ${per === 'tool' ? 'one tool' : 'all tools together'}`,
    fix: `Use fewer ${things}, for example by splitting the ${per}.`,
    find:
      per === 'tool'
        ? ofEachTool((tool) => over(sumIn(tool, measure), 'inputSchema'))
        : ({ tools }: Server) => over(tools.reduce((sum, tool) => sum + sumIn(tool, measure), 0)),
  };
}

export const optionalIn = ({ properties, required }: JsonObject): string[] =>
  entriesOf(properties).flatMap(([name]) => (arrayOf(required).includes(name) ? [] : name));

export const objectRoot = (member: SchemaMember): Limit => ({
  needs: `an ${member} that states type: object at its root`,
  fix: `State type: object, and put any other value in a property.`,
  find: ofEachTool(({ descriptor: { [member]: schema } }) =>
    dig(schema, 'type') === 'object' || (member === 'outputSchema' && !isObject(schema))
      ? []
      : [{ steps: [member, 'type'] }],
  ),
});

export const noNulls: Limit = {
  needs: 'an absent description or outputSchema to be left out, and not null',
  fix: 'Leave the member out.',
  find: ofEachTool(({ descriptor }) =>
    ['description', 'outputSchema'].flatMap((key) => (descriptor[key] === null ? { steps: [key] } : [])),
  ),
};

export const requiredList: Limit = {
  needs: "the inputSchema's required to be a list",
  fix: 'List the names, or leave required out.',
  find: ofEachTool(({ descriptor }) => {
    const required = dig(descriptor, 'inputSchema', 'required');
    return required === undefined || Array.isArray(required) ? [] : [{ steps: ['inputSchema', 'required'] }];
  }),
};

export const validHeaderAnnotations: Limit = {
  needs: 'valid x-mcp-header annotations',
  fix: 'Annotate only strings, integers and booleans that properties alone lead to, each with a header name of its own.',
  find: ofEachTool(({ descriptor: { inputSchema = {} } }, { modern }) =>
    modern
      ? scanHeaderAnnotations(inputSchema).problems.map(({ message }) => ({ steps: ['inputSchema'], actual: message }))
      : [],
  ),
};

export const legacyEra: Limit = {
  needs: 'the server to answer initialize',
  fix: 'Serve the legacy era too, for as long as such clients matter to you.',
  find: ({ modernOnly }) => (modernOnly ? [{ steps: [], actual: 'only the modern era is served' }] : []),
};

/** For a limit of the legacy era. A server may describe a tool otherwise there, so its modern list tells nothing. */
export const inLegacy = (limit: Limit): Limit => ({
  ...limit,
  needs: `${limit.needs}, in the legacy era`,
  find: (server) => (server.modern ? [] : limit.find(server)),
});
