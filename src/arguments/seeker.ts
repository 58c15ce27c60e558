import { type JsonObject, jsonText } from '../model/json.ts';
import { ErrorCode } from '../protocol/constants.ts';
import { completeResult, type View } from '../protocol/view.ts';
import type { Effect, Operation } from './operation.ts';
import { isSetting } from './paths.ts';
import type { Proposal } from './proposal.ts';
import { isSuccess } from './results.ts';
import type { Arguments } from './source.ts';

export interface Attempt {
  operation: Operation;
  values: JsonObject;
}

/** How a seeker reaches the server. */
export interface Caller {
  /** Sends the attempts, at once if it can, and returns the replies in their order. Fewer replies end the seeking. */
  send(attempts: Attempt[]): Promise<View[]>;
  /** The user's own arguments. No others are then tried. */
  given(operation: Operation): JsonObject | undefined;
  /** Whether a reply was quick and small enough to ask for more like it. */
  isCheap(view: View): boolean;
}

/**
 * How many calls of each kind one operation may get: with values that the server gave, with guesses, the same listing
 * after a write, another page or record, and the first refused call after a write.
 */
const MOST = { informed: 8, guess: 6, refresh: 3, variation: 8, again: 1 };
/** How many variations it gets when no other operation is waiting for a value. */
const USUAL_VARIATIONS = 2;
type Kind = keyof typeof MOST;

const PASSES: [Effect, Kind][] = [
  ['create', 'informed'],
  ['read', 'informed'],
  ['read', 'refresh'],
  ['read', 'variation'],
  ['create', 'guess'],
  ['read', 'guess'],
  ['change', 'informed'],
  ['change', 'guess'],
  ['create', 'again'],
  ['read', 'again'],
  ['change', 'again'],
];
const LAST_PASSES: [Effect, Kind][] = [
  ['destroy', 'informed'],
  ['destroy', 'guess'],
];

interface Progress extends Record<Kind, number> {
  /** The values that were sent for each slot. */
  sent: Set<string>;
  first?: Proposal;
  success?: Proposal;
  /** How many writes had succeeded when `success`, or else `first`, was last sent. */
  asOf: number;
  /** Other arguments would not help, or would cost too much. */
  isOver?: boolean;
}

/** Whether some operation has not succeeded yet, and whether one lacks a value that names a record. */
interface Waiting {
  forAnything: boolean;
  forValue: boolean;
}

const choiceKeys = ({ choices }: Proposal): string[] => choices.map(([{ path }, { value }]) => jsonText([path, value]));

/** A refusal that other arguments may cure, unlike a timeout, a denial or a request for input. */
function isCurable(view: View): boolean {
  if (view.status === 401 || view.status === 403) return false;
  if (view.error) return view.code !== ErrorCode.missingCapability && view.code !== ErrorCode.methodNotFound;
  return completeResult(view) !== undefined;
}

/** Seeks a real result from each operation, in an order that lets one's result fill another's arguments. */
export class Seeker {
  readonly #progress = new Map<string, Progress>();
  /** The operations that have written, oldest first. */
  readonly #writes: Operation[] = [];

  constructor(readonly source: Arguments) {}

