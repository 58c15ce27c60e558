import { isSuccess } from '../../arguments/results.ts';
import { groupBy } from '../../model/collections.ts';
import { dig, entriesOf, type JsonObject, jsonText } from '../../model/json.ts';
import { OTHER_WRAPPERS, PYTHON_WRAPPER } from '../../protocol/crash-wording.ts';
import { errorText, succeeded } from '../../protocol/outcome.ts';
import type { View } from '../../protocol/view.ts';
import { sizeOf } from '../../replay/discovered.ts';
import { applied, type Change, changesOf, inTurn, keyOf } from '../server/handlers/changes.ts';
import { inTurns, isValid } from '../server/handlers/follow-ups.ts';
import { answerIn } from '../server/handlers/overlaps.ts';
import type { Played } from './player.ts';
import { randomChanges } from './random.ts';
import type { Sequences } from './sequences.ts';
import { type Step, type Subject, stepOf } from './steps.ts';

/** Steps to play. With `continues`, they belong to the same episode as the ones before. */
export interface Trial {
  steps: Step[];
  continues?: true;
}

interface Outcome {
  played: Played[];
  failed: boolean;
}

export type Trials<T = void> = Generator<Trial, T, Outcome>;

const MOST_GUESSES = 8;
const MOST_PAGES = 25;
const MOST_RECORDS = 500;
const MOST_PAIRS = 300;
const MOST_OVERLAPS = 4;
const MOST_REFUSALS = 5;
const MOST_ANSWERS = 30;
const BURST = 8;

const placeOf = ({ path, within }: Change): string =>
  jsonText([path, within.map(([, value]) => Object.keys(value ?? {}))]);
const areApart = (one: Change, other: Change): boolean =>
  one.path.some((key, index) => index < other.path.length && other.path[index] !== key);
const pairsOf = (some: Change[], others: Change[]): Change[][] =>
  inTurn(
    some.slice(0, 100).map((one) =>
      others
        .slice(0, 100)
        .filter((other) => areApart(one, other))
        .map((other) => [one, other]),
    ),
  );

/** Other awkward values are kept out of the pool, which takes what a server accepts for a real value. */
const mayRevealRecords = ({ kind, path, value }: Change): boolean =>
  kind === 'choice' ||
  kind === 'record' ||
  value === '' ||
  (Number.isInteger(value) && /page|offset|skip|start|limit|max/i.test(String(path.at(-1))));

/** What is tried on one subject, stage by stage. */
export class Plan {
  readonly #tried = new Set<string>();
  /** The changes that led to a failure, and would hide other bugs if they were combined. */
  readonly #failing = new Set<string>();
  /** The changes that succeeded by themselves, with the size of the answer. */
  readonly #served = new Map<string, [Change, number]>();
  /** The first change that led to each answer. */
  readonly #answers = new Map<string, Change | undefined>();
  /** How the refusals began after which the usual call was sent. */
  readonly #refusals = new Set<string>();

  constructor(
    readonly subject: Subject,
    readonly sequences: Sequences,
  ) {}

  get #changes(): Change[] {
    const { subject, sequences } = this;
    const own =
      subject.operation.effect === 'destroy' ? sequences.needs(subject).map(({ path }) => jsonText(path)) : [];
    // A tool that can destroy what we created is given no other record.
    const isOthers = ({ path, value }: Change): boolean =>
      own.includes(jsonText(path)) && value !== undefined && subject.source.pool.find(value) !== undefined;
    const all = subject.base ? changesOf(subject, subject.base) : [];
    return all.filter((change) => !isOthers(change) && !this.#failing.has(keyOf(change)));
  }

