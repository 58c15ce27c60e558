import { defineRules, must, type Reporter, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { succeeded } from '../../../protocol/outcome.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { describeReply, isThrottled, type View } from '../../../protocol/view.ts';
import { areProof, mixUpIn, OWN_IDS, SAME_ID } from '../handlers/same-id.ts';

export const [NEWCOMER, EARLIER_CLIENT, LATER_CLIENT] = ['a further client', 'the earlier client', 'the later client'];
/** How often a further client is let in before what follows is blamed on that. */
export const ARRIVALS = 2;

const rules = defineRules(
  { era: 'both', transport: 'http' },
  {
    'legacy.second-client': must(
      `${NEWEST_LEGACY}/basic/lifecycle#initialization`,
      'A second client is initialized, and the first is still served.',
      'Make a server object and a transport for each session, instead of sharing one.',
      { era: 'legacy' },
    ),
    'rpc.own-reply': must(
      'basic/index#responses',
      'Two clients that use the same request id each get their own reply.',
      'Match replies to requests within one client: without sessions, make a server and a transport for each request.',
    ),
  },
);

/** The statuses with which a server may say that it is full, or that this caller has a session already. */
const LIMITS = [409, 503];

/** A quota or a token may have run out. */
const isAboutCaller = (view: View): boolean => isThrottled(view) || view.status === 401 || view.status === 403;

const withLabel = ({ all }: Traffic, label: string): View[] =>
  all.filter(({ exchange }) => exchange.label === label && !exchange.retried && exchange.end !== 'interrupted');

function checkSecondClient(traffic: Traffic, reporter: Reporter): void {
  const arrivals = withLabel(traffic, NEWCOMER).filter(({ method }) => method === 'initialize');
  const [earlier, later] = [withLabel(traffic, EARLIER_CLIENT), withLabel(traffic, LATER_CLIENT)];
  const [arrival, last] = [arrivals.at(-1), earlier.at(-1)];
  if (!arrival || !last) return;
  const always = (views: View[], served: boolean): boolean =>
    views.length === ARRIVALS && views.every((view) => (view.result !== undefined) === served);
  if (arrival.result && last.result) reporter.on(arrival)('legacy.second-client', true, '');
  else if (!isAboutCaller(arrival) && always(arrivals, false) && always(earlier, true)) {
    const isSilent = arrival.exchange.end === 'timeout';
    reporter.on(arrival)('legacy.second-client', false, {
      message: `a second client is ${isSilent ? 'kept waiting' : 'refused'} while the first one's session is open`,
      expected: 'a result for initialize',
      actual: isSilent ? arrival.exchange.endDetail : describeReply(arrival),
      severity: isSilent || LIMITS.includes(arrival.status ?? 0) ? 'warning' : undefined,
    });
    if (isSilent) reporter.stall(arrival.exchange.case, `timeout: ${arrival.exchange.endDetail}`);
  } else if (always(earlier, false) && always(later, true) && !isAboutCaller(last)) {
    const isSilent = last.exchange.end === 'timeout';
    reporter.on(last)('legacy.second-client', false, {
      message: 'a client is no longer served once another one has been initialized',
      expected: 'a result',
      actual: isSilent ? last.exchange.endDetail : describeReply(last),
      // A server may end a session at any time, if it then says so with 404.
      severity: isSilent || last.status === 404 ? 'warning' : undefined,
    });
    if (isSilent) reporter.stall(last.exchange.case, `timeout: ${last.exchange.endDetail}`);
  } else {
    const refusal = describeReply(arrival.result ? last : arrival);
    reporter.stall(last.exchange.case, `one of two clients got ${refusal}, which may have another cause`);
  }
}

const MIX_UPS = {
  swapped: "a client got another client's reply, when both used the same request id",
  failed: 'a request fails when another client uses the same request id at the same time',
  silent: 'a request gets no reply when another client uses the same request id at the same time',
};

function checkSameId(traffic: Traffic, reporter: Reporter): void {
  const [controls, tests] = [withLabel(traffic, OWN_IDS), withLabel(traffic, SAME_ID)];
  if (!tests[0] || !controls.every(succeeded)) return;
  const mixUps = tests.flatMap((view) => mixUpIn(view, controls) ?? []);
  const worst = Object.keys(MIX_UPS).flatMap((kind) => mixUps.find((one) => one.kind === kind) ?? [])[0];
  reporter.on(worst?.view ?? tests[0])('rpc.own-reply', !areProof(mixUps), () => ({
    message: MIX_UPS[worst?.kind ?? 'silent'],
    expected: 'the answer that it gets with an id of its own',
    severity: worst?.kind === 'silent' ? 'warning' : undefined,
  }));
}

export const clients: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    checkSecondClient(traffic, reporter);
    checkSameId(traffic, reporter);
  },
};
