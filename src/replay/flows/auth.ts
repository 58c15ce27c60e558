import type { Answer } from '../../evidence/types.ts';
import { bearerChallenge } from '../../protocol/challenge.ts';
import { LEGACY_REVISIONS } from '../../protocol/constants.ts';
import type { Header } from '../../protocol/headers.ts';
import type { View } from '../../protocol/view.ts';
import { CLIENT_INFO } from '../compose.ts';
import type { Facts } from '../facts.ts';
import type { Flow } from '../flow.ts';
import { type Draft, expecting, type Identity, type Lane } from '../lane.ts';
import { isLight, isQuick } from '../offer.ts';
import { INVENTED } from '../permits.ts';
import { toolRequest } from '../requests.ts';
import { notApplicable, type Stage, someOf } from '../stage.ts';
import { actAs, credentialsOf, identityWith } from './identity.ts';

const UNAUTHORIZED: Answer = { status: 401 };
/** The three parts of a JWT, with "alg":"none". */
const UNSIGNED_JWT = 'eyJhbGciOiJub25lIn0.eyJzdWIiOiJtY3AtY29uZm9ybSJ9.c2ln';
const WELL_KNOWN = '/.well-known/oauth-protected-resource';

const anonymous = (stage: Stage): Identity => identityWith(stage, 'anonymous', []);
const bearer = (stage: Stage, name: string, token: string): Identity =>
  identityWith(stage, name, [['Authorization', `Bearer ${token}`]]);

function endpointOf({ options: { target } }: Stage): URL {
  return new URL(
    target.kind === 'http' ? target.url : `http://localhost${(target.kind === 'in-process' && target.path) || '/mcp'}`,
  );
}

/** Looks where the challenge points and at the well-known URIs, but only on the target's own origin. */
async function findMetadata(lane: Lane, challenged: View): Promise<void> {
  const endpoint = endpointOf(lane.stage);
  const pointer = URL.parse(bearerChallenge(challenged.exchange.response?.headers)?.get('resource_metadata') ?? '');
  const isHere = pointer?.origin === endpoint.origin;
  if (pointer && !isHere) lane.observe('metadataElsewhere', pointer.origin);
  const paths = [
    ...(pointer && isHere ? [pointer.pathname + pointer.search] : []),
    WELL_KNOWN + endpoint.pathname.replace(/\/$/, ''),
    WELL_KNOWN,
  ];
  for (const path of new Set(paths)) {
    const headers = { Accept: 'application/json', 'Mcp-Session-Id': null };
    const { status, frames } = await lane.send({
      httpMethod: 'GET',
      path,
      headers,
      identity: anonymous(lane.stage),
      label: 'resource metadata',
    });
    if (status === 200 && frames[0]?.value !== undefined) return;
  }
}

/** One request of each served method, with the exchange that shows it served. */
function servedDrafts({ offer }: Stage): Draft[] {
  const drafts = offer.representatives
    .filter(({ view }) => isQuick(view) && isLight(view))
    .map(({ request, view }): Draft => ({ request, twin: view, label: request.method }));
  if (offer.era === 'modern') return drafts;
  const params = { protocolVersion: LEGACY_REVISIONS[0], capabilities: {}, clientInfo: CLIENT_INFO };
  const headers = { 'Mcp-Session-Id': null, 'MCP-Protocol-Version': null };
  return [{ request: { method: 'initialize', params }, headers, twin: offer.opening, label: 'initialize' }, ...drafts];
}

/** Requests that the server refuses without credentials, on a connection that never carried any. */
async function protectedDrafts(lane: Lane, most: number): Promise<Draft[]> {
  if (credentialsOf(lane.stage).length === 0) notApplicable('no credentials were given');
  const refused: Draft[] = [];
  for (const draft of servedDrafts(lane.stage)) {
    if (!(await lane.send({ ...draft, identity: anonymous(lane.stage), unjudged: true })).result) refused.push(draft);
    if (refused.length === most) break;
  }
  return someOf(refused, 'the server asks for no credentials');
}

const firstProtected = async (lane: Lane): Promise<Draft> => (await protectedDrafts(lane, 1))[0] as Draft;

const authFlow = (name: string, rule: string | undefined, play: Flow['play']): Flow => ({
  name,
  era: 'both',
  transport: 'http',
  rule,
  play,
});

type TokenKey = Extract<keyof NonNullable<Facts['auth']>, `${string}Token`>;
const tokenOf = ({ stage }: Lane, key: TokenKey): string =>
  stage.options.facts.auth?.[key] ?? notApplicable(`it needs auth.${key} in the config`);