  /** One call, with whatever must be created before it and read back after it. */
  *#call(values: JsonObject | undefined, changes: Change[] = []): Trials<View | undefined> {
    const { subject, sequences } = this;
    const key = jsonText([values]);
    if (this.#tried.has(key) || changes.some((change) => this.#failing.has(keyOf(change)))) return undefined;
    this.#tried.add(key);
    if (!isValid(subject, values)) return undefined;
    const { calls, reads, cleanUp } = sequences.episode(
      subject,
      values,
      changes.map(({ path }) => path),
    );
    const first = yield { steps: calls };
    const view = first.played[calls.length - 1]?.view;
    const isServed = view !== undefined && succeeded(view);
    const rest = [...(isServed ? reads : []), ...(isServed || calls.length > 1 ? cleanUp : [])];
    const second = view?.reply && rest.length > 0 ? yield { steps: rest, continues: true } : undefined;
    const [only, ...others] = changes;
    if (only && others.length === 0) {
      if (first.failed || second?.failed || !view?.reply) this.#failing.add(keyOf(only));
      else if (isServed) this.#served.set(keyOf(only), [only, sizeOf(view)]);
    }
    if (view?.reply && !isServed && !first.failed) yield* this.#afterRefusal(view);
    if (!isServed || !values) return view;
    if (this.#answers.size < MOST_ANSWERS && others.length === 0 && !this.#answers.has(answerIn(view)))
      this.#answers.set(answerIn(view), only);
    if (!isSuccess(view)) return view;
    if (!subject.hasSucceeded) Object.assign(subject, { base: values, hasSucceeded: true });
    if (/read|change/.test(subject.operation.effect) && calls.length === 1 && changes.every(mayRevealRecords))
      subject.source.learn(subject.operation, values, view);
    return view;
  }

  /** The usual call after each new kind of refusal, whose path may have left a lock held or work half done. */
  *#afterRefusal(view: View): Trials {
    const { subject, sequences } = this;
    const kind = (errorText(view) ?? '')
      .replace(PYTHON_WRAPPER, '')
      .replace(OTHER_WRAPPERS, '')
      .replace(/\d+/g, '')
      .slice(0, 12);
    if (!subject.hasSucceeded || this.#refusals.has(kind) || this.#refusals.size >= MOST_REFUSALS) return;
    this.#refusals.add(kind);
    if (subject.operation.effect !== 'destroy')
      yield { steps: sequences.episode(subject, subject.base, []).calls, continues: true };
  }

  *#each(sets: Change[][]): Trials {
    const { base } = this.subject;
    for (const changes of base ? sets : []) yield* this.#call(applied(base as JsonObject, ...changes), changes);
  }

  /** Seeks arguments that succeed, if none have yet. */
  *#guesses(): Trials {
    const { subject } = this;
    const { operation, source } = subject;
    for (let guesses = 0; !subject.hasSucceeded && guesses < MOST_GUESSES; guesses++) {
      const values = source.next(operation);
      const view = values && (yield* this.#call(values));
      if (!values || !view) break;
      if (!subject.hasSucceeded) source.learn(operation, values, view);
    }
  }

