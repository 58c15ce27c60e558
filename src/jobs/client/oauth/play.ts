import { redirectOf, Step } from '../../../protocol/oauth.ts';
import { readTrip } from '../../../protocol/view.ts';
import { couldNotRun, type Pairing, type Venue } from '../pairing.ts';
import { callText, runProbe } from '../probe.ts';
import { openServer, type Played, perform } from '../scripted/server.ts';
import { ProtectedServer } from './protected.ts';
import { type OAuthScenario, PLAIN_SIGN_IN } from './scenarios.ts';
import { CLIENT_DOCUMENT, ENDPOINT, hasForeignResponse, Link, Mistake, REGISTERED } from './setup.ts';

const CANNOT_SIGN_IN = 'the probe does not sign in with OAuth';
const UNFINISHED = `the client did not get through ${PLAIN_SIGN_IN.name}`;

const asksConsent = ({ label }: Played): boolean => label === Step.authorization || label === Mistake.redirect;

function play(pairing: Pairing<OAuthScenario>, { turn, options, secrets }: Venue): Promise<void> {
  return turn([pairing], async () => {
    const { probe, scenario, exchanges } = pairing;
    const { name, setup, calls } = scenario;
    const size = { requests: calls.length, bytes: 0 };
    const issuer = await openServer({
      ...size,
      endpoint: '',
      answer: (arrival) => perform(script.atIssuer(arrival.trip.request), arrival, exchanges),
    });
    const script: ProtectedServer = new ProtectedServer(scenario, issuer.url);
    const server = await openServer({
      ...size,
      endpoint: ENDPOINT,
      answer: (arrival, origin) => perform(script.atResource(arrival.trip.request, origin), arrival, exchanges),
    });
    const issuerUrl = script.issuerUrl;
    const identities = {
      document: { clientMetadataUrl: CLIENT_DOCUMENT },
      registered: { issuer: issuerUrl, ...REGISTERED },
    };
    const input = { calls: calls.map(callText), further: setup.given && { oauth: identities[setup.given] } };
    const overrun = Promise.race([server.overrun, issuer.overrun]);
    // A client may discard an authorization response and go on waiting for the right one.
    const heardAt = () => (hasForeignResponse(setup) ? exchanges.findLast(asksConsent)?.endedAt : undefined);
    const patienceMs = options.timeoutMs / 8;
    const run = await runProbe(probe, input, { ...server, overrun, heardAt }, { ...options, patienceMs }).finally(() =>
      Promise.all([server.close(), issuer.close()]),
    );
    // No name marks a code as a secret.
    for (const trip of exchanges.filter(asksConsent))
      secrets.push(...(redirectOf(trip, new URL(issuerUrl))?.searchParams.getAll('code') ?? []));

    const spoken = exchanges.filter(({ link }) => !link);
    const oauth = { setup, resource: server.url, issuer: issuerUrl };
    pairing.observed = { probe: probe.name, scenario: name, era: spoken.at(-1)?.era ?? 'modern', calls: [], oauth };
    pairing.log = run.log.text;
    if (spoken.length === 0 || options.signal?.aborted)
      pairing.stopped = couldNotRun(run, run.fault ?? 'sent nothing to the URL in its last argument');
    else if (scenario === PLAIN_SIGN_IN && !exchanges.some((trip) => trip.link === Link.issuer && asksConsent(trip)))
      pairing.stopped = { outcome: 'not-applicable', reason: CANNOT_SIGN_IN };
    // A probe may end in its own way when its client will not sign in.
    else if (run.fault && !run.quit && heardAt() === undefined) pairing.stopped = couldNotRun(run, run.fault);
  });
}

/** Plays OAuth scenarios to one probe, if it can sign in where nothing is unusual. */
export async function playOAuth(pairings: Pairing<OAuthScenario>[], venue: Venue): Promise<void> {
  const unselected = { ...(pairings[0] as Pairing), scenario: PLAIN_SIGN_IN, exchanges: [] };
  const plain: Pairing<OAuthScenario> = pairings.find(({ scenario }) => scenario === PLAIN_SIGN_IN) ?? unselected;
  await play(plain, venue);
  const others = pairings.filter((pairing) => pairing !== plain);
  const isServed = plain.exchanges.some((trip) => !trip.link && readTrip(trip).result);
  if (isServed && !plain.stopped) return void (await Promise.all(others.map((pairing) => play(pairing, venue))));
  for (const pairing of others) pairing.stopped = plain.stopped ?? { outcome: 'could-not-run', reason: UNFINISHED };
}
