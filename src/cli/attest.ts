import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { digestOf } from '../evidence/digest.ts';
import { addExamples } from '../jobs/flags.ts';
import { verify } from '../jobs/index.ts';
import { durationArgument } from '../jobs/release/flags.ts';
import { assertNotAnInput } from '../jobs/release/overwrite.ts';
import { ATTESTATION_KIND, attest } from '../jobs/release/rollback/attestation.ts';
import { type KeySource, keyText, signingKey } from '../jobs/release/rollback/keys.ts';
import { whyNotReady } from '../jobs/release/rollback/readiness.ts';
import { type Proofs, readRecord } from '../jobs/release/rollback/record.ts';
import { milliseconds } from '../jobs/release/time.ts';
import { UsageError } from '../model/errors.ts';
import { jsonText } from '../model/json.ts';
import { save } from '../yaml/files.ts';
import { assertReplaceable } from '../yaml/output.ts';
import { Exit, setExitCode } from './exit.ts';
import { hideInErrors } from './faults.ts';
import { printLines } from './output.ts';

interface AttestFlags extends KeySource, Proofs {
  validFor?: number;
  out?: string;
}

const KEY_VARIABLE = 'MCP_CONFORM_ATTEST_KEY';
const ATTESTATION_FILE = 'attestation.json';
const DEFAULT_LIFETIME = '24h';

function keySourceOf({ keyFile, keyEnv }: AttestFlags): KeySource {
  if (keyFile !== undefined || keyEnv !== undefined) return { keyFile, keyEnv };
  if (process.env[KEY_VARIABLE]) return { keyEnv: KEY_VARIABLE };
  throw new UsageError(`there is no key: give --key-file or --key-env, or set ${KEY_VARIABLE}`);
}

async function sign(file: string, flags: AttestFlags): Promise<void> {
  const record = await readRecord(file, flags, verify);
  const secret = keyText(keySourceOf(flags));
  hideInErrors({ values: [secret], headers: [], words: [], paths: [] });
  const key = signingKey(secret);
  if (Object.values(record).some((value) => String(value).includes(secret)))
    throw new UsageError(`${file}: the record holds the key, and would publish it`);
  const output = join(flags.out ?? dirname(file), ATTESTATION_FILE);
  assertNotAnInput(output, [file, flags.keyFile]);
  assertReplaceable(output, new RegExp(`"kind":\\s*"${ATTESTATION_KIND}"`));

  const now = Date.now();
  const attestation = attest(record, key, now, flags.validFor ?? milliseconds(DEFAULT_LIFETIME));
  // How old its health may be is for the gate's policy to say.
  const reasons = whyNotReady(attestation, now, Number.POSITIVE_INFINITY);
  printLines(
    `${reasons.length > 0 ? 'ATTESTED AS NOT READY' : 'ATTESTED'}  ${record.previousVersion}`,
    ...reasons.map((reason) => `  - ${reason}`),
    `Signer:      ${record.signer} (${attestation.algorithm})`,
    `Expires:     ${attestation.expiresAt}`,
    `Attestation: ${save(output, `${jsonText(attestation, 2)}\n`)}`,
    `Digest:      ${digestOf(attestation)}`,
  );
  setExitCode(reasons.length > 0 ? Exit.fail : Exit.pass);
}

export function define(command: Command): void {
  command
    .argument('<rollback-record>', 'a YAML or JSON file that describes the previous version')
    .option('--key-file <file>', 'an Ed25519 private key (PEM) or an HMAC secret')
    .option('--key-env <name>', `the environment variable that holds it (default: ${KEY_VARIABLE})`)
    .option('--admission <evidence>', 'take admissionDigest from the gate or run that admitted that version')
    .option('--health <evidence>', "take healthy and healthCheckedAt from that version's health evidence")
    .option('--valid-for <time>', `such as 30m or 7d (default: ${DEFAULT_LIFETIME})`, durationArgument)
    .option('--out <dir>', `where ${ATTESTATION_FILE} goes (default: beside the record)`)
    .option('--verbose', 'show where a fault of ours arose')
    .action(sign);
  addExamples(command, 'attest rollback.yaml --key-file release.pem --health reports/previous --out reports/rollback');
}
