import { isObject, jsonText } from '../model/json.ts';
import type { View } from './view.ts';

/** Whether the target took the request and acted on it. A tool's own error is a result like any other. */
export function isServed({ sent, status = 200, reply, frames, messages, sse, http, exchange }: View): boolean {
  if (status >= 300 || ['reset', 'unreachable', 'malformed'].includes(exchange.end)) return false;
  if (reply && ('jsonrpc' in reply || sent !== 'no-message')) return 'result' in reply;
  // We stopped listening before the response, as we do on a subscription.
  if (exchange.end === 'cancelled') return true;
  if (sent === 'request' || sent === 'batch') return exchange.end === 'timeout' && messages.length > 0;
  if (sent === 'no-message') return exchange.end !== 'timeout' && (sse || frames.every(({ value }) => isObject(value)));
  return !http || (status === 202 && exchange.end === 'complete');
}

/** The target failed, and did not merely refuse: a 5xx status, a broken connection or silence. */
export const isBreakdown = ({ status = 0, exchange }: View): boolean =>
  status >= 500 || ['reset', 'unreachable', 'timeout', 'malformed'].includes(exchange.end);

/** Equal for two refusals that look as if one piece of code made both, whatever their wording. */
export function formOf({ status, code, reply, id, error = {}, exchange }: View): string {
  const headers = exchange.response?.headers.map(([name]) => name.toLowerCase()).sort();
  return jsonText([exchange.end, status, code, reply?.id === id, Object.keys(error), headers]);
}
