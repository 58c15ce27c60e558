import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, dig, isNumber, type JsonObject, objectsOf } from '../../../model/json.ts';
import { headerValue, headerValues, mediaType } from '../../../protocol/headers.ts';
import { bodyOf, FOREIGN_ORIGIN, isOutage, redirectOf, Step } from '../../../protocol/oauth.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import { stepsOf } from './issuer.ts';

const AUTH = 'basic/authorization/index';
const OAUTH = `${AUTH}#overview`;
const RESPONSES = `${AUTH}#authorization-response-validation`;
const SECURITY = 'basic/authorization/security-considerations';
const REGISTRATION = 'basic/authorization/client-registration#dynamic-client-registration';

const rules = defineRules(
  { era: 'both', transport: 'http', party: 'authorization server', needs: 'oauth.register, or --browser' },
  {
    'oauth.token-response': must(
      OAUTH,
      'A token comes as JSON with its type, and may not be cached.',
      'Send access_token and token_type as application/json, with Cache-Control: no-store.',
      { needs: 'a token that the run obtains' },
    ),
    'oauth.audience-bound': should(
      `${SECURITY}#token-audience-binding-and-validation`,
      'A token is for the resource that was asked for.',
      'Set the audience from the resource parameter, and refuse an unknown one with invalid_target.',
      { since: firstWith('resourceServer'), needs: 'client credentials, and tokens that are JWTs' },
    ),
    'oauth.registration-response': must(
      REGISTRATION,
      'A registration is answered as RFC 7591 says.',
      'Answer 201 with client_id, and with client_secret_expires_at beside a secret.',
      { needs: 'oauth.register' },
    ),
    'oauth.registration-without-refresh': should(
      `${AUTH}#refresh-tokens`,
      'A client that wants no refresh tokens can register.',
      'Accept grant_types that hold authorization_code alone.',
      { needs: 'oauth.register' },
    ),
    'oauth.redirect-exact': must(
      `${SECURITY}#open-redirection`,
      'The browser is never sent to a redirect URI that is not registered.',
      'Compare redirect_uri with the registered ones first, and show an error without redirecting.',
    ),
    'oauth.authorization-response': must(
      RESPONSES,
      "An authorization response has one code, the request's state, and iss as the metadata says.",
      'Return state unchanged. Send iss if, and only if, authorization_response_iss_parameter_supported is true.',
    ),
    'oauth.iss-sent': should(
      RESPONSES,
      'An authorization response names its issuer.',
      'Add iss, and set authorization_response_iss_parameter_supported.',
      { era: 'modern' },
    ),
    'oauth.verifier-checked': must(
      `${SECURITY}#authorization-code-protection`,
      'A code with the wrong PKCE verifier is refused.',
      "Compare the verifier's SHA-256 with the challenge, and answer 400 with invalid_grant.",
    ),
    'oauth.code-single-use': must(
      OAUTH,
      'A code is redeemed once.',
      'Void a code when it is redeemed, and answer 400 with invalid_grant after that.',
    ),
    'oauth.refresh-served': should(
      `${AUTH}#refresh-tokens`,
      'A refresh token that was just issued gives a new token.',
      'Serve the refresh_token grant, with its resource parameter, or issue no refresh tokens.',
    ),
    'oauth.refresh-rotated': must(
      `${SECURITY}#token-theft`,
      "A public client's refresh token is replaced when it is used.",
      'Return a new refresh_token, and void the old one.',
      { since: firstWith('resourceServer'), needs: 'a refresh by a public client' },
    ),
  },
);

const REFUSALS = new Map<unknown, [rule: string, what: string]>([
  [Step.wrongVerifier, ['oauth.verifier-checked', 'a code with the wrong verifier']],
  [Step.reusedCode, ['oauth.code-single-use', 'a code that was redeemed before']],
]);
const GRANTS: unknown[] = [Step.clientCredentials, Step.code, Step.refresh];
const REGISTRATIONS: unknown[] = [Step.registration, Step.codeOnlyRegistration];

function answerOf({ status, exchange }: View): string {
  const error = bodyOf(exchange)?.error;
  return `HTTP ${status}${typeof error === 'string' ? ` with ${error}` : ''}`;
}

function checkToken({ exchange }: View, body: JsonObject, check: Check): void {
  const { request, response } = exchange;
  const member = (path: string, holds: boolean) =>
    check('oauth.token-response', holds, { message: 'a member is missing or of the wrong type', path });
  for (const path of ['access_token', 'token_type']) member(path, typeof body[path] === 'string');
  member('expires_in', isNumber(body.expires_in ?? 0));
  const [type, caching] = [mediaType(response?.headers), headerValues(response?.headers, 'cache-control').join(', ')];
  check('oauth.token-response', type === 'application/json', { message: 'it is not served as JSON', actual: type });
  check('oauth.token-response', /\bno-store\b/i.test(caching), {
    message: 'the response lacks Cache-Control: no-store',
    actual: caching || undefined,
  });
  const form = new URLSearchParams(request.body);
  const isPublic =
    !headerValue(request.headers, 'authorization') && !form.has('client_secret') && !form.has('client_assertion');
  if (exchange.label !== Step.refresh || !isPublic) return;
  const isNew = typeof body.refresh_token === 'string' && body.refresh_token !== form.get('refresh_token');
  check('oauth.refresh-rotated', isNew, { message: 'the old refresh token stays in use', path: 'refresh_token' });
}

