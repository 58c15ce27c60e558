import { randomUUID } from 'node:crypto';
import { dig, type JsonObject } from '../../../model/json.ts';
import { LOG_LEVELS, MetaKey } from '../../../protocol/constants.ts';
import { isId } from '../../front/messages.ts';
import { paramHeaders } from '../descriptors.ts';
import { BackendFailure } from '../errors.ts';
import { capabilitiesOf, metaFor } from '../meta.ts';
import type { Backend, Call } from '../parts.ts';

/** Makes the caller's request anew to a backend, relays its progress and logs as they come, and vets the result. */
export async function forward(
  call: Call,
  backend: Backend,
  params: JsonObject,
  tool?: JsonObject,
): Promise<JsonObject> {
  const { method, parts } = call;
  const callersToken = dig(call.params, '_meta', 'progressToken');
  // Two callers may pick the same token, and the backend sees them as one client.
  const progressToken = isId(callersToken) ? randomUUID() : undefined;
  const threshold = LOG_LEVELS.indexOf(dig(call.params, '_meta', MetaKey.logLevel) as string);

  const result = await (await call.clientOf(backend)).request(method, params, {
    meta: { ...metaFor(call), progressToken },
    headers: tool && paramHeaders(tool, params.arguments),
    onNotification(kind, notice) {
      if (kind === 'notifications/progress' && progressToken && notice.progressToken === progressToken) {
        if (!parts.vet(kind, notice)) void call.emit(kind, { ...notice, progressToken: callersToken });
      } else if (kind === 'notifications/message' && threshold >= 0 && !parts.vet(kind, notice)) {
        if (LOG_LEVELS.indexOf(String(notice.level)) >= threshold) void call.emit(kind, notice);
      }
    },
  });
  const flaw = parts.vet(method, result, tool, capabilitiesOf(call));
  if (flaw) throw new BackendFailure(backend, `sent ${flaw}`);
  return result;
}
