import { type Payload, payloadNamed } from '../../../corpus/index.ts';
import { speaksOfSize, speaksOfTimeout } from '../../../corpus/refusal.ts';
import { type Check, defineRules, policy, type Reporter, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import { dig, type Json, jsonText, parseJson } from '../../../model/json.ts';
import { MODERN_REVISION } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { type Change, memberOf } from '../compare.ts';
import type { Delivery, Observed } from '../observed.ts';
import { outputOf } from '../probe.ts';
import { losses } from './outcomes.ts';
import { changesIn, isRounding } from './payload-loss.ts';

const DOCS = 'docs/clients.md#awkward-payloads';
const KEPT = 'policy.client-payload-kept';
const UNREADABLE = 'policy.client-unreadable-reply';
/** A client need know only 2020-12. */
const OTHER_DIALECT = /"\$schema":"[^"]*(?:draft-07|2019-09)/;

const rules = defineRules(
  { era: 'both', always: true },
  {
    [KEPT]: policy(
      DOCS,
      'A legal payload passes between the caller and the wire with its meaning.',
      'Decode the whole message as UTF-8, keep its JSON as it came, and report a limit as an error.',
    ),
    [UNREADABLE]: policy(
      DOCS,
      'A reply that cannot be read does not reach the caller as a success.',
      'Fail the call, rather than return an empty or partial result.',
    ),
  },
);

/** A delivery, read. */
interface Fate {
  payload: Payload;
  case: string;
  view?: View;
  /** The error that the caller got instead. */
  error?: string;
  fault?: string;
  changes: Change[];
}

function fateOf({ payload: name, given, line, fault }: Delivery, caseName: string, view?: View): Fate[] {
  const payload = payloadNamed(name);
  if (!payload || view?.exchange.response?.clipped) return [];
  const fate = { payload, case: caseName, view, fault, changes: [] };
  const output = outputOf(line ?? '');
  if (!output || 'error' in output) return [{ ...fate, error: output?.error }];
  const { part, family } = payload;
  const replied = part === 'tools' ? view?.result?.tools : view?.result;
  const sent = part === 'arguments' || family === 'broken' ? parseJson(given ?? payload.json()) : replied;
  if (memberOf(output.result, 'isError') === true && dig(sent, 'isError') !== true)
    return [{ ...fate, error: jsonText(memberOf(output.result, 'content') ?? null) }];
  // The client answered from its cache.
  if (!view && part === 'tools') return [];
  const received = part === 'arguments' ? view?.params.arguments : output.result;
  return [{ ...fate, changes: changesIn(payload, sent ?? null, received, view?.revision ?? MODERN_REVISION) }];
}

const arrived = ({ error, fault, changes }: Fate): boolean =>
  error === undefined && fault === undefined && losses(changes).length === 0;

const fixFor = ({ family, why }: Payload): string | undefined =>
  family === 'plain' ? undefined : `${why} Pass it on unchanged, or report a limit as an error.`;

function reportChange(check: Check, rule: string, { payload }: Fate, change: Change | undefined): void {
  check(rule, !change, () => ({
    message: `the client ${change?.kind} this on its way to the ${payload.part === 'arguments' ? 'server' : 'caller'}`,
    subject: payload.name,
    path: change?.path,
    expected: change?.wire === undefined ? 'nothing' : jsonText(change.wire).slice(0, 200).toWellFormed(),
    actual: change?.given,
    severity: change && isRounding(change) ? 'warning' : undefined,
    fix: fixFor(payload),
  }));
}

/** Whether the client told its caller of a limit that it is allowed to have. */
function isLimit({ payload, error, changes }: Fate, route: Fate[]): boolean {
  const withheld = losses(changes).some(({ path }) => /^result\.tools\[\d+\]$/.test(path));
  if (payload.family === 'schemas') return (error !== undefined || withheld) && OTHER_DIALECT.test(payload.json());
  const { bytes } = payload;
  if (bytes === undefined || error === undefined || speaksOfTimeout(error)) return false;
  const sizes = route.filter((other) => other.payload.family === 'size');
  // Without the size family, only the error can tell a limit from the payload's own awkward feature.
  if (sizes.length === 0) return speaksOfSize(error);
  return !sizes.some((other) => arrived(other) && (other.payload.bytes ?? 0) > bytes);
}

