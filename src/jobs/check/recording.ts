import { digestOfCases } from '../../cases/digest.ts';
import { loadTranscripts } from '../../cases/load.ts';
import { exchangesOf } from '../../cases/recorded.ts';
import { selectCases } from '../../cases/selection.ts';
import { ruleIdsOf } from '../../judge/define.ts';
import { UsageError } from '../../model/errors.ts';
import type { CaseRecord, Exchange, Recording, Settings } from '../../model/recording.ts';
import { jobRules } from './rules.ts';

/** Turns recorded transcripts into a recording. Nothing is sent. */
export function recordTranscripts(paths: string[], settings: Settings): Recording {
  const rules = ruleIdsOf(jobRules);
  const transcripts = loadTranscripts(paths, new Set(rules), { maxBytes: settings.limits.transcriptBytes }).map(
    (transcript) => {
      if ('recorded' in transcript) return transcript.recorded;
      throw new UsageError(
        `${transcript.place}: this is a live case with no recorded reply; replay it with "run --cases"`,
      );
    },
  );
  const whyLeftOut = selectCases(settings, transcripts, rules);
  const exchanges: Exchange[] = [];
  const cases = transcripts.map((transcript): CaseRecord => {
    const { name, findings } = transcript;
    const reason = whyLeftOut(transcript);
    if (reason) return { name, stopped: { outcome: 'not-applicable', reason } };
    for (const exchange of exchangesOf(transcript, exchanges.length)) exchanges.push(exchange);
    return { name, mustFind: findings };
  });
  return {
    job: 'check',
    startedAt: new Date().toISOString(),
    durationMs: 0,
    target: { name: paths.join(' ') },
    settings,
    casesDigest: digestOfCases(transcripts),
    cases,
    exchanges,
    notes: [],
  };
}
