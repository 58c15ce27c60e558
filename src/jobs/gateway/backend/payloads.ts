import { abridgeTrip } from '../../../corpus/abridge.ts';
import type { Payload } from '../../../corpus/index.ts';
import { responseText, writeReply } from '../../../corpus/reply.ts';
import { dig, type Json, jsonText } from '../../../model/json.ts';
import type { Exchange } from '../../../model/recording.ts';
import { PROBE } from '../catalogue.ts';
import type { RecordedReply } from './reply.ts';

/** A payload that a backend is to take or give. */
export interface PayloadCue {
  payload: Payload;
  label: string;
  /** The query of the call that it is for. Without one, it is for the first page of the tools. */
  query?: string;
  /** The last request that it applied to. */
  served?: Exchange;
}

/** Marks the request as the cue's, if it is. */
export function takes(cue: PayloadCue, exchange: Exchange, body: Json | undefined): boolean {
  const isFirstPage = dig(body, 'method') === 'tools/list' && (dig(body, 'params', 'cursor') ?? null) === null;
  if (!(cue.query ? PROBE.exec(exchange.request.body)?.[0] === cue.query : isFirstPage)) return false;
  abridgeTrip(exchange);
  exchange.label = cue.label;
  cue.served = exchange;
  return true;
}

/** Sends the payload in place of the usual response. Its tools join the usual ones. */
export function answerWith(
  { payload }: PayloadCue,
  usual: Json,
  exchange: Exchange,
  reply: RecordedReply,
): Promise<void> {
  const { part, family, framing, json } = payload;
  const listing = (): string =>
    family === 'broken'
      ? jsonText(usual)
      : jsonText(usual).replace('"tools":[', () => `"tools":${json().slice(0, -1)},`);
  const message = part === 'tools' ? listing() : responseText(payload, dig(usual, 'id'), exchange.era);
  return writeReply(reply.response, exchange, framing, message);
}
