import { sha256 } from '../evidence/digest.ts';
import type { Evidence } from '../model/evidence.ts';
import { type Alert, alertsOf } from './alerts.ts';
import { locator } from './checkout.ts';
import { erasLine } from './eras.ts';
import { isLink, type Outline } from './outline.ts';
import { verdictLines } from './plain.ts';
import { inert } from './terminal/text.ts';
import { coverageLines } from './tool-coverage.ts';

/** GitHub refuses a run with more. The gravest come first. */
const MOST_RESULTS = 25_000;
/** A log without results reads as a pass, so these stand for what is wrong with the run as a whole. */
const RUN_RULES: Record<string, { summary: string; fix: string }> = {
  'run.could-not-run': { summary: 'Every selected case runs to its end.', fix: 'Remove the cause and run again.' },
  'run.verdict': { summary: 'The job as a whole passes.', fix: 'Read the reason in the message.' },
  'run.baseline': { summary: 'The baseline is up to date.', fix: 'Renew or remove the entry.' },
};

/** In a SARIF message, braces make placeholders and square brackets make links. */
function message(lines: string[]): { text: string } {
  const escaped = lines.map((line) => inert(line).replace(/[\\[\]]/g, '\\$&'));
  return { text: escaped.join('\n').replace(/[{}]/g, '$&$&') };
}

function descriptor(id: string, { rules }: Outline): object {
  const rule = rules.get(id);
  const { summary, fix } = rule ?? RUN_RULES[id] ?? { summary: inert(id), fix: 'This version does not know the rule.' };
  const level = rule?.severity === 'warning' ? 'warning' : rule?.severity === 'info' ? 'note' : 'error';
  return {
    id: inert(id),
    name: id.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_, letter: string) => letter.toUpperCase()),
    // An alert's title, where the bare rule would read as good news.
    shortDescription: { text: `Not met: ${summary}` },
    fullDescription: { text: summary },
    help: { text: rule ? `${fix}\nClause: ${rule.clause}` : fix },
    helpUri: rule && isLink(rule.clause) ? rule.clause : undefined,
    defaultConfiguration: { level },
    properties: { tags: ['mcp', ...(rule ? [rule.level] : [])] },
  };
}

function resultsOf(alerts: Alert[], ruleIds: string[], evidence: Evidence, cwd: string): object[] {
  const locate = locator(evidence, cwd);
  const seen = new Map<string, number>();
  return alerts.map(({ rule, level, lines, identity, entry }) => {
    // Positions in lists and the numbers of placeholders differ from run to run.
    const stable = JSON.stringify([evidence.job, rule, ...identity]).replace(/\[(redacted-)?\d+\]/g, '[]');
    const occurrence = (seen.get(stable) ?? 0) + 1;
    seen.set(stable, occurrence);
    const place = locate(entry);
    const physicalLocation = place && {
      artifactLocation: { uri: place.file.split('/').map(encodeURIComponent).join('/') },
      region: { startLine: place.line, startColumn: 1, endLine: place.line, endColumn: 1 },
    };
    return {
      ruleId: inert(rule),
      ruleIndex: ruleIds.indexOf(rule),
      level,
      message: message(lines),
      locations: [{ physicalLocation, logicalLocations: entry && [{ name: inert(entry.case) }] }],
      partialFingerprints: { primaryLocationLineHash: `${sha256(stable).slice(-16)}:${occurrence}` },
      suppressions:
        evidence.baseline &&
        (entry?.excuse === undefined
          ? []
          : [{ kind: 'external', status: 'accepted', justification: inert(entry.excuse) }]),
      properties: entry && { severity: entry.severity, exchange: entry.exchange },
    };
  });
}

export function write(outline: Outline, cwd = process.cwd()): string {
  const { evidence, headline, afterBaseline } = outline;
  const { tool, target, verdict, digest, job } = evidence;
  const alerts = alertsOf(outline).slice(0, MOST_RESULTS);
  const ruleIds = [...new Set(alerts.map(({ rule }) => rule))];
  const finished = !ruleIds.includes('run.could-not-run');
  const run = {
    tool: {
      driver: { name: tool.name, version: tool.version, rules: ruleIds.map((id) => descriptor(id, outline)) },
    },
    invocations: [
      {
        executionSuccessful: finished,
        startTimeUtc: evidence.startedAt,
        toolExecutionNotifications: [{ level: finished ? 'note' : 'error', message: message(verdictLines(outline)) }],
      },
    ],
    results: resultsOf(alerts, ruleIds, evidence, cwd),
    properties: {
      job,
      verdict,
      afterBaseline,
      headline: inert(headline),
      target: inert(target.name),
      build: target.subject && inert(target.subject),
      eras: inert(erasLine(evidence) ?? '') || undefined,
      tools: inert(coverageLines(evidence).join('; ')) || undefined,
      digest,
    },
  };
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}
