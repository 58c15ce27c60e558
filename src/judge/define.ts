import type { Era } from '../model/case.ts';
import type { Finding, Judgement, Severity } from '../model/evidence.ts';
import type { Json } from '../model/json.ts';
import type { CaseRecord, Expectation, Recording } from '../model/recording.ts';
import { MODERN_REVISION } from '../protocol/constants.ts';
import { isAtLeast } from '../protocol/revisions.ts';
import type { View } from '../protocol/view.ts';
import type { Traffic } from './traffic.ts';

export interface Rule {
  id: string;
  level: 'MUST' | 'SHOULD' | 'POLICY';
  /** The level, lowered where the specification's latitude calls for it. */
  severity: Severity;
  era: Era | 'both';
  /** The oldest revision it holds for, when that is not the oldest of its era. */
  since?: string;
  /** The newest revision it holds for, when that is not the newest of its era. */
  until?: string;
  transport?: 'http' | 'stdio';
  clause: string;
  summary: string;
  fix: string;
  /** Who in the authorization chain is at fault if it is broken. */
  party?: 'resource server' | 'authorization server';
  /** What the config must supply before the rule can be judged. */
  needs?: string;
  /** Why the rule cannot be judged from outside. */
  outOfReach?: string;
  /** The hardened profile fails the run for this warning. */
  hardened?: true;
  /** A policy rule that applies under every profile. */
  always?: true;
  /** A lower severity for circumstances in which the clause does not fully bind. */
  soften?: (traffic: Traffic, view: View | undefined) => 'warning' | 'info' | undefined;
}

type Traits = Partial<Omit<Rule, 'id' | 'level' | 'clause' | 'summary' | 'fix'>>;
type Statement = Traits & Pick<Rule, 'level' | 'severity' | 'clause' | 'summary' | 'fix'>;

const SITE = 'https://modelcontextprotocol.io';
const TASKS = 'https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md';

/** `page#anchor` is in the current revision; other sources start with their revision, `seps/`, `tasks#` or `docs/`. */
function clauseLink(source: string): string {
  if (source.startsWith('docs/')) return source;
  if (source.startsWith('tasks#')) return TASKS + source.slice('tasks'.length);
  if (source.startsWith('seps/')) return `${SITE}/${source}`;
  const page = /^\d/.test(source) ? source : `${MODERN_REVISION}/${source}`;
  return `${SITE}/specification/${page.replace(/\/index(?=#|$)/, '')}`;
}

function stating(level: Rule['level'], severity: Severity) {
  return (source: string, summary: string, fix: string, traits: Traits = {}): Statement => ({
    level,
    severity,
    clause: clauseLink(source),
    summary,
    fix,
    ...traits,
  });
}

export const must = stating('MUST', 'error');
export const should = stating('SHOULD', 'warning');
export const policy = stating('POLICY', 'policy');

/** Names a group of rules and gives them the traits they share. */
export function defineRules(shared: Traits & Pick<Rule, 'era'>, statements: Record<string, Statement>): Rule[] {
  return Object.entries(statements).map(([id, statement]) => ({ id, ...shared, ...statement }));
}

export const holdsIn = ({ era, since, until }: Rule, itsEra: Era, revision: string): boolean =>
  (era === 'both' || era === itsEra) && isAtLeast(revision, since) && isAtLeast(until ?? revision, revision);

export function appliesTo(rule: Rule, view: View): boolean {
  if (rule.transport && view.http !== (rule.transport === 'http')) return false;
  return holdsIn(rule, view.exchange.era, view.revision);
}

export interface Detail extends Pick<Finding, 'place' | 'diff' | 'said' | 'acceptable'> {
  /** Never holds text from the target, which goes in `actual`, `path` or `subject`. */
  message: string;
  path?: string;
  subject?: string;
  expected?: string;
  actual?: Json | undefined;
  /** Stands for `actual` as it is, where an excerpt would be of no use. */
  inFull?: string;
  /** Lowers the rule's severity or, as `policy`, makes a warning fatal. */
  severity?: 'warning' | 'info' | 'policy';
  boundary?: string;
  fix?: string;
}

/** Notes that a rule was exercised, reports it unless it `holds`, and returns `holds`. */
export type Check = (rule: string, holds: boolean, detail: string | Detail | (() => Detail)) => boolean;

export interface Reporter {
  /** Checks about an exchange, or about a case as a whole. */
  on(subject: View | string): Check;
  /** Records that a case could not be judged to its end. */
  stall(caseName: string, reason: string): void;
  /** Whether a rule has been reported for this exchange so far. */
  reported(view: View, rule: string): boolean;
  /** Adds a table for readers of the evidence. */
  derive(name: string, table: Json): void;
}

/** Rules and their logic. Each hook is a pure function of the recording. */
export interface RuleSet {
  rules: Rule[];
  /** Judges one exchange of `traffic.views`. */
  exchange?: (view: View, check: Check, traffic: Traffic) => void;
  /** Judges what only shows across exchanges. */
  traffic?: (traffic: Traffic, reporter: Reporter) => void;
  /** Which rules read credentials, as ids with `*`. Redacting a credential header may change what those find. */
  readsCredentials?: string[];
  /** Keeps an exchange out of `traffic.views`, since it says nothing about the target. */
  setsAside?: (view: View) => boolean;
  /** Names the only rules that may judge an exchange by itself. Undefined means all of them. */
  onlyRules?: (view: View, traffic: Traffic) => string[] | undefined;
  /** Adjusts what a case demands of an exchange, once the rules have judged it. Undefined demands nothing. */
  demand?: (expect: Expectation, view: View, traffic: Traffic, reporter: Reporter) => Expectation | undefined;
}

/** How one job's recordings are judged. */
export interface JobRules {
  sets: RuleSet[];
  /** Groups the cases by target, where they were not all played against one. Each group is judged by itself. */
  split?: (recording: Recording) => CaseRecord[][];
  /** The exchanges come from files, which may leave out what a live run always records. */
  fromFiles?: true;
  /** The requests are chosen at random, so a finding that does not recur may still be there. */
  atRandom?: true;
  /** Replaces the usual verdict, for a job that decides otherwise than by failed cases. */
  verdict?: (recording: Recording, usual: Judgement) => Partial<Judgement>;
}

export const isHardenedOnly = ({ level, always }: Rule): boolean => level === 'POLICY' && !always;

export const rulesOf = ({ sets }: JobRules): Rule[] => sets.flatMap(({ rules }) => rules);

export const ruleIdsOf = (job: JobRules): string[] => rulesOf(job).map(({ id }) => id);
