import { join } from 'node:path';
import type { Command } from 'commander';
import { EVIDENCE_FILE, prepare } from '../../../cli/context.ts';
import { hideInErrors } from '../../../cli/faults.ts';
import { finish } from '../../../cli/finish.ts';
import { addExamples, addOutputFlags, type Flags } from '../../../cli/flags.ts';
import { settingsOf } from '../../../config/resolve.ts';
import { assertNotAnInput } from '../overwrite.ts';
import { gather, recordingOf } from './gather.ts';
import { NO_POLICY, readPolicy } from './policy.ts';

type GateFlags = Flags & { policy?: string; attestation?: string };

async function gate(files: string[], { policy, attestation, ...flags }: GateFlags): Promise<void> {
  // Only the policy can excuse anything: not the config's baseline, nor its only and skip.
  const context = await prepare({ ...flags, baseline: undefined });
  const trust = policy === undefined ? NO_POLICY : readPolicy(policy);
  context.secrets.values.push(...trust.secrets);
  hideInErrors(context.secrets);
  assertNotAnInput(join(context.out, EVIDENCE_FILE), [...files, attestation, policy]);
  const input = await gather({ files, attestation, candidate: context.choices.subject, trust });
  await finish(recordingOf(input, settingsOf({})), context);
}

export function define(command: Command): void {
  command
    .argument('<evidence...>', 'evidence files or their folders, and the attestation')
    .option('--policy <file>', 'trusted signers, limits, waivers and accepted differences')
    .option('--attestation <file>', "the rollback target's attestation (default: the policy's)");
  addOutputFlags(command)
    .addHelpText('after', '\nExit codes: 0 promote, 1 rollback, 2 bad flags or policy, 3 hold.')
    .action(gate);
  addExamples(
    command,
    'gate reports/{run,sdk,proxy,canary} reports/attestation.json --policy policy.yaml --subject 1.5.0',
  );
}
