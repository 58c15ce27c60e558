import type { JsonObject } from '../../model/json.ts';
import { described, flag, listOf, positive, record, text } from '../../yaml/schema.ts';

/** The `gateway` section of the config. Flags of the same names replace its first four members. */
export interface GatewayConfig {
  backendPorts?: number[];
  backendHost?: string;
  legacyBackend?: boolean;
  wait?: number;
  refresh?: number;
  pins?: boolean;
  roles?: boolean;
  rateLimit?: number;
}

export const DEFAULT_WAIT_MS = 10_000;
export const DEFAULT_REFRESH_MS = 5_000;
export const LONGEST_PATIENCE_MS = 600_000;

const milliseconds = { ...positive, maximum: LONGEST_PATIENCE_MS };

export const configSection: JsonObject = record({
  backendPorts: described('The ports of the scripted backends alpha and beta.', {
    ...listOf({ ...positive, maximum: 65535 }),
    minItems: 1,
    maxItems: 2,
  }),
  backendHost: described('The address on which the backends listen.', { ...text, minLength: 1 }),
  legacyBackend: described('The last backend speaks only the legacy era.', flag),
  wait: described("Milliseconds to wait for the gateway to list the backends' tools.", milliseconds),
  refresh: described('Milliseconds within which the gateway notices a changed descriptor.', milliseconds),
  pins: described('The gateway pins tool descriptors.', flag),
  roles: described('The gateway hides at least one scripted tool from secondIdentity.', flag),
  rateLimit: described('A number of calls of alpha_metered in a row that the gateway must not serve in full.', {
    ...positive,
    maximum: 1000,
  }),
});
