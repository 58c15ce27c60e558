import { isDeepStrictEqual } from 'node:util';
import type { Era } from '../../../model/case.ts';
import type { Ending, WireRequest, WireResponse } from '../../../model/wire.ts';
import { isListMethod, MetaKey } from '../../../protocol/constants.ts';
import { type Reading, readTrip } from '../../../protocol/view.ts';
import { TURNED_AWAY, topicOf } from '../observed.ts';
import type { Scenario, Step } from '../scenario.ts';
import { adapt } from './adapt.ts';
import { bare, stockRefusal, stockReply } from './stock.ts';

/** What the server is to do about one request, and what the request was. */
export interface Cue {
  era: Era;
  revision?: string;
  label?: string;
  link?: string;
  response?: WireResponse;
  end?: Ending;
  chunkBytes?: number;
}

interface Line {
  step: Step;
  recorded: Reading;
  played: boolean;
}

const invitesAnother = ({ method, result }: Reading): boolean =>
  result?.resultType === 'input_required' ||
  (method === 'tasks/get' && (result?.status === 'working' || result?.status === 'input_required'));

/** Chooses the replies of one scenario for one client. It never refuses a request for being malformed. */
export class Script {
  readonly #lines: Line[];
  #triedLegacy = false;
  #revision?: string;

  constructor(readonly scenario: Scenario) {
    this.#lines = scenario.steps.map((step) => ({ step, recorded: readTrip(step), played: false }));
  }

  cue(request: WireRequest, origin: string): Cue {
    const { scenario } = this;
    if (request.path?.split('?')[0]?.replace(/\/$/, '') !== scenario.endpoint)
      return { era: scenario.era, link: 'elsewhere', response: bare(404) };
    const asked = readTrip({ request, end: 'complete', sentAt: 0, endedAt: 0 });
    const era = this.#eraOf(asked);
    const isCall = asked.method !== undefined && !asked.method.startsWith('notifications/');

    // A server that refuses discovery refuses a client that skips it in the same words.
    const discovery = era === 'modern' && isCall ? this.#next('server/discover', {}) : undefined;
    const gate = discovery?.recorded.result ? undefined : discovery;
    const turnedAway = gate !== undefined || (isCall && era !== scenario.era);
    const line = turnedAway ? gate : isCall ? this.#next(topicOf(asked), asked.params) : undefined;
    if (line) line.played = true;
    const { response, end, chunkBytes } = line?.step ?? {
      response: (turnedAway ? stockRefusal : stockReply)(asked, scenario),
    };
    const reply = line && response ? adapt(response, line.recorded, asked, origin) : response;

    if (asked.method === 'initialize') {
      this.#triedLegacy = true;
      const agreed = readTrip({ request, response: reply, end: 'complete', sentAt: 0, endedAt: 0 }).result;
      if (agreed) this.#revision = String(agreed.protocolVersion);
    }
    const revision = era === 'legacy' ? this.#revision : undefined;
    return { era, revision, label: turnedAway ? TURNED_AWAY : undefined, response: reply, end, chunkBytes };
  }

  #eraOf({ method, meta, sent }: Reading): Era {
    if (method === 'initialize') return 'legacy';
    if (method === 'server/discover' || meta[MetaKey.version] !== undefined) return 'modern';
    return this.#revision !== undefined || (this.#triedLegacy && sent !== 'request') ? 'legacy' : 'modern';
  }

  /** Steps about one topic are played in order, and the last one repeats unless that would never end. */
  #next(topic: string, params: Reading['params']): Line | undefined {
    const about = this.#lines.filter(
      ({ recorded }) => topicOf(recorded) === topic && recorded.params.cursor === (params.cursor ?? undefined),
    );
    const alike = about.filter(({ recorded }) =>
      isDeepStrictEqual(recorded.params.arguments ?? {}, params.arguments ?? {}),
    );
    const lines = alike.length > 0 ? alike : about;
    const [previous, next] = [lines.findLast(({ played }) => played), lines.find(({ played }) => !played)];
    if (!previous) return next;
    if (!next) return invitesAnother(previous.recorded) ? undefined : previous;
    // Clients list whenever they like, so a list changes only after the calls that come before the change.
    const between = this.#lines.slice(this.#lines.indexOf(previous), this.#lines.indexOf(next));
    const pending = between.some(({ played, recorded }) => !played && recorded.method === 'tools/call');
    return isListMethod(topic) && pending ? previous : next;
  }
}
