import { counterpartOf, lossOf } from '../../../corpus/compare.ts';
import type { Payload } from '../../../corpus/index.ts';
import { speaksOfSize, speaksOfTimeout } from '../../../corpus/refusal.ts';
import type { Change } from '../../../model/changes.ts';
import { entriesOf, type Json, type JsonObject, objectsOf } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { describeReply, saysTooSoon, type View } from '../../../protocol/view.ts';

/** One payload on its way through an intermediary, as both ends saw it. */
export interface Delivery {
  payload: Payload;
  /** The caller's side: one exchange, or the pages of a list. */
  front: View[];
  /** The origin's or the backend's side, if the request got there. */
  back?: View;
  /** The intermediary is a gateway, which renames what it lists and may answer from its cache. */
  isGateway: boolean;
}

export type Fate =
  | { is: 'intact' }
  /** Nothing can be said about the payload. */
  | { is: 'untried' }
  /** It was large, and honestly refused. */
  | { is: 'over-limit'; how: string }
  | { is: 'changed'; change: Change }
  | { is: 'lost'; how: string };

/** One of the sizes that are tried in turn. */
export type Step = Payload & { bytes: number };
export const isStep = (payload: Payload): payload is Step =>
  payload.family === 'size' && payload.entry.endsWith('-kib');

/** A server that refuses a body this long may close the connection before we have finished writing it. */
const UNFINISHED_UPLOAD_BYTES = 2 ** 18;

/** Whether a result says more in its `_meta` than who gave it. */
export const hasRemark = ({ result }: View): boolean =>
  entriesOf(result?._meta).some(([key]) => key !== MetaKey.serverInfo);

export const listedIn = (pages: View[]): JsonObject[] => pages.flatMap(({ result }) => objectsOf(result?.tools));

function sentTools(back: View | undefined): JsonObject[] {
  return objectsOf(back?.result?.tools).filter(({ name }) => String(name).startsWith('payload_'));
}

function wordsOf({ error, result }: View): string {
  if (error) return String(error.message);
  const blocks = result?.isError === true ? objectsOf(result.content) : [];
  return blocks.map(({ text }) => text).join(' ');
}

/** A large entry of another family has a second awkward feature, so its refusal must name the size as the cause. */
function isHonestRefusal({ family, bytes = 0, part }: Payload, view: View): boolean {
  const { status = 0, error, result, exchange } = view;
  if (status === 413) return bytes > 0;
  if (family !== 'size') return bytes > 0 && speaksOfSize(wordsOf(view));
  if (!exchange.response) return part === 'arguments' && exchange.end === 'reset' && bytes > UNFINISHED_UPLOAD_BYTES;
  if (status >= 500) return speaksOfSize(wordsOf(view));
  return status >= 400 || error !== undefined || result?.isError === true;
}

function failure(payload: Payload, view: View): Fate {
  const { end } = view.exchange;
  if (saysTooSoon(view) || end === 'interrupted' || end === 'limit') return { is: 'untried' };
  if (view.status === 408 || speaksOfTimeout(wordsOf(view)))
    return { is: 'lost', how: `a timeout, reported as ${describeReply(view)}` };
  const how = end === 'timeout' ? 'no answer in time' : describeReply(view);
  return { is: isHonestRefusal(payload, view) ? 'over-limit' : 'lost', how };
}

export function fateOf({ payload, front, back, isGateway }: Delivery): Fate {
  const { part } = payload;
  const last = front.at(-1) as View;
  const { result } = last;
  const compared = (sent: Json | undefined, received: Json | undefined): Fate => {
    const [revision = last.revision] = [last.revision, back?.revision ?? last.revision].sort();
    const change = lossOf(part, sent ?? null, received, { revision, renames: isGateway });
    return change ? { is: 'changed', change } : { is: 'intact' };
  };
  const isRefused = !result || (result.isError === true && back?.result?.isError !== true);
  if (part === 'arguments') {
    const fate = back && compared(last.params.arguments, back.params.arguments);
    return fate && (fate.is === 'changed' || !isRefused) ? fate : failure(payload, last);
  }
  if (isRefused) return failure(payload, last);
  if (!back?.result) return { is: 'untried' };
  if (part === 'result') return compared(back.result, result);
  const [sent, listed] = [sentTools(back), listedIn(front)];
  if (sent.some((tool) => counterpartOf(tool, listed))) return compared(sent, listed);
  return isGateway && payload.family === 'size' && front.some(hasRemark)
    ? { is: 'over-limit', how: 'a list without it, and a remark in _meta' }
    : { is: 'lost', how: 'a list without it, and no error' };
}
