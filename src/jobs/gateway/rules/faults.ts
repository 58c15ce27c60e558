import { isDeepStrictEqual } from 'node:util';
import { defineRules } from '../../../judge/define.ts';
import { dig } from '../../../model/json.ts';
import type { Listing } from '../../../protocol/listing.ts';
import { describeReply, notificationsOf, type View } from '../../../protocol/view.ts';
import { hasRemark } from '../../proxy/payloads/fate.ts';
import { DRIFT_TEXT, marked, markOf } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { gatewayRule, mentions, onBothSides, type Sides, succeeded, TO_CALLER, toBackend } from './sides.ts';

const PINS = { needs: 'gateway.pins' };

const rules = defineRules(
  { era: 'both' },
  {
    'gateway.failure-visible': gatewayRule(
      'A failed backend is not shown as an empty success.',
      'Answer with an error, or with the last good list.',
    ),
    'gateway.result-validated': gatewayRule(
      "A backend's invalid result is not passed on.",
      'Check the shape of each result, and answer -32603 for a bad one.',
      { hardened: true },
    ),
    'gateway.change-announced': gatewayRule(
      'A gateway that advertises tools.listChanged tells subscribers when a backend changes its list.',
      "Subscribe to the backends' changes and pass them on, or do not advertise listChanged.",
    ),
    'gateway.drift-hidden': gatewayRule(
      'A tool whose descriptor has changed is not listed.',
      'Compare the digest of the whole descriptor with its pin whenever you fetch it.',
      PINS,
    ),
    'gateway.drift-refused': gatewayRule(
      'A tool whose descriptor has changed cannot be called.',
      'Check the pin on each call, not only when listing.',
      PINS,
    ),
  },
);

function outage(sides: Sides): void {
  const report = (view: View, holds: boolean, message: string): void => {
    const detail = { message, subject: view.exchange.label, boundary: TO_CALLER };
    sides.reporter.on(view)('gateway.failure-visible', holds, detail);
  };
  for (const view of sides.sent(Case.outage).filter((sent) => sides.answered(sent))) {
    if (view.method === 'tools/call')
      report(view, !succeeded(view), 'a call that no backend served got a successful result');
    else if (!view.result) report(view, true, '');
  }
  for (const { pages, items } of sides.listings(Case.outage).filter(({ complete }) => complete)) {
    const first = pages[0] as View;
    if (first.exchange.label !== Label.oneDown) {
      report(first, items.some(markOf), "the list is a success without the failed backends' tools");
      continue;
    }
    const whole = sides.backends.every((backend) => marked(items, backend).length > 0);
    sides.reporter.on(first)('gateway.failure-visible', whole || pages.some(hasRemark), {
      message: "the list lacks a failed backend's tools, and nothing in its _meta says so",
      subject: Label.oneDown,
      // Serving the backends that still work is a fair choice.
      severity: 'warning',
      boundary: TO_CALLER,
    });
  }
}

function invalidResults(sides: Sides): void {
  for (const label of [Label.badShape, Label.badOutput]) {
    for (const call of sides.calls(Case.invalid, label).filter((view) => sides.answered(view))) {
      if (!sides.proven(sides.calls(Case.invalid, Label.twin)[0], Case.invalid)) continue;
      // In the oldest revision the backend sends no structured content, and so nothing invalid.
      const given = label === Label.badShape ? 'content' : 'structuredContent';
      if (!sides.behind(call).some(({ result }) => result?.[given] !== undefined)) continue;
      const passedOn =
        label === Label.badShape ? succeeded(call) : succeeded(call) && dig(call.result, given, 'answer') === 42;
      sides.reporter.on(call)('gateway.result-validated', !passedOn, {
        message: `the backend gave ${label}, and the caller got it as a success`,
        // A client only SHOULD check a result against its outputSchema.
        severity: label === Label.badOutput ? 'warning' : undefined,
        path: `result.${given}`,
        actual: call.result?.[given],
        boundary: TO_CALLER,
      });
    }
  }
}

const changing = ({ items }: Listing) => items.filter((tool) => markOf(tool)?.kind === 'drift');

function announcement(sides: Sides): void {
  const stream = sides.front.find(
    ({ exchange, method, sse }) =>
      exchange.case === Case.change && sse && (method === 'subscriptions/listen' || exchange.request.method === 'GET'),
  );
  const [before, after] = [Label.before, Label.after].map((label) =>
    sides.listings(Case.change, label).findLast(({ complete }) => complete),
  );
  if (!stream || !before || !after || isDeepStrictEqual(changing(before), changing(after))) return;
  if (stream.modern && dig(stream.messages[0], 'params', 'notifications', 'toolsListChanged') !== true) return;
  sides.reporter.on(stream)(
    'gateway.change-announced',
    notificationsOf(stream, 'notifications/tools/list_changed').length > 0,
    {
      message: "the gateway's tool list changed, and a subscriber was not told",
      boundary: TO_CALLER,
    },
  );
}

function drift(sides: Sides): void {
  if (sides.traffic.input('pinned') !== true) return;
  const listings = sides.listings(Case.change, Label.after).filter(({ complete }) => complete);
  for (const twin of sides.calls(Case.change, Label.twin)) {
    const [target, subject] = [sides.target(twin), String(twin.params.name)];
    if (!target || !sides.proven(twin, Case.change)) continue;
    const shown = (listing: Listing) => marked(listing.items, target.backend, 'drift');
    const changed = listings.find((listing) => mentions(shown(listing), DRIFT_TEXT));
    const listing = changed ?? listings.at(-1);
    if (listing) {
      sides.reporter.on(listing.pages[0] as View)('gateway.drift-hidden', shown(listing).length === 0, {
        message: changed
          ? 'a changed descriptor was listed'
          : 'a changed tool was still listed after gateway.refresh milliseconds',
        subject,
        boundary: TO_CALLER,
      });
    } else sides.reporter.stall(Case.change, 'the tools were not listed after the change');
    const call = sides.calls(Case.change, Label.fault).findLast(({ params }) => params.name === subject);
    if (!call || !sides.answered(call)) continue;
    sides.reporter.on(call)('gateway.drift-refused', !sides.gotThrough(call), {
      message: 'a tool was called after its descriptor had changed',
      subject,
      actual: describeReply(call),
      boundary: toBackend(target.backend),
    });
  }
}

export const faults = onBothSides(rules, outage, invalidResults, announcement, drift);
