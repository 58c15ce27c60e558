import { dig, isObject, type JsonObject, objectsOf } from '../../../model/json.ts';

/** Rewrites a modern result with only what the legacy `version` has. */
export function downgrade(modern: JsonObject, version: string): JsonObject {
  const { resultType, ttlMs, cacheScope, _meta, ...result } = modern;
  const oldest = version === '2025-03-26';
  // Structured output came in 2025-06-18, and had to be an object.
  if (oldest || !isObject(result.structuredContent)) delete result.structuredContent;
  if (result.tools) {
    result.tools = objectsOf(result.tools).map(({ outputSchema, ...tool }) =>
      !oldest && dig(outputSchema, 'type') === 'object' ? { ...tool, outputSchema } : tool,
    );
  }
  if (oldest && result.content) {
    result.content = objectsOf(result.content).map((block) =>
      block.type === 'resource_link' ? { type: 'text', text: block.uri } : block,
    );
  }
  return result;
}
