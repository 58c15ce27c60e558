import { isSelected } from '../cases/selection.ts';
import type { Judge } from '../judge/judge.ts';
import { isFailure } from '../judge/verdict.ts';
import { plainName } from '../model/eras.ts';
import type { Evidence, Finding, Judgement, RedactionEffect } from '../model/evidence.ts';
import { dig, jsonText } from '../model/json.ts';
import type { Header, Trip } from '../model/wire.ts';
import { namesSecret } from '../protocol/credentials.ts';
import { decodeHeaderValue } from '../protocol/headers.ts';
import { holdsPlaceholder } from '../protocol/placeholders.ts';
import { canonical, rulesDigest } from './digest.ts';
import { leftOutWithoutCause } from './narrowing.ts';
import { pairUp, restate } from './restate.ts';

export interface Rejudged {
  /** What the stored exchanges yield, with no allowance for redaction. */
  seen: Judgement;
  /** The stated verdict differs from this one in a way that adding or relaxing rules would not explain. */
  verdictIsUnfounded: boolean;
  /** Where the document contradicts itself, under any rules. */
  contradictions: string[];
  /** Where it differs from what these rules derive. */
  differences: string[];
  /** Differences that redaction explains, and that must be taken on trust. */
  explained: string[];
}

function wasAltered({ request, response }: Trip, credentialsCount: boolean): boolean {
  const inHeader = ([name, value]: Header) =>
    (credentialsCount || !namesSecret(name) || /^mcp-param-/i.test(name)) &&
    holdsPlaceholder(decodeHeaderValue(value.trim()).text);
  const texts = [request.path, request.body, response?.body, ...(response?.events ?? []).map(({ data }) => data)];
  return (
    response?.clipped !== undefined ||
    texts.some((text) => holdsPlaceholder(text ?? '')) ||
    [...request.headers, ...(response?.headers ?? [])].some(inHeader)
  );
}

function isCredible({ effect, rule, case: name }: RedactionEffect, evidence: Evidence, judge: Judge): boolean {
  // Nearly every exchange carries a credential header, which can explain only what rules about credentials find.
  const credentialsCount = effect === 'lost' || judge.readsCredentials(rule);
  const exchanges = evidence.exchanges.filter((exchange) => exchange.case === name);
  const trips = exchanges.flatMap((exchange) => [exchange, ...(exchange.origin ?? [])]);
  const besides = [
    evidence.cases.find((record) => record.name === name)?.observed,
    exchanges.length > 0 ? exchanges.map(({ expect }) => expect) : evidence.input,
  ];
  return trips.some((trip) => wasAltered(trip, credentialsCount)) || holdsPlaceholder(jsonText(besides));
}

const named = (finding: Pick<Finding, 'rule' | 'case'>): string => `${finding.rule} in ${finding.case}`;

function compareConclusions(evidence: Evidence, derived: Judgement): string[] {
  const { partners, rest } = pairUp(evidence.results, derived.results, canonical);
  const cases = new Set([...evidence.results.filter((_, index) => !partners[index]), ...rest].map(({ name }) => name));
  const differences = [...cases].map((name) => `the result of ${name} does not follow from its exchanges`);
  const headline = ({ derived }: Judgement) => dig(derived, 'summary', 'headline');
  if (evidence.verdict !== derived.verdict) {
    differences.unshift(`it states the verdict ${evidence.verdict}, but its exchanges yield ${derived.verdict}`);
  } else if (evidence.reason !== derived.reason?.toWellFormed() || headline(evidence) !== headline(derived)) {
    differences.unshift('the reason or headline of its verdict does not follow from its exchanges');
  }
  const tables = new Set([evidence, derived].flatMap((judgement) => Object.keys(judgement.derived)));
  for (const name of tables)
    if (canonical(evidence.derived[name] ?? null) !== canonical(derived.derived[name] ?? null))
      differences.push(`its table ${name} does not follow from its exchanges`);
  return differences;
}

/** A rule may find nothing to judge in what was redacted, so the list may be longer than the exchanges yield. */
function compareExercised(evidence: Evidence, seen: Judgement, judge: Judge): string[] {
  const { exercised, cases, settings } = evidence;
  const lost = exercised.filter((rule) => !seen.exercised.includes(rule));
  const isExplained = (rule: string): boolean =>
    judge.rules.has(rule) &&
    cases.some(
      ({ name }) =>
        isSelected(settings, plainName(name, evidence), rule) &&
        isCredible({ effect: 'lost', rule, case: name }, evidence, judge),
    );
  const agrees = seen.exercised.every((rule) => exercised.includes(rule)) && lost.every(isExplained);
  return agrees ? [] : ['its list of exercised rules does not follow from its exchanges'];
}

