import { type JsonObject, objectsOf } from '../../../model/json.ts';
import { DEFAULT_LIMITS } from '../../../model/limits.ts';
import { LISTS, type ListMethod } from '../../../protocol/constants.ts';
import { BackendError, BackendFailure, isUnknownMethod } from '../errors.ts';
import type { Backend, BackendClient, Parts } from '../parts.ts';

/** A request that the gateway makes for itself. Its errors are the backend's failure, not the caller's mistake. */
export async function survey(
  client: BackendClient,
  method: string,
  params: JsonObject,
  backend: Backend,
  parts: Parts,
): Promise<JsonObject> {
  const result = await client.request(method, params).catch((error) => {
    if (method === 'resources/templates/list' && isUnknownMethod(error)) return { resourceTemplates: [] };
    throw error instanceof BackendError
      ? new BackendFailure(backend, `answered ${method} with error ${error.code}`)
      : error;
  });
  const flaw = parts.vet(method, result);
  if (flaw) throw new BackendFailure(backend, `sent ${flaw}`);
  return result;
}

/** Every page of a list, or a failure: never a part that looks like the whole. */
export async function listAll(
  client: BackendClient,
  method: ListMethod,
  backend: Backend,
  parts: Parts,
): Promise<JsonObject[]> {
  const pages: JsonObject[][] = [];
  const followed = new Set<string>();
  let cursor: string | undefined;
  for (;;) {
    const page = await survey(client, method, { cursor }, backend, parts);
    pages.push(objectsOf(page[LISTS[method].member]));
    if (typeof page.nextCursor !== 'string') return pages.flat();
    cursor = page.nextCursor;
    if (followed.has(cursor) || pages.length >= DEFAULT_LIMITS.pages)
      throw new BackendFailure(backend, 'has a list without end');
    followed.add(cursor);
  }
}
