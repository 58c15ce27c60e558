import { runOptionsOf } from '../../src/config/resolve.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { replayServer } from '../../src/jobs/server/run.ts';
import { startMutant } from './mutant.js';

/**
 * Replays the cases against a target and judges them. `choices` are those of the config (`only`, `profile`, `era`,
 * `timeout`, `limits`, `headers` and so on) and its `facts`. Returns the judgement and its `recording`.
 */
export async function judgedTarget(target, { facts = {}, headers = {}, ...choices } = {}) {
  const recording = await replayServer(runOptionsOf(target, choices, facts, Object.entries(headers)));
  const judge = await loadJudge('run');
  return { ...judge.conclude(recording, judge.examine(recording)), recording };
}

/** The same for a mutant, `over` in-process, http or stdio. Also returns the `calls` that it received. */
export async function judged(mutation = {}, { over = 'in-process', ...choices } = {}) {
  const { target, calls, close } = await startMutant(mutation, over);
  try {
    return { ...(await judgedTarget(target, choices)), calls };
  } finally {
    close();
  }
}

/** Each distinct `severity rule` among the findings, and each case that reached no outcome. Empty for a clean run. */
export function complaints({ findings, results }) {
  const stuck = results.filter(({ outcome }) => outcome === 'could-not-run' || outcome === 'harness-error');
  return [
    ...new Set(findings.map(({ severity, rule }) => `${severity} ${rule}`)),
    ...stuck.map(({ outcome, name, reason }) => `${outcome} ${name}: ${reason}`),
  ].sort();
}
