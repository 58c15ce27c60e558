import type { Traffic } from '../../../judge/traffic.ts';
import { type Change, changesBetween } from '../../../model/changes.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { headerValue, headerValues, mediaType } from '../../../protocol/headers.ts';
import { has } from '../../../protocol/revisions.ts';
import { readRequest, type View } from '../../../protocol/view.ts';
import { isMirrorHeader } from '../../../redact/mirrors.ts';
import { type Fault, requestFaults } from '../../server/rules/request-faults.ts';
import { UNDERSCORE_FIX } from './catalogue.ts';
import { describeChange, isMetaAddition, MOST_CHANGES } from './changes.ts';
import { combined, describeHeader, mcpHeaderNames } from './headers.ts';
import { Boundary, type BoundaryCheck, type Sides, setUp } from './views.ts';

function headerFaults(view: View, traffic: Traffic): Fault[] {
  return requestFaults(view, traffic).filter(
    ({ rule, codes }) => rule?.startsWith('header.') && codes[0] === ErrorCode.headerMismatch,
  );
}

/** A proxy that lets in callers without credentials has no authentication of its own that would consume them. */
function admitsAnyone({ all }: Traffic): boolean {
  return all.some(
    ({ exchange }) => exchange.origin?.length && !exchange.request.headers.some(([name]) => isCredentialName(name)),
  );
}

function judgeHeaders({ client, origin, traffic }: Sides, check: BoundaryCheck): void {
  const [sent, received] = [client.exchange.request.headers, origin.exchange.request.headers];
  const hopByHop = combined(sent, 'connection')?.toLowerCase().split(', ') ?? [];
  const judge = (name: string, holds: boolean): void => {
    const rule =
      client.modern && name.startsWith('mcp-param-') ? 'proxy.forward-unknown-param' : 'proxy.request-header';
    check(rule, holds, () => ({
      ...describeHeader(name, sent, received, 'request'),
      ...(name.includes('_') && { fix: UNDERSCORE_FIX }),
    }));
  };
  const isSame = (name: string): boolean =>
    // A proxy may join repeated headers, and redaction hides what the joined value is made of.
    isMirrorHeader(name) && headerValues(sent, name).length > 1
      ? combined(received, name) !== undefined
      : combined(sent, name) === combined(received, name);

  for (const name of [...mcpHeaderNames(sent, received), 'last-event-id']) {
    // HTTP lets a recipient replace bytes that do not belong in a header.
    if (!hopByHop.includes(name) && !/[^ -~]/.test(combined(sent, name) ?? '')) judge(name, isSame(name));
  }
  const accepted = (headers: typeof sent) =>
    combined(headers, 'accept')?.toLowerCase().replaceAll(' ', '').split(',').sort().join();
  if (combined(sent, 'accept')) judge('accept', isSame('accept') || accepted(sent) === accepted(received));
  const type = mediaType(sent);
  if (type && client.exchange.request.body) judge('content-type', type === mediaType(received));
  // A proxy may vouch for an Origin that it accepts, but not hide one that the origin would refuse.
  if (headerValue(sent, 'origin') && client.exchange.twin !== undefined) judge('origin', isSame('origin'));
  // The reference origin's challenge is scripted, and comes whatever the credentials.
  const wasMissed = origin.status === 401 && client.exchange.case !== 'proxy-challenge';
  if (headerValue(sent, 'authorization') && !headerValue(received, 'authorization'))
    judge('authorization', !wasMissed && !admitsAnyone(traffic));
}

/** A hop that takes part in a trace names its own span as the parent, and adds to the state and the baggage. */
function continuesTrace({ steps, before, after }: Change): boolean {
  if (typeof before !== 'string' || typeof after !== 'string') return false;
  if (steps[2] === 'traceparent') return before.split('-')[1] === after.split('-')[1];
  const entries = (list: string): string[] => list.split(',').map((entry) => entry.trim());
  return (
    (steps[2] === 'tracestate' || steps[2] === 'baggage') &&
    entries(before).every((entry) => entries(after).includes(entry))
  );
}

function judgeBody({ client, origin }: Sides, check: BoundaryCheck): void {
  const [sent, received] = [client.exchange.request, origin.exchange.request];
  const ruleOf = ({ steps }: Change): string => {
    if (steps[0] === 'id') return 'proxy.id';
    return steps[0] === 'params' && steps[1] === '_meta' ? 'proxy.request-meta' : 'proxy.request-body';
  };
  check('proxy.request-body', sent.method === received.method, () => ({
    message: 'the proxy changed the HTTP method',
    expected: sent.method,
    actual: received.method,
  }));
  check('proxy.request-meta', true, () => ({ message: '' }));
  if (sent.body === received.body) return;
  for (const change of changesBetween(readRequest(sent), readRequest(received), { most: MOST_CHANGES })) {
    const rule = ruleOf(change);
    const isHarmless = isMetaAddition(change) || (rule === 'proxy.request-meta' && continuesTrace(change));
    check(rule, isHarmless, () => describeChange(change, 'the request'));
  }
}

/** Compares what the client sent with what the origin received. */
export function judgeRequest(sides: Sides, check: BoundaryCheck): void {
  const { client, origin, traffic } = sides;
  judgeHeaders(sides, check);
  judgeBody(sides, check);
  if (requestFaults(client, traffic).length === 0) {
    const [fault] = headerFaults(origin, traffic);
    check('proxy.header-body-parity', !fault, () => ({
      message: 'the headers agreed with the body when they were sent, but not at the origin',
      actual: fault?.what,
    }));
  }
  const boundary = Boundary.intermediary;
  if (setUp(traffic.recording, 'readsBody'))
    check(
      'proxy.body-reader-validates',
      !headerFaults(client, traffic).some(({ rule }) => rule?.endsWith('-mismatch')),
      () => ({
        message: 'the proxy forwarded a request whose headers disagree with its body',
        boundary,
      }),
    );
  if (setUp(traffic.recording, 'routesOnHeaders') && client.sent === 'request') {
    const version = headerValue(client.exchange.request.headers, 'mcp-protocol-version') ?? '';
    check('proxy.distrust-old-versions', has(version, 'mirroredHeaders'), () => ({
      message: 'the proxy forwarded a request whose version does not vouch for its headers',
      boundary,
    }));
  }
}
