import type { Command } from 'commander';
import { globMatches } from '../cases/selection.ts';
import { addExamples } from '../jobs/flags.ts';
import { loadCatalogue } from '../jobs/index.ts';
import type { Rule } from '../judge/define.ts';
import { isHardenedOnly } from '../judge/define.ts';
import { UsageError } from '../model/errors.ts';
import { aligned, counted, someOf } from '../report/terminal/text.ts';
import { print, printLines } from './output.ts';

function profileOf(rule: Rule): string | undefined {
  if (isHardenedOnly(rule)) return 'judged only under --profile hardened';
  return rule.hardened && 'fails the run under --profile hardened';
}

function explain(rule: Rule): string[] {
  const fields = {
    level: `${rule.level} (${rule.severity})`,
    era: rule.era + (rule.since ? `, since ${rule.since}` : '') + (rule.until ? `, until ${rule.until}` : ''),
    transport: rule.transport,
    profile: profileOf(rule),
    needs: rule.needs,
    'not judged': rule.outOfReach,
    clause: rule.clause,
    fix: rule.fix,
  };
  const rows = Object.entries(fields).flatMap(([label, text]) => (text ? [[`  ${label}`, text]] : []));
  return [`${rule.id}: ${rule.summary}`, ...aligned(rows)];
}

export function define(command: Command): void {
  command
    .argument('[id]', 'a rule, an area such as header, or a pattern with *')
    .option('--json', 'print the rules as JSON')
    .action(async (given: string | undefined, flags: { json?: boolean }) => {
      const catalogue = await loadCatalogue();
      const pattern = given?.toLowerCase() ?? '*';
      const all = [...catalogue.values()].sort((one, other) => (one.id < other.id ? -1 : 1));
      const rules = all.filter(({ id }) => globMatches(pattern, id) || id.startsWith(`${pattern}.`));
      if (rules.length === 0) {
        const near = all
          .map(({ id }) => id)
          .filter((id) => id.includes(pattern) || id.split('.')[0] === pattern.split('.')[0]);
        throw new UsageError(
          `there is no rule ${given}; ${near.length > 0 ? `similar: ${someOf(near, 8)}` : '"mcp-conform rules" lists them'}`,
        );
      }
      const exact = catalogue.get(pattern);
      if (flags.json) print(`${JSON.stringify(rules, null, 2)}\n`);
      else if (exact) printLines(...explain(exact));
      else {
        const rows = aligned(rules.map(({ id, severity, era, summary }) => [id, severity, era, summary]));
        printLines(...rows, '', `${counted(rules.length, 'rule')}. "mcp-conform rules <id>" explains one.`);
      }
    });
  addExamples(command, 'rules', 'rules header.method-mismatch');
}
