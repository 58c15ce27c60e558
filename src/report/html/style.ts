const COLOURS = `
:root {
  color-scheme: light;
  --page: #f6f6f3; --paper: #fff; --well: #f8f8f6; --line: #dfdfd9; --ink: #1d2127; --muted: #5a616b; --link: #1a56b8;
  --red: #b3261e; --green: #17703f; --amber: #845400; --blue: #2658a8; --violet: #6543ad;
  --mono: ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #121519; --paper: #1a1e24; --well: #15181d; --line: #323842; --ink: #e4e7eb; --muted: #9fa8b4; --link: #8db8ff;
    --red: #ff948a; --green: #68cf95; --amber: #ebbb5a; --blue: #8db8ff; --violet: #bfa6f7;
  }
}
.failure, .failed { --tone: var(--red); --sign: "×"; }
.passed { --tone: var(--green); }
.warning, .warned, .could-not-run, .harness-error { --tone: var(--amber); --sign: "!"; }
.known { --tone: var(--violet); --sign: "k"; }
.info, .anticipated { --tone: var(--blue); --sign: "i"; }
.not-applicable, .unjudged { --tone: var(--muted); }
`;

const PAGE = `
* { box-sizing: border-box; }
[hidden] { display: none !important; }
html { scroll-padding-top: 3.5rem; -webkit-text-size-adjust: 100%; }
body {
  max-width: 76rem; margin: 0 auto; padding: 2rem 2rem 4rem; background: var(--page); color: var(--ink);
  font: 0.9375rem/1.5 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif; overflow-wrap: anywhere;
}
h2 { margin: 2.25rem 0 0.5rem; font-size: 1.25rem; }
h3 { margin: 1rem 0 0.5rem; font-size: 1rem; }
p { margin: 0.5rem 0; }
ul, ol, dl, dd { margin: 0; padding: 0; list-style: none; }
a { color: var(--link); }
code, pre { font: 0.8125rem/1.55 var(--mono); }
pre { margin: 0; padding: 0.6rem 0.8rem; white-space: pre-wrap; }
:focus-visible { outline: 2px solid var(--link); outline-offset: -2px; }
.muted, dt { color: var(--muted); }
header, .box, .card, .fold, .table { background: var(--paper); border: 1px solid var(--line); border-radius: 10px; }
.badge {
  padding: 0.1rem 0.6rem; border-radius: 1rem; font-size: 0.8125rem; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, var(--paper));
}

header { overflow: hidden; border-top: 5px solid var(--tone); }
.verdict { padding: 1.25rem 1.5rem; background: color-mix(in srgb, var(--tone) 5%, var(--paper)); }
.kicker { margin: 0; color: var(--muted); font-weight: 600; }
h1 { margin: 0.1rem 0; color: var(--tone); font-size: 2.5rem; line-height: 1.2; letter-spacing: -0.02em; }
h1::first-letter { text-transform: uppercase; }
.remark { margin: 0.2rem 0; }
.remark a { margin-left: 0.25rem; white-space: nowrap; }
.reasons { margin: 0.5rem 0 0.9rem; }
.reasons li { margin: 0.35rem 0; padding-left: 0.7rem; border-left: 3px solid var(--red); }
.reasons a { display: inline-block; margin-right: 0.4rem; font-size: 1.0625rem; font-weight: 600; }
.reasons a::first-letter, .says::first-letter { text-transform: uppercase; }
.reasons .muted { display: block; }
.on-paper { display: none; }
:target:not(section) { outline: 2px solid var(--link); }
.tally { display: flex; flex-wrap: wrap; gap: 0.4rem 0.5rem; align-items: baseline; margin-bottom: 0; }
.facts { display: flex; flex-wrap: wrap; gap: 0.75rem 2.25rem; padding: 1rem 1.5rem; border-top: 1px solid var(--line); }
.facts dt { font-size: 0.8125rem; }
.facts .server dd { font-weight: 600; }
.facts .digest { flex-basis: 100%; }
:is(.digest, .subject, .path, .expected, .actual, .case, .rules, .cases) > dd { font: 0.8125rem/1.75 var(--mono); }
nav {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 0 1.5rem; margin-top: 0.75rem;
  background: var(--page); border-bottom: 1px solid var(--line);
}
nav a { padding: 0.6rem 0; color: var(--muted); font-weight: 600; text-decoration: none; }
nav a:hover { color: var(--ink); }

.key { display: flex; flex-wrap: wrap; gap: 0.25rem 1.5rem; padding: 0.7rem 1.25rem; border-bottom: 1px solid var(--line); }
.key li { display: flex; gap: 0.45rem; align-items: center; }
.areas { columns: 8.25rem; gap: 1rem; padding: 1rem 1.25rem 0.4rem; font-size: 0.8125rem; }
.areas li { padding-bottom: 0.7rem; break-inside: avoid; }
.cells { display: flex; flex-wrap: wrap; gap: 2px; margin-top: 0.15rem; }
.cell { width: 12px; height: 12px; border-radius: 3px; background: var(--tone); color: var(--paper); font: 700 11px/12px sans-serif; text-align: center; forced-color-adjust: none; }
.cell::before { content: var(--sign, ""); }
.cell.passed { opacity: 0.6; }
.cell.unjudged { background: none; border: 1px solid var(--tone); opacity: 0.6; }

.filters { display: flex; flex-wrap: wrap; gap: 0.5rem 1rem; align-items: center; margin: 0.75rem 0; }
.fold > .filters { margin: 0; padding: 0.75rem 1rem; }
input, select { padding: 0.4rem 0.6rem; font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--line); border-radius: 6px; }
input { flex: 0 1 20rem; min-width: 0; }
.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.875rem; }
th, td { padding: 0.45rem 1rem; text-align: left; vertical-align: top; }
th { color: var(--muted); white-space: nowrap; }
td { min-width: 7.5rem; }
.table:not(.wide) td { min-width: 0; }
tr.fault { background: color-mix(in srgb, var(--red) 8%, var(--paper)); }
tr.fault td:nth-child(2) { color: var(--red); font-weight: 700; }
.paste { margin: 0.3rem 0; background: var(--well); border: 1px solid var(--line); border-radius: 8px; user-select: all; }
tbody td { border-top: 1px solid var(--line); }
:is(#not-tested, #could-not-run, .card) td { width: 50%; }
.fields > div { display: grid; grid-template-columns: 5.25rem 1fr; margin: 0.15rem 0; }
#verify .fields { margin-top: 1rem; }
.tools { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: 0 1rem; padding: 0 1rem 1rem; font: 0.8125rem/1.7 var(--mono); }
.fold > .filters[hidden] + .tools { padding-top: 1rem; }
/* A browser numbers all list items again for each one that is hidden. */
.tools li { display: block; }
.tools .explained { grid-column: 1 / -1; margin-bottom: 0.4rem; }
.tools span { margin-left: 0.5rem; font-family: system-ui, "Liberation Sans", sans-serif; }
.tools b { color: var(--amber); }
.tools [data-kind=succeeded] b { color: var(--green); }
`;

