import type { Judge } from '../judge/judge.ts';
import { type BaselineEffect, EVIDENCE_FORMAT, type Evidence } from '../model/evidence.ts';
import { TOOL_BUILD, TOOL_NAME, TOOL_VERSION } from '../model/package.ts';
import type { Recording } from '../model/recording.ts';
import type { Redactor } from '../redact/index.ts';
import { redactorFor, type Secrets } from '../redact/secrets.ts';
import { evidenceDigest, rulesDigest, wellFormed } from './digest.ts';
import { quoteIntegers } from './integers.ts';
import type { Reconciled } from './reconcile.ts';
import { reconcile } from './reconcile.ts';
import { storedForm, teach } from './stored.ts';
import { storeWithheld } from './withhold.ts';

export type Unsealed = Omit<Evidence, 'digest'>;

export interface SealOptions {
  secrets?: Partial<Secrets>;
  /** Adds the time that judging and redacting take to `durationMs`. */
  timed?: boolean;
  /** `unfinished` holds the cases that could not be judged to their end, failed ones included. */
  baseline?: (unsealed: Unsealed, unfinished: ReadonlySet<string>) => BaselineEffect;
}

export interface Sealed {
  evidence: Evidence;
  /** Knows every secret of the run, for whatever else is written about it. */
  redactor: Redactor;
}

/** A judge that may know that the data in a recording is scripted or the user's own, and so need not be withheld. */
type SealingJudge = Judge & { hasOwnData?(recording: Recording): boolean };

/** Judges a recording, removes its secrets and the target's data, and gives it a digest. */
export function seal(
  recording: Recording,
  judge: SealingJudge,
  { secrets = {}, timed, baseline }: SealOptions = {},
): Sealed {
  const start = performance.now();
  const examination = judge.examine(recording);
  const raw = judge.conclude(recording, examination);

  const redactor = redactorFor(secrets);
  teach(redactor, recording);
  const store = (form: Recording): Reconciled => {
    const stored = storedForm(form, redactor, judge, secrets.values);
    if (stored !== recording) return reconcile(judge, raw, stored, redactor);
    return { stored, judged: { ...raw, redactionEffects: [] }, differences: [] };
  };
  const keepsData = recording.settings.keepData || judge.hasOwnData?.(recording);
  const { stored, judged: whole } = keepsData
    ? store(recording)
    : storeWithheld(recording, (value) => redactor.placeholderOf(value), store);
  const { verdict, reason, ...judged } = wellFormed(whole);
  const { exchanges, ...facts } = stored;
  const tool = { name: TOOL_NAME, version: TOOL_VERSION, rules: rulesDigest(judge.rules), build: TOOL_BUILD };
  // In the order in which a person wants to read them.
  const unsealed: Unsealed = { format: EVIDENCE_FORMAT, verdict, reason, tool, ...facts, ...judged, exchanges };
  if (timed) unsealed.durationMs += Math.round(performance.now() - start);
  if (baseline) {
    const stopped = recording.cases.filter(({ stopped }) => stopped && stopped.outcome !== 'not-applicable');
    const unfinished = [...stopped.map(({ name }) => name), ...examination.stalls.keys()];
    const effect = baseline(unsealed, new Set(unfinished.map((name) => redactor.name(name))));
    unsealed.baseline = wellFormed(redactor.value(effect, 'name'));
  }
  const document = quoteIntegers(unsealed);
  return { evidence: { ...document, digest: evidenceDigest(document) }, redactor };
}
