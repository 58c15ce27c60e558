import type { CaseResult, Finding, Judgement } from '../model/evidence.ts';
import { FINDINGS_RULE } from '../model/evidence.ts';
import type { CaseRecord, Recording } from '../model/recording.ts';
import type { Examination } from './ledger.ts';

/** Whether a finding fails a run with these settings. */
export function isFailure(finding: Finding, { failOn }: Pick<Recording['settings'], 'failOn'>): boolean {
  if (finding.anticipated) return false;
  return (
    finding.severity === 'error' ||
    finding.severity === 'policy' ||
    (finding.severity === 'warning' && failOn === 'warning')
  );
}

/** A recorded transcript names the rules it must break: those are no failure, and their absence is one. */
function againstAnticipated({ name, mustFind = [] }: CaseRecord, findings: Finding[]): Finding[] {
  const missing = mustFind.filter((rule) => !findings.some((finding) => finding.rule === rule));
  return [
    ...findings.map(
      (finding): Finding => (mustFind.includes(finding.rule) ? { ...finding, anticipated: true } : finding),
    ),
    ...missing.map(
      (rule): Finding => ({
        rule: FINDINGS_RULE,
        severity: 'error',
        case: name,
        message: 'the transcript does not yield a finding that it lists',
        subject: rule,
      }),
    ),
  ];
}

function resultOf(
  record: CaseRecord,
  findings: Finding[],
  recording: Recording,
  examination: Examination,
  clipped: boolean,
): CaseResult {
  const { name, stopped } = record;
  const stall = examination.stalls.get(name);
  if (findings.some((finding) => isFailure(finding, recording.settings))) return { name, outcome: 'failed' };
  if (stopped && stopped.outcome !== 'not-applicable') return { name, ...stopped };
  if (stall) return { name, outcome: 'could-not-run', reason: stall };
  if (findings.some(({ severity, anticipated }) => severity === 'warning' && !anticipated))
    return { name, outcome: 'warned' };
  if (stopped) return { name, ...stopped };
  if (examination.exercised.get(name)?.size || clipped) return { name, outcome: 'passed' };
  return { name, outcome: 'not-applicable', reason: 'no selected rule had anything to judge' };
}

function decide(recording: Recording, results: CaseResult[]): Pick<Judgement, 'verdict' | 'reason'> {
  if (recording.era && !recording.era.chosen)
    return { verdict: 'inconclusive', reason: recording.incomplete ?? recording.era.reason };
  if (results.some(({ outcome }) => outcome === 'failed')) return { verdict: 'fail' };
  const stuck = results.find(({ outcome }) => outcome === 'could-not-run' || outcome === 'harness-error');
  const reason = recording.incomplete ?? (stuck && `${stuck.name} could not run: ${stuck.reason}`);
  if (reason) return { verdict: 'inconclusive', reason };
  const observed = results.some(({ outcome }) => outcome === 'passed' || outcome === 'warned');
  return observed ? { verdict: 'pass' } : { verdict: 'inconclusive', reason: 'no case had anything to judge' };
}

export function conclude(recording: Recording, examination: Examination): Judgement {
  const byCase = new Map<string, Finding[]>(recording.cases.map(({ name }) => [name, []]));
  for (const finding of examination.findings) byCase.get(finding.case)?.push(finding);
  const clipped = new Set(
    recording.exchanges.filter(({ response }) => response?.clipped).map((exchange) => exchange.case),
  );

  const findings: Finding[] = [];
  const results = recording.cases.map((record) => {
    const own = record.stopped && record.mustFind ? [] : againstAnticipated(record, byCase.get(record.name) ?? []);
    findings.push(...own);
    const result = resultOf(record, own, recording, examination, clipped.has(record.name));
    // Without an era nothing was tested, whatever the exchanges that tried to find one looked like.
    const unproven = recording.era && !recording.era.chosen && result.outcome === 'passed';
    return unproven
      ? { name: record.name, outcome: 'could-not-run' as const, reason: 'no era was established' }
      : result;
  });
  const exercised = [...new Set([...examination.exercised.values()].flatMap((rules) => [...rules]))].sort();
  return { ...decide(recording, results), findings, results, exercised, derived: examination.derived };
}
