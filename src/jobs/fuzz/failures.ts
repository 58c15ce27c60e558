import type { Era } from '../../model/case.ts';
import { jsonText } from '../../model/json.ts';
import { now } from '../../model/wire.ts';
import { succeeded } from '../../protocol/outcome.ts';
import type { View } from '../../protocol/view.ts';
import { counterparts } from '../server/handlers/follow-ups.ts';
import { bearsOut } from '../server/handlers/refusals.ts';
import type { Played, Player } from './player.ts';
import type { Screen, Sighting } from './screen.ts';
import { shrink } from './shrink.ts';
import { type Step, type Subject, stepOf, writes } from './steps.ts';

/** A failure that repeated, as the smallest steps that show it. */
export interface Failure {
  name: string;
  /** What tells it from other bugs. */
  key: string;
  era: Era;
  rule: string;
  message: string;
  steps: Step[];
  /** The id of the step that fails. */
  blamed: number;
}

/** How often in a row something must happen that could also be chance. Each time that it proves to be, more. */
const REPEATS = 6;
const MOST_FAILURES = 100;
/** How long work that a call left running is given to bring the server down. */
const SETTLING_MS = 300;
const SHRINKING_MS = 4_000;
/** Until such a death is traced to its call, another would take the blame. */
const TRACING_MS = 20_000;

const isSequence = (steps: Step[]): boolean => steps.filter(({ overlaps }) => !overlaps).length > 1;
const settling = (): Step => stepOf(undefined, undefined, { delayMs: SETTLING_MS });
const upTo = (steps: Step[], last: Step): Step[] => steps.slice(0, steps.findLastIndex(({ id }) => id === last.id) + 1);

const isLoss = ({ rule }: Sighting): boolean => rule === 'handler.server-survives' || rule === 'handler.answers';
/** Such a refusal is seen only beside a call that went otherwise, which shows that the tool still works. */
const isRefusal = ({ rule }: Sighting): boolean =>
  rule === 'handler.optional-arguments' || rule === 'handler.listed-values';
const hangs = ({ view }: Sighting): boolean => view.exchange.end === 'timeout';
const stepIn = (played: Played[], { view }: Sighting): Step => played.find((one) => one.view === view)?.step as Step;

/** The step, with those that it overlapped. */
function withPartners(steps: Step[], { id }: Step): Step[] {
  let [start, end] = [steps.findIndex((step) => step.id === id), steps.findIndex((step) => step.id === id) + 1];
  while (start > 0 && steps[start]?.overlaps) start--;
  while (steps[end]?.overlaps) end++;
  return steps.slice(start, end);
}

/** Repeats each failure that is seen, shrinks it, and records it once. */
export class Failures {
  readonly found: Failure[] = [];
  /** For each subject, a call that succeeded and made no other call necessary. */
  readonly answered = new Map<Subject, Played>();
  readonly #known = new Set<string>();
  readonly #flukes = new Map<string, number>();
  /** The subjects that are known to bring the server down after they have answered. */
  readonly #killers = new Set<Subject>();
  readonly #unshrunk: [Step[], Sighting][] = [];
  readonly #mayHang: [Step[], Sighting][] = [];

  constructor(
    readonly player: Player,
    readonly screen: Screen,
  ) {}

  /** Plays steps and screens them. A doubtful refusal at their end is followed by the call that explains it. */
  async attempt(
    steps: Step[],
    manner?: Parameters<Player['play']>[1],
  ): Promise<{ played: Played[]; seen: Sighting[] }> {
    const mayKill =
      !manner && steps.at(-1)?.subject && steps.some(({ subject }) => subject && this.#killers.has(subject));
    const played = await this.player.play(mayKill ? [...steps, settling()] : steps, manner);
    const { step, view } = played.at(-1) as Played;
    for (const [suspicion, values] of step.subject ? counterparts(step.subject, view) : []) {
      const [other] = (await this.player.play([stepOf(step.subject, values, { links: step.links })], manner)) as [
        Played,
      ];
      if (bearsOut(suspicion, view, other.view) || !other.view.reply) {
        played.push(other);
        break;
      }
    }
    const subjects = new Set(played.map((one) => one.step.subject));
    const answered = [...subjects].flatMap(
      (subject): View | View[] => (subject && this.answered.get(subject)?.view) ?? [],
    );
    return { played, seen: this.screen(played, answered) };
  }

  /** A server that goes down may seem to do so in another call each time, until the steps are few. */
  async #shows(steps: Step[], sought: Sighting, manner?: Parameters<Player['play']>[1]) {
    this.player.unlink();
    const { played, seen } = await this.attempt(steps, manner);
    const sighting = seen.find(
      (one) => one.key === sought.key || (isLoss(one) && isLoss(sought) && hangs(one) === hangs(sought)),
    );
    return { played, sighting };
  }

