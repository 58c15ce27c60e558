import { defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import type { Header } from '../../../model/wire.ts';
import { headerValue } from '../../../protocol/headers.ts';
import {
  firstWith,
  firstWithout,
  has,
  isAtLeast,
  isLegacyRevision,
  lastBefore,
  NEWEST_LEGACY,
} from '../../../protocol/revisions.ts';
import { describeReply, type View } from '../../../protocol/view.ts';
import { areGuessable } from './guessable.ts';
import { unlessOriginIsKnownBad } from './http.ts';
import { surplusMembers } from './tasks.ts';

const LIFECYCLE = `${NEWEST_LEGACY}/basic/lifecycle`;
const NEGOTIATION = `${LIFECYCLE}#version-negotiation`;
export const TRANSPORTS = `${NEWEST_LEGACY}/basic/transports`;
const SESSIONS = `${TRANSPORTS}#session-management`;
const VERSION_HEADER = `${TRANSPORTS}#protocol-version-header`;

const rules = [
  ...defineRules(
    { era: 'legacy' },
    {
      'legacy.initialize-shape': must(
        `${LIFECYCLE}#initialization`,
        'initialize returns protocolVersion, capabilities and serverInfo.',
        'Return all three, with a name and a version in serverInfo.',
      ),
      'legacy.version-echo': must(
        NEGOTIATION,
        'A supported version is agreed to as offered.',
        'Answer with the offered version when you support it.',
      ),
      'legacy.version-counteroffer': must(
        NEGOTIATION,
        'An unsupported version gets a supported one in return.',
        'Answer with your newest version instead of echoing.',
      ),
      'legacy.version-latest': should(
        NEGOTIATION,
        'The counteroffer is the newest supported version.',
        'Offer your newest version.',
      ),
      'legacy.quiet-until-initialized': should(
        `${LIFECYCLE}#initialization`,
        'No request but ping precedes notifications/initialized.',
        'Wait for the notification.',
      ),
      'legacy.negotiated-only': must(
        `${LIFECYCLE}#operation`,
        'Only the negotiated revision and capabilities are used.',
        "Check the session's version and the client's capabilities first.",
        {
          soften: (_, view) => (view?.revision === lastBefore('bindingNegotiation') ? 'warning' : undefined),
        },
      ),
      'legacy.ping': must(
        `${NEWEST_LEGACY}/basic/utilities/ping#behavior-requirements`,
        'ping gets an empty result.',
        'Answer ping with {}.',
      ),
      'legacy.server-request-id': must(
        `${NEWEST_LEGACY}/basic/index#requests`,
        "The server's request ids are strings or integers, each used once.",
        'Count ids up per session.',
      ),
      'legacy.batch-received': must(
        `${firstWith('batches')}/basic/index#batching`,
        `Under ${firstWith('batches')} a batch is served.`,
        `Accept arrays, or stop agreeing to ${firstWith('batches')}.`,
        {
          until: firstWith('batches'),
          // Only a warning if the server prefers a revision without batches, and merely agrees to this one.
          soften: (traffic) => (has(traffic.opening?.revision ?? '', 'batches') ? undefined : 'warning'),
        },
      ),
      'legacy.no-batch-sent': must(
        `${firstWithout('batches')}/basic/transports#stdio`,
        `From ${firstWithout('batches')} no arrays are sent.`,
        'Send each message by itself.',
        { since: firstWithout('batches') },
      ),
      'legacy.resource-not-found': should(
        `${NEWEST_LEGACY}/server/resources#error-handling`,
        'A missing resource gets -32002.',
        'Answer -32002 or -32602.',
      ),
    },
  ),
  ...defineRules(
    { era: 'legacy', transport: 'http' },
    {
      'legacy.origin-refused': must(
        `${TRANSPORTS}#security-warning`,
        `A foreign Origin is refused, with 403 from ${firstWith('originStatus')}.`,
        'Compare the whole Origin with an allowlist before anything else.',
        { soften: unlessOriginIsKnownBad },
      ),
      'legacy.client-response-accepted': must(
        `${TRANSPORTS}#sending-messages-to-the-server`,
        'A posted response gets 202 or an error status.',
        'Answer 202 with an empty body.',
      ),
      'legacy.session-id-ascii': must(SESSIONS, 'A session id is visible ASCII.', 'Use a UUID or Base64url.'),
      'legacy.session-id-unique': should(SESSIONS, 'Session ids are unique and unpredictable.', 'Use random ids.'),
      'legacy.session-missing-400': should(
        SESSIONS,
        'A request without a required session id gets 400.',
        'Answer 400.',
      ),
      'legacy.session-ended-404': must(
        SESSIONS,
        'The id of an ended session gets 404.',
        'Answer 404 for a session you do not hold, so that clients start a new one.',
      ),
      'legacy.session-delete': should(SESSIONS, 'DELETE ends the session or gets 405.', 'Answer 2xx or 405.'),
      'legacy.version-header-invalid': must(
        VERSION_HEADER,
        'An unsupported MCP-Protocol-Version gets 400.',
        'Validate the header on every request.',
        { since: firstWith('versionHeader') },
      ),
      'legacy.version-header-absent': should(
        VERSION_HEADER,
        'A request without MCP-Protocol-Version is served.',
        'Fall back to the negotiated version.',
      ),
      // The revision is not known before authentication, and later ones accept a well-known URI alone.
      'legacy.challenge-metadata': must(
        `${firstWith('metadataInChallenge')}/basic/authorization#authorization-server-location`,
        `Under ${firstWith('metadataInChallenge')} a 401 points to the resource metadata.`,
        'Add resource_metadata to the challenge.',
        { severity: 'warning', needs: 'a server that asks for credentials' },
      ),
    },
  ),
];

function checkNegotiation(traffic: Traffic, reporter: Reporter): void {
  const handshakes = traffic.views.filter(({ method, modern, result }) => method === 'initialize' && !modern && result);
  const agreed = handshakes.map(({ result }) => String(result?.protocolVersion));
  for (const [index, view] of handshakes.entries()) {
    const [offered, answer] = [String(view.params.protocolVersion), agreed[index] as string];
    const at = { path: 'result.protocolVersion', actual: answer };
    const check = reporter.on(view);
    if (agreed.includes(offered))
      check('legacy.version-echo', answer === offered, {
        message: 'the server did not agree to a version that it had offered itself',
        ...at,
      });
    if (isLegacyRevision(offered)) continue;
    if (
      !check('legacy.version-counteroffer', answer !== offered, {
        message: 'the server agreed to a version that does not exist',
        ...at,
      })
    )
      continue;
    check(
      'legacy.version-latest',
      agreed.every((other) => isAtLeast(answer, other)),
      { message: 'the server agreed to a newer version than it counteroffers', ...at },
    );
  }

  const issued = handshakes.flatMap((view): [View, string][] => {
    const id = headerValue(view.exchange.response?.headers, 'mcp-session-id');
    return id === undefined ? [] : [[view, id]];
  });
  for (const [view, id] of issued)
    reporter.on(view)(
      'legacy.session-id-ascii',
      /^[!-~]+$/.test(id),
      'the session id is empty or has other characters',
    );
  if (issued[0] && issued.length > 1)
    reporter.on(issued[0][0])(
      'legacy.session-id-unique',
      !areGuessable(issued.map(([, id]) => id)),
      'session ids repeat or follow a sequence',
    );
}

/**
 * What the ids on a stream must be unique within. Over HTTP, a server cannot tell that two requests without a session
 * id come from one client, so each is on its own. A transcript need not state its headers.
 */
export function idScopeOf({ http, exchange }: View, { fromFile }: Traffic): string | number {
  if (!http || fromFile) return '';
  const idIn = (headers: Header[] | undefined) => headerValue(headers, 'mcp-session-id');
  return idIn(exchange.request.headers) ?? idIn(exchange.response?.headers) ?? exchange.id;
}

export function sessionsOf(traffic: Traffic): View[][] {
  const legacy = traffic.views.filter(({ modern }) => !modern);
  return [...new Set(legacy.map(({ exchange }) => exchange.session))].map((session) =>
    legacy.filter(({ exchange }) => exchange.session === session),
  );
}

export const legacy: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    if (view.modern) return;
    if (view.sent !== 'batch' && view.frames.length > 0 && (view.status ?? 200) < 300) {
      check(
        'legacy.no-batch-sent',
        !view.frames.some(({ value }) => Array.isArray(value)),
        'the server sent an array of messages',
      );
    }
    if (view.sent === 'batch' && has(view.revision, 'batches')) {
      const served = view.messages.filter((message) => 'result' in message).length;
      check('legacy.batch-received', served > 1, {
        message: 'a batch was not served',
        expected: 'a response to each request',
        actual: describeReply(view),
      });
    }
    if (view.method === 'ping' && view.result)
      check('legacy.ping', surplusMembers(view, traffic).length === 0, {
        message: 'the result of ping is not empty',
        path: 'result',
        actual: view.result,
      });
  },
  traffic: checkNegotiation,
};
