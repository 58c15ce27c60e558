import { type Duration, whyNotFresh } from '../time.ts';
import type { Attestation } from './attestation.ts';

export type Statement = Pick<Attestation, 'record' | 'issuedAt' | 'expiresAt'>;

export const DEFAULT_HEALTH_AGE = '1h';

/** Every reason why an attested target is not ready at this moment. */
export function whyNotReady({ record, issuedAt, expiresAt }: Statement, now: number, maxAge: Duration): string[] {
  const staleHealth = whyNotFresh(Date.parse(record.healthCheckedAt), now, maxAge);
  const early = whyNotFresh(Date.parse(issuedAt), now, Number.POSITIVE_INFINITY);
  return [
    record.registryStatus !== 'active' && `registryStatus is ${record.registryStatus}, not active`,
    record.healthy !== true && 'healthy is not true',
    staleHealth && `healthCheckedAt ${staleHealth}`,
    early && `the attestation ${early}`,
    !(now < Date.parse(expiresAt)) && `the attestation expired at ${expiresAt}`,
  ].filter((reason) => typeof reason === 'string');
}
