import type { Finding } from '../../model/evidence.ts';

export const Boundary = {
  request: 'ingress-to-origin',
  response: 'origin-to-egress',
  intermediary: 'intermediary',
  origin: 'origin',
} as const;

export const boundaries = {
  [Boundary.request]: 'the proxy changed the request',
  [Boundary.response]: 'the proxy changed the reply',
  [Boundary.intermediary]: 'the proxy answered by itself',
  [Boundary.origin]: 'the origin did it, and the proxy passed it on',
};

/** These say what a change led to. The proxy's other rules name the change itself. */
const isEffect = ({ rule }: Finding): boolean => !rule.startsWith('proxy.') || rule === 'proxy.header-body-parity';

/** A server's rule that breaks where the proxy changed something is cured in the proxy. */
export function explains(cause: Finding, finding: Finding): boolean {
  if (cause.boundary !== finding.boundary || cause.boundary === Boundary.origin) return false;
  return finding.rule === 'proxy.status'
    ? cause.rule === 'proxy.error-collapsed'
    : !isEffect(cause) && isEffect(finding);
}