function checkRegistration(view: View, body: JsonObject, check: Check): void {
  const isRegistered = String(view.status)[0] === '2';
  // It is sent only after the same registration with refresh_token has succeeded.
  if (view.exchange.label === Step.codeOnlyRegistration)
    check('oauth.registration-without-refresh', isRegistered, {
      message: 'a registration is refused unless it asks for refresh_token too',
      actual: answerOf(view),
    });
  if (!isRegistered) return;
  const rule = 'oauth.registration-response';
  check(rule, view.status === 201, { message: 'the status is wrong', expected: 'HTTP 201', actual: answerOf(view) });
  check(rule, typeof body.client_id === 'string', { message: 'the client has no id', path: 'client_id' });
  check(rule, !body.client_secret || isNumber(body.client_secret_expires_at), {
    message: 'a secret comes without its expiry',
    path: 'client_secret_expires_at',
  });
}

function checkStep(view: View, traffic: Traffic, reporter: Reporter): void {
  const { exchange, status } = view;
  const { label, case: name } = exchange;
  const body = bodyOf(exchange) ?? {};
  const check = reporter.on(view);
  const [refusal, what] = REFUSALS.get(label) ?? [];
  const refreshesNewToken = label === Step.refresh && stepsOf(traffic, name, Step.code).length > 0;
  if (isOutage(exchange) || exchange.response?.clipped) {
    if (refusal || refreshesNewToken || label === Step.codeOnlyRegistration)
      reporter.stall(name, `the issuer gave no answer to judge (${label})`);
    return;
  }
  const isGranted = status === 200 && body.error === undefined;
  if (isGranted && GRANTS.includes(label)) checkToken(view, body, check);
  if (REGISTRATIONS.includes(label)) checkRegistration(view, body, check);
  if (refreshesNewToken)
    check('oauth.refresh-served', isGranted, { message: 'the refresh was refused', actual: answerOf(view) });
  if (refusal)
    check(refusal, (status === 400 || status === 401) && typeof body.error === 'string', {
      message: body.access_token ? `${what} got a token` : `${what} got no OAuth error`,
      expected: 'HTTP 400 with invalid_grant',
      actual: answerOf(view),
      severity: body.access_token ? undefined : 'warning',
    });
  const leaves = redirectOf(exchange, new URL(exchange.link as string))?.origin === FOREIGN_ORIGIN;
  if (label === Step.foreignRedirect && (leaves || String(status)[0] === '4'))
    check('oauth.redirect-exact', !leaves, 'the browser is sent to a redirect URI that was never registered');
}

function checkResponse({ state, response }: JsonObject, metadata: JsonObject, check: Check, modern: boolean): void {
  const parameters = new URLSearchParams(String(response));
  const isOnly = (name: string, value: unknown) =>
    parameters.getAll(name).length === 1 && parameters.get(name) === value;
  const about = (path: string, holds: boolean, message: string) =>
    check('oauth.authorization-response', holds, { message, path });
  const promised = metadata.authorization_response_iss_parameter_supported === true;
  about('state', isOnly('state', state), "the request's state does not come back once");
  if (!parameters.has('error'))
    about('code', isOnly('code', parameters.get('code') || undefined), 'there is not one code');
  if (promised || parameters.has('iss'))
    about('iss', isOnly('iss', metadata.issuer), "iss is not the metadata's issuer");
  if (!modern) return;
  about('iss', promised || !parameters.has('iss'), 'iss is sent, but the metadata does not say so');
  check('oauth.iss-sent', promised || parameters.has('iss'), { message: 'the response has no iss', path: 'iss' });
}

export const grantRules: RuleSet = {
  rules,
  readsCredentials: ['oauth.*'],
  traffic(traffic, reporter) {
    for (const view of traffic.all) if (URL.canParse(view.exchange.link ?? '')) checkStep(view, traffic, reporter);
    for (const [name, authorizations] of traffic.observations('authorizations')) {
      const found = stepsOf(traffic, name, Step.issuerMetadata).at(-1);
      const check = reporter.on(name);
      for (const one of found ? objectsOf(authorizations) : [])
        checkResponse(one, (found && bodyOf(found.exchange)) ?? {}, check, found?.modern === true);
    }
    for (const [name, audiences] of traffic.observations('audiences')) {
      const [own, other] = [arrayOf(dig(audiences, 'own')), arrayOf(dig(audiences, 'other'))];
      const differ = other.length > 0 && !other.some((audience) => own.includes(audience));
      const check = reporter.on(stepsOf(traffic, name, Step.clientCredentials)[0] ?? name);
      check('oauth.audience-bound', differ, {
        message: 'a token for another resource has the same audience, or none',
        path: 'aud',
        actual: other,
      });
    }
  },
};
