import { type Command, InvalidArgumentError } from 'commander';
import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import { narrowingFlags } from '../evidence/narrowing.ts';
import { readKey } from '../evidence/sign.ts';
import type { Verification } from '../evidence/verify.ts';
import { addExamples } from '../jobs/flags.ts';
import { verify } from '../jobs/index.ts';
import type { Evidence } from '../model/evidence.ts';
import { counted } from '../report/terminal/text.ts';
import { Exit, setExitCode } from './exit.ts';
import { printLines } from './output.ts';

const SHOWN = 20;

function digestArgument(text: string): string {
  const hex = /^(?:sha256:)?([0-9a-f]{64})$/.exec(text.trim().toLowerCase())?.[1];
  if (!hex) throw new InvalidArgumentError('A digest is sha256: and 64 hex digits.');
  return `sha256:${hex}`;
}

function listed(items: string[]): string[] {
  const lines = items.slice(0, SHOWN).map((item) => `  - ${item}`);
  return items.length > SHOWN ? [...lines, `  and ${items.length - SHOWN} more`] : lines;
}

function trustLine(anchor: Verification['anchor'], { signatures }: Evidence): string {
  if (anchor === 'signature') return 'The signature is valid for the given key.';
  if (anchor === 'digest') return 'The digest is the trusted one.';
  if (signatures?.length) return 'It carries a signature, which was not checked: give --key.';
  return 'It is unsigned: its digest proves something only against a trusted copy (--digest).';
}

/** Says why evidence does not verify, and sets the exit code. */
export function refuse(file: string, problems: string[]): void {
  printLines(`NOT VERIFIED  ${file}`, ...listed(problems));
  setExitCode(Exit.fail);
}

export function define(command: Command): void {
  command
    .argument('<evidence>', 'an evidence.json, or its folder')
    .option('--digest <sha256:…>', 'the digest of a trusted copy', digestArgument)
    .option('--key <file>', 'the Ed25519 public key that must have signed it')
    .option('--verbose', 'show where a fault of ours arose')
    .action(async (file: string, flags: { digest?: string; key?: string }) => {
      const key = flags.key === undefined ? undefined : readKey(flags.key, 'public');
      const { ok, problems, notRederived, warning, anchor, evidence } = await verify(file, {
        digest: flags.digest,
        key,
      });
      if (!ok || !evidence) return refuse(file, problems);
      const { verdict, target, baseline } = evidence;
      const narrowed = narrowingFlags(evidence);
      printLines(
        `${warning ? 'VERIFIED ONLY IN PART' : 'VERIFIED'}  ${file}`,
        `  Verdict: ${verdict}${baseline ? ` (${verdictAfterBaseline(evidence)} with its baseline)` : ''}`,
        `  Target:  ${target.name}${target.subject ? ` (build ${target.subject})` : ''}`,
        ...(narrowed.length > 0 ? [`  Narrowed by: ${narrowed.join(' ')}`] : []),
        `  Digest:  ${evidence.digest}`,
        `${counted(evidence.exchanges.length, 'exchange')} judged again.`,
        ...(notRederived.length > 0 ? ['Could not be derived again:', ...listed(notRederived)] : []),
        ...(warning ? [`WARNING: ${warning}.`] : []),
        trustLine(anchor, evidence),
      );
    });
  addExamples(command, 'verify reports/ci/evidence.json', 'verify evidence.json --key signing.pub');
}
