import type { Settings } from '../evidence/types.ts';

/** `*` stands for any text. */
export function globMatches(pattern: string, name: string): boolean {
  if (!pattern.includes('*')) return pattern === name;
  const parts = pattern.split('*').map((part) => part.replace(/[^\w-]/g, (character) => `\\${character}`));
  return new RegExp(`^${parts.join('.*')}$`).test(name);
}

export function anyMatches(patterns: string[], ...names: (string | undefined)[]): boolean {
  return patterns.some((pattern) => names.some((name) => name !== undefined && globMatches(pattern, name)));
}

/** Whether `--only` and `--skip` leave this rule in force in this case. */
export function isSelected({ only, skip }: Pick<Settings, 'only' | 'skip'>, caseName: string, rule?: string): boolean {
  return (only.length === 0 || anyMatches(only, caseName, rule)) && !anyMatches(skip, caseName, rule);
}
