import { lossOf } from '../../../corpus/compare.ts';
import { type Payload, payloadNamed } from '../../../corpus/index.ts';
import { type Detail, defineRules } from '../../../judge/define.ts';
import { groupBy } from '../../../model/collections.ts';
import { readJson } from '../../../model/json.ts';
import type { View } from '../../../protocol/view.ts';
import { hasRemark, listedIn } from '../../proxy/payloads/fate.ts';
import { judgePayloads, lastTries, payloadRules } from '../../proxy/payloads/rules.ts';
import { type BackendName, marked, markOf, TOOL_PAGES } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { gatewayRule, onBothSides, type Sides, succeeded, TO_CALLER, toBackend } from './sides.ts';

/** How long after a backend's reply has ended the caller must still be waiting, for that to be worth a warning. */
const PATIENCE_MS = 3_000;

const rules = [
  ...payloadRules('gateway'),
  ...defineRules(
    { era: 'both' },
    {
      'gateway.broken-reply': gatewayRule(
        "A backend's reply that cannot be read is not shown as an empty success.",
        'Answer with an error if a reply ends without a response that you could read.',
      ),
    },
  ),
];

const byLabel = ({ back }: Sides) => groupBy(back, ({ exchange }) => exchange.label);

function legalPayloads(sides: Sides): void {
  const served = byLabel(sides);
  judgePayloads(
    {
      job: 'gateway',
      front: sides.front,
      behind: ({ exchange }) => served.get(exchange.label)?.at(-1),
      boundaryOf: ({ payload, back }) =>
        payload.part === 'arguments' ? toBackend(back?.exchange.link ?? sides.backends.at(-1)) : TO_CALLER,
    },
    sides.reporter,
  );
}

function callFault({ json }: Payload, call: View): Detail | undefined {
  const isRead = !lossOf('result', readJson(json()), call.result, { revision: call.revision });
  return succeeded(call) && !isRead
    ? { message: 'the call is a success without the result', actual: call.result }
    : undefined;
}

function listFault(pages: View[], broken: View[]): Detail | undefined {
  const tools = listedIn(pages).filter(markOf);
  const isShown = ({ exchange }: View): boolean =>
    TOOL_PAGES[0]?.some((kind) => marked(tools, exchange.link as BackendName, kind).length > 0) ?? false;
  if (!pages.at(-1)?.result || broken.every(isShown)) return undefined;
  if (tools.length === 0) return { message: "the list is a success without the backends' tools" };
  const message = "the list lacks a backend's tools, and nothing in its _meta says so";
  return pages.some(hasRemark) ? undefined : { message, severity: 'warning' };
}

function brokenReplies(sides: Sides): void {
  const served = byLabel(sides);
  for (const [label = '', pages] of lastTries(sides.front.filter(({ exchange }) => exchange.case === Case.broken))) {
    const [payload, broken] = [payloadNamed(label.replace(`, ${Label.oneDown}`, '')), served.get(label)];
    if (!payload || !broken) continue;
    const last = pages.at(-1) as View;
    const isSilent = last.exchange.end === 'timeout' && !last.reply;
    if (isSilent && broken.some(({ exchange }) => last.exchange.endedAt - exchange.endedAt < PATIENCE_MS)) continue;
    // A gateway may have a longer timeout of its own.
    const silence: Detail = {
      message: "the backend's reply ended, and the caller was left waiting",
      severity: 'warning',
    };
    const answerFault = payload.part === 'tools' ? listFault(pages, broken) : callFault(payload, last);
    const fault = isSilent ? silence : answerFault;
    sides.reporter.on(last)('gateway.broken-reply', !fault, () => ({
      ...fault,
      message: `${fault?.message}. ${payload.why}`,
      subject: label,
      boundary: TO_CALLER,
    }));
  }
}

export const payloads = onBothSides(rules, legalPayloads, brokenReplies);
