import { dig, isObject, type JsonObject, objectsOf } from '../../../model/json.ts';
import { has } from '../../../protocol/revisions.ts';
import { TASK_TOOL } from './tasks.ts';

/** Rewrites a modern result with only what the legacy `version` has. */
export function downgrade(modern: JsonObject, version: string): JsonObject {
  const { resultType, ttlMs, cacheScope, _meta, ...result } = modern;
  const structured = has(version, 'structuredContent');
  // In the legacy era, structured output must be an object.
  if (!structured || !isObject(result.structuredContent)) delete result.structuredContent;
  if (result.tools) {
    result.tools = objectsOf(result.tools).map(({ outputSchema, ...tool }) => ({
      ...tool,
      ...(structured && dig(outputSchema, 'type') === 'object' && { outputSchema }),
      ...(has(version, 'builtInTasks') && tool.name === TASK_TOOL && { execution: { taskSupport: 'optional' } }),
    }));
  }
  if (!has(version, 'resourceLinks') && result.content) {
    result.content = objectsOf(result.content).map((block) =>
      block.type === 'resource_link' ? { type: 'text', text: block.uri } : block,
    );
  }
  return result;
}