function isUnfinished({ results, cases, incomplete, era }: Evidence): boolean {
  const outcomes = [...results, ...cases.map(({ stopped }) => stopped)].map((result) => result?.outcome);
  const isStuck = outcomes.includes('could-not-run') || outcomes.includes('harness-error');
  return isStuck || incomplete !== undefined || (era !== undefined && !era.chosen);
}

/** Whether a verdict that these rules do not reach is also at odds with the rest of its own document. */
function isUnfounded(evidence: Evidence, seen: Judgement, judge: Judge): boolean {
  const { verdict, findings, exercised, settings } = evidence;
  if (verdict === seen.verdict) return false;
  const failures = (some: Finding[]) => some.filter((finding) => isFailure(finding, settings));
  const listsFailure = failures(findings).length > 0;
  if (verdict === 'fail') return !listsFailure;
  if (listsFailure) return true;
  const hadSameRules = evidence.tool.rules === rulesDigest(judge.rules);
  if (seen.verdict === 'fail')
    return hadSameRules || failures(seen.findings).some(({ rule }) => exercised.includes(rule));
  return verdict === 'pass' && isUnfinished(evidence);
}

/** Judges the stored exchanges again and compares. Throws when they are too malformed to judge. */
export function rejudge(evidence: Evidence, judge: Judge): Rejudged {
  const examination = judge.examine(evidence);
  const seen = judge.conclude(evidence, examination);
  const contradictions: string[] = [];
  const differences: string[] = [];
  const explained: string[] = [];

  const effects = evidence.redactionEffects.filter((effect) => {
    const credible = isCredible(effect, evidence, judge);
    if (!credible)
      contradictions.push(`it blames redaction for ${named(effect)}, but nothing there that bears on it was redacted`);
    return credible;
  });
  const account = (finding: Finding, kind: RedactionEffect['effect'], fault: string, allowance: string): void => {
    const covered = effects.some((effect) => effect.effect === kind && named(effect) === named(finding));
    (covered ? explained : differences).push(`${named(finding)} ${covered ? allowance : fault}`);
  };
  const { partners, rest } = pairUp(evidence.findings, seen.findings, canonical);
  for (const finding of evidence.findings.filter((_, index) => !partners[index])) {
    account(finding, 'lost', 'is listed, but the exchanges do not yield it', 'was found only before redaction');
  }
  for (const finding of rest) {
    account(finding, 'spurious', 'follows from the exchanges, but is not listed', 'arises only after redaction');
  }
  const outcomes = evidence.results.filter(({ name }) =>
    effects.some((effect) => effect.effect === 'outcome' && effect.case === name),
  );
  explained.push(...outcomes.map(({ name, outcome }) => `${name} had the outcome ${outcome} only before redaction`));

  const allowed = explained.length > 0 && differences.length === 0;
  const expected = allowed ? restate(judge, evidence, examination, evidence.findings, outcomes) : seen;
  differences.unshift(...compareConclusions(evidence, expected));
  differences.push(...compareExercised(evidence, seen, judge));
  for (const name of leftOutWithoutCause(evidence, [...judge.rules.keys()]))
    differences.push(`${name} was left out, but not by the settings that it states`);
  const stalled = examination.stalls.size > 0 && evidence.redactionEffects.length === 0;
  if (evidence.baseline && !evidence.baseline.unfinished && (stalled || isUnfinished(evidence)))
    differences.push('its baseline does not say that the run is unfinished');
  const isFailing = (finding: Finding | undefined) => finding !== undefined && isFailure(finding, evidence.settings);
  const excused = evidence.baseline?.excused.map(({ finding }) => evidence.findings[finding]) ?? [];
  if (!excused.every(isFailing) || new Set(excused).size < excused.length) {
    contradictions.push('its baseline excuses a failure twice, or one that is not listed');
  }
  return {
    seen,
    verdictIsUnfounded: isUnfounded(evidence, seen, judge),
    contradictions,
    differences,
    explained,
  };
}
