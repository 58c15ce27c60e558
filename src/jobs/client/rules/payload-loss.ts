import { firstChange, isSameNumber } from '../../../corpus/exact.ts';
import type { Payload } from '../../../corpus/index.ts';
import { schemaChange } from '../../../corpus/same-schema.ts';
import { excerptOf, type Change as JsonChange } from '../../../model/changes.ts';
import { childPath, isObject, type Json, type JsonObject, objectsOf } from '../../../model/json.ts';
import { type Change, compare, memberOf, nameIn } from '../compare.ts';
import { itemsGiven } from './outcomes.ts';

const SCHEMAS = ['inputSchema', 'outputSchema'];

function semantic(change: JsonChange | undefined, ...steps: JsonChange['steps']): Change[] {
  if (!change) return [];
  const { path } = excerptOf({ ...change, steps: [...steps, ...change.steps] });
  const { before: wire, after: given } = change;
  const kind = given === undefined ? 'dropped' : wire === undefined ? 'synthesised' : 'changed';
  return [{ path, kind, meaning: 'semantic', wire, given }];
}

function withoutSchemas(tool: JsonObject): JsonObject {
  const names = SCHEMAS.map((key) => nameIn(tool, key));
  return Object.fromEntries(Object.entries(tool).filter(([name]) => !names.includes(name)));
}

function ofTools(sent: Json, received: Json | undefined, revision: string): Change[] {
  const listed = new Map(objectsOf(itemsGiven('tools/list', received)).map((tool) => [memberOf(tool, 'name'), tool]));
  return objectsOf(sent).flatMap((tool, index) => {
    const given = listed.get(tool.name);
    if (!given) return semantic({ steps: [], before: tool.name, after: undefined }, 'result', 'tools', index);
    const ofSchemas = SCHEMAS.flatMap((key) => {
      const change = tool[key] === undefined ? undefined : schemaChange(tool[key], memberOf(given, key), revision);
      return semantic(change, 'result', 'tools', index, key);
    });
    return [...ofSchemas, ...compare(withoutSchemas(tool), withoutSchemas(given), childPath('result.tools', index))];
  });
}

/** What differs between a payload as it was sent and as it arrived. */
export function changesIn({ part }: Payload, sent: Json, received: Json | undefined, revision: string): Change[] {
  if (part === 'arguments') return semantic(firstChange(sent, received), 'params', 'arguments');
  if (part === 'tools') return ofTools(sent, received, revision);
  return compare(sent, received ?? null).filter(({ path, wire, given }) => {
    // A typed result, and a probe that prints one, cannot tell null from a member that is absent.
    const isNull = path === 'result.structuredContent' && isObject(sent) && sent.structuredContent === null;
    return !(isNull && given === undefined) && !isSameNumber({ steps: [], before: wire, after: given });
  });
}

/** Whether an integer arrived as the nearest double. JSON allows a reader that limit, and JavaScript has it. */
export const isRounding = ({ wire, given }: Change): boolean =>
  typeof wire === 'bigint' && ['number', 'bigint'].includes(typeof given) && Number(wire) === Number(given);
