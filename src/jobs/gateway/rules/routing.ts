import { firstDifference } from '../../../cases/answers.ts';
import { defineRules } from '../../../judge/define.ts';
import { dig } from '../../../model/json.ts';
import { ErrorCode, MetaKey, MODERN_REVISION } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { describeReply } from '../../../protocol/view.ts';
import { CALLER_EXTENSION, toolName } from '../catalogue.ts';
import { Case, Label, OUTER_CLIENT } from '../names.ts';
import { answeredBy, gatewayRule, mentions, onBothSides, probeOf, type Sides, TO_CALLER, toBackend } from './sides.ts';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'gateway.call-routed': gatewayRule(
        "A call reaches the backend that owns the tool, and no other; that backend's result comes back.",
        "Route by the public name, and send the backend its own name for the tool with the caller's arguments.",
      ),
      'gateway.ambiguous-refused': gatewayRule(
        'An unlisted name that two backends offer is refused.',
        'Serve only the names that you list.',
        { needs: 'two backends' },
      ),
      'gateway.capabilities-mediated': gatewayRule(
        'A backend is told only of client capabilities that the gateway can carry.',
        "Declare what both the caller and the gateway support, instead of copying the caller's capabilities.",
      ),
      'gateway.advertised-works': gatewayRule(
        'What the gateway advertises works end to end.',
        "Advertise what the gateway routes, instead of merging the backends' capabilities.",
      ),
      'gateway.backend-version': gatewayRule(
        'A legacy backend gets the protocol version that was agreed with it.',
        "Set MCP-Protocol-Version for each backend, instead of copying the caller's.",
        { needs: 'a gateway that speaks the legacy era to a backend' },
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'gateway.mismatch-stopped': gatewayRule(
        'A request whose headers contradict its body reaches no backend.',
        'Compare the mirrored headers with the body before choosing a backend.',
      ),
      'gateway.fresh-request': gatewayRule(
        "A backend request has the gateway's own _meta.",
        "Build _meta anew for each backend request, with the gateway's clientInfo.",
      ),
    },
  ),
];

/** What is wrong with the way that a well-formed call took, if anything. */
export function misrouting(
  sides: Sides,
  call: View,
): { message: string; boundary: string; actual?: string } | undefined {
  const target = sides.target(call);
  if (!target) return undefined;
  const behind = sides.behind(call);
  const stray = behind.find(({ exchange }) => exchange.link !== target.backend);
  if (stray)
    return {
      message: 'the call reached a backend that does not own the tool',
      boundary: toBackend(stray.exchange.link),
    };
  const boundary = toBackend(target.backend);
  const wanted = { name: toolName(target.backend, target.kind), arguments: call.params.arguments };
  if (behind.length === 0) return { message: 'the call reached no backend', actual: describeReply(call), boundary };
  if (behind.every(({ params }) => firstDifference(wanted, params) !== undefined))
    return { message: 'the backend got another tool name or other arguments', boundary };
  if (answeredBy(call) === target.backend && mentions(call.result, probeOf(call) as string)) return undefined;
  const failed = behind.every(({ result }) => !result);
  return failed
    ? {
        message: 'the backend could not serve the request that the gateway made',
        actual: describeReply(behind[0] as View),
        boundary,
      }
    : { message: "the backend's result did not come back", actual: describeReply(call), boundary: TO_CALLER };
}

function calls(sides: Sides): void {
  for (const call of sides.calls(Case.routing).filter((view) => sides.answered(view))) {
    const subject = String(call.params.name);
    if (call.status === 401 || call.status === 403) {
      sides.reporter.stall(
        Case.routing,
        `the gateway answered HTTP ${call.status}: let the first identity call ${subject}`,
      );
      continue;
    }
    // A name that is listed twice is reported by another rule, and has no one right backend.
    const namesakes = sides.traffic.listings[0]?.items.filter(({ name }) => name === subject) ?? [];
    if (namesakes.length > 1) continue;
    const fault = misrouting(sides, call);
    sides.reporter.on(call)('gateway.call-routed', !fault, () => ({ message: '', subject, ...fault }));
  }
}

function stopped(caseName: string, rule: string, message: string): (sides: Sides) => void {
  return (sides) => {
    for (const call of sides.calls(caseName, Label.fault)) {
      const [reached] = sides.behind(call);
      if (!reached && !(sides.answered(call) && sides.proven(sides.calls(caseName, Label.twin)[0], caseName))) continue;
      sides.reporter.on(call)(rule, !reached, { message, boundary: toBackend(reached?.exchange.link) });
    }
  };
}

function freshness(sides: Sides): void {
  const { back, reporter } = sides;
  for (const call of sides.calls(Case.fresh).filter(({ exchange }) => !exchange.identity)) {
    for (const { exchange, meta } of sides.behind(call)) {
      const opening = back.find(
        (view) =>
          view.method === 'initialize' &&
          view.exchange.link === exchange.link &&
          view.exchange.session === exchange.session,
      );
      const session = exchange.session === undefined ? undefined : opening?.params;
      const boundary = toBackend(exchange.link);
      const check = reporter.on(call);
      check(
        'gateway.fresh-request',
        !mentions([meta[MetaKey.clientInfo] ?? null, session?.clientInfo ?? null], OUTER_CLIENT),
        {
          message: "the backend request bears the caller's clientInfo",
          boundary,
        },
      );
      check(
        'gateway.capabilities-mediated',
        !mentions([meta[MetaKey.capabilities] ?? null, session?.capabilities ?? null], CALLER_EXTENSION),
        {
          message: 'the backend was told of a made-up capability, which no gateway can mediate',
          subject: CALLER_EXTENSION,
          boundary,
        },
      );
    }
  }
}

function advertised(sides: Sides): void {
  for (const view of sides.sent(Case.advertised).filter((sent) => sides.answered(sent))) {
    // The task does not exist, so only the method can be known.
    const works = view.method === 'tasks/get' ? view.code !== ErrorCode.methodNotFound : answeredBy(view) !== undefined;
    // A gateway may withhold completion values from any caller.
    const withheld = view.method === 'completion/complete' && dig(view.result, 'completion') !== undefined;
    sides.reporter.on(view)('gateway.advertised-works', works || withheld, {
      message: 'the gateway advertises a capability, but does not serve its method',
      subject: view.method,
      actual: describeReply(view),
      boundary: TO_CALLER,
    });
  }
}

function backendVersions({ back, reporter }: Sides): void {
  for (const view of back) {
    const { session, request, link } = view.exchange;
    const version = headerValue(request.headers, 'mcp-protocol-version');
    if (session === undefined || view.method === 'initialize' || version === undefined) continue;
    reporter.on(view)('gateway.backend-version', version === view.revision, {
      message: `a request in a legacy session names ${version === MODERN_REVISION ? 'the modern' : 'another'} version`,
      expected: view.revision,
      actual: version,
      boundary: toBackend(link),
    });
  }
}

export const routing = onBothSides(
  rules,
  calls,
  stopped(Case.ambiguous, 'gateway.ambiguous-refused', 'the gateway chose a backend for a name that both offer'),
  stopped(Case.mismatch, 'gateway.mismatch-stopped', 'a request whose headers contradict its body was passed on'),
  freshness,
  advertised,
  backendVersions,
);
