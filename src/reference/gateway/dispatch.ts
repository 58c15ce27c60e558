import { dig, type JsonObject } from '../../model/json.ts';
import { LIST_METHODS, LOG_LEVELS, MetaKey } from '../../protocol/constants.ts';
import { invalidParams } from '../front/errors.ts';
import { unknownMethod } from './errors.ts';
import { GATEWAY_INFO } from './meta.ts';
import { callTool, getPrompt, readResource } from './methods/calls.ts';
import { complete } from './methods/completion.ts';
import { listen } from './methods/listen.ts';
import { discover, list } from './methods/lists.ts';
import { serveTask } from './methods/tasks.ts';
import type { Call, Parts } from './parts.ts';

const HANDLERS = new Map<string, Parts['dispatch']>([
  ['server/discover', discover],
  ...LIST_METHODS.map((method) => [method, (call: Call) => list(call, method)] as const),
  ['tools/call', callTool],
  ['prompts/get', getPrompt],
  ['resources/read', readResource],
  ['completion/complete', complete],
  ['subscriptions/listen', listen],
  ['tasks/get', serveTask],
  ['tasks/update', serveTask],
  ['tasks/cancel', serveTask],
]);

export async function dispatch(call: Call): Promise<JsonObject> {
  const handler = HANDLERS.get(call.method);
  if (!handler) throw unknownMethod();
  const level = dig(call.params, '_meta', MetaKey.logLevel);
  if (level !== undefined && !LOG_LEVELS.includes(level as string)) throw invalidParams('Unknown log level');
  const result = await handler(call);
  const _meta = { ...(result._meta as JsonObject | undefined), [MetaKey.serverInfo]: GATEWAY_INFO };
  return { ...result, resultType: result.resultType ?? 'complete', _meta };
}
