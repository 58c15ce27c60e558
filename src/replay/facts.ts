import type { JsonObject } from '../model/json.ts';
import type { Header } from '../model/wire.ts';
import { isPem, type OAuthSettings, oauthSchema } from '../oauth/settings.ts';
import { anyObject, described, flag, listOf, mapOf, oneOf, positive, record, text } from '../yaml/schema.ts';

export interface ToolFacts {
  call?: boolean;
  arguments?: JsonObject;
  answers?: JsonObject;
  failingArguments?: JsonObject;
  otherArguments?: JsonObject;
  slow?: JsonObject;
  cancelWitness?: string;
  rateLimit?: number;
  changes?: ('tools' | 'prompts' | 'resources')[];
  endsSubscriptions?: boolean;
  protectedState?: boolean;
  stateLifetimeMs?: number;
  singleUse?: boolean;
  refPort?: number;
  upstreamPort?: number;
}

/** What the config may tell about a server that cannot be learnt from outside. `factProperties` describes each. */
export interface Facts {
  tools?: Record<string, ToolFacts>;
  prompts?: Record<string, { arguments?: JsonObject; answers?: JsonObject }>;
  resources?: string[];
  secondIdentity?: {
    headers: Record<string, string>;
    forbiddenTools?: string[];
    hiddenValues?: string[];
    ownsNoTasks?: boolean;
  };
  auth?: {
    oauth?: boolean;
    expiredToken?: string;
    foreignAudienceToken?: string;
    upperCaseAudienceToken?: string;
    disposableToken?: string;
    narrowToken?: string;
    broaderToken?: string;
    scopedTool?: string;
    upstreamCredentials?: string[];
  };
  oauth?: OAuthSettings;
  internalErrors?: { method: string; params?: JsonObject }[];
  outsideResources?: string[];
  forbiddenOrigin?: string;
  local?: boolean;
  secrets?: string[];
}

const port = { ...positive, maximum: 65535 };
const answers = described('Responses to its input requests, by key. Others are made up.', mapOf(anyObject));

const tool = record({
  call: described(
    'true: our cases may call it, with made-up arguments. false: never call it, even if it is read-only.',
    flag,
  ),
  arguments: described('Valid arguments, used instead of ones that we find.', anyObject),
  answers,
  failingArguments: described('Valid arguments with which the tool itself fails.', anyObject),
  otherArguments: described('Arguments to which the requestState of `arguments` must not apply.', anyObject),
  slow: described('Arguments with which it runs for a second or so, long enough to be cancelled.', anyObject),
  cancelWitness: described('A callable tool whose result changes when a slow call of this one is cancelled.', text),
  rateLimit: described('A number of calls in a row that the server must not serve in full.', {
    ...positive,
    maximum: 1000,
  }),
  changes: described('The lists that a call changes.', listOf(oneOf('tools', 'prompts', 'resources'))),
  endsSubscriptions: described('A call makes the server end its subscriptions.', flag),
  protectedState: described('Its requestState bears on authorization or business logic.', flag),
  stateLifetimeMs: described('How long its requestState stays valid.', { ...positive, maximum: 600_000 }),
  singleUse: described('Its requestState may be redeemed once.', flag),
  refPort: described('A loopback port named by a $ref in its schemas. The run listens there.', port),
  upstreamPort: described('A loopback port on which it calls an upstream API. The run listens there.', port),
});

export const factProperties: Record<string, JsonObject> = {
  tools: described(
    'Tools by name. Naming one lets your own cases call it; ours need call: true, or any fact about it.',
    mapOf(tool),
  ),
  prompts: described('Prompts by name.', mapOf(record({ arguments: mapOf(text), answers }))),
  resources: described('URIs to read besides the listed ones.', listOf(text)),
  secondIdentity: described(
    'Another, less privileged caller.',
    record(
      {
        headers: described('Its credentials. They replace those of the first identity.', mapOf(text)),
        forbiddenTools: described('Callable tools that it may not run.', listOf(text)),
        hiddenValues: described('Completion values that it may not see.', listOf(text)),
        ownsNoTasks: described("It may not reach the first identity's tasks.", flag),
      },
      ['headers'],
    ),
  ),
  auth: record({
    oauth: described('The server uses the MCP authorization framework.', flag),
    expiredToken: described('A token that has expired.', text),
    foreignAudienceToken: described('A valid token for another resource.', text),
    upperCaseAudienceToken: described('A valid token whose audience has an upper-case scheme or host.', text),
    disposableToken: described('A valid token that may be sent in a URL, where it can be logged.', text),
    narrowToken: described('A valid token without the scope that `scopedTool` needs.', text),
    broaderToken: described('A valid token with a scope that implies the one `scopedTool` needs.', text),
    scopedTool: described('A callable tool that needs a scope.', text),
    upstreamCredentials: described('Third-party credentials that the server holds and must not reveal.', listOf(text)),
  }),
  oauth: described('The authorization server, and how to obtain tokens from it.', oauthSchema),
  internalErrors: described(
    'Requests that make the server fail internally.',
    listOf(record({ method: text, params: anyObject }, ['method'])),
  ),
  outsideResources: described('URIs that climb out of the exposed folder to a harmless file.', listOf(text)),
  forbiddenOrigin: described('An Origin that the server must refuse.', text),
  local: described('The server is meant for this machine only.', flag),
  secrets: described('Values that must be in no log or elicitation URL, and in none of our output.', listOf(text)),
};

export function secretsIn({ auth = {}, oauth, secondIdentity, secrets = [] }: Facts): {
  values: string[];
  headers: Header[];
} {
  const tokens = Object.entries(auth).flatMap(([key, value]) => (key.endsWith('Token') ? [value as string] : []));
  const { clientSecret, privateKey = '' } = oauth ?? {};
  const client = [clientSecret ?? [], isPem(privateKey) ? privateKey : []].flat();
  return {
    values: [
      ...tokens,
      ...client,
      ...(auth.upstreamCredentials ?? []),
      ...(secondIdentity?.hiddenValues ?? []),
      ...secrets,
    ],
    headers: Object.entries(secondIdentity?.headers ?? {}),
  };
}

/** The facts that rules read from the recording. */
export function ruleInput({ auth, secondIdentity, secrets, forbiddenOrigin }: Facts): JsonObject {
  return {
    forbiddenOrigin,
    markers: secrets,
    hiddenValues: secondIdentity?.hiddenValues,
    upstreamCredentials: auth?.upstreamCredentials,
    oauth: auth?.oauth,
  };
}
