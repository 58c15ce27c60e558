import type { CaseResult, Evidence } from '../model/evidence.ts';
import { shellWord } from './terminal/reproduce.ts';

/** The results to count. With `--only-cases`, ours only prepare the run, and count only if they went wrong. */
export function countedResults({ results, ownCases }: Evidence): CaseResult[] {
  if (!ownCases?.only) return results;
  const own = new Set(ownCases.names);
  return results.filter(
    ({ name, outcome }) => own.has(name) || !['passed', 'warned', 'not-applicable'].includes(outcome),
  );
}

/** The command that accepts the changed answers of the user's recorded cases. */
export function acceptCommand({ job, target, era, ownCases }: Evidence): string {
  const policy = era && era.policy !== 'strict' ? ['--era', era.policy] : [];
  const cases = (ownCases?.paths ?? []).flatMap((path) => ['--cases', path]);
  const flags = [...policy, ...cases, '--only-cases', '--update-cases'];
  const words =
    target.command && !target.fromFile
      ? [...flags, '--stdio', '--', ...target.command]
      : [target.name, ...(target.server ? ['--server', target.server] : []), ...flags];
  return `mcp-conform run ${(job === 'run' ? words : ['SERVER', ...flags]).map((word) => (/^[\w:/.-]+$/.test(word) ? word : shellWord(word))).join(' ')}`;
}
