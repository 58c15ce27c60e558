import type { Answer, RecordedCase, RecordedStep, Selector } from '../model/case.ts';
import { dig, type Json, type JsonObject, jsonText } from '../model/json.ts';
import type { View } from '../protocol/view.ts';
import { accepted, withOutcome } from './accept.ts';
import { capturedBy, matches } from './answers.ts';
import { checksOf, inVariables, type Variable, withCaptures } from './captures.ts';
import { Comparison } from './compare.ts';
import { isTimeMark } from './deadlines.ts';
import { diffLines, withoutEchoes } from './diff.ts';
import {
  isDistinctive,
  isIdName,
  isNew,
  type Link,
  lastName,
  selectorFor,
  unmarkedLinks,
  wordBefore,
} from './follow.ts';
import {
  acrossRepeats,
  between,
  type Clock,
  changedWords,
  isTiming,
  type Moment,
  type Tolerances,
  timesIn,
  together,
} from './marks.ts';
import { viewsOf } from './recorded.ts';
import { answerOf, isAboutCaller } from './regression.ts';
import { isScalar, outcomeOf, pathText, selected, spelledOut, valuesAt } from './select.ts';
import { substituted } from './variables.ts';
import { timeOf } from './wildcards.ts';

// What `--update-cases` makes of a recorded case and its replay.

/** What came back for one recorded step. */
export interface Replayed {
  view: View;
  /** The same, redacted. */
  stored: View;
  /** The replies to the same request sent again. A write has none. */
  repeats: View[];
  moment: Moment;
}

/** What is drawn at random, whatever it looks like. */
const RANDOM_NAME =
  /(^|[_ -]|(?<=[a-z])(?=[A-Z]))([Pp]in|PIN|[Oo]tp|OTP|[Nn]once|[Ss]alt|([Cc]onfirmation|[Vv]erification|[Ii]nvite|[Tt]racking)(_?[Cc]ode)?)$/;

/** Whether a word that a write gave is an id, by its name or because both it and its successor look drawn at random. */
function isMadeId(word: string, successor: string, name: string): boolean {
  if (!Number.isNaN(timeOf(word)) || word.startsWith('redacted-')) return false;
  if (isIdName(name) || name === '#')
    return [word, successor].every((text) => isDistinctive(text) || /^\d+$/.test(text));
  if (RANDOM_NAME.test(name)) return [word, successor].every((text) => /^[\w-]{4,}$/.test(text));
  return (
    word.length === successor.length &&
    [word, successor].every((text) => text.length >= 6 && /[a-z].*\d|\d[a-z]\w*\d|\d[a-f]{3}/i.test(text))
  );
}

/** Ids that a write made and that no request uses. They differ from the recorded ones, and nothing earlier had either. */
function madeIds(recorded: RecordedCase, replays: Map<number, Replayed>): Link[] {
  const known = new Set(Object.values(recorded.recordedValues ?? {}).map(String));
  const links: Link[] = [];
  let earlier = '';
  for (const [from, old] of viewsOf(recorded).entries()) {
    const { view, repeats = [] } = replays.get(from) ?? {};
    if (!view) continue;
    earlier += jsonText([old.params, view.params]);
    const comparison = new Comparison({ ...recorded.steps[from], exact: true });
    const differences =
      repeats.length === 0 ? withoutEchoes([...comparison.differences(old.result, view.result, ['result'])]) : [];
    for (const { path, expected: whole, actual } of differences.toReversed()) {
      if (!isScalar(whole) || !isScalar(actual)) continue;
      for (const word of changedWords(String(whole), String(actual)) ?? []) {
        const span = word.text === String(whole) ? undefined : word;
        const name = span ? wordBefore(String(whole), word.start) : lastName(path);
        const isStored = [word.text, word.other].some((text) => isDistinctive(text) && earlier.includes(text));
        if (isStored || known.has(word.text) || !isMadeId(word.text, word.other, name)) continue;
        known.add(word.text);
        const value = span ? word.text : whole;
        links.push({ value, name: span ? 'id' : name, from, selector: selectorFor({ path, whole, span }, value) });
      }
    }
    earlier += jsonText([old.reply, view.reply]);
  }
  return links;
}

