import type { Rule } from '../../judge/define.ts';
import { alsoBroken, type Cause, erasOf } from '../causes.ts';
import { BEARINGS, type Entry } from '../entries.ts';
import { type Content, lines, type Markup, markup } from '../markup.ts';
import { commandsFor, isLink, mismatchOf, type Outline, particularsOf } from '../outline.ts';
import { blanksIn } from '../terminal/reproduce.ts';
import { counted } from '../terminal/text.ts';
import { areaOf } from './coverage.ts';
import { exchangePanes, exchangeTitle } from './exchange.ts';
import { offenceOf } from './offence.ts';
import {
  badge,
  brief,
  caseLink,
  exchangeLink,
  fields,
  filters,
  fold,
  leftOut,
  link,
  type Section,
  table,
} from './parts.ts';

const OPEN_CAUSES = 10;
const MOST_INSTANCES = 100;

export const findingId = ({ index }: Entry): string => `finding-${index}`;

/** The findings that the page shows. */
export const shownEntries = ({ causes }: Outline): Entry[] =>
  causes.flatMap(({ entries, consequences }) =>
    [entries, ...consequences].flatMap((alike) => alike.slice(0, MOST_INSTANCES + 1)),
  );

function clause({ level, clause }: Rule): Markup {
  const name = clause.replace(/^https:\/\/modelcontextprotocol\.io\/(specification\/)?/, '');
  return markup`${level} · ${isLink(clause) ? markup`<a href="${clause}" rel="noreferrer">${name}</a>` : clause}`;
}

function proof(entry: Entry, { evidence, judgesRequests }: Outline): Content {
  const exchange = evidence.exchanges[entry.exchange ?? -1];
  if (!exchange) return undefined;
  return [
    markup`<p class="caption">${exchangeLink(exchange.id, exchangeTitle(exchange))}</p>`,
    exchangePanes(
      exchange,
      offenceOf(entry, exchange, judgesRequests ?? false),
      evidence.exchanges[exchange.twin ?? -1],
    ),
  ];
}

function commands(entry: Entry, outline: Outline): Content {
  const { wire, rerun } = commandsFor(entry, outline);
  const earlier = wire && wire.length > 1 && `, after the ${counted(wire.length - 1, 'request')} that led to it`;
  return (
    (wire || rerun) &&
    fold(
      'Reproduce it',
      [
        rerun &&
          markup`<p class="caption">Play its case again, with your usual config and credentials${rerun.includes('EVIDENCE_FOLDER') && ' (EVIDENCE_FOLDER is the folder of evidence.json)'}:</p><pre class="paste rerun">${rerun}</pre>`,
        wire &&
          markup`<p class="caption">Send the request again${earlier} ${blanksIn(wire.join(' '))}</p><pre class="paste wire">${lines(wire)}</pre>`,
      ],
      'minor printed',
    )
  );
}

function difference(diff: string[]): Markup {
  const shown = (line: string): Content => {
    if (line.startsWith('- ')) return markup`<del>${line}</del>`;
    return line.startsWith('+ ') ? markup`<ins>${line}</ins>` : line;
  };
  return markup`<div class="minor"><pre>${lines(diff.map(shown))}</pre></div>`;
}

function instances(title: string, entries: Entry[]): Content {
  const shown = entries.slice(0, MOST_INSTANCES);
  const rows = shown.map((entry) => [
    [
      link(findingId(entry), brief(entry.message)),
      fields(particularsOf({ ...entry, party: undefined, known: undefined })),
    ],
    [caseLink(entry.case), entry.exchange !== undefined && [', ', exchangeLink(entry.exchange)]],
  ]);
  const address = (row: number) => markup` id="${findingId(shown[row] as Entry)}"`;
  return (
    rows.length > 0 &&
    fold(
      title,
      [table(title, ['Found', 'Where'], rows, address), leftOut(entries.length - rows.length, 'are')],
      'minor printed',
    )
  );
}

function card(cause: Cause, index: number, outline: Outline): Markup {
  const [first, ...others] = cause.entries;
  const { bearing, severity, subject } = first;
  const rule = outline.rules.get(first.rule);
  const fix = first.fix ?? rule?.fix;
  const open = bearing === 'failure' && index < OPEN_CAUSES && markup` open`;
  const also = alsoBroken(cause).length;
  const traits = [
    severity !== bearing && severity,
    others.length > 0 && counted(others.length + 1, 'finding'),
    also > 0 && `breaks ${counted(also, 'more rule')}`,
  ];
  const mismatch = mismatchOf(first);
  const areas = [...new Set([first.rule, ...alsoBroken(cause)].map(areaOf))].join(' ');
  const term = (label: string, text: Content) => text && markup`<div><dt>${label}</dt><dd>${text}</dd></div>`;
  const advice = [
    term('Fix', fix && markup`<b>${brief(fix)}</b>`),
    term('SDK', first.known),
    term('Rule', rule?.summary),
    term('Clause', rule && clause(rule)),
    term(outline.decides ? 'Check' : 'Case', caseLink(first.case)),
    markup`<div class="share"><dt>Share</dt><dd>${link(findingId(first), 'Link to this finding')}</dd></div>`,
  ];
  return markup`<details id="${findingId(first)}" class="card ${bearing}" data-kind="${bearing}" data-area="${areas}"${open}>
<summary>${badge(bearing, BEARINGS[bearing])} <code>${first.rule}</code> <span class="muted">${traits.filter(Boolean).join(' · ')}</span> <span class="says">${brief(first.message)}${subject && markup` <span class="muted">${brief(subject)}</span>`}</span>${mismatch && markup` <span class="mismatch muted">${mismatch}</span>`}</summary>
<div class="inside"><div class="account">${fields(particularsOf({ ...first, era: erasOf(cause), known: undefined }))}<dl class="fields advice">${advice}</dl></div>
${first.diff && difference(first.diff)}${proof(first, outline)}${commands(first, outline)}${instances(`${others.length} more like it`, others)}${cause.consequences.map(
  (alike) => instances(`As a consequence, ${alike[0].rule} (${counted(alike.length, 'finding')})`, alike),
)}</div></details>`;
}

export function findingsSection(outline: Outline): Section {
  const { entries, causes, unfinished, evidence } = outline;
  const kinds = [...new Map(causes.map(({ entries: [{ bearing }] }) => [bearing, BEARINGS[bearing]]))];
  const areas = [...new Set(entries.map(({ rule }) => areaOf(rule)))].sort();
  const none = unfinished === undefined ? 'None.' : 'None, but this is not a pass: the top of the page says why.';
  return {
    id: 'findings',
    title: 'Findings',
    body:
      entries.length === 0
        ? markup`<p class="muted">${none}</p>`
        : [
            markup`<p class="muted">Grouped by cause, gravest first. ${evidence.exchanges.length > 0 && markup`Exchanges show &nbsp;<mark>the offending part</mark>, <del>what was lost or replaced</del> and <ins>what came in its place</ins>.`}</p>`,
            filters(kinds, areas, 'findings'),
            causes.map((cause, index) => card(cause, index, outline)),
          ],
  };
}
