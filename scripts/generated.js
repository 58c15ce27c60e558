// The files that are made from the source: the JSON Schemas for editors, and the rule reference.

import { transcriptSchema } from '../src/cases/schema.ts';
import { configSchema } from '../src/config/schema.ts';
import { baselineSchema } from '../src/evidence/baseline-file.ts';
import { pinsSchema } from '../src/evidence/pins-file.ts';
import { loadCatalogue } from '../src/jobs/index.ts';
import { attestationSchema, figuresSchema, policySchema, rollbackRecordSchema } from '../src/jobs/release/formats.ts';
import { admissionSchema, gatewayConfigSchema } from '../src/reference/gateway/config.ts';
import { coveragePage } from './coverage.js';
import { cell, table } from './markdown.js';

const SCHEMAS = {
  admission: admissionSchema,
  attestation: attestationSchema,
  baseline: baselineSchema,
  config: configSchema,
  figures: figuresSchema,
  gateway: gatewayConfigSchema,
  pins: pinsSchema,
  policy: policySchema,
  rollback: rollbackRecordSchema,
  transcript: transcriptSchema,
};

function reachOf({ outOfReach, needs }) {
  if (outOfReach) return 'out of reach';
  return needs ? 'conditional' : 'automatic';
}

function rowOf(rule) {
  const { id, level, severity, era, since, until, transport, clause, summary, fix, needs, outOfReach } = rule;
  const hardened = (level === 'POLICY' && !rule.always && 'hardened only') || (rule.hardened && 'fails hardened');
  const scope = [era === 'both' ? 'any era' : era, since && `since ${since}`, until && `until ${until}`, transport];
  const advice = outOfReach ? `Not judged: ${outOfReach}` : `Fix: ${fix}${needs ? ` Needs: ${needs}.` : ''}`;
  return [
    `[\`${id}\`](${clause.replace(/^docs\//, '')})`,
    [level, severity, hardened].filter(Boolean).join(', '),
    scope.filter(Boolean).join(', '),
    `${cell(summary)} ${cell(advice)}`,
  ];
}

function ruleReference(rules) {
  const areaOf = ({ id }) => id.split('.')[0];
  const areas = [...new Set(rules.map(areaOf))].map((area) => [area, rules.filter((rule) => areaOf(rule) === area)]);
  const counts = (some) =>
    ['automatic', 'conditional', 'out of reach'].map((reach) => some.filter((rule) => reachOf(rule) === reach).length);
  return `${[
    '# Rule reference',
    '<!-- Made by "npm run generate". Edit the rules, not this page. -->',
    'Each id links to its clause. [Severities and profiles](profiles.md) explains the levels. An automatic rule is judged whenever the target offers what it is about; a conditional one says what it needs: some behaviour of the target, or a fact in the [config](config.md).',
    '## Coverage',
    '[Coverage by revision](coverage.md) shows which of the rules for servers hold in each revision.',
    table(
      ['Area', 'Automatic', 'Conditional', 'Out of reach'],
      [...areas.map(([area, some]) => [`[${area}](#${area})`, ...counts(some)]), ['all', ...counts(rules)]],
    ),
    ...areas.flatMap(([area, some]) => [`## ${area}`, table(['Rule', 'Level', 'Scope', 'Meaning'], some.map(rowOf))]),
  ].join('\n\n')}\n`;
}

/** Each file's text, by its path. */
export async function generatedFiles() {
  const rules = [...(await loadCatalogue()).values()].sort((one, other) => (one.id < other.id ? -1 : 1));
  const schemas = Object.entries(SCHEMAS).map(([name, schema]) => [
    `schemas/${name}.json`,
    `${JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...schema }, null, 2)}\n`,
  ]);
  return { ...Object.fromEntries(schemas), 'docs/rules.md': ruleReference(rules), 'docs/coverage.md': coveragePage() };
}
