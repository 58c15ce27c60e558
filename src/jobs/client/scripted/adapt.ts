import { dig, isObject, type Json, jsonText, parseJson } from '../../../model/json.ts';
import type { WireResponse } from '../../../model/wire.ts';
import { isResponse, type Reading } from '../../../protocol/view.ts';

/** Headers about the connection on which the reply was recorded. */
const OF_THE_CONNECTION = /^(content-length|content-encoding|transfer-encoding|connection|keep-alive)$/i;
const ID_MEMBER = /("id"\s*:\s*)(-?\d+|"[^"\\]*")/g;

/** A recorded reply as it answers this request: with its id and progress token, and `{{origin}}` filled in. */
export function adapt(response: WireResponse, recorded: Reading, asked: Reading, origin: string): WireResponse {
  // A reply that was recorded with the wrong id keeps it.
  const answers = (id: Json | undefined): boolean => id !== null && (recorded.id === undefined || id === recorded.id);
  const id = asked.id ?? null;
  const { progressToken } = asked.meta;

  const adaptText = (written: string): string | undefined => {
    const text = written.replaceAll('{{origin}}', origin);
    const message = parseJson(text);
    if (!isObject(message)) {
      return text.replace(ID_MEMBER, (whole, key, value) => (answers(parseJson(value)) ? key + jsonText(id) : whole));
    }
    if (isResponse(message) && 'id' in message && answers(message.id)) return jsonText({ ...message, id });
    if (message.method !== 'notifications/progress') return text;
    if (progressToken === undefined) return undefined;
    return jsonText({ ...message, params: { ...(dig(message, 'params') as object), progressToken } });
  };

  return {
    status: response.status,
    headers: response.headers.filter(([name]) => !OF_THE_CONNECTION.test(name)),
    body: adaptText(response.body) ?? '',
    events: response.events?.flatMap((event) => {
      const data = adaptText(event.data);
      return data === undefined ? [] : [{ ...event, data }];
    }),
  };
}
