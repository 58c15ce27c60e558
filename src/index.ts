import { mergeHeaders } from './config/headers.ts';
import { liveOptionsOf, runOptionsOf, secretsOf, settingsOf } from './config/resolve.ts';
import type { Choices } from './config/types.ts';
import { seal } from './evidence/seal.ts';
import { loadJudge } from './jobs/index.ts';
import type { Evidence } from './model/evidence.ts';
import type { Facts } from './replay/facts.ts';
import { terminalReport } from './report/terminal/index.ts';
import type { Target } from './transport/types.ts';

export type { Verification, VerifyOptions } from './evidence/verify.ts';
export { verify } from './jobs/index.ts';
export { UsageError } from './model/errors.ts';
export type { CaseResult, Evidence, Finding, Verdict } from './model/evidence.ts';
export type { Exchange } from './model/recording.ts';

/** The keys of the config file, without those that name a target or files of the command line. */
export type RunOptions = Omit<Choices, 'target' | 'stdio' | 'format' | 'out' | 'baseline' | 'pins'> &
  Facts & { signal?: AbortSignal };
export type CheckOptions = Pick<Choices, 'profile' | 'only' | 'skip' | 'failOn' | 'limits' | 'redact'>;

/**
 * Tests a server and returns the sealed evidence. Nothing is printed or written.
 * The target is a URL, the path of a file or a folder, a stdio command as an array, or a handler: a fetch function,
 * an object with `fetch`, a Node request listener or an `http.Server`.
 */
export async function run(target: string | URL | string[] | object, options: RunOptions = {}): Promise<Evidence> {
  const { signal, ...given } = options;
  const { checkOptions } = await import('./config/read.ts');
  const { choices, facts } = checkOptions(given);
  if (typeof target === 'string' || target instanceof URL) choices.target = String(target);
  else if (Array.isArray(target)) choices.stdio = target;
  const handler: Target | undefined =
    (choices.target ?? choices.stdio) === undefined
      ? { kind: 'in-process', handler: target, path: choices.path }
      : undefined;

  const headers = mergeHeaders(choices.headers);
  const questions = await (await import('./jobs/server/questions.ts')).questionsOf(choices);
  const { replayServer } = await import('./jobs/server/run.ts');
  const secrets = secretsOf(choices, facts, headers);
  const recording = await replayServer({
    ...(handler ? runOptionsOf(handler, choices, facts, headers) : liveOptionsOf(choices, facts, headers, secrets)),
    signal,
    onSecret: (value) => secrets.values.push(value),
  });
  if (questions) recording.input = { ...recording.input, ...questions };
  return seal(recording, await loadJudge(recording.job), { secrets }).evidence;
}

/** Judges recorded transcripts, given as files or folders. */
export async function check(paths: string[], options: CheckOptions = {}): Promise<Evidence> {
  const { choices } = (await import('./config/read.ts')).checkOptions(options);
  const { recordTranscripts } = await import('./jobs/check/recording.ts');
  const recording = recordTranscripts(paths, settingsOf(choices));
  return seal(recording, await loadJudge(recording.job), { secrets: { paths: choices.redact } }).evidence;
}

/** Throws unless the verdict is a pass. The error's message is the report that the command line prints. */
export async function assertPassed(evidence: Evidence): Promise<void> {
  if (evidence.verdict !== 'pass') throw new Error(terminalReport(evidence, await loadJudge(evidence.job)));
}
