import type { Evidence } from '../model/evidence.ts';
import type { Presentation } from './presentation.ts';

export const FORMATS = ['html', 'junit', 'sarif', 'markdown'] as const;

const RENDERERS = {
  html: { fileName: 'report.html', load: () => import('./html/index.ts') },
  junit: { fileName: 'junit.xml', load: () => import('./junit.ts') },
  sarif: { fileName: 'report.sarif', load: () => import('./sarif.ts') },
  markdown: { fileName: 'report.md', load: () => import('./markdown.ts') },
};

export const fileNamesOf = (formats: string[]): string[] =>
  FORMATS.filter((format) => formats.includes(format)).map((format) => RENDERERS[format].fileName);

export async function render(
  format: (typeof FORMATS)[number],
  evidence: Evidence,
  job: Presentation,
): Promise<{ fileName: string; text: string }> {
  const { fileName, load } = RENDERERS[format];
  const [{ outlineOf }, { write }] = await Promise.all([import('./outline.ts'), load()]);
  return { fileName, text: write(outlineOf(evidence, job)) };
}
