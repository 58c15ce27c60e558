import { policy, type Reporter, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { isIncidental, whyDoubtful, whyUnjudgeable } from '../../../judge/views.ts';
import { dig, type Json, type JsonObject, jsonText, objectsOf } from '../../../model/json.ts';
import { type Listing, listingsIn } from '../../../protocol/listing.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { BACKEND_NAMES, type BackendName, type Mark, markOf, PROBE, signature } from '../catalogue.ts';

export const TO_CALLER = 'gateway → caller';
export const toBackend = (name: string | undefined): string => `gateway → backend ${name}`;

type Traits = Parameters<typeof policy>[3];

/** Checking a gateway is this job's purpose, so its house rules hold under every profile. */
export function gatewayRule(summary: string, fix: string, traits: Traits = {}) {
  return policy('docs/gateway.md#what-it-checks', summary, fix, { always: true, ...traits });
}

export const probeOf = ({ exchange }: View): string | undefined => PROBE.exec(exchange.request.body)?.[0];

export const mentions = (value: Json | undefined, text: string): boolean => jsonText(value ?? null).includes(text);

export const succeeded = ({ result }: View): boolean => result !== undefined && result.isError !== true;

/** The backend whose answer a successful result holds. */
export function answeredBy(view: View): BackendName | undefined {
  return succeeded(view) ? BACKEND_NAMES.find((name) => mentions(view.result, signature(name))) : undefined;
}

/** The two sides of a gateway, as recorded. */
export class Sides {
  readonly front: View[];
  readonly back: View[];
  readonly backends: BackendName[];
  readonly #byProbe = new Map<string | undefined, View[]>();

  constructor(
    readonly traffic: Traffic,
    readonly reporter: Reporter,
  ) {
    this.front = traffic.all.filter(({ exchange }) => !exchange.link);
    this.back = traffic.all.filter(({ exchange }) => exchange.link);
    this.backends = objectsOf(traffic.input('backends')).map(({ name }) => name as BackendName);
    for (const view of this.back.filter(probeOf))
      this.#byProbe.set(probeOf(view), [...(this.#byProbe.get(probeOf(view)) ?? []), view]);
  }

  /** What a case sent, but for tries that were sent again under the same label. */
  sent(caseName: string, label?: string): View[] {
    const views = this.front.filter(
      ({ exchange, sent, method }) =>
        exchange.case === caseName &&
        sent === 'request' &&
        method !== 'initialize' &&
        exchange.label !== 'sign of life' &&
        (label === undefined || exchange.label === label),
    );
    const content = ({ exchange, method, params }: View): string => jsonText([exchange.label, method, params]);
    return views.filter((view, index) => {
      const isRepeated = (later: View): boolean =>
        later.exchange.connection === view.exchange.connection && content(later) === content(view);
      return succeeded(view) || !isIncidental(view.exchange) || !views.slice(index + 1).some(isRepeated);
    });
  }

  calls(caseName: string, label?: string): View[] {
    return this.sent(caseName, label).filter(({ method }) => method === 'tools/call');
  }

  listings(caseName: string, label?: string): Listing[] {
    return listingsIn(this.sent(caseName, label));
  }

  /** The backend requests that carry this call's query. */
  behind(call: View): View[] {
    return this.#byProbe.get(probeOf(call)) ?? [];
  }

  /** Whether a backend got the request, or the caller a backend's answer. */
  gotThrough(view: View): boolean {
    return this.behind(view).length > 0 || answeredBy(view) !== undefined;
  }

  /** The scripted tool that a call names. */
  target(call: View): Mark | undefined {
    return markOf(this.traffic.tool(call.params.name));
  }

  twinOf({ exchange }: View): View | undefined {
    return this.front.find((view) => view.exchange.id === exchange.twin);
  }

  /** Whether there is an answer to judge. If not, the case could not run. */
  answered(view: View): boolean {
    const { end, case: caseName } = view.exchange;
    const reason = end === 'complete' ? undefined : whyUnjudgeable(view, this.traffic.recording);
    if (reason) this.reporter.stall(caseName, reason);
    return reason === undefined;
  }

  /** Whether a later step of the case failed as the circumstances changed, so that its sequence is not whole. */
  wasCutShortAfter({ exchange }: View): boolean {
    const { recording } = this.traffic;
    return recording.exchanges.some(
      (later) =>
        later.case === exchange.case &&
        later.id > exchange.id &&
        whyDoubtful(viewOf(later, recording.exchanges), recording) !== undefined,
    );
  }

  /** A refusal proves something only if the like of it was served. */
  proven(twin: View | undefined, caseName: string): boolean {
    const served = twin !== undefined && succeeded(twin);
    if (!served) this.reporter.stall(caseName, 'its well-formed twin was not served');
    return served;
  }
}

export function onBothSides(rules: RuleSet['rules'], ...checks: ((sides: Sides) => void)[]): RuleSet {
  return {
    rules,
    traffic(traffic, reporter) {
      const sides = new Sides(traffic, reporter);
      for (const check of checks) check(sides);
    },
  };
}

export const toolsIn = ({ result }: View): JsonObject[] => objectsOf(dig(result, 'tools'));
