import type { Traffic } from '../../../judge/traffic.ts';
import { type JsonObject, objectsOf } from '../../../model/json.ts';
import { isListMethod } from '../../../protocol/constants.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import type { View } from '../../../protocol/view.ts';
import { isRetry, type Observed, TURNED_AWAY, topicOf } from '../observed.ts';

/** The requests that one call gives rise to: its pages, or its input rounds. */
export type Chain = [View, ...View[]];

/** One probe in one scenario. */
export interface Trial extends Observed {
  name: string;
  /** What the client sent to the endpoint, in order. */
  views: View[];
  /** What it asked of other paths. */
  elsewhere: View[];
  chains: Chain[];
}

export const lastOf = (chain: Chain): View => chain.at(-1) as View;

function continues(view: View, previous: View, { calls }: Observed): boolean {
  if (isListMethod(view.method))
    return typeof view.params.cursor === 'string' && view.params.cursor === nextCursor(previous);
  if (previous.result?.resultType !== 'input_required') return false;
  // A request without inputResponses or requestState is still a retry, unless the scenario repeats the call.
  return isRetry(view.params) || calls.filter((call) => topicOf(call) === topicOf(view)).length <= 1;
}

function chainsOf(views: View[], observed: Observed): Chain[] {
  const chains: Chain[] = [];
  for (const view of views) {
    if (view.method === undefined || view.id === undefined || view.exchange.label === TURNED_AWAY) continue;
    const open = chains.findLast(([first]) => topicOf(first) === topicOf(view));
    if (open && continues(view, lastOf(open), observed)) open.push(view);
    else chains.push([view]);
  }
  return chains;
}

const known = new WeakMap<Traffic, Trial[]>();

export function trialsOf(traffic: Traffic): Trial[] {
  const trials =
    known.get(traffic) ??
    traffic.cases.flatMap(({ name, observed }): Trial[] => {
      if (!observed || observed.deliveries || observed.oauth) return [];
      const all = traffic.all.filter(({ exchange }) => exchange.case === name);
      const views = all.filter(({ exchange }) => !exchange.link);
      const elsewhere = all.filter(({ exchange }) => exchange.link);
      return [{ ...(observed as Observed), name, views, elsewhere, chains: chainsOf(views, observed as Observed) }];
    });
  known.set(traffic, trials);
  return trials;
}

export const trialsOfProbe = (traffic: Traffic, probe: string): Trial[] =>
  trialsOf(traffic).filter((trial) => trial.probe === probe);

export const before = ({ views }: Trial, view: View): View[] => views.slice(0, views.indexOf(view));
export const after = ({ views }: Trial, view: View): View[] => views.slice(views.indexOf(view) + 1);

export function toolsIn(views: View[]): JsonObject[] {
  return views.flatMap(({ method, result }) => (method === 'tools/list' ? objectsOf(result?.tools) : []));
}

/** The latest definition of a tool that these replies gave the client. */
export function definitionIn(views: View[], name: unknown): JsonObject | undefined {
  return toolsIn(views).findLast((tool) => tool.name === name);
}
