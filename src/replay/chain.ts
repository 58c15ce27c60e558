import type { Era } from '../model/case.ts';
import type { Trip } from '../model/wire.ts';
import { discoverProtection, type Protection } from '../oauth/discovery.ts';
import { type Ask, credentialsIn, sendTo, wireRequest } from '../oauth/http.ts';
import { Step } from '../protocol/oauth.ts';
import { anonymous } from './identities.ts';
import type { Outgoing } from './outgoing.ts';
import { CaseStop, type RunState } from './run-state.ts';
import type { Sender } from './sender.ts';

// The requests of the authorization chain that are no MCP: for metadata, and to an authorization server.

export function endpointOf({ options: { target } }: RunState): URL {
  return new URL(
    target.kind === 'http' ? target.url : `http://localhost${(target.kind === 'in-process' && target.path) || '/mcp'}`,
  );
}

const eraOf = ({ era, options }: RunState): Era => era.chosen ?? (options.era === 'legacy' ? 'legacy' : 'modern');

/** Records each request under a case. The user's headers go only to the target's own origin. */
export function askerFor(run: RunState, caseName: string): Ask {
  const { timeoutMs, settings, signal, onSecret } = run.options;
  return async (label, url, request) => {
    if (run.halted) throw new CaseStop('could-not-run', run.halted);
    const { number, connection } = run.connect();
    const trip = await (url.origin === endpointOf(run).origin
      ? connection.send(wireRequest(url, request, anonymous(run).headers), { timeoutMs }).done
      : sendTo(url, wireRequest(url, request), { timeoutMs, limits: settings.limits, signal }));
    await connection.close(0);
    for (const secret of credentialsIn(trip, url)) onSecret?.(secret);
    const era = eraOf(run);
    const notes = { case: caseName, label, transport: 'http', era, connection: number, link: url.origin } as const;
    run.exchanges.push({ ...trip, ...notes, revision: run.main.session?.revision, id: run.exchanges.length });
    return trip;
  };
}

/** Reads the resource metadata to which a refusal leads. */
export function protectionAfter(
  sender: Sender,
  refusal: Trip,
  notes: Pick<Outgoing, 'purpose' | 'era'> = {},
): Promise<Protection> {
  const { run } = sender;
  const headers = { Accept: 'application/json', 'Mcp-Session-Id': null };
  const get = async ({ pathname, search }: URL) => {
    const outgoing = { httpMethod: 'GET', path: pathname + search, headers, label: Step.resourceMetadata, ...notes };
    return (await sender.send({ ...outgoing, identity: anonymous(run) })).exchange;
  };
  return discoverProtection(get, endpointOf(run), refusal);
}

/** Asks without credentials, to learn how the server is protected. No rule judges these requests. */
export async function lookAtProtection(sender: Sender): Promise<Protection | undefined> {
  const { run } = sender;
  const era = eraOf(run);
  const notes = { purpose: 'housekeeping', era } as const;
  const request = era === 'legacy' ? { method: 'ping' } : run.discovered.simplest;
  const { exchange } = await sender.send({ ...notes, request, identity: anonymous(run), label: 'without a token' });
  // A server that answers this may still guard its tools, but we look for that only if the user names an issuer.
  const mayBeProtected = run.options.facts.oauth ?? [401, 403].includes(exchange.response?.status ?? 0);
  return exchange.response && mayBeProtected ? protectionAfter(sender, exchange, notes) : undefined;
}
