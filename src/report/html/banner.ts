import { type Cause, erasOf } from '../causes.ts';
import { type Content, lines, type Markup, markup } from '../markup.ts';
import { factsOf, mismatchOf, type Outline, remarksOn, serverName, tallyOf, tallyWords } from '../outline.ts';
import { counted, shortened } from '../terminal/text.ts';
import { rulesLine } from '../unjudged.ts';
import { findingId } from './findings.ts';
import { badge, brief, fields, link } from './parts.ts';

const MOST_REASONS = 5;
const REASON_LENGTH = 240;

function reason(cause: Cause): Markup {
  const { entries } = cause;
  const [first] = entries;
  const { rule, message, subject, party, known, place } = first;
  const notes = [
    ...[place, subject].map((text) => text && shortened(text, REASON_LENGTH)),
    mismatchOf(first),
    entries.length > 1 && `${entries.length - 1} more like it`,
    erasOf(cause) && `era: ${erasOf(cause)}`,
    party && `at fault: ${shortened(party, REASON_LENGTH)}`,
    known && 'looks like a known fault of an SDK',
  ].filter(Boolean);
  return markup`<li>${link(findingId(first), shortened(message, REASON_LENGTH))} <code>${rule}</code> <span class="muted">${notes.join(' · ')}</span></li>`;
}

/** What failed the run, each with a link to the whole story. */
function reasons(outline: Outline): Content {
  const failures = outline.causes.filter(({ entries }) => entries[0].bearing === 'failure');
  const more = failures.length - MOST_REASONS;
  const items = [
    ...failures.slice(0, MOST_REASONS).map(reason),
    more > 0 && markup`<li>${link('findings', counted(more, 'more cause'))}</li>`,
    outline.outdated.length > 0 && markup`<li>${link('baseline', 'the baseline is out of date')}</li>`,
  ];
  return items.some(Boolean) && markup`<ul class="reasons" aria-label="Why it fails">${items}</ul>`;
}

/** The first screen: what was tested, what was decided, why, and what was left out. `sections` are those on the page. */
export function banner(outline: Outline, sections: Set<string>): Markup {
  const { evidence, headline, afterBaseline, unfinished, decides } = outline;
  const tone = {
    pass: evidence.verdict === 'pass' ? 'passed' : 'known',
    fail: 'failed',
    inconclusive: 'could-not-run',
  };
  const tally = tallyOf(evidence).map((count) => badge(count[0], tallyWords(count, outline)));
  const remark = (text: string): Markup => {
    // An indented line is a command, such as the one that rolls back.
    if (text.startsWith('  ')) return markup`<pre class="paste">${brief(text.slice(2))}</pre>`;
    const [section, words] =
      text === unfinished
        ? [decides ? 'summary' : 'could-not-run', 'Details']
        : [{ 'Tools:': 'tools', 'Rules:': 'not-tested' }[text.slice(0, 6)], 'See which'];
    return markup`<p class="remark">${brief(text)} ${section && sections.has(section) && link(section, words)}</p>`;
  };
  const remarks = [...remarksOn(outline), rulesLine(outline) ?? []].flat();
  // Behind a proxy, the server is not what was tested.
  const name = (outline.boundaries ? undefined : serverName(evidence)) ?? evidence.target.subject;
  // Without a verdict, the reason for that comes before any failure.
  const lead = remarks.filter((text) => afterBaseline === 'inconclusive' && text === unfinished);
  return markup`<header class="${tone[afterBaseline]}"><div class="verdict">
<p class="kicker">${outline.title}${name && ` · ${shortened(name, REASON_LENGTH)}`}</p>
<h1>${brief(headline)}</h1>
${lead.map(remark)}${reasons(outline)}
${remarks.filter((text) => !lead.includes(text)).map(remark)}
<p class="tally">${tally.length > 0 ? lines(tally) : badge('not-applicable', 'no case ran')}</p>
</div>${fields(factsOf(evidence), 'facts')}</header>`;
}
