import type { Judge } from '../judge/judge.ts';
import { groupBy } from '../model/collections.ts';
import { plainName, runsIn } from '../model/eras.ts';
import type { BaselineEntry } from '../model/evidence.ts';
import type { Recording } from '../model/recording.ts';
import { listingsIn } from '../protocol/listing.ts';
import { type View, viewOf } from '../protocol/view.ts';

/** A run, as far as it says what was looked at. */
export interface Scope {
  /** As it was before redaction. */
  recording: Recording;
  judge: Judge;
  /** The cases that could not be judged to their end. */
  unfinished: ReadonlySet<string>;
  /** Cases may be missing because they were not asked for. */
  partial: boolean;
}

const CALLS = ['none', 'read-only', 'all'];

const textsIn = (values: unknown[]): string[] => values.filter((value) => typeof value === 'string');

/** What a finding about an exchange may give as its subject. */
const subjectsOf = ({ method, params, exchange }: View): string[] =>
  textsIn([method, params.name, params.uri, exchange.label]);

/** For each rule and case, the exchanges that the rule judged. A verdict on a whole case is one on all its exchanges. */
function judgedViews(
  { recording, judge }: Scope,
  rules: Set<string>,
  views: View[],
): Map<string, Map<string, Set<View>>> {
  const byCase = groupBy(views, ({ exchange }) => exchange.case);
  const judged = new Map([...rules].map((rule) => [rule, new Map<string, Set<View>>()]));
  const wholes = new Set<string>();
  judge.examine(recording, (rule, name, view) => {
    const cases = judged.get(rule);
    if (!cases || wholes.has(`${rule} ${name}`)) return;
    if (!view) wholes.add(`${rule} ${name}`);
    cases.set(name, view ? (cases.get(name) ?? new Set<View>()).add(view) : new Set(byCase.get(name)));
  });
  return judged;
}

function judgedInRun(entries: BaselineEntry[], scope: Scope): BaselineEntry[] {
  const { settings, era, cases, exchanges, incomplete } = scope.recording;
  if (entries.length === 0 || incomplete || (era && !era.chosen)) return [];
  const views = exchanges.map((exchange) => viewOf(exchange, exchanges));
  const judged = judgedViews(scope, new Set(entries.map(({ rule }) => rule)), views);
  const listings = listingsIn(views);
  const pages = new Set(listings.flatMap((listing) => listing.pages.map(({ exchange }) => exchange.id)));
  const listed = new Set(listings.flatMap(({ items }) => items.flatMap(({ name, uri }) => textsIn([name, uri]))));
  const stopped = new Set(cases.filter((record) => record.stopped).map(({ name }) => name));
  // Without an era the cases came from files, and there may be more files than were given.
  const hadEveryCase =
    era !== undefined && !scope.partial && settings.only.length + settings.skip.length + scope.unfinished.size === 0;
  // There may also be more cases of the user's own than were given, so those speak only for themselves.
  const own = new Set(cases.filter((record) => record.own).map(({ name }) => name));
  /** An entry for a rule that only warns here was written for a stricter run, such as `fuzz` or a saved case. */
  const onlyWarns = (id: string): boolean => {
    const { severity, hardened } = scope.judge.rules.get(id) ?? {};
    return severity === 'warning' && settings.failOn !== 'warning' && !(hardened && settings.profile === 'hardened');
  };

  /** What one rule looked at, in one case or in all, and in one era or in any. */
  const survey = ({ rule, case: name, era: wanted }: BaselineEntry) => {
    const byCase = judged.get(rule) ?? new Map<string, Set<View>>();
    const names = name === undefined ? [...byCase.keys()].filter((one) => !own.has(one)) : [name];
    const sets = names.map((one) => byCase.get(one)).filter((set) => set !== undefined);
    const all = sets.flatMap((set) => [...set]);
    const seen = all.filter(({ exchange }) => !wanted || exchange.era === wanted);
    return {
      isJudged: seen.length > 0 || (sets.length > 0 && all.length === 0 && (!wanted || wanted === era?.chosen)),
      subjects: new Set(seen.flatMap(subjectsOf)),
      onListsAlone: seen.length > 0 && seen.every(({ exchange }) => pages.has(exchange.id)),
      onRequestsForItems: seen.some(({ params }) => params.name !== undefined || params.uri !== undefined),
    };
  };
  const surveys = new Map<string, ReturnType<typeof survey>>();

  return entries.filter((entry) => {
    const { case: name, subject } = entry;
    if (name === undefined && (!hadEveryCase || onlyWarns(entry.rule))) return false;
    if (name !== undefined && (stopped.has(name) || scope.unfinished.has(name))) return false;
    if (entry.profile === 'hardened' && settings.profile !== 'hardened') return false;
    // An entry that names no era may be about the modern side, which `--era legacy` leaves out.
    if (!entry.era && era?.policy === 'legacy') return false;
    const key = `${entry.rule} ${name} ${entry.era}`;
    const looked = surveys.get(key) ?? survey(entry);
    surveys.set(key, looked);
    if (!looked.isJudged) return false;
    const isItem = subject !== undefined && [subject, ...subject.split(' ')].some((word) => listed.has(word));
    if (isItem && looked.onListsAlone && listed.has(subject)) return true;
    if (CALLS.indexOf(settings.calls) < CALLS.indexOf(entry.calls ?? 'read-only')) return false;
    // A tool, prompt or resource that is still listed must itself have been asked for.
    return !isItem || !looked.onRequestsForItems || looked.subjects.has(subject);
  });
}

/** Of entries whose finding did not occur, those for which the run judged that rule on that subject. */
export function judgedEntries(entries: BaselineEntry[], scope: Scope): BaselineEntry[] {
  if (scope.judge.atRandom) return [];
  const unfinished = new Set([...scope.unfinished].map((name) => plainName(name, scope.recording)));
  const judged = new Set(
    runsIn(scope.recording).flatMap(({ recording }) => judgedInRun(entries, { ...scope, recording, unfinished })),
  );
  return entries.filter((entry) => judged.has(entry));
}
