import type { Judge } from '../judge/judge.ts';
import {
  type BaselineEffect,
  EVIDENCE_FORMAT,
  type Evidence,
  type Finding,
  type Judgement,
  type RedactionEffect,
} from '../model/evidence.ts';
import { TOOL_BUILD, TOOL_NAME, TOOL_VERSION } from '../model/package.ts';
import type { Recording } from '../model/recording.ts';
import type { Redactor } from '../redact/index.ts';
import { redactorFor, type Secrets } from '../redact/secrets.ts';
import { evidenceDigest, rulesDigest, wellFormed } from './digest.ts';
import { quoteIntegers } from './integers.ts';
import { pairUp, restate } from './restate.ts';
import { storedForm, teach } from './stored.ts';

export type Unsealed = Omit<Evidence, 'digest'>;

export interface SealOptions {
  secrets?: Partial<Secrets>;
  /** `unfinished` holds the cases that could not be judged to their end, failed ones included. */
  baseline?: (unsealed: Unsealed, unfinished: ReadonlySet<string>) => BaselineEffect;
}

export interface Sealed {
  evidence: Evidence;
  /** Knows every secret of the run, for whatever else is written about it. */
  redactor: Redactor;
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

/** Judges the redacted recording too. Keeps the first verdict, with redacted findings, and lists where the two differ. */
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

/** Judges a recording, removes its secrets and gives it a digest. */
export function seal(recording: Recording, judge: Judge, { secrets = {}, baseline }: SealOptions = {}): Sealed {
  const examination = judge.examine(recording);
  const raw = judge.conclude(recording, examination);

  const redactor = redactorFor(secrets);
  teach(redactor, recording);
  const stored = storedForm(recording, redactor, judge);
  const { verdict, reason, ...judged } = wellFormed<Judged>(
    stored === recording ? { ...raw, redactionEffects: [] } : reconcile(judge, raw, stored, redactor),
  );
  const { exchanges, ...facts } = stored;
  const tool = { name: TOOL_NAME, version: TOOL_VERSION, rules: rulesDigest(judge.rules), build: TOOL_BUILD };
  // In the order in which a person wants to read them.
  const unsealed: Unsealed = { format: EVIDENCE_FORMAT, verdict, reason, tool, ...facts, ...judged, exchanges };
  if (baseline) {
    const stopped = recording.cases.filter(({ stopped }) => stopped && stopped.outcome !== 'not-applicable');
    const unfinished = [...stopped.map(({ name }) => name), ...examination.stalls.keys()];
    const effect = baseline(unsealed, new Set(unfinished.map((name) => redactor.text(name))));
    unsealed.baseline = wellFormed(redactor.value(effect));
  }
  const document = quoteIntegers(unsealed);
  return { evidence: { ...document, digest: evidenceDigest(document) }, redactor };
}
