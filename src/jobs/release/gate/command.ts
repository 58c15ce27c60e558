import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../../model/recording.ts';
import { addExamples } from '../../flags.ts';
import type { Cli, SharedFlags } from '../../job.ts';
import { assertNotAnInput } from '../overwrite.ts';
import { gather, recordingOf } from './gather.ts';
import { NO_POLICY, readPolicy } from './policy.ts';

type GateFlags = SharedFlags & { policy?: string; attestation?: string };

async function gate(files: string[], { policy, attestation, ...flags }: GateFlags, cli: Cli): Promise<void> {
  // Only the policy can excuse anything: not the config's baseline, nor its only and skip.
  const { secrets, choices, evidenceFile, finish } = await cli.prepare({ ...flags, baseline: undefined });
  const trust = policy === undefined ? NO_POLICY : readPolicy(policy);
  secrets.values.push(...trust.secrets);
  assertNotAnInput(evidenceFile, [...files, attestation, policy]);
  const input = await gather({ files, attestation, candidate: choices.subject, trust }, cli.verify);
  await finish(recordingOf(input, DEFAULT_SETTINGS));
}

export function define(command: Command, cli: Cli): void {
  command
    .argument('<evidence...>', 'evidence files or their folders, and the attestation')
    .option('--policy <file>', 'trusted signers, limits, waivers and accepted differences')
    .option('--attestation <file>', "the rollback target's attestation (default: the policy's)");
  cli
    .addFlags(command, 'output')
    .addHelpText('after', '\nExit codes: 0 promote, 1 rollback, 2 bad flags or policy, 3 hold.')
    .action((files, flags) => gate(files, flags, cli));
  addExamples(
    command,
    'gate reports/{run,sdk,proxy,canary} reports/attestation.json --policy policy.yaml --subject 1.5.0',
  );
}
