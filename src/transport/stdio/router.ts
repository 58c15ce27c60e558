import { dig, isNumber, isObject, type Json, parseJson } from '../../model/json.ts';
import { MetaKey } from '../../protocol/constants.ts';

interface Sent<T> {
  call: T;
  /** The ids and progress tokens in the line, those of a batch's members included. */
  ids: Json[];
  tokens: Json[];
  /** False for a notification, a response, a batch, a bad id and text that is not JSON. */
  hasUsableId: boolean;
}

/** Decides which call a line of stdout belongs to. */
export class Router<T extends { readonly open: boolean }> {
  readonly #sent: Sent<T>[] = [];
  #open: Sent<T>[] = [];
  #lastFinished: Sent<T> | undefined;

  add(call: T, body: string): void {
    const message = parseJson(body);
    const requests = (Array.isArray(message) ? message : [message]).filter((member) => !hasOutcome(member));
    const ids = requests.map((request) => dig(request, 'id')).filter(isKey);
    const tokens = requests.map((request) => dig(request, 'params', '_meta', 'progressToken')).filter(isKey);
    const sent = { call, ids, tokens, hasUsableId: isObject(message) && ids.length > 0 };
    this.#sent.push(sent);
    this.#open.push(sent);
  }

  openCalls(): T[] {
    return this.#stillOpen().map(({ call }) => call);
  }

  /** The call for a line, and whether the line is its response. */
  route(line: string): { call: T | undefined; answers: boolean } {
    const open = this.#stillOpen();
    const message = /^\s*[[{]/.test(line) ? parseJson(line) : undefined;
    const answered = this.#answeredBy(message);
    const sent =
      answered ??
      this.#owner('ids', dig(message, 'params', '_meta', MetaKey.subscriptionId)) ??
      this.#owner('tokens', dig(message, 'params', 'progressToken')) ??
      open.at(-1) ??
      this.#lastFinished;
    return { call: sent?.call, answers: answered !== undefined };
  }

  #answeredBy(message: Json | undefined): Sent<T> | undefined {
    const members = Array.isArray(message) ? message : [message];
    for (const member of members) {
      // A request from the server has an id of its own, which may equal one of ours.
      const isRequest = dig(member, 'method') !== undefined && !hasOutcome(member);
      const owner = isRequest ? undefined : this.#owner('ids', dig(member, 'id'));
      if (owner) return owner;
    }
    if (!members.some(looksLikeResponse)) return undefined;
    return this.#open.findLast(({ hasUsableId }) => !hasUsableId) ?? this.#open[0];
  }

  #owner(field: 'ids' | 'tokens', key: Json | undefined): Sent<T> | undefined {
    if (!isKey(key)) return undefined;
    const holdsKey = (sent: Sent<T>): boolean => sent[field].includes(key);
    return this.#open.find(holdsKey) ?? this.#sent.findLast(holdsKey);
  }

  #stillOpen(): Sent<T>[] {
    this.#lastFinished = this.#open.findLast(({ call }) => !call.open) ?? this.#lastFinished;
    this.#open = this.#open.filter(({ call }) => call.open);
    return this.#open;
  }
}

function isKey(value: Json | undefined): value is string | number | bigint {
  return typeof value === 'string' || isNumber(value);
}

function hasOutcome(message: Json | undefined): boolean {
  return dig(message, 'result') !== undefined || dig(message, 'error') !== undefined;
}

/** A JSON log line may have an `error` member too. */
function looksLikeResponse(message: Json | undefined): boolean {
  return hasOutcome(message) && (dig(message, 'id') !== undefined || dig(message, 'jsonrpc') !== undefined);
}
