import type { Coverage, Evidence, ToolCoverage } from '../model/evidence.ts';
import { arrayOf, dig } from '../model/json.ts';
import { someOf } from './terminal/text.ts';

// What every report says about the tools that a run covered.

export const TOOL_OUTCOMES: Record<ToolCoverage['outcome'], string> = {
  succeeded: 'gave a real result',
  refused: 'only refused',
  'not-called': 'never called',
};

export function toolsWith({ derived }: Evidence, ...outcomes: ToolCoverage['outcome'][]): ToolCoverage[] {
  const tools = arrayOf(dig(derived.coverage, 'tools')) as Coverage['tools'];
  return outcomes.flatMap((outcome) => tools.filter((tool) => tool?.outcome === outcome));
}

/** The sentence that stands beside the verdict. Undefined if the evidence states no coverage. */
function coverageLine(evidence: Evidence): string | undefined {
  if (evidence.derived.coverage === undefined) return undefined;
  const count = (outcome: ToolCoverage['outcome']): number => toolsWith(evidence, outcome).length;
  const total = count('succeeded') + count('refused') + count('not-called');
  const rest = (['refused', 'not-called'] as const)
    .filter(count)
    .map((outcome) => `, ${count(outcome)} ${TOOL_OUTCOMES[outcome]}`);
  const flag = evidence.settings.calls === 'all' ? ' (with --calls all)' : '';
  if (total === 0) return `Tools: none listed${flag}`;
  return `Tools: ${count('succeeded')} of ${total} ${TOOL_OUTCOMES.succeeded}${rest.join('')}${flag}`;
}

export const TOOL_COLUMNS = ['Tool', 'Outcome', 'Why', 'To reach it'];

const LONGEST_NAMES = 300;
const NAMES_SHOWN = 5;

/** Rows that name every listed tool, those without a result first. Tools of which the same is said share a row. */
export function toolRows(evidence: Evidence): string[][] {
  const rows: [names: string, ...said: string[]][] = [];
  for (const { name, outcome, detail = '', remedy = '' } of toolsWith(evidence, 'refused', 'not-called', 'succeeded')) {
    const said = [TOOL_OUTCOMES[outcome], String(detail), String(remedy)];
    const last = rows.at(-1);
    const joins = last && said.every((text, index) => text === last[index + 1]);
    if (joins && `${last[0]}, ${name}`.length <= LONGEST_NAMES) last[0] += `, ${name}`;
    else rows.push([String(name), ...said]);
  }
  return rows;
}

/** The sentence for each era. The second names the tools that gave a real result only in the first. */
export function coverageLines(evidence: Evidence): string[] {
  const legacy = { ...evidence, derived: (evidence.derived.legacy ?? {}) as Evidence['derived'] };
  const served = new Set(toolsWith(evidence, 'succeeded').map(({ name }) => name));
  const lost = toolsWith(legacy, 'refused', 'not-called').flatMap(({ name }) => (served.has(name) ? name : []));
  const second = coverageLine(legacy)?.replace('Tools', 'Tools in the legacy era');
  const gap = lost.length > 0 ? `; only the modern era reached ${someOf(lost, NAMES_SHOWN)}` : '';
  return [coverageLine(evidence), second && second + gap].filter((line) => line !== undefined);
}
