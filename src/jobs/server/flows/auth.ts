import type { Answer } from '../../../model/case.ts';
import { bearerChallenge } from '../../../protocol/challenge.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import type { View } from '../../../protocol/view.ts';
import { endpointOf, protectionAfter } from '../../../replay/chain.ts';
import type { Flow } from '../../../replay/flow.ts';
import {
  anonymous,
  badToken,
  credentialsOf,
  firstProtected,
  identityWith,
  obtainToken,
  protectedRequests,
  servedRequests,
} from '../../../replay/identities.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { notApplicable, type RunState } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';

const UNAUTHORIZED: Answer = { status: 401 };
/** The three parts of a JWT, with "alg":"none". */
const UNSIGNED_JWT = 'eyJhbGciOiJub25lIn0.eyJzdWIiOiJtY3AtY29uZm9ybSJ9.c2ln';

/** The endpoint's path and query without the key, if that is where the user's only credential is. */
function pathWithoutKey(run: RunState): string | undefined {
  const url = endpointOf(run);
  const pairs = url.search.slice(1).split('&');
  const others = pairs.filter((pair) => !/^key=/i.test(pair) && !isCredentialName(pair.split('=')[0] as string));
  if (others.length === pairs.length || credentialsOf(run).length > 0) return undefined;
  url.search = others.join('&');
  return url.pathname + url.search;
}

/** Follows the challenge to the resource metadata, and notes what the rules need to judge it. */
async function findMetadata(sender: Sender, { exchange }: View): Promise<void> {
  const { run } = sender;
  const { origin, pathname } = endpointOf(run);
  const pointer = bearerChallenge(exchange.response?.headers)?.get('resource_metadata');
  sender.observe('endpoint', origin + pathname);
  if (pointer !== undefined) sender.observe('metadataPointer', pointer);
  run.protection = await protectionAfter(sender, exchange);
  if (run.protection.elsewhere) sender.observe('metadataElsewhere', run.protection.elsewhere);
}

const authFlow = (name: string, rule: string | undefined, play: Flow['play']): Flow => ({
  name,
  era: 'both',
  transport: 'http',
  rule,
  play,
});

/** Also played when the server answers 401 to the very first request, since it needs nothing to be served. */
export const challengeFlow: Flow = authFlow('negative-no-credentials', undefined, async (sender) => {
  const { run } = sender;
  const path = pathWithoutKey(run);
  // No clause says how to refuse a URL that lacks its key.
  const refusal: Answer = path ? { reply: 'refusal' } : UNAUTHORIZED;
  const expect = expecting('auth.missing-token-401', refusal, {
    reply: 'result',
    because: 'the method may be public',
  });
  const requests = run.discovered.opening ? servedRequests(run) : [{ request: run.discovered.simplest }];
  const { auth = {} } = run.options.facts;
  const isConfigured = auth.oauth === true || Object.keys(auth).some((key) => key.endsWith('Token'));
  // A header that we do not know may be a credential, which the anonymous caller would send too.
  const isProtected =
    path !== undefined || credentialsOf(run).length > 0 || (isConfigured && run.options.headers.length === 0);
  if (isConfigured) sender.observe('configuredAsProtected', true);
  let challenged: View | undefined;
  for (const outgoing of requests.slice(0, isProtected ? undefined : 1)) {
    const view = await sender.send({
      ...outgoing,
      path,
      identity: anonymous(run),
      expect: isProtected ? expect : undefined,
    });
    const refused = view.status === 401 || view.status === 403 || (view.exchange.expect && !view.result);
    if (refused && challenged?.status !== 401) challenged = view;
  }
  if (challenged) await findMetadata(sender, challenged);
});

export const authFlows: Flow[] = [
  challengeFlow,
  authFlow('negative-invalid-token', 'auth.invalid-token-401', async (sender) => {
    const { run } = sender;
    const requests = await protectedRequests(sender, Number.POSITIVE_INFINITY);
    const expect = expecting('auth.invalid-token-401', UNAUTHORIZED);
    for (const outgoing of requests) await sender.send({ ...outgoing, identity: badToken(run), expect });
    await sender.send({ ...requests[0], identity: badToken(run, UNSIGNED_JWT), expect });
  }),
  authFlow('negative-malformed-authorization', 'auth.malformed-400', async (sender) => {
    const outgoing = await firstProtected(sender);
    for (const value of ['Bearer', 'Bearer two words', `${INVENTED}scheme`]) {
      const identity = identityWith(sender.run, 'malformed', [['Authorization', value]]);
      await sender.send({ ...outgoing, identity, expect: expecting('auth.malformed-400', { status: [400, 401] }) });
    }
  }),
  authFlow('negative-credentials-remembered', 'auth.every-request', async (sender) => {
    const first = await firstProtected(sender);
    // A legacy session must not stand in for the token that opened it.
    const listing = servedRequests(sender.run).findLast(({ label }) => label?.endsWith('/list'));
    const outgoing = first.label === 'initialize' ? (listing ?? notApplicable('the server serves no list')) : first;
    const twin = await sender.send(outgoing);
    await sender.send({
      ...outgoing,
      twin,
      identity: anonymous(sender.run),
      expect: expecting('auth.every-request', { reply: 'refusal' }),
    });
  }),
  authFlow('negative-token-in-query', 'auth.query-token-ignored', async (sender) => {
    const url = endpointOf(sender.run);
    const { run } = sender;
    // A token in a URL may be logged, so one of our own is put there only on this machine.
    if (isLoopbackUrl(url.href)) await obtainToken(run, 'disposableToken');
    const token = run.options.facts.auth?.disposableToken ?? run.obtained.get('disposableToken')?.token.accessToken;
    url.searchParams.set('access_token', token ?? notApplicable('it needs auth.disposableToken in the config'));
    const expect = expecting('auth.query-token-ignored', { status: [400, 401] });
    await sender.send({
      ...(await firstProtected(sender)),
      path: url.pathname + url.search,
      identity: anonymous(sender.run),
      expect,
    });
  }),
];

/** Whether a case, coded or in YAML, is a built-in one about the credentials that the server asks for. */
export const isAuthCase = (flow: Flow): boolean =>
  flow === challengeFlow || (flow.phase !== 'disturb' && flow.rule?.startsWith('auth.') === true);
