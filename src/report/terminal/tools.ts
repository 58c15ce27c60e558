import { groupBy } from '../../model/collections.ts';
import { toolsWith } from '../tool-coverage.ts';
import type { Page } from './page.ts';
import { inert, shortened, someOf } from './text.ts';

const BRIEF_TOOLS = 5;
const BRIEF_REFUSAL = 160;

function refusedLines({ evidence, paint, verbose }: Page): string[] {
  const refused = toolsWith(evidence, 'refused');
  const shown = verbose ? refused : refused.slice(0, BRIEF_TOOLS);
  return [
    ...shown.flatMap(({ name, detail = '', remedy }) => [
      `  ${inert(name)}: ${inert(verbose ? detail : shortened(detail, BRIEF_REFUSAL))}`,
      paint.dim(`    to reach it: ${inert(remedy)}`),
    ]),
    ...(refused.length > shown.length ? [paint.dim(`  and ${refused.length - shown.length} more; see --verbose`)] : []),
  ];
}

function uncalledLines({ evidence, paint, verbose }: Page): string[] {
  return [...groupBy(toolsWith(evidence, 'not-called'), ({ detail = '' }) => detail)].flatMap(([reason, tools]) => [
    `  ${inert(
      someOf(
        tools.map(({ name }) => name),
        verbose ? tools.length : BRIEF_TOOLS,
      ),
    )}: ${inert(reason)}`,
    paint.dim(`    to reach ${tools.length > 1 ? 'one' : 'it'}: ${inert(tools[0]?.remedy)}`),
  ]);
}

/** The tools by outcome. Those that gave a result are named only under `--verbose`. */
export function toolLines(page: Page): string[] {
  // The user's cases chose their tools, and a refusal may be just what they expect.
  if (page.evidence.ownCases?.only && !page.verbose) return [];
  const succeeded = page.verbose ? toolsWith(page.evidence, 'succeeded').map(({ name }) => name) : [];
  const blocks = {
    'Tools that gave a real result': succeeded.length > 0 ? [`  ${inert(succeeded.join(', '))}`] : [],
    'Tools that only refused': refusedLines(page),
    'Tools that were never called': uncalledLines(page),
  };
  return Object.entries(blocks).flatMap(([title, lines]) =>
    lines.length > 0 ? [page.paint.bold(title), ...lines, ''] : [],
  );
}
