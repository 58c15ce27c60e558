import { plainName } from '../model/eras.ts';
import type { CaseResult, Evidence, Finding } from '../model/evidence.ts';
import { UNNAMED_HANDLER } from '../model/recording.ts';
import { shellWord } from './terminal/reproduce.ts';

/** The results to count. With `--only-cases`, ours only prepare the run, and count only if they went wrong. */
export function countedResults({ results, ownCases }: Evidence): CaseResult[] {
  if (!ownCases?.only) return results;
  const own = new Set(ownCases.names);
  return results.filter(
    ({ name, outcome }) => own.has(name) || !['passed', 'warned', 'not-applicable'].includes(outcome),
  );
}

function runCommand({ job, target, era }: Evidence, own: string[]): string {
  const flags = [...(era && era.policy !== 'strict' ? ['--era', era.policy] : []), ...own];
  const words =
    target.command && !target.fromFile
      ? [...flags, '--stdio', '--', ...target.command]
      : [target.name, ...(target.server ? ['--server', target.server] : []), ...flags];
  const all = job === 'run' || job === 'fuzz' ? words : ['SERVER', ...flags];
  return `mcp-conform run ${all.map((word) => (/^[\w:/.-]+$/.test(word) ? word : shellWord(word))).join(' ')}`;
}

const casesFlags = ({ ownCases }: Evidence): string[] => (ownCases?.paths ?? []).flatMap((path) => ['--cases', path]);

/** The command that accepts the changed answers of the user's recorded cases. */
export const acceptCommand = (evidence: Evidence): string =>
  runCommand(evidence, [...casesFlags(evidence), '--only-cases', '--update-cases']);

/** The command that plays a finding's case again. `fuzz` saves its cases beside the evidence. */
export function rerunCommand(evidence: Evidence, finding: Finding): string | undefined {
  const { job, settings, ownCases } = evidence;
  const name = plainName(finding.case, evidence);
  const isSaved = job === 'fuzz' && name.startsWith('fuzz-') && name !== 'fuzz-calls';
  if ((job !== 'run' && !isSaved) || evidence.target.name === UNNAMED_HANDLER) return undefined;
  const own = ownCases?.names.some((one) => plainName(one, evidence) === name) ? casesFlags(evidence) : [];
  return runCommand(evidence, [
    ...(isSaved ? ['--only-cases', '--cases', `EVIDENCE_FOLDER/cases/${name}.yaml`] : [...own, '--only', name]),
    ...(settings.profile === 'hardened' ? ['--profile', 'hardened'] : []),
    ...(settings.calls === 'read-only' ? [] : ['--calls', settings.calls]),
  ]);
}
