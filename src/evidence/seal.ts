import type { Rule } from '../rules/define.ts';
import { type Judge, loadJudge } from '../rules/judge.ts';
import { TOOL_NAME, TOOL_VERSION } from '../version.ts';
import { evidenceDigest, rulesDigest, wellFormed } from './digest.ts';
import type { Redactor } from './redact/index.ts';
import { pairUp, restate } from './restate.ts';
import { differsOnlyInTimes, withTimesOf } from './retime.ts';
import { redactorFor, type Secrets } from './secrets.ts';
import { storedForm, teach } from './stored.ts';
import {
  type BaselineEffect,
  EVIDENCE_FORMAT,
  type Evidence,
  type Finding,
  type Judgement,
  type Recording,
  type RedactionEffect,
} from './types.ts';

export type Draft = Omit<Evidence, 'digest'>;

export interface SealOptions {
  secrets?: Partial<Secrets>;
  /** `unfinished` holds the cases that could not be judged to their end, failed ones included. */
  baseline?: (draft: Draft, unfinished: ReadonlySet<string>) => BaselineEffect;
  /** Made from a forecast with the same secrets. It is used only if the forecast came true. */
  prepared?: Prepared;
}

export interface Sealed {
  evidence: Evidence;
  rules: ReadonlyMap<string, Rule>;
  /** Knows every secret of the run, for whatever else is written about it. */
  redactor: Redactor;
}

/** All of sealing but the baseline and the digest. */
export interface Prepared extends Omit<Sealed, 'evidence'> {
  recording: Recording;
  draft: Draft;
  stalled: string[];
}

type Judged = Judgement & Pick<Evidence, 'redactionEffects'>;

const identityOf = ({ rule, case: name, severity, exchange, message, subject, path }: Finding): string =>
  JSON.stringify([rule, name, severity, exchange, message, subject, path]);

/** `actual` goes: it is an excerpt, and may end in the middle of a secret. */
function redactFinding({ actual: _, ...finding }: Finding, redactor: Redactor): Finding {
  const texts = (['case', 'message', 'path', 'subject', 'expected', 'boundary', 'fix'] as const).flatMap((key) =>
    finding[key] === undefined ? [] : [[key, redactor.text(finding[key])]],
  );
  return { ...finding, ...Object.fromEntries(texts) };
}

/** The raw judgement in the words of the stored form, with every difference between the two. */
function reconcile(judge: Judge, raw: Judgement, stored: Recording, redactor: Redactor): Judged {
  const examination = judge.examine(stored);
  const seen = judge.conclude(stored, examination);
  const original = raw.findings.map((finding) => redactFinding(finding, redactor));
  const { partners, rest } = pairUp(original, seen.findings, identityOf);
  const findings = original.map((finding, index) => partners[index] ?? finding);
  const lost = original.filter((_, index) => !partners[index]);

  const restated = lost.length + rest.length > 0 ? restate(judge, stored, examination, findings, []) : seen;
  const outcomes = restated.results.flatMap(({ name, outcome }, index) => {
    const result = raw.results[index];
    if (!result || result.outcome === outcome) return [];
    return [{ name, outcome: result.outcome, reason: result.reason && redactor.text(result.reason) }];
  });
  const final = outcomes.length > 0 ? restate(judge, stored, examination, findings, outcomes) : restated;

  const effects: RedactionEffect[] = [
    ...lost.map((finding) => ({ effect: 'lost' as const, rule: finding.rule, case: finding.case })),
    ...rest.map((finding) => ({ effect: 'spurious' as const, rule: finding.rule, case: finding.case })),
    ...outcomes.map(({ name }) => ({ effect: 'outcome' as const, rule: '*', case: name })),
  ];
  return {
    ...final,
    verdict: raw.verdict,
    findings,
    exercised: raw.exercised,
    derived: redactor.value(final.derived),
    redactionEffects: [...new Map(effects.map((effect) => [JSON.stringify(effect), effect])).values()],
  };
}

export async function prepareSeal(recording: Recording, secrets: Partial<Secrets> = {}): Promise<Prepared> {
  const judge = await loadJudge(recording.job);
  const examination = judge.examine(recording);
  const raw = judge.conclude(recording, examination);

  const redactor = redactorFor(secrets);
  teach(redactor, recording);
  const stored = storedForm(recording, redactor);
  const { verdict, reason, ...judged } = wellFormed<Judged>(
    stored === recording ? { ...raw, redactionEffects: [] } : reconcile(judge, raw, stored, redactor),
  );
  const { exchanges, ...facts } = stored;
  const tool = { name: TOOL_NAME, version: TOOL_VERSION, rules: rulesDigest(judge.rules) };
  // In the order in which a person wants to read them.
  const draft: Draft = { format: EVIDENCE_FORMAT, verdict, reason, tool, ...facts, ...judged, exchanges };
  return { recording, draft, stalled: [...examination.stalls.keys()], rules: judge.rules, redactor };
}

/** Judges a recording, removes its secrets and gives it a digest. */
export async function seal(recording: Recording, options: SealOptions = {}): Promise<Sealed> {
  const { prepared, secrets } = options;
  const { draft, stalled, rules, redactor } =
    prepared && differsOnlyInTimes(prepared.recording, recording)
      ? { ...prepared, draft: withTimesOf(prepared.draft, recording) }
      : await prepareSeal(recording, secrets);
  if (options.baseline) {
    const stopped = recording.cases.filter(({ stopped }) => stopped && stopped.outcome !== 'not-applicable');
    const unfinished = [...stopped.map(({ name }) => name), ...stalled];
    const effect = options.baseline(draft, new Set(unfinished.map((name) => redactor.text(name))));
    draft.baseline = wellFormed(redactor.value(effect));
  }
  return { evidence: { ...draft, digest: evidenceDigest(draft) }, rules, redactor };
}