const FINDINGS = `
summary { cursor: pointer; }
.card, .fold { margin: 0.6rem 0; overflow: hidden; }
.card { border-left: 4px solid var(--tone); }
:is(.card, .fold) > summary { padding: 0.7rem 1rem; }
:is(.card, .fold)[open] > summary { border-bottom: 1px solid var(--line); }
summary::marker { color: var(--muted); font-size: 0.8em; }
.card > summary code { margin: 0 0.35rem; font-size: 0.875rem; font-weight: 700; }
.card > summary .muted, .row > summary .muted { display: inline-block; font-size: 0.8125rem; }
.card > summary .says .muted { font-weight: 400; }
.card[open] > summary .mismatch { display: none; }
.says { display: block; margin-top: 0.25rem; font-weight: 600; }
.fold > summary { font-weight: 600; }
.fold > .table { border: 0; border-radius: 0; }
.row { border-top: 1px solid var(--line); }
.row > summary { padding: 0.4rem 1rem; }
.inside { padding: 0.75rem 1rem 1rem; }
.row > .inside { padding-top: 0; }
.account { display: grid; grid-template-columns: 1fr 1fr; gap: 0 2rem; }
.caption { margin: 0.9rem 0 0.35rem; }
.caption, .minor > summary { color: var(--muted); font-size: 0.8125rem; }
.minor { margin-top: 0.4rem; }
.minor > summary { padding: 0.2rem 0; }
.fold > p.inside { margin: 0; padding-bottom: 0; }
.minor > pre, .panes { background: var(--well); border: 1px solid var(--line); border-radius: 8px; }

.panes { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); overflow: hidden; }
.pane + .pane { border-left: 1px solid var(--line); }
.pane pre { font-size: 0.75rem; word-break: break-all; }
.pane p { margin: 0; padding: 0.4rem 0.8rem; font-size: 0.8125rem; }
.pane .title { color: var(--muted); background: var(--paper); border-bottom: 1px solid var(--line); }
.pane .title:not(:first-child) { border-top: 1px solid var(--line); }
.title b { color: var(--ink); margin-right: 0.25rem; }
.head:not(:last-child) { border-bottom: 1px dashed var(--line); }
.ending { color: var(--amber); font-weight: 600; }
mark, ins, del { color: var(--ink); border-radius: 2px; padding: 0.1em 0; }
mark { background: color-mix(in srgb, var(--red) 20%, var(--paper)); box-shadow: -3px 0 var(--red); }
ins, del { background: color-mix(in srgb, var(--blue) 15%, var(--paper)); }
ins { text-decoration: underline dotted var(--blue); text-underline-offset: 3px; }
pre em { font-weight: 700; }
.timeline { padding: 0.3rem 0; }
.timeline summary { display: grid; grid-template-columns: 4.75rem minmax(1.5rem, 1fr) minmax(0, 11.5rem); gap: 0.6rem; align-items: center; padding: 0.25rem 0.8rem; font: 0.75rem/1.4 var(--mono); }
.timeline summary > :last-child { color: var(--link); }
.when { color: var(--muted); text-align: right; }
.timeline svg { width: 100%; height: 12px; overflow: visible; }
.timeline line { stroke: var(--line); stroke-width: 2; }
.timeline circle { fill: var(--blue); }
`;