  async #isChance(steps: Step[], sighting: Sighting, suspect: Step): Promise<boolean> {
    const flukes = this.#flukes.get(sighting.key) ?? 0;
    for (let round = 0; round < REPEATS + Math.min(4 * flukes, 24); round++) {
      const { played, sighting: again } = await this.#shows(steps, sighting);
      const isServed = played.some(({ step, view }) => step.id === suspect.id && succeeded(view));
      // Once a write has had its effect, the same steps may be refused, which proves nothing.
      if (again || (steps.some(writes) && !isServed)) continue;
      this.#flukes.set(sighting.key, flukes + 1);
      return true;
    }
    return false;
  }

  /** Whether a tool that used to succeed still does. If it does not, something other than our request has changed. */
  async #stillServes({ subject }: Step): Promise<boolean> {
    const good = subject && this.answered.get(subject)?.step;
    if (!good || good.links?.length) return true;
    return (await this.player.play([good])).every(({ view }) => succeeded(view));
  }

  /** The shortest of the likely ways to show the failure, on a new process if there can be one. */
  async #reproduce(ways: Step[][], sighting: Sighting): Promise<Step[] | undefined> {
    this.player.spoil();
    for (const steps of new Map(ways.map((way) => [jsonText(way.map(({ id }) => id)), way])).values()) {
      const shown = steps.length > 0 ? await this.#shows(steps, sighting) : undefined;
      if (shown?.sighting) return steps;
      // The next way must not owe its failure to what this one wrote.
      if (shown?.played.some(({ step, view }) => writes(step) && succeeded(view))) this.player.spoil();
    }
    return undefined;
  }

  /** Whether the failure is in the arguments alone, so that no new process is needed to show it. */
  async #isInArguments(failing: Step[], own: Step[], sighting: Sighting): Promise<boolean> {
    if (isLoss(sighting) || own.slice(0, -failing.length).some(writes) || failing.some(writes)) return false;
    if (failing.length === 1 && this.player.wasServed(sighting.view)) return false;
    const hasControl = isRefusal(sighting) || this.answered.has(failing[0]?.subject as Subject);
    if (!hasControl && this.player.history.some(writes)) return false;
    return (
      (await this.#stillServes(failing[0] as Step)) && (await this.#shows(failing, sighting)).sighting !== undefined
    );
  }

  /** Steps that show a failure again, if any do. `own` is its episode, which ends with `failing`. */
  async #isolate(failing: Step[], own: Step[], sighting: Sighting): Promise<Step[] | undefined> {
    const last = failing.at(-1) as Step;
    const history = upTo(this.player.history, last);
    const twice = hangs(sighting) ? [] : [...failing.map(({ subject, values }) => stepOf(subject, values)), ...failing];
    const related = history.filter((step) => writes(step) || step.subject === last.subject);
    const delayed =
      isLoss(sighting) && !hangs(sighting) ? [history.slice(-20), history].map((way) => [...way, settling()]) : [];
    const steps = await this.#reproduce([failing, own, ...delayed, twice, related, history], sighting);
    if (!steps || hangs(sighting)) return steps;
    if (steps.length === failing.length && !isLoss(sighting)) {
      const earlier = own.slice(0, -failing.length).filter(writes);
      const stillServes = await this.#stillServes(last);
      // What a write leaves behind may outlast a restart. Then the last step fails by itself, and we cannot take it back.
      if (earlier.length > 0 && (!stillServes || (last.links?.length && !this.player.run.canRestart)))
        return [...earlier, ...failing];
      if (sighting.chance && !stillServes) return undefined;
    }
    return steps.at(-1)?.subject ? steps : this.#shrink(steps, sighting, now() + TRACING_MS);
  }

  /** `episode` holds the steps that belong together with the one that failed. */
  async investigate(sighting: Sighting, episode: Played[]): Promise<void> {
    if (this.#known.has(sighting.key) || this.found.length >= MOST_FAILURES) return;
    const all = episode.map(({ step }) => step);
    const suspect = stepIn(episode, sighting);
    const failing = withPartners(all, suspect);
    const own = upTo(all, failing.at(-1) as Step);
    const isMixUp = sighting.rule === 'handler.own-answer';
    const repeated =
      isMixUp || own.some(writes) ? own.filter((step) => isMixUp || writes(step) || failing.includes(step)) : failing;
    if (sighting.chance && (await this.#isChance(repeated, sighting, suspect))) return;
    if (isMixUp || (await this.#isInArguments(failing, own, sighting))) {
      const small = isMixUp ? own : await this.#shrink(failing, sighting);
      if (await this.#record(small, sighting, false)) return;
    }
    const steps = isMixUp ? undefined : await this.#isolate(failing, own, sighting);
    if (!steps) return this.#noteOnce(sighting, suspect);
    // The call that met a dead server need not be the one that killed it, so it is not yet known.
    if (!steps.at(-1)?.subject) return void (await this.#record(steps, sighting, true));
    this.#known.add(sighting.key);
    (hangs(sighting) ? this.#mayHang : this.#unshrunk).push([steps, sighting]);
    if (steps.length > failing.length) this.player.spoil();
  }

  /** Shrinks and records the failures that take restarts to do so. They wait, so that the search is not held up. */
  async finish(until: number): Promise<void> {
    for (let next = this.#unshrunk.shift(); next; next = this.#unshrunk.shift()) {
      const [steps, sighting] = next;
      const small = await this.#shrink(steps, sighting, now() + (until - now()) / (this.#unshrunk.length + 1));
      const isRecorded =
        (await this.#record(small, sighting, isSequence(small))) || (await this.#record(steps, sighting, true));
      if (!isRecorded) this.#noteOnce(sighting, steps.at(-1) as Step);
    }
  }

  get waiting(): number {
    return this.#unshrunk.length;
  }

  async #shrink(steps: Step[], sighting: Sighting, until = now() + SHRINKING_MS): Promise<Step[]> {
    const isStateful = isSequence(steps);
    if ((isStateful && !this.player.run.canRestart) || now() >= until) return steps;
    if (isStateful) this.player.spoil();
    const fails = async (candidate: Step[]): Promise<boolean> => {
      const { sighting: again } = await this.#shows(candidate, sighting);
      // Only steps that fail can have left the cause behind.
      if (again && isStateful) this.player.spoil();
      return again !== undefined;
    };
    const small = await shrink(steps, fails, () => now() < until);
    // Where a tool also fails by chance, smaller arguments may have failed for that reason alone.
    return sighting.chance &&
      !isStateful &&
      small !== steps &&
      (await this.#isChance(small, sighting, small.at(-1) as Step))
      ? steps
      : small;
  }

  #noteOnce({ key }: Sighting, { subject }: Step): void {
    const flukes = (this.#flukes.get(`${key} unrepeated`) ?? 0) + 1;
    this.#flukes.set(`${key} unrepeated`, flukes);
    if (flukes >= 3) this.#known.add(key);
    this.player.run.notes.add(
      `a call of ${subject?.operation.name} failed in a way that could not be pinned on our requests`,
    );
  }

  /** Plays the steps once more, this time for the evidence. */
  async #record(steps: Step[], sought: Sighting, isStateful: boolean): Promise<boolean> {
    const { player } = this;
    const call = steps.findLast(({ subject }) => subject) as Step;
    const stem = `fuzz-${call.subject?.operation.name.replace(/[^\w.-]+/g, '_').slice(0, 100)}-${sought.rule.replace(/.*\./, '')}`;
    if (isLoss(sought) && this.found.some(({ name }) => name.startsWith(stem))) return true;
    if (call !== steps.at(-1) && call.subject) this.#killers.add(call.subject);
    let name = stem;
    for (let number = 2; player.run.cases.has(name); number++) name = `${stem}-${number}`;
    if (isStateful) player.spoil();
    const expect = { rule: sought.rule, anyOf: [{ reply: 'any' as const }] };
    const { played, sighting } = await this.#shows(steps, sought, { as: { name, blamed: call.id, expect } });
    if (isStateful) player.spoil();
    if (!sighting) return false;
    player.keep(played);
    player.run.caseRecord(name);
    this.#known.add(sighting.key);
    this.found.push({
      name,
      key: sighting.key,
      era: player.run.discovered.era,
      rule: sighting.rule,
      message: sighting.message,
      steps: played.map(({ step }) => step),
      blamed: call.id,
    });
    return true;
  }

  /** Gives each call that seemed to hang the whole timeout. Returns the steps that were only slow. */
  async settleHangs(): Promise<Step[][]> {
    const { run } = this.player;
    const until = now() + 1.5 * run.options.timeoutMs;
    const slow: Step[][] = [];
    for (const [steps, sighting] of this.#mayHang.splice(0)) {
      const { subject } = steps.at(-1) as Step;
      const good = subject && this.answered.get(subject)?.step;
      const shown =
        good && !good.links?.length && sighting.rule === 'handler.answers'
          ? [stepOf(subject, good.values), ...steps]
          : steps;
      if (now() > until)
        run.notes.add(`a call of ${subject?.operation.name} may hang; there was no time left to wait for it`);
      else if (!(await this.#record(shown, sighting, steps.length > 1))) slow.push(steps);
    }
    return slow;
  }
}
