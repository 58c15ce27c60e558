import { UsageError } from '../model/errors.ts';
import { consistsOf } from '../model/pieces.ts';
import type { Settings } from '../model/recording.ts';

/** Why a case was not replayed, by the flag that left it out. Evidence stores these words. */
export const LEFT_OUT = {
  only: 'left out by --only',
  skip: 'left out by --skip',
  onlyCases: 'only your own cases were asked for',
};

/** Whether the pattern covers the whole text. `*` stands for any text. */
export function globMatches(pattern: string, text: string): boolean {
  return consistsOf(pattern.split('*'), text);
}

export function anyMatches(patterns: string[] = [], ...texts: (string | undefined)[]): boolean {
  return patterns.some((pattern) => texts.some((text) => text !== undefined && globMatches(pattern, text)));
}

/** Whether `--only` and `--skip` leave this rule in force in this case. */
export function isSelected({ only, skip }: Pick<Settings, 'only' | 'skip'>, caseName: string, rule?: string): boolean {
  return (only.length === 0 || anyMatches(only, caseName, rule)) && !anyMatches(skip, caseName, rule);
}

/** Returns a function that says why a case is left out, if it is. Any case may break a rule that `--only` names. */
export function selectCases<T extends { name: string; rule?: string }>(
  { only, skip }: Pick<Settings, 'only' | 'skip'>,
  cases: T[],
  rules: string[],
): (candidate: T) => string | undefined {
  const byRule = rules.some((rule) => anyMatches(only, rule));
  const whyLeftOut = ({ name, rule }: T): string | undefined => {
    if (anyMatches(skip, name, rule)) return LEFT_OUT.skip;
    return only.length === 0 || byRule || anyMatches(only, name) ? undefined : LEFT_OUT.only;
  };
  const unmatched = only.find((pattern) => !anyMatches([pattern], ...rules, ...cases.map(({ name }) => name)));
  if (unmatched !== undefined)
    throw new UsageError(`no case selected by --only ${unmatched}: it names no case and no rule`);
  if (cases.every(whyLeftOut)) throw new UsageError('no case selected: --only and --skip leave nothing to run');
  return whyLeftOut;
}
