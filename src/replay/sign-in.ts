import { UsageError } from '../model/errors.ts';
import type { ClientCredentials } from '../oauth/client.ts';
import { OAuthError } from '../oauth/http.ts';
import { hasClientCredentials } from '../oauth/settings.ts';
import { type Login, readLogin } from '../oauth/store.ts';
import { headerValue } from '../protocol/headers.ts';
import { isSameIssuer, isSecure, SIGN_IN_CASE } from '../protocol/oauth.ts';
import { askerFor, endpointOf, lookAtProtection } from './chain.ts';
import type { RunOptions } from './options.ts';
import type { RunState } from './run-state.ts';
import { Sender } from './sender.ts';

/** The client as which a run obtains its tokens: by a stored sign-in, or else by client credentials. */
export interface WayIn {
  credentials: ClientCredentials;
  login?: Login;
}

/** Reads the stored sign-in and the configured key, so that a fault in either is found before anything is sent. */
export async function planSignIn({ target, headers, settings, facts }: RunOptions): Promise<WayIn | undefined> {
  const url = target.kind === 'http' ? URL.parse(target.url) : undefined;
  const isGiven = headerValue(headers, 'authorization') !== undefined || Boolean(url?.username);
  if (isGiven || settings.intermediary || target.kind === 'stdio') return undefined;
  const { oauth } = facts;
  const configured = oauth && (await (await import('../oauth/client.ts')).configuredClient(oauth));
  const login = url ? readLogin(url) : undefined;
  if (login && (!oauth || isSameIssuer(login.issuer, oauth.issuer))) {
    if (configured?.clientId === login.clientId) return { credentials: configured, login };
    if (!hasClientCredentials(oauth)) return { credentials: login, login };
  }
  if (!configured || !hasClientCredentials(oauth)) return undefined;
  // A server that we start runs on this machine, whatever its name.
  if (url && !isSecure(url) && !('start' in target && target.start))
    throw new UsageError('oauth: a token is sent over plain HTTP on loopback only; give an https:// target');
  return { credentials: configured };
}

async function obtainAccess(sender: Sender, { credentials, login }: WayIn): Promise<void> {
  const { run } = sender;
  const { accessByClientCredentials, accessByLogin } = await import('../oauth/access.ts');
  const { facts, onSecret } = run.options;
  const ask = askerFor(run, SIGN_IN_CASE);
  if (login) {
    for (const secret of [login.accessToken, login.refreshToken, login.clientSecret]) if (secret) onSecret?.(secret);
    run.access = accessByLogin(ask, endpointOf(run), login, credentials);
    run.notes.add(`The run used the stored sign-in at ${login.issuer}.`);
    return run.access.bearer.ready();
  }
  run.protection = await lookAtProtection(sender);
  // The opening request will say why the target does not answer.
  if (!run.protection || !facts.oauth) return;
  run.access = await accessByClientCredentials(ask, facts.oauth, credentials, run.protection, (audiences) =>
    sender.observe('audiences', audiences),
  );
}

/** Gives the run its token. Returns why it has none, if the issuer gave none. */
export async function signIn(run: RunState, way: WayIn): Promise<string | undefined> {
  const record = run.caseRecord(SIGN_IN_CASE);
  const sender = new Sender(run, SIGN_IN_CASE, run.connect());
  try {
    await obtainAccess(sender, way);
    return undefined;
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error;
    run.access = undefined;
    record.stopped = { outcome: 'could-not-run', reason: error.message };
    return `signing in failed: ${error.message}`;
  } finally {
    await sender.close();
  }
}
