import { isSuccess } from '../../arguments/results.ts';
import type { JobRules } from '../../judge/define.ts';
import type { JsonObject } from '../../model/json.ts';
import { now } from '../../model/wire.ts';
import { isOperation, succeeded } from '../../protocol/outcome.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import { durationOf } from '../../replay/discovered.ts';
import { type RunState, someOf } from '../../replay/run-state.ts';
import type { Sender } from '../../replay/sender.ts';
import { argumentsIn, handlerName } from '../server/handlers/fault.ts';
import { variable } from '../server/handlers/follow-ups.ts';
import { type Failure, Failures } from './failures.ts';
import { relationsAmong } from './links.ts';
import { Plan, type Trial, type Trials } from './plan.ts';
import { type Played, Player } from './player.ts';
import { type Sighting, screenFor } from './screen.ts';
import { Sequences } from './sequences.ts';
import { type Subject, stepOf } from './steps.ts';

export interface Exploration {
  seed: number;
  seconds: number;
  rules: JobRules;
  /** Filled with the ids of the exchanges that go into the evidence, and with the failures. */
  kept: Set<number>;
  failures: Failure[];
}

/** One subject's turn at the server. */
interface Lane {
  subject: Subject;
  /** What is left to try, with its place in the order of all subjects' stages. */
  stages: [stage: number, trials: Trials][];
  /** What its next turn starts with. */
  next?: IteratorResult<Trial, void>;
  turns: number;
  /** The time that its slow calls took. Quick ones are free, so that their order does not depend on the clock. */
  spentMs: number;
}

const RANDOM_STAGE = 7;
const RANDOM_PER_SECOND = 4;
/** The head start that a stage has on the next. A tool with many records thus holds no other back for long. */
const TURNS_AHEAD = 20;
const SLOW_MS = 20;
const GRACE_MS = 5_000;

function subjectsOf(run: RunState, earlier: View[]): [Subject, View[]][] {
  return variable(run).map((varying) => {
    const { method, name } = varying.operation;
    const calls = earlier.filter((view) => view.method === method && handlerName(view) === name);
    const times = calls.filter(({ reply }) => reply).map(durationOf);
    const base = varying.source.best(varying.operation);
    const subject = {
      ...varying,
      base,
      hasSucceeded: calls.some(isSuccess),
      calls: 0,
      recentMs: times.slice(-3),
      slowestMs: Math.max(0, ...times),
    };
    return [subject, calls];
  });
}

function laneOf(subject: Subject, earlier: View[], sequences: Sequences, { seed, seconds }: Exploration): Lane {
  const plan = new Plan(subject, sequences);
  const { effect, method } = subject.operation;
  const again: JsonObject[] = method === 'resources/read' ? [] : earlier.map(argumentsIn);
  const trials = [plan.choices(again), plan.edges(), plan.pairs(), plan.random(seed, RANDOM_PER_SECOND * seconds)];
  // Readers go first, while the records are as we found them. What may destroy those goes last.
  const isReckless = effect === 'destroy' && sequences.needs(subject).length === 0;
  const stages = effect === 'read' ? [0, 2, 4, RANDOM_STAGE] : isReckless ? [8, 8, 8, 9] : [1, 3, 5, RANDOM_STAGE];
  return {
    subject,
    stages: trials.map((one, index) => [stages[index] as number, one]),
    turns: 0,
    spentMs: 0,
  };
}

/**
 * A subject that has used its share of the time waits until the others are done. What may destroy the server's
 * records comes last, but when it `isLate` it gets its turns beside the others.
 */
function nextLane(lanes: Lane[], shareMs: number, isLate: boolean): Lane | undefined {
  const rank = ({ stages, spentMs, turns }: Lane): number[] => {
    const stage = stages[0]?.[0] ?? 0;
    if (stage > RANDOM_STAGE) return isLate && stages.length === 4 ? [0, 0, turns] : [2, stage, turns];
    if (spentMs > shareMs) return [1, spentMs, 0];
    return stage === RANDOM_STAGE ? [0, 1, turns] : [0, 0, stage * TURNS_AHEAD + turns];
  };
  const waiting = lanes.filter(({ stages }) => stages.length > 0).map((lane) => ({ lane, rank: rank(lane) }));
  return waiting.sort((a, b) =>
    a.rank.reduce((order, value, index) => order || value - (b.rank[index] as number), 0),
  )[0]?.lane;
}

