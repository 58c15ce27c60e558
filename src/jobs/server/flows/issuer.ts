import { fetchIssuerMetadata, isOwnIssuer, type Protection } from '../../../oauth/discovery.ts';
import { OAuthError } from '../../../oauth/http.ts';
import { isSameIssuer } from '../../../protocol/oauth.ts';
import { has } from '../../../protocol/revisions.ts';
import { askerFor, endpointOf, lookAtProtection } from '../../../replay/chain.ts';
import type { Flow } from '../../../replay/flow.ts';
import { CaseStop, notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { challengeFlow } from './auth.ts';

/** What the challenge led to, or would have if its case had been played. */
async function protectionOf(sender: Sender): Promise<Protection | undefined> {
  const { run } = sender;
  if (run.caseRecord(challengeFlow.name).stopped) run.protection ??= await lookAtProtection(sender);
  return run.protection;
}

/** The issuer that the user named, as the server spells it. */
function namedIssuer({ run }: Sender, listed: string[]): string | undefined {
  const named = run.options.facts.oauth?.issuer ?? run.access?.issuer;
  const spelt = named && listed.find((issuer) => isSameIssuer(issuer, named));
  if (named && !spelt && listed.length > 0)
    run.notes.add(`The server does not list ${named} as an authorization server. Those that it lists were not asked.`);
  return spelt ?? named;
}

async function readMetadata(sender: Sender): Promise<void> {
  const { run } = sender;
  const protection = await protectionOf(sender);
  const listed = protection?.issuers ?? [];
  const { origin } = endpointOf(run);
  const ask = askerFor(run, sender.name);
  const issuer = namedIssuer(sender, listed) ?? listed.find((name) => new URL(name).origin === origin);
  // Such a server is its own issuer, and need not publish metadata.
  const isOld = protection && run.era.revision && !has(run.era.revision, 'resourceServer');
  if (issuer && !(isOld && isOwnIssuer(issuer, protection))) {
    sender.observe(listed.includes(issuer) ? 'issuer' : 'impliedIssuer', issuer);
    await fetchIssuerMetadata(ask, issuer);
    return;
  }
  if (listed[0]) notApplicable(`${listed[0]} is asked only if you name it as oauth.issuer in the config, or sign in`);
  const metadata = isOld && (await fetchIssuerMetadata(ask, origin));
  if (!metadata) notApplicable('the server names no authorization server');
  sender.observe('impliedIssuer', origin);
}

const issuerFlow = (name: string, play: Flow['play'], rule?: string): Flow => ({
  name,
  era: 'both',
  transport: 'http',
  rule,
  // Last, since a reused code may make the issuer revoke the token of the run.
  phase: 'finish',
  selfContained: true,
  play: (sender) =>
    play(sender).catch((error) => {
      throw error instanceof OAuthError ? new CaseStop('could-not-run', error.message) : error;
    }),
});

/** These change something at the issuer, so each waits for the user's word. */
function permitted(play: 'tryRegistration' | 'tryForeignRedirect' | 'tryCodes'): Flow['play'] {
  return async (sender) => {
    const { facts, browse } = sender.run.options;
    const orBrowser = play !== 'tryRegistration';
    if (!facts.oauth?.register && !(orBrowser && browse))
      notApplicable(`it needs oauth.register in the config${orBrowser ? ', or --browser' : ''}`);
    const protection = await protectionOf(sender);
    const issuer = namedIssuer(sender, []) ?? notApplicable('it needs oauth.issuer in the config, or a sign-in');
    const grants = await import('./grants.ts');
    await grants[play](await grants.trialAt(issuer, sender, protection));
  };
}

/** The cases about the authorization server. They need no era. */
export const issuerFlows: Flow[] = [
  issuerFlow('golden-issuer-metadata', readMetadata),
  issuerFlow('golden-registration', permitted('tryRegistration')),
  issuerFlow('negative-foreign-redirect', permitted('tryForeignRedirect'), 'oauth.redirect-exact'),
  issuerFlow('golden-authorization-code', permitted('tryCodes')),
];
