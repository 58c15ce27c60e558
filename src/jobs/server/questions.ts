import { UsageError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { HOSTS } from './hosts/table.ts';

function hostsNamed(given: string | string[]): string[] {
  const known = Object.keys(HOSTS);
  const names = [given]
    .flat()
    .flatMap((list) => list.split(','))
    .map((name) => name.trim().toLowerCase())
    .filter(Boolean);
  const unknown = names.find((name) => name !== 'all' && !known.includes(name));
  if (unknown === undefined && names.length > 0)
    return known.filter((name) => names.includes('all') || names.includes(name));
  throw new UsageError(
    `${unknown ? `there is no host named "${unknown}"` : 'no host is named'}; choose all, or from ${known.join(', ')}`,
  );
}

/** The recording's `input` for `--hosts` and `--against`. Call it before anything is sent, since it finds mistakes. */
export async function questionsOf({
  hosts,
  against,
}: {
  hosts?: string | string[];
  against?: string;
}): Promise<JsonObject | undefined> {
  if (hosts === undefined && against === undefined) return undefined;
  return {
    ...(hosts !== undefined && { hosts: hostsNamed(hosts) }),
    ...(against !== undefined && { against: (await import('./against/read.ts')).readRelease(against) }),
  };
}
