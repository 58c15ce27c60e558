import { anyMatches } from '../../cases/selection.ts';
import type { Rule } from '../../judge/define.ts';
import { groupBy } from '../../model/collections.ts';
import { provedEras } from '../../model/eras.ts';
import type { Evidence } from '../../model/evidence.ts';
import { isAtLeast } from '../../protocol/revisions.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { byReason, type Outline, skippedCases } from '../outline.ts';
import { counted } from '../terminal/text.ts';
import { brief, fold, type Section, table } from './parts.ts';

const STATES = {
  failure: 'broken',
  known: 'broken, but known',
  warning: 'warned',
  info: 'noted',
  anticipated: 'broken as expected',
  passed: 'held',
  unjudged: 'not judged',
};
type State = keyof typeof STATES;

export const areaOf = (rule: string): string => rule.split('.')[0] as string;

/** Why a rule has no bearing on this target at all. */
function whyForeign(rule: Rule, evidence: Evidence): string | undefined {
  const { target, settings } = evidence;
  const proved = provedEras(evidence);
  const era = proved.find(({ chosen }) => rule.era === 'both' || rule.era === chosen);
  if (proved.length > 0 && !era) return `for the ${rule.era} era`;
  if (era?.revision && !isAtLeast(era.revision, rule.since)) return 'for a later revision';
  if (rule.transport && target.transport && (rule.transport === 'stdio') !== (target.transport === 'stdio'))
    return `for ${rule.transport} only`;
  if (rule.level === 'POLICY' && !rule.always && settings.profile !== 'hardened') return 'for --profile hardened';
  return undefined;
}

function whyUnjudged(rule: Rule, evidence: Evidence): string {
  const { only, skip } = evidence.settings;
  if (rule.outOfReach) return `cannot be judged from outside: ${rule.outOfReach}`;
  if (anyMatches(skip, rule.id)) return 'left out by --skip';
  if (only.length > 0 && !anyMatches(only, rule.id)) return 'left out by --only';
  return rule.needs ? `needs ${rule.needs}` : 'nothing in this run gave occasion to judge it';
}

function statesOf({ rules, evidence, entries }: Outline): Map<string, State> {
  const relevant = [...rules.values()].filter((rule) => !whyForeign(rule, evidence));
  return new Map<string, State>([
    ...relevant.map(({ id }) => [id, 'unjudged'] as const),
    ...evidence.exercised.map((id) => [id, 'passed'] as const),
    // The gravest finding of a rule comes last and stays.
    ...entries.toReversed().map(({ rule, bearing }) => [rule, bearing] as const),
  ]);
}

function areaRow(area: string, rules: [string, State][]): Markup {
  const groups = Object.entries(STATES)
    .map(([state, words]) => ({ state, words, ids: rules.filter(([, own]) => own === state).map(([id]) => id) }))
    .filter(({ ids }) => ids.length > 0);
  const judged = rules.filter(([, state]) => state !== 'unjudged').length;
  const label = groups.map(({ words, ids }) => `${ids.length} ${words}`).join(', ');
  const cells = groups.map(({ state, words, ids }) =>
    ids.map((id) => markup`<i class="cell ${state}" title="${id}: ${words}"></i>`),
  );
  return markup`<li><b>${area}</b> <span class="muted">${judged} of ${rules.length}</span><span class="cells" role="img" aria-label="${label}">${cells}</span></li>`;
}

export function coverageSection(outline: Outline): Section {
  const states = [...statesOf(outline)];
  const areas = [...groupBy(states, ([id]) => areaOf(id))].sort(([one], [other]) => (one < other ? -1 : 1));
  const key = Object.entries(STATES).map(([state, words]) => {
    const count = states.filter(([, own]) => own === state).length;
    return count > 0 && markup`<li><i class="cell ${state}"></i> ${count} ${words}</li>`;
  });
  return {
    id: 'coverage',
    title: 'Coverage',
    body: markup`<p class="muted">One square for each rule that can apply to this target, by area, with how many were judged.</p>
<div class="box"><ul class="key">${key}</ul><ul class="areas">${areas.map(([area, rules]) => areaRow(area, rules))}</ul></div>`,
  };
}

export const reasonTable = (title: string, noun: string, groups: [string, string[]][]): Markup =>
  table(
    title,
    ['Why', noun],
    groups.map(([reason, names]) => [brief(reason), markup`<code class="muted">${names.join(', ')}</code>`]),
  );

function ruleFold(title: string, rules: Rule[], why: (rule: Rule) => string): Content {
  const groups = [...groupBy(rules, why)].map(([reason, group]): [string, string[]] => [
    reason,
    group.map(({ id }) => id),
  ]);
  return (
    rules.length > 0 &&
    fold(`${counted(rules.length, 'rule')} ${title}`, reasonTable(`Rules ${title}`, 'Rules', groups))
  );
}

export function untestedSection({ evidence, rules }: Outline): Section {
  const skipped = skippedCases(evidence);
  const unjudged = [...rules.values()].filter(({ id }) => !evidence.exercised.includes(id));
  const foreign = (rule: Rule) => whyForeign(rule, evidence) ?? '';
  const parts: Content[] = [
    ...evidence.notes.map((note) => markup`<p>${brief(note)}</p>`),
    skipped.length > 0 &&
      fold(`${counted(skipped.length, 'case')} did not apply`, reasonTable('Cases', 'Cases', byReason(skipped))),
    ruleFold(
      'not judged',
      unjudged.filter((rule) => !foreign(rule)),
      (rule) => whyUnjudged(rule, evidence),
    ),
    ruleFold('for another era, transport or profile', unjudged.filter(foreign), foreign),
  ];
  return { id: 'not-tested', title: 'Not tested', body: parts.some(Boolean) && parts };
}
