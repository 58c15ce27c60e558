import { matches } from '../cases/answers.ts';
import { jsonText } from '../model/json.ts';
import { isListMethod, MetaKey, NAME_SOURCE } from '../protocol/constants.ts';
import { formOf, isServed } from '../protocol/refusal.ts';
import { completeResult, isToolError, type View } from '../protocol/view.ts';
import { isLight, isQuick } from './discovered.ts';
import type { Outgoing } from './outgoing.ts';
import type { Permits } from './permits.ts';

/** Besides the lists, the methods that change nothing and do not depend on an earlier reply. */
const READS = ['server/discover', 'ping', 'tools/call', 'prompts/get', 'resources/read', 'completion/complete'];

/** A request that the target has served, and that does no harm when it is sent again. */
export interface Control {
  outgoing: Outgoing;
  view: View;
  /** It was not served when it was last sent. */
  failed?: boolean;
}

const subjectOf = ({ method = '', params }: View): string => jsonText(params[NAME_SOURCE.get(method) ?? 'ref'] ?? null);

/** Undefined if the case expects nothing in particular. */
export const isExpected = (view: View): boolean | undefined =>
  view.exchange.expect?.anyOf.some((answer) => !answer.severity && matches(answer, view));

/** Decides which replies need a control, and which request serves as one. */
export class Controls {
  readonly #served = new Map<string, Control>();
  /** The forms of refusal that the target has given while it served a control. */
  readonly #usual = new Set<string>();

  constructor(readonly permits: Permits) {}

  /** Keeps the first success of each caller with each method and tool, prompt or resource. */
  learn(view: View, { identity, headers = {}, body, path, impatient }: Outgoing): void {
    const { method = '', exchange } = view;
    if (!completeResult(view) || isToolError(view) || !(READS.includes(method) || isListMethod(method))) return;
    const { _meta, ...params } = view.params;
    const isPlain = view.sent === 'request' && !body && !path && !impatient && Object.keys(headers).length === 0;
    const standsAlone = ['cursor', 'requestState', 'inputResponses', 'task'].every((key) => params[key] === undefined);
    const key = jsonText([exchange.era, exchange.identity, method, subjectOf(view)]);
    if (!isPlain || !standsAlone || !this.permits.callsNoWriter(view) || this.#served.has(key)) return;
    const capabilities = view.meta[MetaKey.capabilities];
    const meta = capabilities === undefined ? undefined : { [MetaKey.capabilities]: capabilities };
    this.#served.set(key, { view, outgoing: { request: { method, params }, meta, identity, era: exchange.era } });
  }

  /** A reply needs a control if it is not the expected one, or if it is a refusal of a form that is new in this run. */
  isCalledFor(view: View): boolean {
    const served = isServed(view);
    if (served && !isToolError(view)) return false;
    if (served) return isExpected(view) === false;
    return !isExpected(view) || !this.isUsual(view);
  }

  isUsual(view: View): boolean {
    return this.#usual.has(formOf(view));
  }

  /** Notes that a control was served after this refusal. */
  vouchFor(view: View): void {
    this.#usual.add(formOf(view));
  }

  /** The served request that is most like this one. Of another method, it is one that runs nothing. */
  nearest(failure: View, era: View['exchange']['era']): Control | undefined {
    const { identity } = failure.exchange;
    const candidates = [...this.#served.values()].filter(
      ({ view }) =>
        view.exchange.era === era &&
        [identity, undefined].includes(view.exchange.identity) &&
        (view.method === failure.method || Object.keys(view.params).every((key) => key === '_meta')),
    );
    const likeness = ({ view, failed }: Control): number =>
      [
        view.exchange.identity === identity,
        view.method === failure.method,
        view.method === failure.method && subjectOf(view) === subjectOf(failure),
        !failed,
        isQuick(view) && isLight(view),
        // A server may answer discovery and pings for anyone, and so say nothing about a token.
        isListMethod(view.method),
      ].reduce((score, holds) => 2 * score + Number(holds), 0);
    return candidates.sort((a, b) => likeness(b) - likeness(a))[0];
  }

  hasServed(method: string): boolean {
    return [...this.#served.values()].some(({ view }) => view.method === method);
  }
}
