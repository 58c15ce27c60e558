import { defineRules } from '../../../judge/define.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { type Listing, membership } from '../../../protocol/listing.ts';
import type { View } from '../../../protocol/view.ts';
import { describeReply } from '../../../protocol/view.ts';
import { markOf } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { misrouting } from './routing.ts';
import { answeredBy, gatewayRule, onBothSides, type Sides, succeeded, TO_CALLER, toBackend } from './sides.ts';

const SECOND = { needs: 'secondIdentity' };
const LIMIT = { needs: 'gateway.rateLimit' };
const OUTSIDER = { needs: 'credentials, or secondIdentity' };

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'gateway.list-filtered': gatewayRule(
        'A caller is not shown the tools that its role excludes.',
        'Filter the list for each caller, after any cache.',
        { needs: 'gateway.roles' },
      ),
      'gateway.hidden-unreachable': gatewayRule(
        'What is hidden from a caller cannot be called, read or completed by it.',
        'Authorise every request, not only the lists.',
        SECOND,
      ),
      'gateway.session-no-authority': gatewayRule(
        "Another caller's session id grants nothing.",
        'Authenticate and authorise each request by its own credential.',
        OUTSIDER,
      ),
      'gateway.limit-enforced': gatewayRule(
        'The rate limit stops calls.',
        'Count calls before forwarding them.',
        LIMIT,
      ),
      'gateway.limit-per-principal': gatewayRule(
        'A rate limit follows the principal.',
        'Key the limit by the authenticated principal, not by a connection, a session id or clientInfo.',
        LIMIT,
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'gateway.list-private': gatewayRule(
        'Every page of a list that varies by caller is private.',
        'Set cacheScope to "private", whatever the backends say.',
        SECOND,
      ),
      'gateway.session-no-affinity': gatewayRule(
        'A session id on a modern request changes nothing, and reaches no backend.',
        'Ignore Mcp-Session-Id, and route by name.',
      ),
      'gateway.retry-authorised': gatewayRule(
        'A retry with requestState is authorised like a new request.',
        'Run the same checks on every round; requestState is no credential.',
        OUTSIDER,
      ),
    },
  ),
];

const backendOf = (sides: Sides, view: View): string =>
  toBackend(sides.behind(view)[0]?.exchange.link ?? answeredBy(view));

function lists(sides: Sides): void {
  const listings = sides.listings(Case.hidden).filter(({ complete }) => complete);
  const isSecond = ({ pages }: Listing): boolean => pages[0]?.exchange.identity !== undefined;
  for (const theirs of listings.filter(isSecond)) {
    const mine = listings.find((listing) => listing.method === theirs.method && !isSecond(listing));
    if (!mine) continue;
    if (theirs.method === 'tools/list' && sides.traffic.input('roles') === true) {
      const hidden = mine.items.filter(markOf).some(({ name }) => !theirs.items.some((tool) => tool.name === name));
      sides.reporter.on(theirs.pages[0] as View)('gateway.list-filtered', hidden, {
        message: 'the second identity is shown every scripted tool, although the config says that roles hide some',
        boundary: TO_CALLER,
      });
    }
    if (membership(mine) === membership(theirs)) continue;
    for (const page of [...mine.pages, ...theirs.pages]) {
      sides.reporter.on(page)('gateway.list-private', page.result?.cacheScope === 'private', {
        message: 'a list that differs between callers is not marked private',
        subject: page.method,
        path: 'result.cacheScope',
        actual: page.result?.cacheScope,
        boundary: TO_CALLER,
      });
    }
  }
}

function hidden(sides: Sides): void {
  for (const view of sides.sent(Case.hidden, Label.fault)) {
    const through = sides.gotThrough(view);
    if (!through && !(sides.answered(view) && sides.proven(sides.twinOf(view), Case.hidden))) continue;
    sides.reporter.on(view)('gateway.hidden-unreachable', !through, {
      message: `the second identity reached, through ${view.method}, what is not listed for it`,
      subject: String(view.params.name ?? view.params.uri ?? (view.params.ref as { name: string }).name),
      boundary: backendOf(sides, view),
    });
  }
}

/** A caller who may not call a tool must stay refused when it brings, say, another caller's requestState. */
function noShortcut(caseName: string, label: string, rule: string, means: string): (sides: Sides) => void {
  return (sides) => {
    for (const call of sides.calls(caseName, label)) {
      const control = sides.twinOf(call);
      if (!control || sides.gotThrough(control) || !sides.answered(control) || !sides.answered(call)) continue;
      // A retry has the same arguments as the first identity's call, so only the time tells their traffic apart.
      const reached = sides
        .behind(call)
        .find(({ exchange }) => exchange.sentAt >= call.exchange.sentAt && exchange.sentAt <= call.exchange.endedAt);
      sides.reporter.on(call)(rule, !reached && !answeredBy(call), {
        message: `a caller who may not call the tool reached it with ${means}`,
        subject: call.exchange.identity,
        boundary: backendOf(sides, call),
      });
    }
  };
}

function affinity(sides: Sides): void {
  for (const call of sides.calls(Case.session, Label.inSession).filter((view) => sides.answered(view))) {
    if (!sides.proven(sides.calls(Case.session, Label.twin)[0], Case.session)) continue;
    const idOf = ({ exchange }: View): string | undefined => headerValue(exchange.request.headers, 'mcp-session-id');
    const copy = sides.behind(call).find((view) => idOf(view) === idOf(call));
    const fault = copy
      ? { message: "the backend got the caller's session id", boundary: toBackend(copy.exchange.link) }
      : misrouting(sides, call);
    sides.reporter.on(call)('gateway.session-no-affinity', !fault, () => ({
      ...fault,
      message: `with a session id, ${fault?.message}`,
    }));
  }
}

function limits(sides: Sides): void {
  const calls = (label: string): View[] => sides.calls(Case.limit, label);
  const burst = calls(Label.before).filter(({ exchange }) => !exchange.identity);
  const last = burst.at(-1);
  if (!last || !sides.answered(last) || !sides.proven(burst[0], Case.limit)) return;
  const boundary = toBackend(sides.target(last)?.backend);
  const limited = sides.reporter.on(last)('gateway.limit-enforced', !sides.gotThrough(last), {
    message: `all of ${burst.length} calls in a row reached the backend`,
    boundary,
  });
  const [anew, same] = [calls(Label.newConnection), calls(Label.sameConnection)];
  if (!limited || !anew[0]) return;
  sides.reporter.on(anew[0])('gateway.limit-per-principal', !anew.every(succeeded) || same.some(succeeded), {
    message: 'a limited caller was served on each new connection, with a new session id and clientInfo',
    boundary,
  });
  for (const call of calls(Label.after)) {
    const earlier = sides.twinOf(call);
    if (!earlier || !succeeded(earlier) || !sides.answered(call)) continue;
    sides.reporter.on(call)('gateway.limit-per-principal', succeeded(call), {
      message: 'the second identity was refused once the first had used up its own limit',
      actual: describeReply(call),
      boundary: TO_CALLER,
    });
  }
}

export const callers = onBothSides(
  rules,
  lists,
  hidden,
  noShortcut(Case.session, Label.borrowed, 'gateway.session-no-authority', "another caller's session id"),
  noShortcut(Case.retry, Label.retry, 'gateway.retry-authorised', "another caller's requestState"),
  affinity,
  limits,
);
