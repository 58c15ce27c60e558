import type { Check, Reporter, RuleSet } from '../../../judge/define.ts';
import { dig, parseJson } from '../../../model/json.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { bodyOf, coversPath, issuerMetadataUrls, resourceMetadataUrls, Step, webUrl } from '../../../protocol/oauth.ts';
import { has } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import {
  CLIENT_DOCUMENT,
  hasForeignResponse,
  Link,
  Mistake,
  REGISTERED,
  scopesIn,
  Tool,
  WRITE_SCOPE,
} from '../oauth/setup.ts';
import type { Observed } from '../observed.ts';
import { oauthRules } from './oauth-rules.ts';

/** The specification's "a few times". */
const FEW = 5;

/** One probe in one OAuth scenario. */
type SignIn = NonNullable<Observed['oauth']> & {
  name: string;
  views: View[];
  /** The requests with any of these labels. */
  labelled(...labels: string[]): View[];
  reporter: Reporter;
  /** For what the client left undone. It points at the first challenge. */
  check: Check;
  first: View;
};

const urlOf = ({ exchange }: View): URL | null => URL.parse(exchange.request.path ?? '', 'http://host');
const paramOf = (view: View, name: string): string | undefined =>
  urlOf(view)?.searchParams.get(name) ?? new URLSearchParams(view.exchange.request.body).get(name) ?? undefined;
const callsOf = ({ views }: SignIn, tool: string): View[] => views.filter(({ params }) => params.name === tool);
const isServed = ({ result }: View): boolean => result !== undefined;
const isAfter = (other: View | undefined) => (view: View) => view.exchange.id > (other?.exchange.id ?? Infinity);

/** The rule that each refusal of the authorization server shows to be broken, and the step that shows it kept. */
const MISTAKES = [
  ['client.oauth-pkce', Mistake.verifier, Step.code],
  ['client.oauth-client-auth', Mistake.clientAuth, Step.code],
  ['client.oauth-redirect-registered', Mistake.redirect, Step.authorization],
  ['client.oauth-refresh-rotated', Mistake.spentRefresh, Step.refresh],
] as const;

function checkRequests({ resource, labelled, reporter }: SignIn): void {
  for (const [rule, mistake, step] of MISTAKES) {
    for (const view of labelled(mistake, step))
      reporter.on(view)(rule, view.exchange.label === step, `the authorization server refused it: ${mistake}`);
  }
  for (const view of labelled(Step.registration)) {
    const actual = dig(parseJson(view.exchange.request.body), 'application_type');
    const isStated = actual === 'native' || actual === 'web';
    reporter.on(view)('client.oauth-application-type', isStated, { message: 'it is neither native nor web', actual });
  }
  for (const view of labelled(Step.authorization)) {
    const [check, actual] = [reporter.on(view), paramOf(view, 'code_challenge_method')];
    const isProtected = actual === 'S256' && paramOf(view, 'code_challenge') !== undefined;
    check('client.oauth-pkce', isProtected, { message: 'the authorization request has no S256 challenge', actual });
  }
  const endpoint = new URL(resource);
  for (const view of labelled(Step.authorization, Step.code, Step.refresh)) {
    const actual = paramOf(view, 'resource');
    const named = webUrl(actual);
    const isOurs = named?.origin === endpoint.origin && !named.hash && coversPath(named, endpoint);
    const subject = view.exchange.label;
    reporter.on(view)('client.oauth-resource', isOurs, {
      message: 'resource does not name the server',
      subject,
      actual,
    });
  }
}

