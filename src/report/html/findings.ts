import type { Rule } from '../../judge/define.ts';
import { type Content, lines, type Markup, markup } from '../markup.ts';
import { BEARINGS, causesOf, type Entry, isLink, type Outline, particularsOf } from '../outline.ts';
import { reproduction } from '../terminal/reproduce.ts';
import { counted } from '../terminal/text.ts';
import { areaOf } from './coverage.ts';
import { exchangePanes, exchangeTitle } from './exchange.ts';
import { offenceOf } from './offence.ts';
import { badge, brief, fields, filters, fold, leftOut, type Section, table } from './parts.ts';

const OPEN_CAUSES = 10;
const MOST_INSTANCES = 100;

function clause({ level, clause }: Rule): Markup {
  const name = clause.replace(/^https:\/\/modelcontextprotocol\.io\/(specification\/)?/, '');
  return markup`${level} · ${isLink(clause) ? markup`<a href="${clause}" rel="noreferrer">${name}</a>` : clause}`;
}

function proof(entry: Entry, { evidence, reproducible, judgesRequests }: Outline): Content {
  const exchange = evidence.exchanges[entry.exchange ?? -1];
  if (!exchange) return undefined;
  const command = reproducible && reproduction(evidence, exchange);
  return [
    markup`<p class="caption">${exchangeTitle(exchange)}</p>`,
    exchangePanes(
      exchange,
      offenceOf(entry, exchange, judgesRequests ?? false),
      evidence.exchanges[exchange.twin ?? -1],
    ),
    command && fold('Send it again', markup`<pre>${command}</pre>`, 'minor'),
  ];
}

function difference(diff: string[]): Markup {
  const shown = (line: string): Content => {
    if (line.startsWith('- ')) return markup`<del>${line}</del>`;
    return line.startsWith('+ ') ? markup`<ins>${line}</ins>` : line;
  };
  return markup`<div class="minor"><pre>${lines(diff.map(shown))}</pre></div>`;
}

function furtherInstances(entries: Entry[]): Content {
  if (entries.length === 0) return undefined;
  const rows = entries
    .slice(0, MOST_INSTANCES)
    .map((entry) => [entry.case, entry.exchange, [brief(entry.message), fields(particularsOf(entry))]]);
  return fold(
    `${entries.length} more like it`,
    [table('More like it', ['Case', 'Exchange', 'Found'], rows), leftOut(entries.length - rows.length, 'are')],
    'minor',
  );
}

function card([first, ...others]: [Entry, ...Entry[]], index: number, outline: Outline): Markup {
  const { bearing, severity } = first;
  const rule = outline.rules.get(first.rule);
  const fix = first.fix ?? rule?.fix;
  const open = bearing === 'failure' && index < OPEN_CAUSES && markup` open`;
  const traits = [severity, first.boundary, others.length > 0 && counted(others.length + 1, 'finding')];
  return markup`<details class="card ${bearing}" data-kind="${bearing}" data-area="${areaOf(first.rule)}"${open}>
<summary>${badge(bearing, BEARINGS[bearing])} <code>${first.rule}</code> <span class="muted">${traits.filter(Boolean).join(' · ')}</span> <span class="says">${brief(first.message)}</span></summary>
<div class="inside"><div class="account">${fields([...particularsOf(first), ['Case', first.case]])}
<dl class="fields advice">${rule && markup`<div><dt>Rule</dt><dd>${rule.summary}</dd></div><div><dt>Clause</dt><dd>${clause(rule)}</dd></div>`}${fix && markup`<div><dt>Fix</dt><dd>${brief(fix)}</dd></div>`}</dl></div>
${first.diff && difference(first.diff)}${proof(first, outline)}${furtherInstances(others)}</div></details>`;
}

export function findingsSection(outline: Outline): Section {
  const { entries, unfinished } = outline;
  const kinds = [...new Map(entries.map(({ bearing }) => [bearing, BEARINGS[bearing]]))];
  const areas = [...new Set(entries.map(({ rule }) => areaOf(rule)))].sort();
  const none =
    unfinished === undefined ? 'None.' : 'None were recorded, but the run did not finish. This is not a pass.';
  return {
    id: 'findings',
    title: 'Findings',
    body:
      entries.length === 0
        ? markup`<p class="muted">${none}</p>`
        : [
            markup`<p class="muted">Grouped by cause, gravest first. Exchanges show &nbsp;<mark>the offending part</mark> and <ins>what was changed</ins>.</p>`,
            filters(kinds, areas, 'findings'),
            causesOf(entries).map((cause, index) => card(cause, index, outline)),
          ],
  };
}
