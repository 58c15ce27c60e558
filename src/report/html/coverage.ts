import type { Rule } from '../../judge/define.ts';
import { groupBy } from '../../model/collections.ts';
import type { CaseResult } from '../../model/evidence.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { byReason, type Outline, skippedCases } from '../outline.ts';
import { counted } from '../terminal/text.ts';
import { LEVERS, rulesIn, unexercised, type Waiting, waitingRules, whyForeign } from '../unjudged.ts';
import { brief, caseLink, commas, fold, type Section, table } from './parts.ts';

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
    return count > 0 && markup`<li><i class="cell ${state}"></i> ${counted(count, 'rule')} ${words}</li>`;
  });
  return {
    id: 'coverage',
    title: 'Coverage',
    body:
      !outline.decides &&
      markup`<p class="muted">One square for each rule that can apply to this target, by area, with how many were judged.</p>
<div class="box"><ul class="key">${key}</ul><ul class="areas">${areas.map(([area, rules]) => areaRow(area, rules))}</ul></div>`,
  };
}

export const reasonTable = (title: string, results: CaseResult[]): Markup =>
  table(
    title,
    ['Why', 'Cases'],
    byReason(results).map(([reason, names]) => [brief(reason), commas(names.map(caseLink))]),
  );

const ruleNames = (rules: Rule[]): Content =>
  commas(rules.map(({ id, summary }) => markup`<code class="muted" title="${summary}">${id}</code>`));

function waitingFold(title: string, groups: Waiting[]): Content {
  const rows = groups.map(({ words, paste, rules }) => [
    [words, paste && markup`<pre class="paste">${paste}</pre>`],
    ruleNames(rules),
  ]);
  const hint =
    groups[0]?.lever === 'user' &&
    markup`<p class="inside muted">Add the flag to the command, or the line to <code>mcp-conform.yaml</code>. Replace the words in capitals.</p>`;
  return (
    rows.length > 0 &&
    fold(`${counted(rulesIn(groups), 'rule')}: ${title}`, [hint, table(title, ['To have them judged', 'Rules'], rows)])
  );
}

export function untestedSection(outline: Outline): Section {
  const { evidence, decides } = outline;
  const skipped = skippedCases(evidence);
  const waiting = waitingRules(outline);
  const foreign = [...groupBy(unexercised(outline), (rule) => whyForeign(rule, evidence) ?? '')].filter(([why]) => why);
  const parts: Content[] = [
    ...evidence.notes.map((note) => markup`<p>${brief(note)}</p>`),
    ...Object.entries(LEVERS).map(([own, title]) =>
      waitingFold(
        title,
        waiting.filter(({ lever }) => lever === own),
      ),
    ),
    foreign.length > 0 &&
      fold(
        `${counted(foreign.flatMap(([, rules]) => rules).length, 'rule')}: They are for another era, transport, profile or question`,
        table(
          'Rules for other targets',
          ['Why', 'Rules'],
          foreign.map(([why, rules]) => [why, ruleNames(rules)]),
        ),
      ),
    skipped.length > 0 &&
      fold(
        `${counted(skipped.length, decides ? 'check' : 'case')} did not apply`,
        reasonTable('Cases that did not apply', skipped),
      ),
  ];
  return { id: 'not-tested', title: 'Not tested', body: parts.some(Boolean) && parts };
}
