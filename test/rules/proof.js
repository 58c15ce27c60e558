import { judged } from '../support/judged.js';

/**
 * States that a broken server is reported at this severity in this built-in case. `broken` is a mutation of the
 * reference server, or a function that makes one with fresh state. Besides the choices of `judged`, `setting` may hold:
 *
 *   options   for the reference server
 *   verdict   where the fault also breaks another rule or times out
 *   lawful    a mutation that adds, correctly, a feature that the reference server does not use
 */
const reportedAs =
  (severity) =>
  (caseName, broken, setting = {}) => ({ severity, caseName, broken, setting });

export const error = reportedAs('error');
export const warning = reportedAs('warning');
export const info = reportedAs('info');
export const policy = reportedAs('policy');

export const STDIO = { over: 'stdio' };
export const LEGACY = { era: 'legacy' };
/** Facts for a slow call whose cancellation another tool reveals. */
export const WITNESSED = {
  tools: { count_up: { slow: { to: 500, delayMs: 20 }, cancelWitness: 'cancelled_count' }, cancelled_count: {} },
};

// Narrowing a run to its case only saves time. With WHOLE_RUNS=1 each proof replays every case.
const narrowed = (caseName) => (process.env.WHOLE_RUNS ? [] : [caseName].flat());

/** Replays the case of a proof, in its setting, against a mutation. */
export function play({ caseName, setting: { options, lawful, verdict, ...choices } }, mutation = {}, profile = 'spec') {
  const fresh = typeof mutation === 'function' ? mutation() : mutation;
  return judged(
    { ...fresh, options: { legacy: choices.era === 'legacy', ...options, ...fresh.options } },
    { only: narrowed(caseName), profile, ...choices },
  );
}

/** The distinct severities at which a run reports a rule. */
export const severitiesOf = ({ findings }, id) => [
  ...new Set(findings.filter(({ rule }) => rule === id).map(({ severity }) => severity)),
];
