import { groupBy } from '../../model/collections.ts';
import type { CaseResult, Evidence } from '../../model/evidence.ts';
import { arrayOf, type Json, jsonText, objectsOf } from '../../model/json.ts';
import type { Exchange } from '../../model/recording.ts';
import type { Entry } from '../entries.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { OUTCOMES, type Outline } from '../outline.ts';
import { counted, shortened } from '../terminal/text.ts';
import { TOOL_OUTCOMES, toolsWith } from '../tool-coverage.ts';
import { exchangePanes, exchangeTitle } from './exchange.ts';
import { findingId, shownEntries } from './findings.ts';
import {
  badge,
  brief,
  caseId,
  commas,
  exchangeLink,
  filters,
  fold,
  leftOut,
  link,
  type Section,
  table,
} from './parts.ts';

/** Shared among the cases, this keeps the page small however much was recorded. Whatever is cited comes on top. */
const EXCHANGES_IN_ALL = 1200;
const MOST_PAGES = 100;
/** Laying out thousands would stall the page. The search reaches them all. */
const TOOLS_AT_ONCE = 500;
const TOOLS_OPEN = 50;

const shownPages = ({ derived }: Evidence) => objectsOf(derived.pages).slice(0, MOST_PAGES);

function citedExchanges(evidence: Evidence, entries: Entry[]): Set<unknown> {
  return new Set([
    ...entries.flatMap(({ exchange = -1 }) => [exchange, evidence.exchanges[exchange]?.twin]),
    ...shownPages(evidence).map(({ exchange }) => exchange),
  ]);
}

/** How many exchanges each case may show: short cases leave their share to the long ones. */
function roomAmong(cases: Exchange[][]): number {
  let left = EXCHANGES_IN_ALL;
  for (const [index, length] of cases
    .map((own) => own.length)
    .sort((a, b) => a - b)
    .entries()) {
    const share = Math.floor(left / (cases.length - index));
    if (length > share) return share;
    left -= length;
  }
  return EXCHANGES_IN_ALL;
}

const exchangeFold = (exchange: Exchange): Markup =>
  markup`<details class="minor" id="exchange-${exchange.id}"><summary>${exchangeTitle(exchange)}</summary>${exchangePanes(exchange)}<p class="caption">${exchangeLink(exchange.id, 'Link to this exchange')}</p></details>`;

export function casesSection(outline: Outline): Section {
  const { evidence, decides } = outline;
  const { results, exchanges } = evidence;
  const entries = shownEntries(outline);
  const exchangesByCase = groupBy(exchanges, (exchange) => exchange.case);
  const entriesByCase = groupBy(entries, (entry) => entry.case);
  const cited = citedExchanges(evidence, entries);
  const room = roomAmong([...exchangesByCase.values()]);
  const words = decides ? { ...OUTCOMES, 'could-not-run': 'in doubt' } : OUTCOMES;
  const row = ({ name, outcome, reason }: CaseResult): Markup => {
    const own = exchangesByCase.get(name) ?? [];
    const shown = own.filter(({ id }, index) => index < room || cited.has(id));
    const found = [...groupBy(entriesByCase.get(name) ?? [], ({ rule }) => rule)];
    const links = [
      ...found.map(([rule, [first]]) => link(findingId(first as Entry), rule)),
      link(caseId(name), 'Link to this case'),
    ];
    return markup`<details class="row" id="${caseId(name)}" data-kind="${outcome}"><summary>${badge(outcome, words[outcome])} <code>${name}</code> <span class="muted">${brief(reason ?? found.map(([rule]) => rule).join(', '))}</span></summary><div class="inside"><p class="caption">${commas(links)}</p>${[
      shown.map(exchangeFold),
      leftOut(own.length - shown.length, 'exchanges are'),
    ]}</div></details>`;
  };
  const byOutcome = groupBy(results, ({ outcome }): string => outcome);
  const kinds = Object.entries(words).filter(([outcome]) => byOutcome.has(outcome));
  const rows = kinds.flatMap(([outcome]) => byOutcome.get(outcome) ?? []).map(row);
  const title = decides
    ? counted(rows.length, 'check')
    : `${counted(rows.length, 'case')}, ${counted(exchanges.length, 'exchange')}`;
  return {
    id: 'cases',
    title: decides ? 'Checks' : 'Cases',
    body: rows.length > 0 && fold(title, [filters(kinds, [], 'cases'), rows]),
  };
}

