import type { Judge } from '../judge/judge.ts';
import type { Evidence, Finding, Judgement, RedactionEffect } from '../model/evidence.ts';
import type { Recording } from '../model/recording.ts';
import { holdsPlaceholder } from '../protocol/placeholders.ts';
import type { Redactor } from '../redact/index.ts';
import { pairUp, restate } from './restate.ts';

/** A finding that only one form of a recording yields, or a case to which the two give different outcomes. */
export type Difference = RedactionEffect & Pick<Finding, 'exchange' | 'path'>;

export interface Reconciled {
  stored: Recording;
  judged: Judgement & Pick<Evidence, 'redactionEffects'>;
  differences: Difference[];
}

const kindOf = ({ rule, case: name, severity, exchange, message }: Finding): string =>
  JSON.stringify([rule, name, severity, exchange, message]);
const identityOf = (finding: Finding): string => JSON.stringify([kindOf(finding), finding.subject, finding.path]);

/** `actual`, `diff` and `said` go: each is an excerpt, and may end in the middle of a secret. */
function redactFinding({ actual: _, diff: __, said: ___, ...finding }: Finding, redactor: Redactor): Finding {
  const texts = (['case', 'message', 'path', 'subject', 'expected', 'boundary', 'fix'] as const).flatMap((key) => {
    const text = finding[key];
    return text === undefined ? [] : [[key, key === 'expected' ? redactor.text(text) : redactor.name(text)]];
  });
  return { ...finding, ...Object.fromEntries(texts) };
}

/** Pairs the findings of the raw recording with those of the stored one, whose subject or path may be withheld. */
function pairFindings(original: Finding[], seen: Finding[]): { partners: (Finding | undefined)[]; rest: Finding[] } {
  const exact = pairUp(original, seen, identityOf);
  const loose = pairUp(
    original.filter((_, index) => !exact.partners[index]),
    exact.rest.filter(({ subject, path }) => holdsPlaceholder(`${subject} ${path}`)),
    kindOf,
  );
  const paired = new Set(loose.partners);
  return {
    partners: exact.partners.map((partner) => partner ?? loose.partners.shift()),
    rest: exact.rest.filter((finding) => !paired.has(finding)),
  };
}

/** The raw judgement in the words of the stored form, with every difference between the two. */
export function reconcile(judge: Judge, raw: Judgement, stored: Recording, redactor: Redactor): Reconciled {
  const examination = judge.examine(stored);
  const seen = judge.conclude(stored, examination);
  const original = raw.findings.map((finding) => redactFinding(finding, redactor));
  const { partners, rest } = pairFindings(original, seen.findings);
  const findings = original.map((finding, index) => partners[index] ?? finding);
  const lost = original.filter((_, index) => !partners[index]);

  const restated = lost.length + rest.length > 0 ? restate(judge, stored, examination, findings, []) : seen;
  const outcomes = restated.results.flatMap(({ name, outcome }, index) => {
    const result = raw.results[index];
    if (!result || result.outcome === outcome) return [];
    return [{ name, outcome: result.outcome, reason: result.reason && redactor.text(result.reason) }];
  });
  const final = outcomes.length > 0 ? restate(judge, stored, examination, findings, outcomes) : restated;

  const differences: Difference[] = [
    ...lost.map((finding) => ({ ...finding, effect: 'lost' as const })),
    ...rest.map((finding) => ({ ...finding, effect: 'spurious' as const })),
    ...outcomes.map(({ name }) => ({ effect: 'outcome' as const, rule: '*', case: name })),
  ];
  const effects = differences.map(({ effect, rule, case: name }): RedactionEffect => ({ effect, rule, case: name }));
  const redactionEffects = [...new Map(effects.map((effect) => [JSON.stringify(effect), effect])).values()];
  const exercised = [...new Set([...raw.exercised, ...seen.exercised])].sort();
  return {
    stored,
    judged: { ...final, verdict: raw.verdict, findings, exercised, redactionEffects },
    differences,
  };
}
