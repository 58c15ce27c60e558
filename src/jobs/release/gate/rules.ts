import type { JobRules } from '../../../judge/define.ts';
import { defineRules, policy, type RuleSet } from '../../../judge/define.ts';
import type { CaseResult, Judgement, Summary } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { counted } from '../../../report/terminal/text.ts';
import { decide } from './decide.ts';
import { type Decision, type GateInput, INPUTS_CASE, SOURCE_OF, SOURCES, TARGET_CASE, type Topic } from './types.ts';

const DOCS = 'docs/release.md#gate';
const VERDICTS = { promote: 'pass', rollback: 'fail', hold: 'inconclusive' } as const;

const rules = defineRules(
  { era: 'both', always: true },
  {
    'gate.inputs-verified': policy(
      DOCS,
      'Every input verifies and is about the candidate. Otherwise the gate holds.',
      'Make the evidence again, with the same --subject.',
    ),
    'gate.candidate-passes': policy(
      DOCS,
      'The candidate passes at every source, apart from what the policy accepts.',
      'Read that evidence with "mcp-conform report", then fix the fault or accept it in the policy.',
    ),
    'gate.target-ready': policy(
      DOCS,
      'A trusted signer attests that another build is ready to take over. Otherwise the gate holds.',
      'Check the previous version, and attest it again.',
    ),
  },
);

const inputOf = ({ input }: Recording): GateInput => input as GateInput;

const gateRules: RuleSet = {
  rules,
  traffic({ recording }, reporter) {
    const { reasons } = decide(inputOf(recording));
    const judge = (topic: Topic, rule: string): void => {
      const own = reasons.filter((reason) => reason.topic === topic);
      const doubts = own.filter(({ kind }) => kind === 'doubt').map(({ text }) => text);
      const check = reporter.on(topic);
      if (doubts.length > 0) reporter.stall(topic, doubts.join('; '));
      else check(rule, true, '');
      for (const { text } of own.filter(({ kind }) => kind === 'failure'))
        check(rule, false, { message: `the ${topic} evidence blocks the release`, subject: text });
    };
    judge(INPUTS_CASE, 'gate.inputs-verified');
    for (const source of SOURCES) judge(source, 'gate.candidate-passes');
    judge(TARGET_CASE, 'gate.target-ready');
  },
};

function inputRows({ evidence, attestations, unverified, policyDigest }: GateInput): string[][] {
  return [
    ...evidence.map(({ file, job, subject = '', standing, signer = '', digest }) => [
      file,
      job,
      subject,
      standing,
      signer,
      digest,
    ]),
    ...attestations.map(({ file, record, digest }) => [
      file,
      'attest',
      record.previousVersion,
      'verified',
      record.signer,
      digest,
    ]),
    ...unverified.map(({ file, digest = '' }) => [file, '', '', 'not verified', '', digest]),
    ['the policy', '', '', '', '', policyDigest],
  ];
}

function advice({ action, candidate, rollbackTarget: target }: Decision): string[] {
  if (action === 'hold' || !target) return [];
  const way = `${target.previousVersion} (${target.artifactDigest})`;
  if (action === 'promote') return [`Promote ${candidate}. The way back is ${way}.`];
  return [
    `Roll back from ${candidate} to ${way}:`,
    ...target.restore
      .trim()
      .split(/\r?\n/)
      .map((line) => `  ${line}`),
  ];
}

function summarise(decision: Decision, input: GateInput): Summary {
  const tables = [
    { title: 'Inputs', columns: ['File', 'Job', 'Build', 'Result', 'Signer', 'Digest'], rows: inputRows(input) },
    {
      title: 'Reasons',
      columns: ['About', 'Kind', 'Reason'],
      rows: decision.reasons.map(({ topic, kind, text }) => [topic, kind, text]),
    },
  ];
  return { headline: decision.action, lines: advice(decision), tables: tables.filter(({ rows }) => rows.length > 0) };
}

function verdict(recording: Recording, usual: Judgement): Partial<Judgement> {
  const input = inputOf(recording);
  const made = decide(input);
  const decision: Decision = recording.incomplete ? { ...made, action: 'hold' } : made;
  const [first, ...others] = decision.reasons.filter(({ kind }) => kind === 'doubt');
  const more = others.length > 0 ? ` (and ${counted(others.length, 'more reason')})` : '';
  // A waived source has not passed.
  const resultOf = (result: CaseResult): CaseResult => {
    const given = input.evidence.some(({ job }) => SOURCE_OF[job] === result.name);
    const waiver = decision.reasons.find(({ topic }) => topic === result.name);
    if (given || !waiver || result.outcome !== 'passed') return result;
    return { name: result.name, outcome: 'not-applicable', reason: waiver.text };
  };
  return {
    verdict: VERDICTS[decision.action],
    reason: decision.action === 'hold' ? (recording.incomplete ?? `${first?.text}${more}`) : undefined,
    results: usual.results.map(resultOf),
    derived: { decision, summary: summarise(decision, input) as Json },
  };
}

export const jobRules: JobRules = { sets: [gateRules], verdict };