const TOOL_KINDS = { ...TOOL_OUTCOMES, dropped: 'dropped by a client', listed: 'listed, with no record of calls' };

function toolList(evidence: Evidence): Content {
  const covered = toolsWith(evidence, 'refused', 'not-called', 'succeeded');
  const names = new Set<unknown>(covered.map(({ name }) => name));
  const listed = objectsOf(evidence.derived.tools);
  const dropped = listed.filter(({ admitted }) => !admitted);
  const droppedNames = new Set(dropped.map(({ name }) => name));
  const tools: { name?: Json; outcome: keyof typeof TOOL_KINDS; detail?: string; remedy?: string }[] = [
    ...dropped.map(({ name, droppedFor }) => ({
      name,
      outcome: 'dropped' as const,
      detail: arrayOf(droppedFor).join(', '),
    })),
    ...covered.filter(({ name }) => !droppedNames.has(name)),
    ...listed
      .filter(({ name, admitted }) => admitted && !names.has(name))
      .map(({ name }) => ({ name, outcome: 'listed' as const })),
  ];
  const items = tools.map(({ name, outcome, detail, remedy }, index) => {
    const label = typeof name === 'string' ? shortened(name, 200) : '(no name)';
    const why =
      (detail !== undefined || tools.length <= TOOLS_OPEN) &&
      markup` <span><b>${TOOL_KINDS[outcome]}</b>${detail && `: ${brief(detail)}`}${remedy && markup`. To reach it: <code>${brief(remedy)}</code>`}</span>`;
    return markup`<li data-kind="${outcome}"${why && markup` class="explained"`}${index >= TOOLS_AT_ONCE && markup` hidden`}>${label}${why}</li>`;
  });
  const byOutcome = groupBy(tools, ({ outcome }): string => outcome);
  const kinds = Object.entries(TOOL_KINDS).filter(([outcome]) => byOutcome.has(outcome));
  const counts = kinds.map(([outcome, words]) => `${byOutcome.get(outcome)?.length} ${words}`);
  return (
    tools.length > 0 &&
    markup`<details class="fold"${tools.length <= TOOLS_OPEN && markup` open`}><summary>${counted(tools.length, 'tool')}: ${counts.join(', ')}</summary>${[
      filters(kinds, [], 'tools'),
      markup`<ul class="tools">${items}</ul>`,
      items.length > TOOLS_AT_ONCE &&
        markup`<p class="inside muted">At most ${TOOLS_AT_ONCE} show at once, also in print. Search to find the others.</p>`,
    ]}</details>`
  );
}

function pageTrace(evidence: Evidence): Content {
  const pages = objectsOf(evidence.derived.pages);
  const cursor = (value: Json | undefined) =>
    value === null || value === undefined ? 'none' : markup`<code>${shortened(jsonText(value), 80)}</code>`;
  const rows = shownPages(evidence).map((page) => [
    `${page.method}`,
    exchangeLink(Number(page.exchange)),
    cursor(page.cursor),
    `${page.items}`,
    cursor(page.nextCursor),
  ]);
  return (
    pages.length > 0 &&
    fold(counted(pages.length, 'list page'), [
      table('Page trace', ['Method', 'Exchange', 'Cursor', 'Items', 'Next cursor'], rows),
      leftOut(pages.length - rows.length, 'pages are'),
    ])
  );
}

export function toolsSection({ evidence }: Outline): Section {
  const parts = [toolList(evidence), pageTrace(evidence)];
  return { id: 'tools', title: 'Tools', body: parts.some(Boolean) && parts };
}
