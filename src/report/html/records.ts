import { groupBy } from '../../model/collections.ts';
import type { CaseResult, Evidence } from '../../model/evidence.ts';
import { arrayOf, type Json, jsonText, objectsOf } from '../../model/json.ts';
import type { Exchange } from '../../model/recording.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { OUTCOMES, type Outline, tallyOf } from '../outline.ts';
import { counted, shortened } from '../terminal/text.ts';
import { exchangePanes, exchangeTitle } from './exchange.ts';
import { badge, brief, filters, fold, leftOut, type Section, table } from './parts.ts';

const EXCHANGES_PER_CASE = 8;
/** Shared among the cases, this keeps the page small however much was recorded. */
const EXCHANGES_IN_ALL = 1200;
const MOST_PAGES = 1000;
/** Laying out thousands would stall the page. The search reaches them all. */
const TOOLS_AT_ONCE = 500;

function caseRow({ name, outcome, reason }: CaseResult, exchanges: Exchange[], rules: string[], room: number): Markup {
  const shown = exchanges.slice(0, room);
  return markup`<details class="row" data-kind="${outcome}"><summary>${badge(outcome, OUTCOMES[outcome])} <code>${name}</code> <span class="muted">${brief(reason ?? rules.join(', '))}</span></summary><div class="inside">${[
    exchanges.length === 0 && markup`<p class="muted">No exchange was recorded for this case.</p>`,
    shown.map((exchange) => fold(exchangeTitle(exchange), exchangePanes(exchange), 'minor')),
    leftOut(exchanges.length - shown.length, 'exchanges are'),
  ]}</div></details>`;
}

export function casesSection({ evidence, entries }: Outline): Section {
  const { results, exchanges } = evidence;
  const exchangesByCase = groupBy(exchanges, (exchange) => exchange.case);
  const entriesByCase = groupBy(entries, (entry) => entry.case);
  const room = Math.min(EXCHANGES_PER_CASE, Math.floor(EXCHANGES_IN_ALL / exchangesByCase.size));
  const outcomes = tallyOf(evidence).map(([outcome]) => outcome);
  const rows = outcomes
    .flatMap((wanted) => results.filter(({ outcome }) => outcome === wanted))
    .map((result) => {
      const rules = new Set(entriesByCase.get(result.name)?.map(({ rule }) => rule));
      return caseRow(result, exchangesByCase.get(result.name) ?? [], [...rules], room);
    });
  const kinds = outcomes.map((outcome): [string, string] => [outcome, OUTCOMES[outcome]]);
  return {
    id: 'cases',
    title: 'Cases',
    body:
      rows.length > 0 &&
      fold(`${counted(rows.length, 'case')}, ${counted(exchanges.length, 'exchange')}`, [
        filters(kinds, [], 'cases'),
        rows,
      ]),
  };
}

function toolList({ derived }: Evidence): Content {
  const tools = objectsOf(derived.tools);
  const dropped = tools.filter(({ admitted }) => !admitted);
  const items = [...dropped, ...tools.filter(({ admitted }) => admitted)].map(
    ({ name, admitted, droppedFor }, index) => {
      const hidden = index >= TOOLS_AT_ONCE && markup` hidden`;
      const label = typeof name === 'string' ? shortened(name, 200) : '(no name)';
      return admitted
        ? markup`<li data-kind="admitted"${hidden}>${label}</li>`
        : markup`<li data-kind="dropped" class="failure"${hidden}>${label}: dropped for ${arrayOf(droppedFor).join(', ')}</li>`;
    },
  );
  const kinds = (dropped.length > 0 ? ['admitted', 'dropped'] : []).map((kind): [string, string] => [kind, kind]);
  return (
    tools.length > 0 &&
    fold(`${counted(tools.length, 'tool')}: ${tools.length - dropped.length} admitted, ${dropped.length} dropped`, [
      filters(kinds, [], 'tools'),
      markup`<ul class="tools">${items}</ul>`,
      items.length > TOOLS_AT_ONCE &&
        markup`<p class="inside muted">At most ${TOOLS_AT_ONCE} show at once. Search to find the others.</p>`,
    ])
  );
}

function pageTrace({ derived }: Evidence): Content {
  const pages = objectsOf(derived.pages);
  const cursor = (value: Json | undefined) =>
    value === null || value === undefined ? 'none' : markup`<code>${shortened(jsonText(value), 80)}</code>`;
  const rows = pages
    .slice(0, MOST_PAGES)
    .map((page) => [
      `${page.method}`,
      `${page.exchange}`,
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

export function catalogueSection({ evidence }: Outline): Section {
  const parts = [toolList(evidence), pageTrace(evidence)];
  return { id: 'catalogue', title: 'Catalogue', body: parts.some(Boolean) && parts };
}
