import { createHash } from 'node:crypto';
import { lines, Markup, markup } from '../markup.ts';
import { byReason, factsOf, OUTCOMES, type Outline, remarksOn, stated, stuckCases, tallyOf } from '../outline.ts';
import { counted } from '../terminal/text.ts';
import { TOOL_COLUMNS, toolRows } from '../tool-coverage.ts';
import { coverageSection, reasonTable, untestedSection } from './coverage.ts';
import { findingsSection } from './findings.ts';
import { badge, brief, fields, fold, leftOut, type Section, table } from './parts.ts';
import { casesSection, catalogueSection } from './records.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';

const MOST_ROWS = 1000;

const hashSource = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const POLICY = `default-src 'none'; style-src ${hashSource(STYLE)}; script-src ${hashSource(SCRIPT)}; base-uri 'none'; form-action 'none'`;

function banner(outline: Outline): Markup {
  const { evidence, headline, afterBaseline } = outline;
  const tone = {
    pass: evidence.verdict === 'pass' ? 'passed' : 'known',
    fail: 'failed',
    inconclusive: 'could-not-run',
  };
  const tally = tallyOf(evidence).map(([outcome, count]) => badge(outcome, `${count} ${OUTCOMES[outcome]}`));
  return markup`<header class="${tone[afterBaseline]}"><div class="verdict">
<p class="kicker">${evidence.tool.name} · ${outline.title}</p>
<h1>${brief(headline)}</h1>
${remarksOn(outline).map((remark) => markup`<p class="remark">${brief(remark)}</p>`)}
<p class="tally">${tally.length > 0 ? lines(tally) : badge('not-applicable', 'no case ran')} <span class="muted">${counted(evidence.exchanges.length, 'exchange')}, ${counted(evidence.exercised.length, 'rule')} judged</span></p>
</div>${fields(factsOf(evidence), 'facts')}</header>`;
}

function summarySection({ summary: { tables = [] } }: Outline): Section {
  const body = tables.map(({ title, columns, rows }) => {
    const shown = rows.slice(0, MOST_ROWS).map((row) => row.map(brief));
    return [markup`<h3>${title}</h3>`, table(title, columns, shown), leftOut(rows.length - shown.length, 'rows are')];
  });
  return { id: 'summary', title: 'Summary', body: body.length > 0 && body };
}

function toolsSection({ evidence }: Outline): Section {
  const rows = toolRows(evidence).map((row) => row.map(brief));
  return {
    id: 'tool-coverage',
    title: 'Tools covered',
    body: rows.length > 0 && table('Tools covered', TOOL_COLUMNS, rows),
  };
}

function stuckSection({ evidence }: Outline): Section {
  const groups = byReason(stuckCases(evidence));
  const body = groups.length > 0 && reasonTable('Could not run', 'Cases', groups);
  return { id: 'could-not-run', title: 'Could not run', body };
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
  coverageSection,
  findingsSection,
  toolsSection,
  untestedSection,
  casesSection,
  catalogueSection,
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
${banner(outline)}
<nav aria-label="Sections">${sections.map(({ id, title }) => markup`<a href="#${id}">${title}</a>`)}</nav>
<main>
${lines(sections.map(({ id, title, body }) => markup`<section id="${id}"><h2>${title}</h2>\n${body}</section>`))}
</main>
<script>${new Markup(SCRIPT)}</script>
</body>
</html>
`.text;
}
