import { anyMatches } from '../../cases/selection.ts';
import { Refusal } from '../front/errors.ts';
import type { GatewayConfig } from './config.ts';
import type { Parts } from './parts.ts';

/** Counts calls by principal and tool, in windows that open with a first call. The counts are this instance's own. */
export function limiter(limits: GatewayConfig['limits'] = []): Parts['limit'] {
  const windows = new Map<string, { calls: number; ends: number }>();
  return ({ principal }, publicName) => {
    const limit = limits.find(({ tools }) => anyMatches(tools, publicName));
    if (!limit) return;
    const key = JSON.stringify([principal, publicName]);
    const window = windows.get(key) ?? { calls: 0, ends: Date.now() + limit.perMs };
    if (window.calls === 0) {
      windows.set(key, window);
      setTimeout(() => windows.delete(key), limit.perMs).unref();
    }
    if (++window.calls <= limit.calls) return;
    const seconds = Math.max(1, Math.ceil((window.ends - Date.now()) / 1000));
    throw new Refusal(429, 'Too many calls of this tool', { 'Retry-After': String(seconds) });
  };
}
