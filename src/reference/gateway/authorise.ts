import { unescape as percentDecode } from 'node:querystring';
import { anyMatches } from '../../cases/selection.ts';
import { dig } from '../../model/json.ts';
import type { GatewayConfig, Grant } from './config.ts';
import type { Access, Parts } from './parts.ts';
import { compileRestriction } from './schemas.ts';

/** Permits what one grant of one of the caller's roles covers, and nothing else. */
export function authoriser(policy: GatewayConfig['policy']): Parts['authorise'] {
  const checks = new Map(Object.entries(policy?.roles ?? {}).map(([role, grants]) => [role, grants.map(checkOf)]));
  return ({ caller }, access) => caller.roles.some((role) => checks.get(role)?.some((covers) => covers(access)));
}

function checkOf(grant: Grant): (access: Access) => boolean {
  const restrictions = Object.entries(grant.arguments ?? {}).map(([name, schema]) => ({
    name,
    allows: compileRestriction(schema),
  }));
  return ({ kind, publicName, args, partial }) => {
    const readings = kind === 'resources' ? readingsOf(publicName) : [publicName];
    if (!readings.every((name) => anyMatches(grant[kind], name) && !anyMatches(grant.except, name))) return false;
    return restrictions.every(({ name, allows }) => {
      const value = dig(args, name);
      // An argument that is left out counts as null, so that the backend's default is no way around a restriction.
      return !args || (partial && value === undefined) || allows(value ?? null);
    });
  };
}

/** A backend may undo escapes and dot segments, so a URI must be permitted with and without that. */
function readingsOf(uri: string): string[] {
  const decoded = percentDecode(uri);
  return [decoded, percentDecode(URL.parse(decoded)?.href ?? decoded)];
}
