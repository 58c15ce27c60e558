import { arrayOf } from '../../../model/json.ts';
import type { Header } from '../../../model/wire.ts';
import { authorizationRequest, type Callback, openCallback, withOfflineAccess } from '../../../oauth/authorize.ts';
import {
  type Authorization,
  type ClientCredentials,
  configuredClient,
  type Issuer,
  OAuthClient,
  register,
  type Wanted,
} from '../../../oauth/client.ts';
import { discoverIssuer, isOwnIssuer, type Protection, resourceOf } from '../../../oauth/discovery.ts';
import { type Arrival, assertAnswered, follow, OAuthError } from '../../../oauth/http.ts';
import { headerValues } from '../../../protocol/headers.ts';
import { FOREIGN_ORIGIN, isOutage, offersCodes, Step } from '../../../protocol/oauth.ts';
import { askerFor, endpointOf } from '../../../replay/chain.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';

// Registration and the authorization code flow, played against an issuer that the user named.

interface Trial {
  sender: Sender;
  issuer: Issuer;
  wanted: Wanted;
}

export async function trialAt(name: string, sender: Sender, protection: Protection | undefined): Promise<Trial> {
  const { run } = sender;
  const ask = askerFor(run, sender.name);
  const metadata = await discoverIssuer(ask, name, isOwnIssuer(name, protection));
  if (!offersCodes(metadata)) notApplicable('the issuer does not offer the authorization code flow');
  const { resource = protection?.resource ?? resourceOf(endpointOf(run)), scope = protection?.scope } =
    run.options.facts.oauth ?? {};
  return { sender, issuer: { ask, metadata }, wanted: withOfflineAccess({ resource, scope }, metadata) };
}

/** For a request whose refusal is for the rules to judge. */
function recorded(error: unknown): undefined {
  if (!(error instanceof OAuthError)) throw error;
}

export async function tryRegistration({ sender, issuer, wanted }: Trial): Promise<void> {
  if (!issuer.metadata.registration_endpoint) notApplicable('the issuer registers no clients');
  const redirectUri = sender.run.options.facts.oauth?.redirectUri ?? 'http://127.0.0.1:8976/callback';
  await (await register(issuer, redirectUri, wanted)).remove();
  const scope = wanted.scope?.replace(/\boffline_access\b/, '').trim() || undefined;
  await (await register(issuer, redirectUri, { ...wanted, scope }, true).catch(recorded))?.remove();
}

/** Works with a client that is registered for the purpose if that is allowed, and otherwise with the user's. */
async function withClient(
  { sender: { run }, issuer, wanted }: Trial,
  work: (client: OAuthClient, callback: Callback) => Promise<void>,
): Promise<void> {
  const settings = run.options.facts.oauth;
  const registers = settings?.register && issuer.metadata.registration_endpoint;
  const own = registers ? undefined : (run.access?.credentials ?? (await configuredClient(settings ?? {})));
  if (!registers && !(own && run.options.browse))
    notApplicable('it needs an issuer that registers clients and oauth.register, or a client of yours and --browser');
  const callback = await openCallback(own?.redirectUri ?? settings?.redirectUri);
  let registered: Awaited<ReturnType<typeof register>> | undefined;
  try {
    if (!own) registered = await register(issuer, callback.redirectUri, wanted);
    await work(new OAuthClient(issuer, (own ?? registered) as ClientCredentials), callback);
  } finally {
    await callback.close();
    await registered?.remove();
  }
}

/** Goes where a browser would without a person's help, but no further than the origin at which it starts. */
async function visit({ ask }: Issuer, label: string, url: URL): Promise<Arrival> {
  const cookies = new Map<string, string>();
  const arrival = await follow(async (next) => {
    const cookie: Header[] = cookies.size > 0 ? [['Cookie', [...cookies.values()].join('; ')]] : [];
    const trip = await ask(label, next, { headers: [['Accept', 'text/html, */*'], ...cookie] });
    for (const [pair = ''] of headerValues(trip.response?.headers, 'set-cookie').map((line) => line.split(';')))
      cookies.set(pair.split('=')[0] as string, pair);
    return trip;
  }, url);
  assertAnswered(arrival.trip, url);
  if (isOutage(arrival.trip)) throw new OAuthError(`the issuer answers HTTP ${arrival.trip.response?.status}`);
  return arrival;
}

function assertAccepted({ trip, onwards }: Arrival): void {
  const { status = 0 } = trip.response ?? {};
  const refusal = status >= 400 ? `HTTP ${status}` : onwards?.searchParams.get('error');
  if (refusal) throw new OAuthError(`the issuer refuses a well-formed authorization request: ${refusal}`);
}

export function tryForeignRedirect(trial: Trial): Promise<void> {
  const { issuer, wanted } = trial;
  return withClient(trial, async (client, { redirectUri }) => {
    const own = await authorizationRequest(client, wanted, redirectUri);
    assertAccepted(await visit(issuer, Step.authorization, own.url));
    const foreign = await authorizationRequest(client, wanted, `${FOREIGN_ORIGIN}/callback`);
    const { trip, onwards } = await visit(issuer, Step.foreignRedirect, foreign.url);
    if (onwards?.origin !== FOREIGN_ORIGIN && String(trip.response?.status)[0] !== '4')
      notApplicable('the issuer shows a page, and may check the redirect URI after it');
  });
}

async function authorize({ sender, issuer, wanted }: Trial, client: OAuthClient, callback: Callback) {
  const { browse, signal, onSecret } = sender.run.options;
  const request = await authorizationRequest(client, wanted, callback.redirectUri);
  const unattended = async (): Promise<Authorization> => {
    const arrival = await visit(issuer, Step.authorization, request.url);
    if (arrival.onwards?.href.startsWith(request.redirectUri))
      return { ...request, parameters: arrival.onwards.searchParams };
    assertAccepted(arrival);
    return notApplicable('the issuer gives a code only to a person: add --browser');
  };
  const authorization = await (browse ? callback.authorize(request, browse, signal) : unattended());
  const { parameters, state } = authorization;
  for (const code of parameters.getAll('code')) onSecret?.(code);
  const earlier = arrayOf(sender.run.caseRecord(sender.name).observed?.authorizations);
  sender.observe('authorizations', [...earlier, { state, response: String(parameters) }]);
  return authorization;
}

/** It takes two codes, since an issuer may void one that came with a wrong verifier. */
export function tryCodes(trial: Trial): Promise<void> {
  const { wanted } = trial;
  return withClient(trial, async (client, callback) => {
    const first = await authorize(trial, client, callback);
    const { refreshToken } = await client.redeem(first, wanted);
    if (refreshToken) await client.refresh(refreshToken, wanted).catch(recorded);
    const second = await authorize(trial, client, callback);
    client.assertGranted(second);
    await client.redeem({ ...second, verifier: first.verifier }, wanted, Step.wrongVerifier).catch(recorded);
    await client.redeem(first, wanted, Step.reusedCode).catch(recorded);
  });
}
