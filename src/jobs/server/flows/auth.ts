import type { Answer } from '../../../model/case.ts';
import type { Header } from '../../../model/wire.ts';
import { bearerChallenge } from '../../../protocol/challenge.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import { CLIENT_INFO } from '../../../replay/compose.ts';
import { isLight, isQuick } from '../../../replay/discovered.ts';
import type { Facts } from '../../../replay/facts.ts';
import type { Flow } from '../../../replay/flow.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { toolRequest } from '../../../replay/requests.ts';
import { notApplicable, type RunState, someOf } from '../../../replay/run-state.ts';
import { expecting, type Identity, type Outgoing, type Sender } from '../../../replay/sender.ts';
import { actAs, credentialsOf, identityWith } from './identity.ts';

const UNAUTHORIZED: Answer = { status: 401 };
/** The three parts of a JWT, with "alg":"none". */
const UNSIGNED_JWT = 'eyJhbGciOiJub25lIn0.eyJzdWIiOiJtY3AtY29uZm9ybSJ9.c2ln';
const WELL_KNOWN = '/.well-known/oauth-protected-resource';

const anonymous = (run: RunState): Identity => identityWith(run, 'anonymous', []);
const bearer = (run: RunState, name: string, token: string): Identity =>
  identityWith(run, name, [['Authorization', `Bearer ${token}`]]);

function endpointOf({ options: { target } }: RunState): URL {
  return new URL(
    target.kind === 'http' ? target.url : `http://localhost${(target.kind === 'in-process' && target.path) || '/mcp'}`,
  );
}

/** Looks where the challenge points and at the well-known URIs, but only on the target's own origin. */
async function findMetadata(sender: Sender, challenged: View): Promise<void> {
  const endpoint = endpointOf(sender.run);
  const pointer = URL.parse(bearerChallenge(challenged.exchange.response?.headers)?.get('resource_metadata') ?? '');
  const isHere = pointer?.origin === endpoint.origin;
  if (pointer && !isHere) sender.observe('metadataElsewhere', pointer.origin);
  const paths = [
    ...(pointer && isHere ? [pointer.pathname + pointer.search] : []),
    WELL_KNOWN + endpoint.pathname.replace(/\/$/, ''),
    WELL_KNOWN,
  ];
  for (const path of new Set(paths)) {
    const headers = { Accept: 'application/json', 'Mcp-Session-Id': null };
    const { status, frames } = await sender.send({
      httpMethod: 'GET',
      path,
      headers,
      identity: anonymous(sender.run),
      label: 'resource metadata',
    });
    if (status === 200 && frames[0]?.value !== undefined) return;
  }
}

/** One request of each served method, with the exchange that shows it served. */
function servedRequests({ discovered }: RunState): Outgoing[] {
  const requests = discovered.representatives
    .filter(({ view }) => isQuick(view) && isLight(view))
    .map(({ request, view }): Outgoing => ({ request, twin: view, label: request.method }));
  if (discovered.era === 'modern') return requests;
  const params = { protocolVersion: NEWEST_LEGACY, capabilities: {}, clientInfo: CLIENT_INFO };
  const headers = { 'Mcp-Session-Id': null, 'MCP-Protocol-Version': null };
  return [
    { request: { method: 'initialize', params }, headers, twin: discovered.opening, label: 'initialize' },
    ...requests,
  ];
}

/** Requests that the server refuses without credentials, on a connection that never carried any. */
async function protectedRequests(sender: Sender, most: number): Promise<Outgoing[]> {
  if (credentialsOf(sender.run).length === 0) notApplicable('no credentials were given');
  const refused: Outgoing[] = [];
  for (const outgoing of servedRequests(sender.run)) {
    if (!(await sender.send({ ...outgoing, identity: anonymous(sender.run), unjudged: true })).result)
      refused.push(outgoing);
    if (refused.length === most) break;
  }
  return someOf(refused, 'the server asks for no credentials');
}

const firstProtected = async (sender: Sender): Promise<Outgoing> => (await protectedRequests(sender, 1))[0] as Outgoing;

