import { BATCHES } from '../../../corpus/batches.ts';
import { FAMILIES, type Family } from '../../../corpus/entry.ts';
import { type Payload, PLAIN_PAYLOADS, payloadNamed } from '../../../corpus/index.ts';

// The names by which the rules find what the payload cases recorded.

/** The job whose cases and rules they are. */
export type Carrying = 'proxy' | 'gateway';

export const caseOf = (job: Carrying, family: string): string => `${job}-payload-${family}`;
export const ruleOf = (job: Carrying, family: string): string => `${job}.payload-${family}`;

export const familyOfCase = (job: Carrying, name: string): Family | undefined =>
  FAMILIES.find((family) => caseOf(job, family) === name);

const CONTROL = 'plain, after ';

/** Of the plain payload that follows a failure, to show that the way is still open. */
export const controlLabel = ({ name }: Payload): string => CONTROL + name;

export const plainLike = ({ route }: Payload): Payload =>
  PLAIN_PAYLOADS.find((plain) => plain.route === route) as Payload;

export function payloadLabelled(label = ''): Payload | undefined {
  const name = label.replace(CONTROL, '');
  const payload = payloadNamed(name) ?? BATCHES.find((batch) => batch.name === name);
  return payload && name !== label ? plainLike(payload) : payload;
}