const MEDIA = `
@media screen and (max-width: 50rem) {
  body { padding: 0.75rem 0.75rem 3rem; }
  nav { position: static; gap: 0 1.1rem; }
  nav a { padding: 0.3rem 0; }
  .verdict, .facts, .areas, .key { padding-inline: 1rem; }
  .inside { padding-inline: 0.6rem; }
  .account, .panes { display: block; }
  .facts { display: grid; grid-template-columns: 1fr 1fr; column-gap: 1rem; }
  .facts :is(.target, .digest) { grid-column: 1 / -1; }
  .pane + .pane { border-left: 0; border-top: 1px solid var(--line); }
  .wide thead, .wide.table td:empty { display: none; }
  .wide :is(table, tbody, tr) { display: block; }
  .wide tr { padding: 0.5rem 0; }
  .wide tr + tr { border-top: 1px solid var(--line); }
  .wide.table td { display: block; width: auto !important; padding: 0.1rem 0.75rem; border: 0; }
  .wide td::before { content: attr(data-label) ": "; color: var(--muted); font-weight: 400; }
  input { flex-basis: 100%; font-size: 1rem; }
}
@media print {
  html { font-size: 12px; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
  body { max-width: none; padding: 0; background: none; }
  nav, .filters:not(.active), .remark a, .fields > .share, .row > .inside > .caption { display: none; }
  .on-paper { display: block; font-style: italic; }
  a { color: inherit; text-decoration: none; }
  header, .box, .account, tr, .row:not([open]), .tools li { break-inside: avoid; }
  h2, h2 + p, h3, [open] > summary, thead, .caption, .title { break-after: avoid; }
  .card, .fold, .table { overflow: visible; }
  td { min-width: 0; }
}
`;

export const STYLE = COLOURS + PAGE + FINDINGS + MEDIA;