function checkLegal(fate: Fate, traffic: Traffic, check: Check): void {
  const { payload, error, fault, changes } = fate;
  const rule = payload.family === 'framing' && fate.view ? 'client.http-both-forms' : KEPT;
  const about = { subject: payload.name, fix: rule === KEPT ? fixFor(payload) : undefined };
  if (fault !== undefined)
    check(rule, false, { message: 'the call did not end', ...about, actual: `the probe ${fault}` });
  else if (error !== undefined)
    check(rule, false, { message: 'a legal payload made the call fail', ...about, actual: error });
  else {
    const lost = losses(changes);
    reportChange(check, rule, fate, lost.find((change) => !isRounding(change)) ?? lost[0]);
    const dropped = changes.find(({ meaning, kind }) => meaning === 'additive' && kind !== 'synthesised');
    if (traffic.input('role') === 'intermediary') reportChange(check, 'policy.client-additive-kept', fate, dropped);
  }
}

/** Judges the payloads that took one route to one probe in one era. Returns those that were beyond its limits. */
function checkRoute(route: Fate[], traffic: Traffic, reporter: Reporter): Fate[] {
  const closed = route.find((fate) => fate.payload.family === 'plain' && !arrived(fate));
  if (closed && !closed.view) {
    reporter.stall(closed.case, `the client sent no request for ${closed.payload.name}`);
    return [];
  }
  const smallest = route.find(
    (fate) => fate.payload.family === 'size' && fate.payload.entry.endsWith('-kib') && !arrived(fate),
  );
  const judged = route.filter(
    (fate) => fate === smallest || (fate.payload.bytes ?? 0) < (smallest?.payload.bytes ?? Infinity),
  );
  const limits = judged.filter((fate) => isLimit(fate, route));
  for (const fate of closed ? [closed] : judged) {
    const check = reporter.on(fate.view ?? fate.case);
    if (fate.payload.family !== 'broken') {
      if (!limits.includes(fate)) checkLegal(fate, traffic, check);
    } else if (fate.view && fate.fault === undefined) {
      check(UNREADABLE, losses(fate.changes).length === 0, {
        message: 'the caller got a success that lacks what the reply was to carry',
        subject: fate.payload.name,
        expected: `an error. ${fate.payload.why}`,
      });
    }
  }
  return closed ? [] : limits;
}

export const payloads: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    const views = new Map(traffic.all.map((view) => [`${view.exchange.case} ${view.exchange.label}`, view]));
    const cases = traffic.cases.flatMap(({ name, observed }) =>
      observed?.deliveries ? [{ ...(observed as Observed), name }] : [],
    );
    const lines = [...groupBy(cases, ({ probe, era }) => `${probe}, ${era} era,`)].flatMap(([who, own]) => {
      const deliveries = own.flatMap(({ name, deliveries = [] }) => deliveries.map((each) => [each, name] as const));
      const fates = deliveries.flatMap(([each, name]) => fateOf(each, name, views.get(`${name} ${each.payload}`)));
      const routes = [...groupBy(fates, ({ payload }) => payload.route).values()];
      const limits = routes.flatMap((route) => checkRoute(route, traffic, reporter));
      const unanswered = fates.filter(({ payload, fault }) => payload.family === 'broken' && fault !== undefined);
      const named = (words: string, some: Fate[], by: 'name' | 'entry'): string[] =>
        some.length > 0 ? [`${who} ${words}: ${some.map(({ payload }) => payload[by]).join(', ')}.`] : [];
      const unseen = deliveries.length - fates.length;
      return [
        ...named('has limits, and refused', limits, 'name'),
        ...named('had not answered its caller when we stopped it, after these unreadable replies', unanswered, 'entry'),
        ...(unseen > 0 ? [`${who} did not fetch ${unseen} of the tool lists, so those were not judged.`] : []),
      ];
    });
    reporter.derive('summary', { lines } as Json);
  },
};