function tokenFlow(name: string, rule: string, key: TokenKey, answer: Answer): Flow {
  return authFlow(name, rule, async (lane) => {
    const identity = bearer(lane.stage, key, tokenOf(lane, key));
    await lane.send({ ...(await firstProtected(lane)), identity, expect: expecting(rule, answer) });
  });
}

function scopeFlow(name: string, rule: string, key: TokenKey, ...anyOf: Answer[]): Flow {
  return authFlow(name, rule, async (lane) => {
    const identity = bearer(lane.stage, key, tokenOf(lane, key));
    const tool = lane.stage.options.facts.auth?.scopedTool ?? notApplicable('it needs auth.scopedTool in the config');
    const request = toolRequest(lane.stage, tool) ?? notApplicable(`${tool} cannot be called`);
    const twin = await lane.send({ request, label: 'with the usual token' });
    await actAs(lane, identity, (own) => own.send({ request, identity, twin, expect: expecting(rule, ...anyOf) }));
  });
}

/** All that can be tested of a server that lets us in nowhere. */
export const challengeFlow: Flow = authFlow('negative-no-credentials', undefined, async (lane) => {
  const { stage } = lane;
  const expect = expecting('auth.missing-token-401', UNAUTHORIZED, {
    reply: 'result',
    because: 'the method may be public',
  });
  const drafts = stage.offer.opening ? servedDrafts(stage) : [{ request: stage.offer.simplest }];
  let challenged: View | undefined;
  for (const draft of drafts.slice(0, credentialsOf(stage).length > 0 ? undefined : 1)) {
    const view = await lane.send({
      ...draft,
      identity: anonymous(stage),
      expect: credentialsOf(stage).length > 0 ? expect : undefined,
    });
    const refused = view.status === 401 || view.status === 403 || (view.exchange.expect && !view.result);
    if (refused && challenged?.status !== 401) challenged = view;
  }
  if (challenged) await findMetadata(lane, challenged);
});

export const authFlows: Flow[] = [
  challengeFlow,
  authFlow('negative-invalid-token', 'auth.invalid-token-401', async (lane) => {
    const { stage } = lane;
    const drafts = await protectedDrafts(lane, Number.POSITIVE_INFINITY);
    const trials = drafts.map((draft): [Draft, string] => [draft, `${INVENTED}invalid-token`]);
    for (const [draft, token] of [...trials, [drafts[0], UNSIGNED_JWT] as [Draft, string]]) {
      const credentials = credentialsOf(stage).map(
        ([name, value]): Header => [name, /^bearer /i.test(value) ? `Bearer ${token}` : token],
      );
      await lane.send({
        ...draft,
        identity: identityWith(stage, 'invalid', credentials),
        expect: expecting('auth.invalid-token-401', UNAUTHORIZED),
      });
    }
  }),
  authFlow('negative-malformed-authorization', 'auth.malformed-400', async (lane) => {
    const draft = await firstProtected(lane);
    for (const value of ['Bearer', 'Bearer two words', `${INVENTED}scheme`]) {
      const identity = identityWith(lane.stage, 'malformed', [['Authorization', value]]);
      await lane.send({ ...draft, identity, expect: expecting('auth.malformed-400', { status: [400, 401] }) });
    }
  }),
  authFlow('negative-credentials-remembered', 'auth.every-request', async (lane) => {
    const first = await firstProtected(lane);
    // A legacy session must not stand in for the token that opened it.
    const listing = servedDrafts(lane.stage).findLast(({ label }) => label?.endsWith('/list'));
    const draft = first.label === 'initialize' ? (listing ?? notApplicable('the server serves no list')) : first;
    const twin = await lane.send(draft);
    await lane.send({
      ...draft,
      twin,
      identity: anonymous(lane.stage),
      expect: expecting('auth.every-request', { reply: 'refusal' }),
    });
  }),
  tokenFlow('negative-expired-token', 'auth.invalid-token-401', 'expiredToken', UNAUTHORIZED),
  tokenFlow('negative-foreign-audience', 'auth.audience', 'foreignAudienceToken', UNAUTHORIZED),
  tokenFlow('golden-audience-case', 'auth.uri-case-tolerated', 'upperCaseAudienceToken', { reply: 'result' }),
  authFlow('negative-token-in-query', 'auth.query-token-ignored', async (lane) => {
    const url = endpointOf(lane.stage);
    url.searchParams.set('access_token', tokenOf(lane, 'disposableToken'));
    const expect = expecting('auth.query-token-ignored', { status: [400, 401] });
    await lane.send({
      ...(await firstProtected(lane)),
      path: url.pathname + url.search,
      identity: anonymous(lane.stage),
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