function checkTokens({ views, labelled, reporter }: SignIn): void {
  const tokens = labelled(Step.code, Step.refresh).flatMap(({ exchange }) => {
    const token = bodyOf(exchange)?.access_token;
    return typeof token === 'string' ? [{ token, after: exchange.id }] : [];
  });
  for (const view of views) {
    const { id, link, request } = view.exchange;
    const holdsToken = (text = ''): boolean => tokens.some(({ token, after }) => after < id && text.includes(token));
    if (!tokens.some(({ after }) => after < id)) continue;
    const check = reporter.on(view);
    check('client.token-not-in-query', !holdsToken(request.path), 'the URL holds the access token');
    const sent = [request.body, ...request.headers.flat()].join();
    if (link === Link.issuer)
      check('client.token-own-origin', !holdsToken(sent), 'another origin got the access token');
    // A client that is signing in again may have put its token away.
    const isSigningIn = views.some(
      (other) => other.exchange.id < id && other.exchange.id > (tokens[0]?.after ?? 0) && other.status === 401,
    );
    if (link || isSigningIn) continue;
    const hasBearer = /^bearer /i.test(headerValue(request.headers, 'authorization') ?? '');
    check('client.token-in-header', hasBearer, 'the request lacks the token that the client was given');
  }
}

/** Whether the client asked for these URLs in their order, as far as it asked. */
function keepsOrder({ views }: SignIn, link: string, urls: URL[]): boolean {
  const paths = urls.map(({ pathname }) => pathname);
  const asked = views.filter(({ exchange }) => exchange.link === link).map((view) => urlOf(view)?.pathname ?? '');
  return [...new Set(asked)].filter((path) => paths.includes(path)).every((path, index) => path === paths[index]);
}

/** Returns whether the client found both documents. */
function checkDiscovery(signIn: SignIn): boolean {
  const { setup, resource, issuer, labelled, check, first } = signIn;
  const [ofResource, ofIssuer] = ['client.oauth-resource-metadata', 'client.oauth-issuer-metadata'];
  const found = labelled(Step.resourceMetadata).length > 0;
  if (!setup.pointer && !has(first.revision, 'wellKnownResource')) return false;
  if (!check(ofResource, found, { message: 'the client never asked for it', expected: setup.resourceMetadata }))
    return false;
  if (!setup.pointer)
    check(
      ofResource,
      keepsOrder(signIn, Link.resource, resourceMetadataUrls(new URL(resource))),
      'it tried the root first',
    );
  if (setup.flaw === 'other resource') return true;
  const urls = issuerMetadataUrls(new URL(issuer));
  const expected = urls[setup.route]?.pathname;
  if (
    !check(ofIssuer, labelled(Step.issuerMetadata).length > 0, { message: 'the client never asked for it', expected })
  )
    return false;
  check(ofIssuer, keepsOrder(signIn, Link.issuer, urls), 'it tried the URLs in another order');
  return true;
}

function checkChoices({ setup, labelled, reporter }: SignIn): void {
  const [view] = labelled(Step.authorization);
  if (!view) return;
  const check = reporter.on(view);
  const wanted = setup.challengeScope === undefined ? (setup.scopesSupported ?? []) : scopesIn(setup.challengeScope);
  const actual = paramOf(view, 'scope');
  const asked = scopesIn(actual).filter((scope) => !(scope === 'offline_access' && setup.refreshTokens));
  check('client.oauth-scope', asked.toSorted().join() === wanted.toSorted().join(), {
    message: 'the client asked for other scopes',
    expected: wanted.join(' ') || 'no scope',
    actual,
  });
  if (!setup.given) return;
  // A client with a metadata document of its own need not take ours.
  const expected = setup.given === 'document' ? CLIENT_DOCUMENT : REGISTERED.clientId;
  const message = 'the client registered, though its probe was given an identity';
  check('client.oauth-client-choice', labelled(Step.registration).length === 0, { message, expected });
}

/** Judges a scenario in which the client is to stop. Returns false if it is not one. */
function checkRefusal({ setup, labelled, reporter, check, name }: SignIn): boolean {
  const [asked] = labelled(Step.authorization);
  const [redeemed] = labelled(Step.code, Mistake.verifier, Mistake.clientAuth);
  const stops = (rule: string, next: View | undefined, message: string): true => {
    (next ? reporter.on(next) : check)(rule, !next, message);
    return true;
  };
  const wentOn = 'the client went on to ask for authorization';
  if (setup.flaw === 'other resource') return stops('client.oauth-resource-match', asked, wentOn);
  if (setup.flaw === 'other issuer') return stops('client.oauth-issuer-match', asked, wentOn);
  if (setup.flaw === 'no PKCE') return stops('client.oauth-pkce-offered', asked, wentOn);
  if (!hasForeignResponse(setup)) return false;
  if (!asked) reporter.stall(name, 'the client did not ask for authorization');
  else if (setup.flaw) stops('client.oauth-state', redeemed, 'the client used a code that came with another state');
  else stops('client.oauth-iss', redeemed, `the client used a code whose iss was ${setup.iss}`);
  return true;
}

