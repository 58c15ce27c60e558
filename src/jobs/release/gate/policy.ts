import { dirname, resolve } from 'node:path';
import { UsageError } from '../../../model/errors.ts';
import type { JsonObject } from '../../../model/json.ts';
import { type Loaded, readOneYaml } from '../../../yaml/read.ts';
import { described, flag, listOf, oneOf, positive, record, text } from '../../../yaml/schema.ts';
import { HOSTS } from '../../server/hosts/table.ts';
import { boundProperties } from '../config.ts';
import { fileSchema, words } from '../fields.ts';
import type { Signer } from '../rollback/attestation.ts';
import { ALGORITHMS, checkingKey, keyText } from '../rollback/keys.ts';
import { duration } from '../time.ts';
import { type Policy, SOURCE_OF, SOURCES, waivesEveryBoundary } from './types.ts';

const day = described('Write a day such as 2030-01-31.', {
  ...text,
  pattern: '^\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])$',
});
const exception = (properties: Record<string, JsonObject>, ...required: string[]): JsonObject =>
  listOf(record({ ...properties, reason: words, expires: day }, [...required, 'reason']));
const keySource = { name: words, keyFile: words, keyEnv: words };

export const policySchema = fileSchema(
  'gate policy',
  {
    evidence: record({
      maxAge: duration,
      signers: described('Ed25519 public keys, one of which must have signed each piece of evidence.', {
        ...listOf(record(keySource, ['name'])),
        minItems: 1,
      }),
    }),
    health: described(
      'What the health evidence must show, whatever window it declared.',
      record({ maxAge: duration, ...boundProperties }),
    ),
    rollback: record({
      attestation: words,
      maxAge: duration,
      signers: listOf(record({ ...keySource, algorithm: oneOf(...ALGORITHMS) }, ['name', 'algorithm'])),
    }),
    require: described(
      'Evidence that must be present besides one piece for each source.',
      listOf(
        record(
          {
            job: oneOf(...Object.keys(SOURCE_OF)),
            transport: oneOf('in-process', 'stdio', 'http'),
            target: words,
            against: described('It was compared with an earlier release.', flag),
            hosts: described('It was checked for these hosts.', listOf(oneOf(...Object.keys(HOSTS)))),
            cases: described('Your own cases that it replayed; * stands for any text.', {
              ...listOf(words),
              minItems: 1,
            }),
            casesDigest: described("The digest of your own cases is the evidence's ownCases.digest.", {
              ...text,
              pattern: '^sha256:[0-9a-f]{64}$',
            }),
            pins: described('Its tools were compared with pins.', flag),
            count: positive,
          },
          ['job'],
        ),
      ),
    ),
    waive: described('Sources that may be absent.', exception({ source: oneOf(...SOURCES) }, 'source')),
    accept: record({
      differences: exception({
        probe: words,
        case: words,
        path: words,
        kind: oneOf('lifted', 'synthesised', 'dropped', 'changed'),
        meaning: oneOf('additive', 'semantic'),
      }),
      findings: exception({ rule: words, case: words, subject: words }, 'rule'),
      skipped: exception({ name: words }, 'name'),
    }),
  },
  [],
);

/** A policy, and what it points to. Only `policy` is recorded. */
export interface Trust {
  policy: Policy;
  evidenceSigners: Signer[];
  rollbackSigners: Signer[];
  attestation?: string;
  /** The text of every key. */
  secrets: string[];
}

export const NO_POLICY: Trust = { policy: { version: 1 }, evidenceSigners: [], rollbackSigners: [], secrets: [] };

function refuseBlanketExceptions({ value: { waive = [], accept = {} }, fail }: Loaded<Policy>): void {
  const namesSomething = (pattern = '*') => /[a-z]/i.test(pattern.replace(/^result\b/, ''));
  if (waivesEveryBoundary(waive))
    fail(['waive'], 'transcript, sdk and proxy cannot all be waived: health says nothing about conformance');
  for (const [index, { path, meaning, case: name }] of (accept.differences ?? []).entries()) {
    if (meaning !== 'additive' && !namesSomething(path) && !namesSomething(name))
      fail(['accept', 'differences', index], 'this accepts any difference; give a path, a case or meaning: additive');
  }
  for (const [index, { rule }] of (accept.findings ?? []).entries())
    if (rule.includes('*')) fail(['accept', 'findings', index, 'rule'], 'name one rule, without *');
  for (const [index, { name }] of (accept.skipped ?? []).entries())
    if (name.includes('*')) fail(['accept', 'skipped', index, 'name'], 'name one case or rule, without *');
}

export function readPolicy(file: string): Trust {
  const loaded = readOneYaml<Policy>(file, policySchema);
  const { value: policy, fail } = loaded;
  refuseBlanketExceptions(loaded);
  const beside = (path: string | undefined) => path && resolve(dirname(file), path);
  const secrets: string[] = [];
  const signersOf = (section: 'evidence' | 'rollback'): Signer[] =>
    (policy[section]?.signers ?? []).map(({ name, algorithm = 'ed25519', keyFile, keyEnv }, index) => {
      try {
        const secret = keyText({ keyFile: beside(keyFile), keyEnv });
        secrets.push(secret);
        return { name, key: checkingKey(secret, algorithm) };
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        return fail([section, 'signers', index], error.message);
      }
    });
  return {
    policy,
    evidenceSigners: signersOf('evidence'),
    rollbackSigners: signersOf('rollback'),
    attestation: beside(policy.rollback?.attestation),
    secrets,
  };
}
