import { anyMatches } from '../../cases/selection.ts';
import { descriptorDigest } from '../../evidence/pins.ts';
import type { JsonObject } from '../../model/json.ts';
import type { GatewayConfig } from './config.ts';
import type { Backend } from './parts.ts';

export function backendsOf({ backends }: GatewayConfig): Backend[] {
  return Object.entries(backends)
    .map(([name, backend]) => ({ ...backend, name }))
    .sort((one, other) => (one.name < other.name ? -1 : 1));
}

/** Joins what the registry says with what the reviewer approved. */
export function whyNotAdmitted(backend: Backend, { legacyAllowlist = [] }: GatewayConfig): string | undefined {
  const { server, admission, credential, adapter } = backend;
  if (!admission) return 'it has no admission record';
  const { publisher, provenance, endpoint, authorization } = admission;
  const remotes = (server.remotes ?? [])
    .filter(({ type }) => type === 'streamable-http')
    .map(({ url }) => url.replace(/\{[^}]*\}/g, '*'));
  const repository = server.repository?.url ?? provenance.repository;
  const demands: [met: boolean, otherwise: string][] = [
    [server.name === admission.server.name, 'the record is for another server'],
    [server.version === admission.server.version, 'the record is for another version'],
    [server.name.startsWith(`${publisher.namespace}/`), "its name is outside the verified publisher's namespace"],
    [repository === provenance.repository, 'its repository is not the reviewed one'],
    [anyMatches(remotes, endpoint), 'its registry entry has no streamable-http remote at the reviewed endpoint'],
    [credential?.issuer === authorization?.issuer, 'its credential is not from the reviewed issuer'],
    [credential?.resource === authorization?.resource, 'its credential is not for the reviewed resource'],
    [adapter !== 'legacy' || legacyAllowlist.includes(endpoint), 'its endpoint is not in legacyAllowlist'],
    [Date.now() < Date.parse(admission.expires), 'the record has expired'],
  ];
  return demands.find(([met]) => !met)?.[1];
}

export function pinOf({ admission }: Backend, tool: unknown) {
  return admission?.pins?.find(({ name }) => name === tool);
}

export function isPinned(backend: Backend, tool: JsonObject): boolean {
  return pinOf(backend, tool.name)?.digest === descriptorDigest(tool);
}
