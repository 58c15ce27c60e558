import type { Check } from '../../../judge/define.ts';
import type { Json } from '../../../model/json.ts';
import type { View } from '../../../protocol/view.ts';
import { checkClientRequest, requestRules } from '../../client/rules/requests.ts';
import { onBothSides, probeOf, type Sides, toBackend, toolsIn } from './sides.ts';

// To its backends a gateway is a client, so what it sends them is judged by the client rules.

/** Whether `back` may have been made for the caller's request `front`. */
function isCopy(back: View, front: View): boolean {
  if (front.method !== back.method) return false;
  if (probeOf(back) !== undefined) return probeOf(back) === probeOf(front);
  const { sentAt } = back.exchange;
  // A gateway may pass a notification on after it has acknowledged it.
  return sentAt >= front.exchange.sentAt && (sentAt <= front.exchange.endedAt || front.sent !== 'request');
}

function brokenBy(view: View, inputSchemaOf: (tool: string) => Json | undefined): string[] {
  const broken: string[] = [];
  const note: Check = (rule, holds) => {
    if (!holds) broken.push(rule);
    return holds;
  };
  checkClientRequest(view, note, inputSchemaOf);
  return broken;
}

function backendRequests({ front, back, traffic, reporter }: Sides): void {
  const malformed = front
    .filter(({ exchange }) => exchange.request.method === 'POST')
    .map((view) => ({ view, broken: brokenBy(view, (tool) => traffic.tool(tool)?.inputSchema) }))
    .filter(({ broken }) => broken.length > 0);
  const schemas = new Map<string, Json | undefined>();
  for (const view of back) {
    const { link, request } = view.exchange;
    // Other traffic may be a health check, or a search for OAuth metadata.
    if (request.method !== 'POST') continue;
    // If the gateway only passed on a fault that we sent on purpose, the server rules judge that instead.
    const isOurs = (rule: string): boolean =>
      malformed.some((sent) => sent.broken.includes(rule) && isCopy(view, sent.view));
    const check: Check = (rule, holds, detail) => {
      if (!holds && isOurs(rule)) return holds;
      return reporter.on(view)(rule, holds, () => {
        const given = typeof detail === 'function' ? detail() : detail;
        return { ...(typeof given === 'string' ? { message: given } : given), boundary: toBackend(link) };
      });
    };
    checkClientRequest(view, check, (tool) => schemas.get(`${link} ${tool}`));
    for (const { name, inputSchema } of toolsIn(view)) schemas.set(`${link} ${name}`, inputSchema);
  }
}

export const back = onBothSides(requestRules, backendRequests);