  /** Goes on through a tool's own pages, whose records the other tools are then given. */
  *#pages(): Trials {
    const { operation, source } = this.subject;
    for (let page = 0; page < MOST_PAGES; page++) {
      const values = source.nextPage(operation);
      if (!values || !(yield* this.#call(values))) return;
    }
  }

  /** Every record and page that the pool knows, those that this brings to light included. */
  *#records(): Trials {
    for (const start = this.#tried.size; this.#tried.size < start + MOST_RECORDS; ) {
      const before = this.#tried.size;
      yield* this.#each(this.#changes.filter(({ kind }) => kind === 'record').map((change) => [change]));
      if (this.#tried.size === before) return;
    }
  }

  *#overlaps(): Trials {
    const { subject, sequences } = this;
    const { base, operation } = subject;
    if (!base || operation.effect === 'destroy') return;
    if (sequences.needs(subject).length > 0) {
      // The two calls are about two records that are created for them.
      const [one, other] = [0, 1].map(() => sequences.episode(subject, base, []).calls) as [Step[], Step[]];
      const pair = [one.pop(), other.pop()] as [Step, Step];
      const calls = [...inTurns(...pair), ...pair].map(({ values, links }, index) =>
        stepOf(subject, values, { links, overlaps: index === 5 || undefined }),
      );
      yield { steps: [...one, ...other, ...calls] };
      return;
    }
    // A mix-up shows only between calls whose answers differ.
    const differing = [...this.#answers.values()].slice(1).filter((change) => change !== undefined);
    const changes = [
      ...inTurn([...groupBy(differing, placeOf).values()]),
      ...[...this.#served.values()].map(([change]) => change),
    ];
    const others = [...new Set(changes)].slice(0, MOST_OVERLAPS).map((change) => applied(base, change));
    const at = (values: JsonObject, index: number): Step =>
      stepOf(subject, values, index > 0 ? { overlaps: true } : {});
    for (const other of others) {
      const { failed } = yield {
        steps: [...inTurns(base, other).map((values) => stepOf(subject, values)), ...[base, other].map(at)],
      };
      if (failed || subject.slowestMs > 1_000) return;
    }
    if (Math.min(...subject.recentMs) < 100)
      yield { steps: Array.from({ length: BURST }, (_, index) => at(others[index] ?? base, index)) };
  }

  /** The calls that went wrong before fuzzing began, the usual call, and each choice that the schema offers. */
  *choices(earlier: JsonObject[]): Trials {
    const { subject, sequences } = this;
    const { operation } = subject;
    for (const values of earlier) yield* this.#call(values);
    if (operation.effect === 'read') yield* this.#pages();
    yield* this.#guesses();
    if (!subject.base) return;
    if (operation.effect === 'create') {
      const { played } = yield {
        steps: [
          ...sequences.episode(subject, subject.base, []).calls,
          ...sequences.episode(subject, subject.base, []).calls,
        ],
      };
      if (subject.hasSucceeded && !succeeded((played.at(-1) as Played).view)) sequences.wantNewNames.add(subject);
    }
    yield* this.#call(subject.base);
    if (operation.method !== 'resources/read') yield* this.#call(undefined);
    // What may write gets the server's own records only after the readers have had them.
    const isReader = operation.effect === 'read';
    const changes = this.#changes.filter(({ kind }) => kind !== 'edge' && (isReader || kind !== 'record'));
    yield* this.#each([changes.filter(({ value, within }) => value === undefined && within.length === 0)]);
    yield* this.#each(changes.map((change) => [change]));
    if (isReader) yield* this.#records();
    yield* this.#overlaps();
    if (operation.effect === 'create') for (const steps of sequences.lives(subject)) yield { steps };
    const reads = operation.effect === 'destroy' ? sequences.everyRead(subject) : [];
    if (reads.length > 0) yield { steps: reads, continues: true };
  }

  *edges(): Trials {
    const hadOthers = this.#answers.size > 1;
    // Other tools may since have given what this one lacked.
    yield* this.#guesses();
    yield* this.#records();
    yield* this.#each(this.#changes.map((change) => [change]));
    if (!hadOthers) yield* this.#overlaps();
  }

  /** Everything present at once, two members made equal, and then pairs. */
  *pairs(): Trials {
    yield* this.#records();
    const all = this.#changes;
    const ofKind = (...kinds: Change['kind'][]): Change[] => all.filter(({ kind }) => kinds.includes(kind));
    const byPlace = [...groupBy([...this.#served.values()], ([change]) => placeOf(change)).values()];
    // The longest answer is often that of a search which matched, and the shortest that of one which did not.
    const telling = byPlace.flatMap((served) => {
      const sorted = served.toSorted(([, a], [, b]) => b - a).map(([change]) => change);
      return [sorted[0], sorted.at(-1)] as Change[];
    });
    const base = this.subject.base ?? {};
    const present = byPlace.flatMap(
      (served) => served.find(([{ path, value }]) => value != null && dig(base, ...path) === undefined)?.[0] ?? [],
    );
    const full = applied(base, ...present);
    const equal = entriesOf(full).flatMap(([, value]) =>
      all
        .filter((one) => one.free && one.path.length === 1 && typeof one.value === typeof value)
        .map((one) => ({ ...one, value })),
    );
    yield* this.#each([
      present,
      ...[...new Map(equal.map((one) => [keyOf(one), one])).values()].map((one) => [...present, one]),
    ]);
    const choices = ofKind('choice', 'common');
    const most = this.subject.operation.effect === 'read' ? MOST_PAIRS : MOST_PAIRS / 5;
    yield* this.#each(pairsOf(choices, [...choices, ...telling]).slice(0, 2 * most));
    yield* this.#each(pairsOf(ofKind('choice'), ofKind('record')).slice(0, most));
    yield* this.#each(pairsOf(ofKind('choice'), ofKind('edge')).slice(0, most));
  }

  *random(seed: number, count: number): Trials {
    const byPlace = [...groupBy(this.#changes, placeOf).values()];
    yield* this.#each(
      randomChanges(byPlace, seed, this.subject.operation.effect === 'read' ? count : Math.ceil(count / 4)),
    );
  }
}
