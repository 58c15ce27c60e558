import { arrayOf, childPath, isObject, type Json, type JsonObject, jsonText, objectsOf } from '../../../model/json.ts';
import { isListMethod, LISTS, type ListMethod } from '../../../protocol/constants.ts';
import { type Change, compare, memberOf, nameIn } from '../compare.ts';
import { type Call, type Output, topicOf } from '../observed.ts';
import { type Meaning, mayWithhold, meaningOf } from './meaning.ts';
import { type Chain, lastOf, type Trial } from './trials.ts';

/** A call, what the server said to it, and what the caller was given. */
export interface CallOutcome {
  call: Call;
  /** Undefined when the caller got an error. */
  given: Json | undefined;
  /** The caller was told that the call failed, by an error or by `isError`. */
  failed: boolean;
  /** Absent when the client sent no request for it. */
  chain?: Chain;
  meaning?: Meaning;
  /** An earlier call was given the same reply. */
  cached: boolean;
  changes: Change[];
}

/** The items of a list that a caller was given, which may be a bare array. */
export function itemsGiven(method: ListMethod, given: Json | undefined): Json[] {
  return arrayOf(Array.isArray(given) ? given : memberOf(given, LISTS[method].member));
}

/** Items are paired by name, so that one withheld tool does not shift all that follow. */
function compareList(method: ListMethod, wire: JsonObject, given: Json): Change[] {
  const { member, key } = LISTS[method];
  const path = childPath('result', member);
  const spare = [...itemsGiven(method, given)];
  const ofItems = objectsOf(wire[member]).flatMap((item, index): Change[] => {
    const position = spare.findIndex((candidate) => memberOf(candidate, key) === item[key]);
    if (position >= 0) return compare(item, spare.splice(position, 1)[0] as Json, childPath(path, index));
    const meaning = method === 'tools/list' && mayWithhold(item) ? 'bookkeeping' : 'semantic';
    return [{ path: childPath(path, index), kind: 'dropped', meaning, wire: item[key] }];
  });
  const rest = isObject(given) ? { ...given, [nameIn(given, member) ?? member]: [] } : { [member]: [] };
  return [
    ...compare({ ...wire, [member]: [] }, rest),
    ...ofItems,
    ...spare.map((item): Change => ({ path, kind: 'synthesised', meaning: 'semantic', given: item })),
  ];
}

/** Whether the caller can tell that the result is unfinished, and has what it takes to go on. */
export function staysUnfinished(wire: JsonObject, given: Json | undefined): boolean {
  const kept = (key: string): boolean =>
    wire[key] === undefined ||
    (isObject(wire[key]) ? isObject(memberOf(given, key)) : memberOf(given, key) === wire[key]);
  if (wire.resultType === 'task') return jsonText(given ?? null).includes(jsonText(wire.taskId ?? wire));
  const looksFinished = ['content', 'contents', 'messages'].some((key) => Array.isArray(memberOf(given, key)));
  return kept('requestState') && kept('inputRequests') && (kept('resultType') || !looksFinished);
}

function changesOf({ method }: Call, meaning: Meaning, given: Json | undefined, failed: boolean): Change[] {
  const whole = (path: string, kind: Change['kind'], lost: boolean): Change[] => [
    { path, kind, meaning: lost ? 'semantic' : 'bookkeeping', given },
  ];
  if (!('value' in meaning)) {
    if (meaning.state === 'error') return whole('error', failed ? 'lifted' : 'dropped', !failed);
    return failed ? [] : whole('result', 'synthesised', true);
  }
  const { state, value } = meaning;
  // A client may have good reason to refuse a result, so results.ts decides whether that is a fault.
  if (given === undefined || (failed && state !== 'complete')) return whole('result', 'lifted', false);
  if (state === 'complete') return isListMethod(method) ? compareList(method, value, given) : compare(value, given);
  const changes = compare(value, given);
  if (state === 'unknown-type' ? memberOf(given, 'resultType') === value.resultType : staysUnfinished(value, given))
    return changes.map((change) => ({
      ...change,
      meaning: change.meaning === 'semantic' ? 'bookkeeping' : change.meaning,
    }));
  return changes.map((change) => (change.path === 'result.resultType' ? { ...change, meaning: 'semantic' } : change));
}

export const losses = (changes: Change[]): Change[] => changes.filter(({ meaning }) => meaning === 'semantic');

function deliver(call: Call, output: Output, trial: Trial, taken: Set<Chain>): CallOutcome {
  const given = 'result' in output ? output.result : undefined;
  const failed = given === undefined || memberOf(given, 'isError') === true;
  const candidates = trial.chains
    .filter(([first]) => topicOf(first) === topicOf(call))
    .map((chain): CallOutcome & { chain: Chain } => {
      const meaning = meaningOf(chain, trial);
      const changes = changesOf(call, meaning, given, failed);
      return { call, given, failed, chain, meaning, changes, cached: taken.has(chain) };
    });
  // A client may list, retry and cache as it likes, so the call is paired with the reply that explains it best.
  const repeated = trial.calls.filter((other) => topicOf(other) === topicOf(call)).length > 1;
  const cost = ({ changes, cached }: CallOutcome): number => 2 * losses(changes).length + Number(cached);
  const [best] = (repeated ? candidates : candidates.reverse())
    .filter(({ cached }) => !cached || given !== undefined)
    .sort((a, b) => cost(a) - cost(b));
  if (!best) return { call, given, failed, cached: false, changes: [] };
  taken.add(best.chain);
  return best;
}

const known = new WeakMap<Trial, CallOutcome[]>();

export function outcomesOf(trial: Trial): CallOutcome[] {
  const taken = new Set<Chain>();
  const outcomes =
    known.get(trial) ??
    (trial.outputs ?? [])
      .map((output, index) => deliver(trial.calls[index] as Call, output, trial, taken))
      .filter(({ chain }) => !chain || !lastOf(chain).exchange.response?.clipped);
  known.set(trial, outcomes);
  return outcomes;
}
