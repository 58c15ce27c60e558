import { createHash } from 'node:crypto';
import { lines, Markup, markup } from '../markup.ts';
import { type Outline, stated, stuckCases } from '../outline.ts';
import { banner } from './banner.ts';
import { coverageSection, reasonTable, untestedSection } from './coverage.ts';
import { findingsSection } from './findings.ts';
import { brief, fields, fold, leftOut, type Section, table } from './parts.ts';
import { casesSection, toolsSection } from './records.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';

const MOST_ROWS = 1000;

const hashSource = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const POLICY = `default-src 'none'; style-src ${hashSource(STYLE)}; script-src ${hashSource(SCRIPT)}; base-uri 'none'; form-action 'none'`;

function summarySection({ summary: { tables = [] } }: Outline): Section {
  const body = tables.map(({ title, columns, rows, faults }) => {
    const shown = rows.slice(0, MOST_ROWS).map((row) => row.map(brief));
    const marked = (row: number) => faults?.includes(row) && markup` class="fault"`;
    return [
      markup`<h3>${title}</h3>`,
      table(title, columns, shown, marked),
      leftOut(rows.length - shown.length, 'rows are'),
    ];
  });
  return { id: 'summary', title: 'Summary', body: body.length > 0 && body };
}

/** A decision has its doubts in its summary. */
function stuckSection({ evidence, decides }: Outline): Section {
  const stuck = decides ? [] : stuckCases(evidence);
  return { id: 'could-not-run', title: 'Could not run', body: stuck.length > 0 && reasonTable('Could not run', stuck) };
}

function baselineSection({ outdated }: Outline): Section {
  const rows = outdated.map(({ name, problem }) => [markup`<code>${brief(name)}</code>`, problem]);
  return { id: 'baseline', title: 'Baseline', body: rows.length > 0 && table('Baseline', ['Entry', 'Problem'], rows) };
}

function logSection({ evidence: { targetLog } }: Outline): Section {
  const log = targetLog?.trim().split(/\r?\n/);
  const body = log?.[0] && fold('What the target wrote outside the protocol', markup`<pre>${lines(log)}</pre>`);
  return { id: 'log', title: 'Target log', body };
}

function verifySection({ evidence }: Outline): Section {
  const { digest, signatures, tool, casesDigest, era, baseline, settings, redactionEffects } = evidence;
  const signed = Boolean(signatures?.length);
  const trust = signed
    ? 'The evidence carries a signature. Check it with the public key of its signer.'
    : 'The evidence is unsigned, so take the digest from a source you trust, such as the log of the job.';
  const effects = redactionEffects.map(({ rule, case: name }) => `${rule} in ${name}`);
  return {
    id: 'verify',
    title: 'Verify',
    body: markup`<p>This page is a view of <code>evidence.json</code>, with secrets replaced by placeholders and long messages shortened. The command below works offline: it checks the digest and judges the recorded exchanges again. ${trust}</p>
<div class="box"><pre>mcp-conform verify evidence.json ${signed ? '--key signer.pub' : `--digest ${digest}`}</pre></div>
${fields(
  stated([
    ['Made by', `${tool.name} ${tool.version}`],
    ['Rules', tool.rules],
    ['Cases', casesDigest],
    ['Baseline', baseline?.digest],
    ['Era', era && `${era.policy} policy; ${era.reason}`],
    ['Legacy era', evidence.secondEra?.reason],
    ['Tool calls', era && settings.calls],
    ['Redaction', effects.length > 0 ? `keeps these from being derived again: ${effects.join(', ')}` : undefined],
  ]),
)}`,
  };
}

const SECTIONS = [
  summarySection,
  stuckSection,
  baselineSection,
  findingsSection,
  toolsSection,
  coverageSection,
  untestedSection,
  casesSection,
  logSection,
  verifySection,
];

export function write(outline: Outline): string {
  const { evidence, headline } = outline;
  const sections = SECTIONS.map((section) => section(outline)).filter(({ body }) => body);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${brief(headline)}: ${brief(evidence.target.name)} · ${evidence.tool.name} ${evidence.job}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
${banner(outline, new Set(sections.map(({ id }) => id)))}
<nav aria-label="Sections">${sections.map(({ id, title }) => markup`<a href="#${id}">${title}</a>`)}</nav>
<main>
<p class="on-paper">This printed copy leaves out the messages of each exchange, apart from the first of each cause, and events that are folded there. It also leaves out whatever is still folded or filtered below. The HTML report and evidence.json have them.</p>
${lines(sections.map(({ id, title, body }) => markup`<section id="${id}"><h2>${title}</h2>\n${body}</section>`))}
</main>
<script>${new Markup(SCRIPT)}</script>
</body>
</html>
`.text;
}
