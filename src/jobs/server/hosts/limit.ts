import { isObject, type Json, type JsonObject, type JsonPath } from '../../../model/json.ts';
import { type Place, stepsTo, type Tree } from '../../../schema/tree.ts';

export type SchemaMember = 'inputSchema' | 'outputSchema';

/** A listed tool, with the subschemas of its schemas. */
export interface Tool {
  descriptor: JsonObject;
  name: string;
  trees: Partial<Record<SchemaMember, Tree>>;
}

export interface Server {
  /** As the server gives it. A host's user may choose another. */
  name: string;
  tools: Tool[];
  modern: boolean;
  modernOnly: boolean;
}

/** Where a server passes a limit. `steps` lead into the tool; without a tool, it is about the whole server. */
export interface Hit {
  tool?: Tool;
  steps: JsonPath;
  actual?: Json;
  /** A rewrite for this very place. */
  fix?: string;
}

/** Something that a host may insist on. Several hosts may have the same one. */
export interface Limit {
  /** Completes "The host needs …". */
  needs: string;
  /** A rewrite that the host accepts. */
  fix: string;
  find(server: Server): Hit[];
}

export const ofEachTool =
  (find: (tool: Tool, server: Server) => Hit[]): Limit['find'] =>
  (server) =>
    server.tools.flatMap((tool) => find(tool, server).map((hit) => ({ ...hit, tool })));

/** Tests each subschema. `test` gives the steps from it to each offending place, and the value shown is taken there. */
export function inSchemas(
  test: (schema: JsonObject, place: Place, tree: Tree) => JsonPath[],
  member: SchemaMember = 'inputSchema',
): Limit['find'] {
  return ofEachTool(({ trees: { [member]: tree } }) =>
    (tree?.places ?? []).flatMap((place) =>
      (tree && isObject(place.schema) ? test(place.schema, place, tree) : []).map((steps) => ({
        steps: [member, ...stepsTo(place), ...steps],
      })),
    ),
  );
}

/** For `inSchemas`: the subschema itself, or the given keyword of it, if it offends. */
export const here = (offends: unknown, ...steps: JsonPath): JsonPath[] => (offends ? [steps] : []);

export const hasType = ({ type }: JsonObject, name: string): boolean => [type].flat().includes(name);

/** Such as `a, b or c`. */
export const anyOf = (words: string[]): string => words.join(', ').replace(/, (?=[^,]*$)/, ' or ');
