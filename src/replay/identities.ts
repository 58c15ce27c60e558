import { headersOf } from '../cases/recorded.ts';
import type { IdentityName } from '../model/case.ts';
import type { Header } from '../model/wire.ts';
import { OAuthError } from '../oauth/http.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { NEWEST_LEGACY } from '../protocol/revisions.ts';
import { CLIENT_INFO } from './compose.ts';
import { isLight } from './discovered.ts';
import type { Identity, Outgoing } from './outgoing.ts';
import { INVENTED } from './permits.ts';
import { CaseStop, notApplicable, type RunState, someOf } from './run-state.ts';
import type { Sender } from './sender.ts';
import { endSession, openSession } from './session.ts';

// Callers other than the usual one, and the requests that need credentials.

export function credentialsOf({ options, access }: RunState): Header[] {
  return [...options.headers.filter(([name]) => isCredentialName(name)), ...(access ? [access.bearer.header] : [])];
}

/** A caller with the user's ordinary headers, and these in place of the user's credentials. */
export function identityWith({ options }: RunState, name: string, credentials: Header[]): Identity {
  // A header that tells the second identity from the first is a credential, whatever its name.
  const telling = Object.keys(options.facts.secondIdentity?.headers ?? {});
  const replaced = [...credentials.map(([header]) => header), ...telling].map((header) => header.toLowerCase());
  const ordinary = options.headers.filter(
    ([header]) => !isCredentialName(header) && !replaced.includes(header.toLowerCase()),
  );
  return { name, headers: [...ordinary, ...credentials] };
}

export const anonymous = (run: RunState): Identity => identityWith(run, 'anonymous', []);

/** A caller who sends a made-up token in each header where the user sends a credential. */
export function badToken(run: RunState, token = `${INVENTED}invalid-token`): Identity {
  const forged = credentialsOf(run).map(
    ([name, value]): Header => [name, /^bearer /i.test(value) ? `Bearer ${token}` : token],
  );
  return identityWith(run, 'invalid', forged.length > 0 ? forged : [['Authorization', `Bearer ${token}`]]);
}

/** Asks the issuer for a token that the `auth` config lacks. */
export async function obtainToken(run: RunState, name: string): Promise<void> {
  if (!run.access || name in (run.options.facts.auth ?? {}) || run.obtained.has(name)) return;
  const bearer = await run.access.obtain(name).catch((error) => {
    throw error instanceof OAuthError ? new CaseStop('could-not-run', error.message) : error;
  });
  if (bearer) run.obtained.set(name, bearer);
}

/** The caller that a case names. The case does not apply if the config lacks that caller's credentials. */
export function identityNamed(run: RunState, name: IdentityName): Identity {
  const { auth, secondIdentity: second } = run.options.facts;
  if (name === 'anonymous') return anonymous(run);
  if (name === 'badToken') return badToken(run);
  if (name === 'secondIdentity')
    return identityWith(run, 'second', headersOf(second?.headers ?? notApplicable(`it needs ${name} in the config`)));
  const bearer = run.obtained.get(name);
  if (bearer) return { ...identityWith(run, name, []), bearer };
  const token = auth?.[name] ?? notApplicable(`it needs auth.${name} in the config`);
  return identityWith(run, name, [['Authorization', `Bearer ${token}`]]);
}

export const overHttp = (run: RunState, identity: Identity): Identity =>
  run.http ? identity : notApplicable('stdio has one caller');

export const secondIdentity = (run: RunState): Identity => overHttp(run, identityNamed(run, 'secondIdentity'));

/** Works on a new connection and, in the legacy era, in a new session that this caller opens. */
export async function actAs<T>(
  sender: Sender,
  identity: Identity | undefined,
  work: (own: Sender) => Promise<T>,
): Promise<T> {
  const own = sender.fork();
  const legacy = sender.run.discovered.era === 'legacy';
  if (legacy) await openSession(own, { identity });
  const outcome = await work(own);
  if (legacy) await endSession(own);
  return outcome;
}

/** One request of each served method, with the exchange that shows it served. */
export function servedRequests({ discovered }: RunState): Outgoing[] {
  const requests = discovered.representatives
    .filter(({ view }) => isLight(view))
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
export async function protectedRequests(sender: Sender, most: number): Promise<Outgoing[]> {
  if (credentialsOf(sender.run).length === 0) notApplicable('no credentials were given');
  const refused: Outgoing[] = [];
  for (const outgoing of servedRequests(sender.run)) {
    if (!(await sender.send({ ...outgoing, identity: anonymous(sender.run), purpose: 'probe' })).result)
      refused.push(outgoing);
    if (refused.length === most) break;
  }
  return someOf(refused, 'the server asks for no credentials');
}

export const firstProtected = async (sender: Sender): Promise<Outgoing> =>
  (await protectedRequests(sender, 1))[0] as Outgoing;
