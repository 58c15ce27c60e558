import type { JobRules } from '../../../judge/define.ts';
import { defineRules, policy, type RuleSet } from '../../../judge/define.ts';
import type { CaseResult, Judgement, Summary } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { counted } from '../../../report/terminal/text.ts';
import { decide } from './decide.ts';
import {
  type Decision,
  type GateInput,
  INPUTS_CASE,
  type Reason,
  SOURCE_OF,
  SOURCES,
  TARGET_CASE,
  type Topic,
} from './types.ts';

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

/** What each kind of reason means for the release, gravest first. */
const EFFECTS = { failure: 'blocks the release', doubt: 'leaves doubt', exception: 'accepted by the policy' };

const gravestFirst = (reasons: Reason[]): Reason[] =>
  Object.keys(EFFECTS).flatMap((wanted) => reasons.filter(({ kind }) => kind === wanted));

/** A file that passed its own run can still block the release, so its row says what the gate made of it. */
function inputRows({ evidence, attestations, unverified, policyDigest }: GateInput, reasons: Reason[]): string[][] {
  const row = (file: string, ...rest: string[]): string[] => {
    const gravest = reasons.find(({ text }) => text.startsWith(`${file}: `));
    return [file, gravest ? EFFECTS[gravest.kind] : 'sound', ...rest];
  };
  return [
    ...evidence.map(({ file, job, subject = '', standing, signer = '', digest }) =>
      row(file, `${job}: ${standing}`, subject, signer, digest),
    ),
    ...attestations.map(({ file, record, digest }) =>
      row(file, 'attest: verified', record.previousVersion, record.signer, digest),
    ),
    ...unverified.map(({ file, digest = '' }) => row(file, 'not verified', '', '', digest)),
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
  const reasons = gravestFirst(decision.reasons);
  const marked = (title: string, columns: string[], rows: string[][]) => ({
    title,
    columns,
    rows,
    faults: rows.flatMap(([, effect], index) => (effect === EFFECTS.failure || effect === EFFECTS.doubt ? index : [])),
  });
  const tables = [
    marked(
      'Reasons',
      ['About', 'Result', 'Reason'],
      reasons.map(({ topic, kind, text }) => [topic, EFFECTS[kind], text]),
    ),
    marked('Inputs', ['File', 'Result', 'Its own verdict', 'Build', 'Signer', 'Digest'], inputRows(input, reasons)),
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