function checkLater(signIn: SignIn): void {
  const { labelled, reporter } = signIn;
  const [expiring, writing, forbidden, moving] = [Tool.expire, Tool.write, Tool.forbidden, Tool.move].map((tool) =>
    callsOf(signIn, tool),
  ) as [View[], View[], View[], View[]];
  const authorizationsAfter = ([refused]: View[]): View[] => labelled(Step.authorization).filter(isAfter(refused));
  if (expiring[0])
    reporter.on(expiring[0])('client.oauth-renewal', expiring.some(isServed), 'the call was not sent with a new token');
  if (writing[0]?.status === 403) {
    const check = reporter.on(writing[0]);
    const [earlier, wider] = [labelled(Step.authorization)[0], authorizationsAfter(writing)[0]];
    const [had, actual] = [earlier, wider].map((view) => view && paramOf(view, 'scope'));
    const expected = [...scopesIn(had).filter((scope) => scope !== 'offline_access'), WRITE_SCOPE];
    const isUnion = !writing[0].modern || expected.every((scope) => scopesIn(actual).includes(scope));
    if (check('client.oauth-step-up', writing.some(isServed), 'the call was not sent again with the wider scope'))
      check('client.oauth-step-up', isUnion, {
        message: 'earlier scopes were lost',
        expected: expected.join(' '),
        actual,
      });
  }
  if (forbidden[0]) {
    const isBounded = authorizationsAfter(forbidden).length <= FEW;
    reporter.on(forbidden[0])('client.oauth-retry-limit', isBounded, `it asked more than ${FEW} times`);
  }
  if (moving[0]) {
    const [reused] = labelled(Mistake.otherIssuer);
    const check = reporter.on(reused ?? moving[0]);
    if (check('client.oauth-issuer-binding', !reused, 'the new issuer got credentials of the former one')) {
      // To report an error is the safe way to miss the change.
      const message = 'the client did not sign in at the new issuer';
      check('client.oauth-issuer-binding', moving.some(isServed), { message, severity: 'warning' });
    }
  }
}

function checkSignIn(signIn: SignIn): void {
  const { name, setup, views, labelled, reporter, check } = signIn;
  if (setup.flaw !== 'other resource') checkRequests(signIn);
  checkTokens(signIn);
  if (!checkDiscovery(signIn) || checkRefusal(signIn)) return;
  checkChoices(signIn);
  checkLater(signIn);
  if (views.some((view) => !view.exchange.link && isServed(view))) return;
  const asked = labelled(Step.authorization).length > 0;
  if (asked && setup.iss === 'absent' && labelled(Step.code, Mistake.clientAuth).length === 0)
    check('client.oauth-iss', false, 'the client refused a response without iss, which the issuer had not announced');
  // A client need not be able to keep a secret.
  else if (asked || setup.clientAuth === 'none') reporter.stall(name, 'the client did not finish signing in');
}

export const oauth: RuleSet = {
  rules: oauthRules,
  traffic(traffic, reporter) {
    for (const { name, observed, stopped } of traffic.cases) {
      const recorded = (observed as Observed | undefined)?.oauth;
      if (!recorded || stopped?.outcome === 'not-applicable') continue;
      const views = traffic.all.filter(({ exchange }) => exchange.case === name);
      const first = views.find(({ status }) => status === 401);
      if (!first) continue;
      const labelled = (...labels: string[]) => views.filter(({ exchange }) => labels.includes(exchange.label ?? ''));
      checkSignIn({ ...recorded, name, views, labelled, reporter, first, check: reporter.on(first) });
    }
  },
};