/** What differs between the repeats of one step. A repeat that was refused where the first was not shows nothing. */
export function observedIn({ view, repeats }: Replayed, marks: Partial<Tolerances> = {}): Tolerances {
  const kind = ({ status, code, result }: View) => jsonText([status, code, result?.isError]);
  const alike = repeats.filter((repeat) => repeat.reply && kind(repeat) === kind(view));
  return acrossRepeats(together(marks), outcomeOf(view), alike.map(outcomeOf));
}

/** The marks that find something in an outcome. */
function fitting({ mayDiffer, anyOrder }: Tolerances, outcome: Json): Tolerances {
  const finds = (mark: Selector) =>
    valuesAt(outcome, spelledOut(mark).path).some(([path, value]) => {
      if (!spelledOut(mark).part) return value !== undefined;
      return (
        isScalar(value) && new Comparison({ mayDiffer: [mark] }).masked(String(value), path).text !== String(value)
      );
    });
  return { mayDiffer: mayDiffer.filter(finds), anyOrder: anyOrder.filter(finds) };
}

export interface Update {
  recorded: RecordedCase;
  /** By position: what each replayed step now expects, and what changed in it. */
  answers: Map<number, Answer>;
  changes: Map<number, string[]>;
}

const markText = (mark: Selector): string => {
  const { path, part, ahead } = spelledOut(mark);
  return part ? `${path}: ${part}${ahead ? `, ${ahead} ahead` : ''}` : path;
};

interface Change {
  step: RecordedStep;
  lines: string[];
}

interface Known {
  /** The variables so far, with the values of this replay. */
  values: JsonObject;
  variables: Variable[];
  clock: Clock;
  learnt: Tolerances;
}

/** Gives a time mark the `ahead` of the reply. With `ifBroken`, a mark that the reply meets stays as it is. */
function aiming(old: View, replay: Replayed, marks: Tolerances, { values, clock }: Known) {
  const { view, moment } = replay;
  const [expected, actual] = [substituted(outcomeOf(old), values), outcomeOf(view)];
  const untimed = new Comparison({
    ...marks,
    mayDiffer: marks.mayDiffer.filter((mark) => !isTimeMark(mark)),
    exact: true,
  });
  // The reply in the order of the file, which the paths of marks follow.
  const filed = marks.mayDiffer.some(isTimeMark)
    ? accepted({ written: expected, expected, actual, stored: actual }, untimed, [])
    : undefined;
  return (mark: Selector, ifBroken = false): Selector => {
    const found = isTimeMark(mark) ? valuesAt(filed, spelledOut(mark).path) : [];
    const comparison = new Comparison({ mayDiffer: [mark], exact: true, period: moment });
    const isBroken = found.some(([path, value]) =>
      comparison.untimely({ path, expected: valuesAt(expected, pathText(path))[0]?.[1], actual: value }),
    );
    const texts = found.map(([, value]) => String(value));
    return ifBroken && !isBroken ? mark : clock.aimed(mark, texts, moment);
  };
}

/** The step with each deadline that has moved marked where it now lies. */
function withDeadlines(step: RecordedStep, old: View, replay: Replayed, known: Known): Change {
  if (!step.mayDiffer?.some(isTimeMark)) return { step, lines: [] };
  const aim = aiming(old, replay, together(observedIn(replay, substituted(step, known.values)), known.learnt), known);
  const lines: string[] = [];
  const mayDiffer = step.mayDiffer.map((written) => {
    const mark = substituted(written, known.values);
    const moved = aim(mark, true);
    if (moved === mark) return written;
    lines.push('mayDiffer', `- ${markText(mark)}`, `+ ${markText(moved)}`);
    return inVariables(moved, known.variables);
  });
  return { step: lines.length > 0 ? { ...step, mayDiffer } : step, lines };
}

