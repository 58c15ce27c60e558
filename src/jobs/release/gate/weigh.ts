import { globMatches } from '../../../cases/selection.ts';
import { someOf } from '../../../report/terminal/text.ts';
import { type Bounds, compareResources, compareTraffic, inOneLine } from '../health/window.ts';
import { whyNotFresh } from '../time.ts';
import type { EvidenceFacts, Exception, GateInput, Policy, Reason } from './types.ts';

// What one verified piece of evidence says about the candidate.

export type Remark = Omit<Reason, 'topic'>;

const DEFAULT_MAX_AGE = { evidence: '24h', health: '1h' };
/** Whoever runs `health` declares its window, so the gate has a floor of its own. */
const HEALTH_FLOOR: Bounds = { samples: 20, duration: 0, maxErrorRate: 0.05, percentile: 95 };
const RULES_SHOWN = 8;
/** The name in `accept.skipped` that accepts evidence without a tool call. */
const NO_CALLS = 'tools/call';

export const doubt = (text: string): Remark => ({ kind: 'doubt', text });
const failure = (text: string): Remark => ({ kind: 'failure', text });

export function inForce<T extends { expires?: string }>(entries: T[] | undefined, now: string): T[] {
  const today = now.slice(0, 10);
  return (entries ?? []).filter(({ expires = today }) => expires >= today);
}

function covers({ reason: _, expires: __, ...patterns }: Exception, item: Record<string, string | undefined>): boolean {
  return Object.entries<string>(patterns).every(([key, pattern]) => globMatches(pattern, item[key] ?? ''));
}

const accepted = (what: string, entry: Exception | undefined): Remark | undefined =>
  entry && { kind: 'exception', text: `${what}; accepted: ${entry.reason}` };

function outcome({ standing, failures, reason, hollow, only, onTrust, signer }: EvidenceFacts): Remark[] {
  if (failures.length > 0) return [failure(`it fails ${someOf(failures, RULES_SHOWN)}`)];
  return [
    (standing !== 'pass' || reason) && `it did not pass: ${reason ?? standing}`,
    only.length > 0 ? `it was narrowed by --only ${only.join(',')}` : hollow,
    onTrust && !signer && `it could be checked only in part (${onTrust}), and no trusted signer vouches for it`,
  ].flatMap((text) => (text ? doubt(text) : []));
}

function exceptions(facts: EvidenceFacts, accept: Policy['accept'], now: string): Remark[] {
  const { skip, callsNoTool, unprotected = [], baselined, differences } = facts;
  const entryFor = (entries: Exception[] | undefined, item: Record<string, string | undefined>) =>
    inForce(entries, now).find((entry) => covers(entry, item));
  return [
    ...skip.map(
      (name) =>
        accepted(`it skips ${name}`, entryFor(accept?.skipped, { name })) ??
        doubt(`it was narrowed by --skip ${name}, which accept.skipped does not list`),
    ),
    ...(callsNoTool
      ? [
          accepted('it calls no tool', entryFor(accept?.skipped, { name: NO_CALLS })) ??
            doubt(`it calls no tool, as under --calls none, and accept.skipped does not list ${NO_CALLS}`),
        ]
      : []),
    ...unprotected.map((finding) => {
      const what = 'it serves callers without credentials';
      return (
        accepted(what, entryFor(accept?.findings, finding)) ??
        doubt(`${what}, and accept.findings does not list ${finding.rule}`)
      );
    }),
    ...baselined.map((finding) => {
      const what = `its baseline excuses ${finding.rule}`;
      if (inForce([finding], now).length === 0) return failure(`${what} only until ${finding.expires}`);
      return accepted(what, entryFor(accept?.findings, finding)) ?? failure(`${what}, but accept.findings does not`);
    }),
    ...differences.map((difference) => {
      const { probe, kind, path, meaning, case: name } = difference;
      const what = `${probe} ${kind} ${path} in ${name} (${meaning})`;
      const entry = entryFor(accept?.differences, difference);
      return accepted(what, entry) ?? failure(`${what}, which accept.differences does not list`);
    }),
  ];
}

function healthFloor({ health }: EvidenceFacts, policy: Policy): Remark[] {
  if (!health) return [];
  const bounds = { ...HEALTH_FLOOR, ...policy.health };
  return [...compareTraffic(health, bounds), ...compareResources(health, bounds)]
    .filter(({ holds }) => !holds)
    .map((comparison) => (comparison.holds === false ? failure : doubt)(`by the policy, ${inOneLine(comparison)}`));
}

export function weigh(facts: EvidenceFacts, { policy, now, evidence }: GateInput): Remark[] {
  const section = facts.job === 'health' ? 'health' : 'evidence';
  const [started, today] = [Date.parse(facts.startedAt), Date.parse(now)];
  const stale =
    whyNotFresh(started, today, Number.POSITIVE_INFINITY) ??
    whyNotFresh(started + facts.durationMs, today, policy[section]?.maxAge ?? DEFAULT_MAX_AGE[section]);
  // What is stale speaks neither for the candidate nor against it.
  if (stale) return [doubt(`it ${stale}`)];
  const isAddition = facts.onlyCases && evidence.some(({ job, hollow }) => job === facts.job && !hollow);
  return [
    ...outcome(isAddition ? { ...facts, hollow: undefined } : facts),
    ...exceptions(facts, policy.accept, now),
    ...healthFloor(facts, policy),
  ];
}