const authFlow = (name: string, rule: string | undefined, play: Flow['play']): Flow => ({
  name,
  era: 'both',
  transport: 'http',
  rule,
  play,
});

type TokenKey = Extract<keyof NonNullable<Facts['auth']>, `${string}Token`>;
const tokenOf = ({ run }: Sender, key: TokenKey): string =>
  run.options.facts.auth?.[key] ?? notApplicable(`it needs auth.${key} in the config`);

function tokenFlow(name: string, rule: string, key: TokenKey, answer: Answer): Flow {
  return authFlow(name, rule, async (sender) => {
    const identity = bearer(sender.run, key, tokenOf(sender, key));
    await sender.send({ ...(await firstProtected(sender)), identity, expect: expecting(rule, answer) });
  });
}

function scopeFlow(name: string, rule: string, key: TokenKey, ...anyOf: Answer[]): Flow {
  return authFlow(name, rule, async (sender) => {
    const identity = bearer(sender.run, key, tokenOf(sender, key));
    const tool = sender.run.options.facts.auth?.scopedTool ?? notApplicable('it needs auth.scopedTool in the config');
    const request = toolRequest(sender.run, tool) ?? notApplicable(`${tool} cannot be called`);
    const twin = await sender.send({ request, label: 'with the usual token' });
    await actAs(sender, identity, (own) => own.send({ request, identity, twin, expect: expecting(rule, ...anyOf) }));
  });
}

/** All that can be tested of a server that lets us in nowhere. */
export const challengeFlow: Flow = authFlow('negative-no-credentials', undefined, async (sender) => {
  const { run } = sender;
  const expect = expecting('auth.missing-token-401', UNAUTHORIZED, {
    reply: 'result',
    because: 'the method may be public',
  });
  const requests = run.discovered.opening ? servedRequests(run) : [{ request: run.discovered.simplest }];
  let challenged: View | undefined;
  for (const outgoing of requests.slice(0, credentialsOf(run).length > 0 ? undefined : 1)) {
    const view = await sender.send({
      ...outgoing,
      identity: anonymous(run),
      expect: credentialsOf(run).length > 0 ? expect : undefined,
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
    const trials = requests.map((outgoing): [Outgoing, string] => [outgoing, `${INVENTED}invalid-token`]);
    for (const [outgoing, token] of [...trials, [requests[0], UNSIGNED_JWT] as [Outgoing, string]]) {
      const credentials = credentialsOf(run).map(
        ([name, value]): Header => [name, /^bearer /i.test(value) ? `Bearer ${token}` : token],
      );
      await sender.send({
        ...outgoing,
        identity: identityWith(run, 'invalid', credentials),
        expect: expecting('auth.invalid-token-401', UNAUTHORIZED),
      });
    }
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
  tokenFlow('negative-expired-token', 'auth.invalid-token-401', 'expiredToken', UNAUTHORIZED),
  tokenFlow('negative-foreign-audience', 'auth.audience', 'foreignAudienceToken', UNAUTHORIZED),
  tokenFlow('golden-audience-case', 'auth.uri-case-tolerated', 'upperCaseAudienceToken', { reply: 'result' }),
  authFlow('negative-token-in-query', 'auth.query-token-ignored', async (sender) => {
    const url = endpointOf(sender.run);
    url.searchParams.set('access_token', tokenOf(sender, 'disposableToken'));
    const expect = expecting('auth.query-token-ignored', { status: [400, 401] });
    await sender.send({
      ...(await firstProtected(sender)),
      path: url.pathname + url.search,
      identity: anonymous(sender.run),
      expect,
    });
  }),
  scopeFlow(
    'negative-insufficient-scope',
    'auth.insufficient-scope-403',
    'narrowToken',
    { status: 403 },
    { reply: 'refusal', severity: 'warning' },
    { reply: 'tool-error', severity: 'warning' },
  ),
  scopeFlow('golden-broader-scope', 'auth.scope-hierarchy', 'broaderToken', { reply: 'result' }),
];