/** The step with the marks that its replay calls for, and with the new answer wherever the marks do not cover it. */
function updatedStep(step: RecordedStep, old: View, replay: Replayed, known: Known): Change {
  const { view, stored, repeats, moment } = replay;
  const { values, variables, clock } = known;
  const stated = substituted(answerOf(old, step), values);
  const [written, actual] = [outcomeOf(old), outcomeOf(view)];
  const expected = substituted(written, values);
  const own = together(stated);
  const comparing = (marks: Tolerances) => new Comparison({ ...marks, exact: true, period: moment });
  const accepting = (marks: Tolerances) =>
    accepted({ written, expected, actual, stored: outcomeOf(stored) }, comparing(marks), variables) as JsonObject;

  let marks = own;
  if (view.reply && !isAboutCaller(view)) {
    marks = together(observedIn(replay, own), fitting(known.learnt, actual));
    const aim = aiming(old, replay, marks, known);
    marks = together(own, {
      ...marks,
      mayDiffer: marks.mayDiffer.map((mark) => aim(mark, own.mayDiffer.includes(mark))),
    });
    if (!comparing(marks).agree(expected, actual))
      marks = together(marks, { mayDiffer: between(actual, expected).mayDiffer?.filter(isTiming) });
    // A time is marked where the file will have it, which in an unordered list is not where the reply had it.
    const filed = substituted(accepting(marks), values);
    const whole = marks.mayDiffer.filter((mark) => typeof mark === 'string');
    const times = clock.marks(timesIn(view.params), timesIn(filed), moment, repeats.length === 0);
    marks = together(marks, { mayDiffer: times.filter((mark) => !whole.includes(spelledOut(mark).path)) });
  }
  const isAdded = (mark: Selector) => ![...own.mayDiffer].some((other) => jsonText(other) === jsonText(mark));
  const mayDiffer = marks.mayDiffer.filter(isAdded).map((mark) => inVariables(mark, variables));
  const anyOrder = marks.anyOrder.filter((path) => !own.anyOrder.includes(path));
  const next: RecordedStep = {
    ...step,
    ...(mayDiffer.length > 0 && { mayDiffer: [...(step.mayDiffer ?? []), ...mayDiffer] }),
    ...(anyOrder.length > 0 && { anyOrder: [...(step.anyOrder ?? []), ...anyOrder] }),
  };
  const lines = [
    ...mayDiffer.map((mark) => `may differ: ${markText(mark)}`),
    ...anyOrder.map((path) => `in any order: ${path}`),
  ];
  if (matches({ ...stated, ...marks, period: moment, checks: undefined }, view)) return { step: next, lines };
  if (old.http && view.http && old.status !== view.status) lines.push('status', `- ${old.status}`, `+ ${view.status}`);
  const outcome = accepting(marks);
  const differences = withoutEchoes([...comparing(marks).differences(written, outcome)]);
  lines.push(...differences.flatMap((difference) => diffLines(difference, comparing(marks))));
  return { step: withOutcome(next, old, outcome, stored), lines };
}

/** `learnt` gives what the repeats of other steps of the run say about this one. */
export function updated(
  original: RecordedCase,
  replays: Map<number, Replayed>,
  clock: Clock,
  learnt: (view: View) => Tolerances,
): Update {
  const followed = withCaptures(
    original,
    unmarkedLinks(original).filter(({ from, selector, value }) => {
      const replay = replays.get(from);
      return replay && isNew(selector, replay.view, replay.repeats) && selected(replay.view, selector) !== value;
    }),
  );
  const marked = withCaptures(followed, madeIds(followed, replays));
  const olds = viewsOf({ ...marked, recordedValues: undefined });
  const [answers, changes] = [new Map<number, Answer>(), new Map<number, string[]>()];
  const checks = checksOf(marked);
  const values: JsonObject = {};
  const variables: Variable[] = [];

  const steps = marked.steps.map((step, position): RecordedStep => {
    const [replay, old] = [replays.get(position), olds[position] as View];
    if (!replay) return step;
    for (const [name, value] of Object.entries(capturedBy(step, replay.view))) {
      values[name] = value;
      if (isScalar(value))
        variables.unshift({
          name,
          value,
          recorded: marked.recordedValues?.[name],
          selector: dig(step.capture, name) as Selector,
        });
    }
    const known = { values, variables, clock, learnt: learnt(replay.view) };
    const moved = withDeadlines(step, old, replay, known);
    const result = updatedStep(moved.step, old, replay, known);
    const captures = Object.keys(step.capture ?? {}).filter((name) => !dig(original.steps[position]?.capture, name));
    const follows = captures.map((name) => `follows {{${name}}} from ${markText(dig(step.capture, name) as Selector)}`);
    const [now] = viewsOf({ ...marked, recordedValues: undefined, steps: [result.step] });
    const answer = answerOf(now as View, { ...result.step, checks: checks[position] });
    answers.set(position, substituted(answer, values));
    const lines = [...follows, ...moved.lines, ...result.lines];
    if (lines.length > 0) changes.set(position, lines);
    return result.step;
  });
  return { recorded: { ...marked, steps }, answers, changes };
}