/** Keeps a subject's first call and first success for the evidence, and charges the lane for a slow call. */
function account(lane: Lane, one: Played, isClean: boolean, { player, answered }: Failures): void {
  const { subject } = one.step;
  const isFirst = subject && (succeeded(one.view) ? !answered.has(subject) : subject.calls === 1);
  if (subject && isFirst && isClean) player.keep([one]);
  if (subject && isFirst && isClean && succeeded(one.view)) answered.set(subject, one);
  const took = durationOf(one.view) + (one.step.delayMs ?? 0);
  if (took >= 1_000 || !subject || Math.min(...(subject?.recentMs ?? [])) >= SLOW_MS || !one.view.reply)
    lane.spentMs += one.view.reply ? took : Math.max(took, 500);
}

/**
 * Plays one whole episode of a lane, so that nothing comes between its steps, and then looks into what failed.
 * Returns how long that looking took.
 */
async function takeTurn(lane: Lane, failures: Failures): Promise<number> {
  const trials = lane.stages[0]?.[1] as Trials;
  const episode: Played[] = [];
  const sightings: Sighting[] = [];
  failures.player.unlink();
  let next = lane.next ?? trials.next();
  while (!next.done && (episode.length === 0 || next.value.continues)) {
    const { played, seen } = await failures.attempt(next.value.steps);
    episode.push(...played);
    sightings.push(...seen);
    for (const one of played) account(lane, one, seen.length === 0, failures);
    next = trials.next({ played, failed: seen.length > 0 });
  }
  if (next.done) Object.assign(lane, { stages: lane.stages.slice(1), next: undefined, turns: 0 });
  else Object.assign(lane, { next, turns: lane.turns + 1 });
  const start = now();
  for (const sighting of sightings) await failures.investigate(sighting, episode);
  return now() - start;
}

export async function explore(sender: Sender, exploration: Exploration): Promise<void> {
  const { run } = sender;
  const { seed, seconds, rules, kept } = exploration;
  const budgetMs = seconds * 1000;
  const planned = now() + budgetMs;
  let [deadline, investigatingMs] = [planned, 0];
  const earlier = run.exchanges.map((exchange) => viewOf(exchange, run.exchanges)).filter(isOperation);
  const known = someOf(subjectsOf(run, earlier), 'no tool, prompt or template may be called');
  const subjects = known.map(([subject]) => subject);
  const sequences = new Sequences(subjects, relationsAmong(subjects, run));
  const lanes = known.map(([subject, calls]) => laneOf(subject, calls, sequences, exploration));
  const player = new Player(run, kept);
  const failures = new Failures(player, screenFor(run, rules));
  player.history = earlier.flatMap((view) => {
    const subject = subjects.find(
      ({ operation }) => operation.name === view.params.name && operation.method === view.method,
    );
    return subject ? stepOf(subject, argumentsIn(view)) : [];
  });
  if (earlier.some(({ reply }) => !reply)) player.spoil();

  try {
    // Time is kept back for the failures that wait to be shrunk.
    while (now() < deadline - Math.min(failures.waiting * GRACE_MS, budgetMs / 4)) {
      const lane = nextLane(lanes, budgetMs / lanes.length, now() > deadline - budgetMs * 0.3);
      if (!lane) break;
      investigatingMs += await takeTurn(lane, failures);
      // Tracing one death can take dozens of restarts, which must not cost the other tools their turns.
      deadline = planned + Math.min(Math.max(0, investigatingMs - budgetMs / 4), budgetMs / 2);
    }
    await failures.finish(Math.max(deadline, now() + GRACE_MS));
    for (const steps of await failures.settleHangs()) {
      const { played, seen } = now() < deadline ? await failures.attempt(steps) : { played: [], seen: [] };
      for (const sighting of seen) await failures.investigate(sighting, played);
    }
    await failures.finish(now() + GRACE_MS);
    await player.play([stepOf()]);
  } finally {
    exploration.failures.push(...failures.found);
    const tried = lanes.map(({ subject: { operation, calls }, stages }) => ({
      name: operation.name,
      calls,
      finished: stages.every(([stage]) => stage === RANDOM_STAGE),
    }));
    sender.observe('fuzzed', { seed, seconds, tried });
  }
}
