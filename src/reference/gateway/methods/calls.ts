import { randomUUID } from 'node:crypto';
import { dig, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { invalidParams } from '../../front/errors.ts';
import { pinOf } from '../admit.ts';
import { BackendError } from '../errors.ts';
import type { Call, Route } from '../parts.ts';
import { notFound, permittedRoute, withPublicUris } from '../route.ts';
import { forward } from './forward.ts';
import { offerOf, UNCACHED } from './lists.ts';
import { sealTask } from './tasks.ts';

const DEFAULT_ROUND_LIFETIME_MS = 600_000;

/** What a public `requestState` holds. `state` is the backend's own. */
type Round = { id: string; number: number; expires: number; state?: Json };

export async function callTool(call: Call): Promise<JsonObject> {
  const { params, parts, caller } = call;
  const route = permittedRoute(call, 'tools', params.name, params.arguments);
  const round = resumeRound(call, route);
  // Only tools that exist get a counter.
  if (pinOf(route.backend, route.name)) parts.limit(caller, route.publicName);
  const tool = (await call.descriptors.current(call, route.backend)).find(({ name }) => name === route.name);
  if (!tool) throw notFound(route, 'the backend offers no usable descriptor that matches a pin');
  const result = await playRound(call, route, round, { name: route.name, arguments: params.arguments }, tool);
  return result.resultType === 'task' ? sealTask(call, route, result) : result;
}

export async function getPrompt(call: Call): Promise<JsonObject> {
  const route = permittedRoute(call, 'prompts', call.params.name, call.params.arguments);
  const round = resumeRound(call, route);
  await requireOffer(call, route);
  return playRound(call, route, round, { name: route.name, arguments: call.params.arguments });
}

export async function readResource(call: Call): Promise<JsonObject> {
  const route = permittedRoute(call, 'resources', call.params.uri);
  const round = resumeRound(call, route);
  await requireOffer(call, route);
  const result = await playRound(call, route, round, { uri: route.name }).catch((error) => {
    if (!(error instanceof BackendError) || dig(error.data, 'uri') === undefined) throw error;
    throw new BackendError(error.code, error.message, { ...(error.data as JsonObject), uri: route.publicName });
  });
  return result.resultType === 'input_required' ? result : { ...result, ...UNCACHED };
}

async function requireOffer(call: Call, route: Route): Promise<void> {
  if (!isObject((await offerOf(call, route.backend))[route.kind]))
    throw notFound(route, `the backend offers no ${route.kind}`);
}

/** A state opens only for the request that it was issued for. */
function purposeOf({ method, params }: Call, { publicName }: Route): Json {
  return [method, publicName, params.arguments ?? {}];
}

function resumeRound(call: Call, route: Route): Round | undefined {
  const { requestState, inputResponses } = call.params;
  if (inputResponses !== undefined && !isObject(inputResponses))
    throw invalidParams('inputResponses must be an object');
  if (requestState === undefined) return undefined;
  const opened =
    typeof requestState === 'string' && call.parts.unseal(requestState, call.caller, purposeOf(call, route));
  if (!opened) throw invalidParams('requestState was not issued for this request');
  const round = opened as Round;
  call.decision.round = { id: round.id, number: round.number + 1 };
  if (round.expires <= Date.now()) throw invalidParams('requestState has expired');
  return round;
}

async function playRound(
  call: Call,
  route: Route,
  last: Round | undefined,
  params: JsonObject,
  tool?: JsonObject,
): Promise<JsonObject> {
  const answers = { inputResponses: call.params.inputResponses, requestState: last?.state };
  const result = await forward(call, route.backend, { ...params, ...answers }, tool);
  if (result.resultType !== 'input_required') return withPublicUris(call, route.backend, result);
  call.decision.round ??= { id: randomUUID(), number: 1 };
  const expires = Date.now() + (call.config.roundLifetimeMs ?? DEFAULT_ROUND_LIFETIME_MS);
  const round: Round = { ...call.decision.round, expires, state: result.requestState };
  return { ...result, requestState: call.parts.seal(round, call.caller, purposeOf(call, route)) };
}