  #of({ method, name }: Operation): Progress {
    const key = `${method} ${name}`;
    const progress = this.#progress.get(key) ?? {
      informed: 0,
      guess: 0,
      refresh: 0,
      variation: 0,
      again: 0,
      asOf: 0,
      sent: new Set(),
    };
    this.#progress.set(key, progress);
    return progress;
  }

  wasTried(operation: Operation): boolean {
    const { informed, guess } = this.#of(operation);
    return informed + guess > 0;
  }

  #isOpen(operation: Operation): boolean {
    const { success, isOver } = this.#of(operation);
    return !success && !isOver;
  }

  /** A call is informed if nothing in it is a guess and, after a refusal, the server has since given a value for it. */
  #kindOf(operation: Operation, proposal: Proposal): Kind {
    const { sent } = this.#of(operation);
    const keys = choiceKeys(proposal);
    const hasNews = proposal.choices.some(
      ([, { likely, exchange }], index) => likely && exchange !== undefined && !sent.has(keys[index] as string),
    );
    return !proposal.isGuess && (hasNews || !this.wasTried(operation)) ? 'informed' : 'guess';
  }

  #proposal(kind: Kind, operation: Operation, caller: Caller, waiting: Waiting): Proposal | undefined {
    const progress = this.#of(operation);
    if (progress.isOver || progress[kind] >= MOST[kind]) return undefined;
    const { success } = progress;
    if (kind === 'refresh') {
      // A listing may now show what a write made.
      const isListing = success?.choices.every(([slot, { seen }]) => !seen || isSetting(slot));
      return isListing && progress.asOf < this.#writes.length && waiting.forAnything ? success : undefined;
    }
    if (kind === 'variation') {
      return success && (progress.variation < USUAL_VARIATIONS || waiting.forValue)
        ? this.source.vary(operation)
        : undefined;
    }
    if (success) return undefined;
    // What was missing at first may have been made since.
    if (kind === 'again') return progress.asOf < this.#writes.length ? progress.first : undefined;
    const given = caller.given(operation);
    const proposal = given ? this.source.given(operation, given) : this.source.propose(operation);
    return proposal && this.#kindOf(operation, proposal) === kind ? proposal : undefined;
  }

  #learn(kind: Kind, operation: Operation, proposal: Proposal, view: View, caller: Caller): void {
    const progress = this.#of(operation);
    this.source.learn(operation, proposal.values, view);
    progress[kind]++;
    for (const key of choiceKeys(proposal)) progress.sent.add(key);
    if (isSuccess(view)) {
      progress.success ??= proposal;
      if (operation.effect !== 'read') this.#writes.push(operation);
    }
    progress.first ??= proposal;
    if (proposal === (progress.success ?? progress.first)) progress.asOf = this.#writes.length;
    const mayBeCured = !progress.success && progress.informed + progress.guess < 3;
    // A write that failed inside may have been done in part.
    const mayHaveWritten = operation.mayWrite && !this.source.options.disposable && view.code === ErrorCode.internal;
    if (!isCurable(view) || mayHaveWritten || caller.given(operation) || !(caller.isCheap(view) || mayBeCured))
      progress.isOver = true;
  }

  /** What was made last is destroyed first, since it may belong to something older. What takes no argument comes last. */
  #lastMadeFirst(destroyers: Operation[]): Operation[] {
    const made = this.#writes.filter(({ effect }) => effect === 'create').map(({ topic }) => topic.at(-1));
    const age = (operation: Operation): number => {
      if (this.source.propose(operation)?.choices.length === 0) return -1;
      return made.includes(operation.topic.at(-1)) ? made.indexOf(operation.topic.at(-1)) : made.length;
    };
    const ages = new Map(destroyers.map((operation) => [operation, age(operation)]));
    return destroyers.toSorted((a, b) => Number(ages.get(b)) - Number(ages.get(a)));
  }

  /** Gives each operation with that effect one call of that kind, if it has one. Returns whether any was sent. */
  async #pass(effect: Effect, kind: Kind, operations: Operation[], caller: Caller): Promise<boolean> {
    const chosen = operations.filter((operation) => operation.effect === effect);
    // Reads go out together. Each write waits for the one before it, whose result it may need.
    const batches = effect === 'read' ? [chosen] : chosen.map((operation) => [operation]);
    const open = operations.filter((operation) => this.#isOpen(operation));
    const forValue = kind === 'variation' && open.some((one) => this.source.propose(one)?.isGuess);
    const waiting = { forAnything: open.length > 0, forValue };
    let hasSent = false;
    for (const batch of batches) {
      const attempts = batch.flatMap((operation) => {
        // A tool that may write is not called again after it has succeeded.
        const proposal =
          operation.mayWrite && this.#of(operation).success && !this.source.options.disposable
            ? undefined
            : this.#proposal(kind, operation, caller, waiting);
        return proposal ? [{ operation, proposal, values: proposal.values }] : [];
      });
      if (attempts.length === 0) continue;
      const views = await caller.send(attempts);
      for (const [index, view] of views.entries()) {
        const { operation, proposal } = attempts[index] as (typeof attempts)[number];
        this.#learn(kind, operation, proposal, view, caller);
      }
      if (views.length < attempts.length) for (const operation of operations) this.#of(operation).isOver = true;
      hasSent = true;
      // A change may have made what a creator or a reader was waiting for, and the next change may undo that.
      if (effect === 'change' && views.some(isSuccess)) break;
    }
    return hasSent;
  }

  /** After each pass that sent something, it starts again from the first. */
  async #repeat(passes: [Effect, Kind][], operations: Operation[], caller: Caller): Promise<void> {
    for (let index = 0; index < passes.length; ) {
      const [effect, kind] = passes[index] as [Effect, Kind];
      index = (await this.#pass(effect, kind, operations, caller)) ? 0 : index + 1;
    }
  }

  /** Calls until nothing is left to try. Once destroying has begun, nothing else is called. */
  async seek(operations: Operation[], caller: Caller): Promise<void> {
    // What is marked as done can often no longer be edited.
    const finishes = ({ name }: Operation): number => Number(/done|complet|finish|approve|resolve|lock/i.test(name));
    await this.#repeat(
      PASSES,
      operations.toSorted((a, b) => finishes(a) - finishes(b)),
      caller,
    );
    for (const destroyer of this.#lastMadeFirst(operations.filter(({ effect }) => effect === 'destroy')))
      await this.#repeat(LAST_PASSES, [destroyer], caller);
  }
}
