import { digestOfCases, shownPath } from '../cases/digest.ts';
import { LEFT_OUT, selectCases } from '../cases/selection.ts';
import type { LiveCase, LiveStep } from '../model/case.ts';
import { dig, type JsonObject, jsonText } from '../model/json.ts';
import type { Expectation, Recording } from '../model/recording.ts';
import { SIGN_IN_CASE } from '../protocol/oauth.ts';
import type { Transport } from '../transport/types.ts';
import { DISCOVER_CASE, INITIALIZE_CASE } from './era.ts';
import type { Flow } from './flow.ts';
import { expectsRefusal } from './items.ts';
import type { RunOptions } from './options.ts';
import { flowOf } from './play-case.ts';
import { planSignIn, type WayIn } from './sign-in.ts';

/** What a job has replayed, and how. */
export interface Suite {
  job: string;
  /** The ids of the job's rules, which cases and `--only` may name. */
  rules: string[];
  /** The rules that only `--profile hardened` judges. Without it, a case about one of them is not replayed. */
  hardenedOnly: string[];
  /** The cases that are written as code, and those that are written as data. */
  flows: Flow[];
  cases: LiveCase[];
  /** The job's own cases, which start after those. */
  further?: Flow[];
  /** What the reply to the first `server/discover` must be. */
  discovery: Expectation;
  /** The only cases that are played when we do not get in, and so establish no era. */
  whenUnauthorized?: Flow[];
  /** Why the job does not replay a case. */
  leaveOut?: (flow: Flow) => string | undefined;
  /** Why no further case is worth starting. */
  whyGiveUp?: () => string | undefined;
  /** 5xx replies and resets count against the target, so no control follows them. */
  countsBreakdowns?: true;
  /** Lets the job see or mark each request. */
  wrap?: (transport: Transport) => Transport;
}

export interface Plan {
  flows: Flow[];
  /** The names of the user's own cases. */
  own: string[];
  /** The requests in them that are meant to be served, and that use no variable. */
  recorded: JsonObject[];
  digest: string;
  ownCases: Recording['ownCases'];
  wayIn?: WayIn;
  /** Why a case is not replayed, whatever the target. */
  whyLeftOut(flow: Flow): string | undefined;
}

/** The user's cases, and a digest of them that does not depend on their files' layout or on the environment. */
async function ownCases(
  options: RunOptions,
  rules: string[],
  taken: string[],
): Promise<{ own: LiveCase[]; digest: string }> {
  const { cases, settings, updatesCases = false, onSecret = () => {} } = options;
  if (cases.length === 0) return { own: [], digest: '' };
  const { loadTranscripts } = await import('../cases/load.ts');
  const { playable, supplied } = await import('../cases/own.ts');
  const transcripts = loadTranscripts(cases, new Set(rules), { maxBytes: settings.limits.transcriptBytes, taken });
  return {
    own: transcripts.map((transcript) => supplied(playable(transcript, updatesCases), transcript, onSecret)),
    digest: digestOfCases(
      transcripts.map((transcript) => ('live' in transcript ? transcript.live : transcript.recorded)),
    ),
  };
}

const wantsServed = (step: LiveStep): boolean =>
  !expectsRefusal(step) && dig([step.expect].flat(), 0, 'body', 'result', 'isError') !== true;

/** Loads and selects the cases. Every mistake in them is found here, before anything is sent. */
export async function planRun(options: RunOptions, suite: Suite): Promise<Plan> {
  const { settings } = options;
  const { rules, cases: written, further: extra = [] } = suite;
  const standard = [...suite.flows, ...written.map((live) => flowOf(live, true)), ...extra];
  const opening: Pick<Flow, 'name' | 'rule'>[] = [
    { name: DISCOVER_CASE },
    { name: INITIALIZE_CASE },
    { name: SIGN_IN_CASE },
  ];
  const { own, digest } = await ownCases(
    options,
    rules,
    [...opening, ...standard].map(({ name }) => name),
  );
  const ownFlows = own.map((live) => flowOf(live, false));
  const flows = [...standard, ...ownFlows];

  const deselected = selectCases(settings, options.onlyOwnCases ? ownFlows : [...opening, ...flows], rules);
  const unwanted = (flow: Flow): string | undefined =>
    options.onlyOwnCases && !ownFlows.includes(flow) ? LEFT_OUT.onlyCases : deselected(flow);
  const needsExercise = flows.some((flow) => !unwanted(flow) && !flow.selfContained && flow.phase !== 'survey');
  return {
    flows,
    wayIn: await planSignIn(options),
    own: own.map(({ name }) => name),
    recorded: own
      .flatMap(({ steps }) => steps)
      .flatMap((step) =>
        step.request && !step.identity && !step.unsendable && wantsServed(step) ? [step.request] : [],
      )
      .filter((request) => !jsonText(request).includes('{{')),
    digest: digestOfCases([
      ...suite.flows.map(({ name }) => name),
      ...written,
      ...extra.map(({ name }) => name),
      ...(own.length > 0 ? [digest] : []),
    ]),
    ownCases:
      own.length > 0
        ? {
            paths: options.cases.map(shownPath),
            names: own.map(({ name }) => name),
            digest,
            only: options.onlyOwnCases || undefined,
          }
        : undefined,
    whyLeftOut(flow) {
      if (suite.hardenedOnly.includes(flow.rule ?? '') && settings.profile !== 'hardened')
        return 'it runs under --profile hardened';
      const reason = unwanted(flow);
      // Other cases build on what these find.
      const needed =
        flow.phase === 'survey' || (flow.phase === 'exercise' && needsExercise && !reason?.includes('--skip'));
      return needed ? undefined : reason;
    },
  };
}
