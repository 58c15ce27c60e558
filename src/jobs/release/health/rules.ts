import { anyMatches } from '../../../cases/selection.ts';
import type { JobRules } from '../../../judge/define.ts';
import { defineRules, policy, type RuleSet } from '../../../judge/define.ts';
import { UsageError } from '../../../model/errors.ts';
import { describeReply } from '../../../protocol/view.ts';
import { coverageRules } from '../../server/rules/coverage.ts';
import { serverRules } from '../../server/rules/index.ts';
import type { Declared } from './declare.ts';
import { callsAmong, SAMPLE_CASE, samplesAmong, succeeded, WINDOW_CASE, whyUnserved } from './samples.ts';
import { judgeWindow } from './verdict.ts';

const DOCS = 'docs/release.md#health';

const rules = defineRules(
  { era: 'both', always: true },
  {
    'health.sample-served': policy(
      DOCS,
      'A sample is served in time, and neither refused nor throttled.',
      "Look in the target's log at the time of this exchange.",
    ),
    'health.tool-still-succeeds': policy(
      DOCS,
      'A call that succeeded before, in the window or in the admitted build, does not fail now.',
      "Read the tool's error, and check the services that it depends on.",
    ),
    'health.window-filled': policy(
      DOCS,
      'The window holds its declared samples and duration. Otherwise there is no verdict.',
      'Let the observation run to its end, and export monitoring figures just before it.',
    ),
    'health.error-rate': policy(
      DOCS,
      'No more samples fail than the window allows.',
      'Fix what the failed samples show.',
    ),
    'health.latency': policy(
      DOCS,
      'The latency percentile stays within its limit.',
      'Find the slow request in the table of requests.',
      { needs: 'health.maxLatency or health.maxFirstEvent' },
    ),
    'health.resources': policy(
      DOCS,
      'Saturation and resource use stay within their limits.',
      'Find what the build consumes, or give it more.',
      { needs: 'health.maxResources' },
    ),
    'health.regression': policy(
      DOCS,
      'The build is not much worse than the admitted one.',
      'Find what changed, or raise health.maxRegression.',
      { needs: 'health.against' },
    ),
  },
);

const sampleRules: RuleSet = {
  rules,
  // Not the `exchange` hook, which never sees a request that timed out or was throttled.
  traffic({ all, recording }, reporter) {
    for (const view of samplesAmong(all).filter(({ exchange }) => !exchange.response?.clipped)) {
      const { label, endDetail } = view.exchange;
      const fault = whyUnserved(view);
      reporter.on(view)('health.sample-served', !fault, () => ({
        message: fault as string,
        subject: label,
        actual: endDetail ?? describeReply(view),
      }));
    }
    const proven = new Set((recording.input?.window as Declared | undefined)?.admitted?.succeeded);
    for (const view of callsAmong(samplesAmong(all))) {
      const { label = '' } = view.exchange;
      if (proven.has(label) && !whyUnserved(view))
        reporter.on(view)('health.tool-still-succeeds', succeeded(view), () => ({
          message: 'a call that succeeded before now fails',
          subject: label,
          actual: describeReply(view),
        }));
      if (succeeded(view)) proven.add(label);
    }
  },
};

/** A window whose samples are not judged would always be healthy. */
export function assertSamplesJudged(skip: string[]): void {
  const own = [WINDOW_CASE, `${SAMPLE_CASE}1`, ...rules.map(({ id }) => id)];
  const pattern = skip.find((name) => name.startsWith(SAMPLE_CASE) || anyMatches([name], ...own));
  if (pattern !== undefined)
    throw new UsageError(`--skip ${pattern} would leave out the window or its samples; change the window instead`);
}

export const jobRules: JobRules = { sets: [...serverRules, sampleRules, coverageRules], verdict: judgeWindow };
