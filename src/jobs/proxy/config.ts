import type { JsonObject } from '../../model/json.ts';
import { count, described, flag, positive, record, text } from '../../yaml/schema.ts';

export interface ProxyConfig {
  originPort?: number;
  originHost?: string;
  upstream?: string;
  idle?: number;
  streamWait?: number;
  readsBody?: boolean;
  routesOnHeaders?: boolean;
}

export const LONGEST_IDLE_MS = 3_600_000;

export const configSection: JsonObject = record({
  originPort: described('The port to which the proxy forwards.', { ...positive, maximum: 65535 }),
  originHost: described('The address on which the origin listens.', text),
  upstream: described('The URL of your own server, to stand behind the proxy.', text),
  idle: described('Milliseconds of silence that a stream must survive; 0 leaves the case out.', {
    ...count,
    maximum: LONGEST_IDLE_MS,
  }),
  streamWait: described('Milliseconds that an event or a disconnect may take to cross the proxy.', {
    ...positive,
    maximum: 600_000,
  }),
  readsBody: described('The proxy acts on message bodies, and so must check the headers against them.', flag),
  routesOnHeaders: described('The proxy bases routing or policy on Mcp-* headers.', flag),
});
