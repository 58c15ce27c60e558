import { hazardOf } from '../../arguments/meaning.ts';
import type { Seen } from '../../arguments/pool.ts';
import { isReference, type Slot, slotAt, slotsOf } from '../../arguments/slots.ts';
import { keyKind, topicOf, wordsOf } from '../../arguments/words.ts';
import { selected } from '../../cases/select.ts';
import type { Selector } from '../../model/case.ts';
import { childPath, dig, entriesOf, type Json, type JsonPath, mapScalars } from '../../model/json.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import type { RunState } from '../../replay/run-state.ts';
import { withinBudget } from '../../schema/budget.ts';
import type { Source, Subject } from './steps.ts';

/** What one tool creates, another can be given. */
export interface Relation {
  creator: Subject;
  user: Subject;
  /** In the user's arguments. */
  path: JsonPath;
  source: Source;
  /** The value that the creator gave when it was first called. */
  first: Json;
}

function scalarsIn(value: Json | undefined): [JsonPath, Json][] {
  const found: [JsonPath, Json][] = [];
  mapScalars(value, (scalar, path) => found.push([[...path], scalar as Json]) && scalar);
  return found;
}

/** Patterns that may find a value in text, by the one or two words before it. */
function patternsFor(text: string, value: string): string[] {
  const literal = (part: string): string => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s*');
  const shape = [/^\d+$/, /^[\w-]+$/].find((one) => one.test(value))?.source.slice(1, -1) ?? '[^\\s"\',)]+';
  const befores = [...text.slice(0, 10_000).matchAll(new RegExp(literal(value), 'g'))].map(({ index }) =>
    text.slice(Math.max(0, index - 60), index),
  );
  const leads = befores.flatMap((before) =>
    [/["']?[A-Za-z_]+\W*$/, /[A-Za-z_]+\W+[A-Za-z_]+\W*$/].flatMap((words) => words.exec(before)?.[0] ?? []),
  );
  return [...leads.map(literal), '^', ''].map((lead) => `${lead}(${shape})`);
}

function sourceOf(value: Json, view: View): Source | undefined {
  const [argument] = scalarsIn(view.params.arguments).find(([, sent]) => sent === value) ?? [];
  if (argument) return { argument };
  const scalars = scalarsIn(view.result).map(
    ([path, scalar]) => [path.reduce<string>(childPath, 'result'), scalar] as const,
  );
  const type = typeof value === 'string' ? undefined : 'number';
  const captures = [
    ...scalars.map(([path]): Selector => path),
    ...scalars.flatMap(([path, text]) =>
      patternsFor(String(text), String(value)).map((pattern): Selector => ({ path, pattern, type })),
    ),
  ];
  const capture = captures.find((one) => selected(view, one) === value);
  return capture === undefined ? undefined : { capture };
}

function slotsIn({ operation, base = {}, budgetMs }: Subject): Slot[] {
  const optional = entriesOf(operation.schema.properties).filter(([name]) => dig(base, name) === undefined);
  const found = withinBudget(budgetMs, () => [
    ...(Object.keys(base).length > 0 ? slotsOf(operation, base) : []),
    ...optional.map(([name]) => slotAt(operation, [name])).filter((slot) => slot.words.at(-1) === 'id'),
  ]);
  return 'value' in found ? found.value.filter((slot) => isReference(slot) || hazardOf(slot) === 'path') : [];
}

/** Each argument is related to one creator at most, by preference one whose name is about the same thing. */
export function relationsAmong(subjects: Subject[], run: RunState): Relation[] {
  const created = run.arguments.pool.values.filter((seen) => seen.created);
  const creators = subjects.filter(({ operation }) => operation.mayWrite && operation.effect === 'create');
  return subjects.flatMap((user) =>
    slotsIn(user).flatMap((slot) => {
      const offers = user.source
        .offers(slot)
        .filter(({ likely, isNew, seen }) => (likely || seen?.name === slot.name) && !isNew);
      const isAbout = ({ operation }: Subject): number => Number(operation.topic.at(-1) === slot.topic.at(-1));
      const kind = keyKind(slot.words);
      // The `project_id` that `add_task` was given is no task.
      const isOfOtherThing = ({ name }: Seen): number => {
        const topic = topicOf(wordsOf(name));
        return Number(topic.length > 0 && topic.at(-1) !== slot.topic.at(-1));
      };
      // An id is what the server gave, and a name is often what we sent.
      const fit = ({ seen, creator }: { seen: Seen; creator: Subject }): number =>
        8 * isAbout(creator) -
        9 * isOfOtherThing(seen) +
        4 * Number(seen.name === slot.name) +
        3 * Number(kind === 'id' && seen.source === 'server') +
        2 * Number(keyKind(wordsOf(seen.name)) === kind);
      const candidates = creators
        .filter((creator) => creator !== user)
        .flatMap((creator) =>
          created.filter(({ from }) => from === creator.operation.name).map((seen) => ({ seen, creator })),
        )
        // Small numbers are the ids of many things.
        .filter(
          ({ seen, creator }) => isAbout(creator) || seen.name === slot.name || !/^\d{1,4}$/.test(String(seen.value)),
        );
      for (const { seen, creator } of candidates.sort((a, b) => fit(b) - fit(a))) {
        const offer = offers.find(({ value }) => String(value) === String(seen.value));
        const exchange = run.exchanges[seen.exchange];
        const source = offer && exchange && sourceOf(offer.value, viewOf(exchange, run.exchanges));
        if (source) return [{ creator, user, path: slot.path, source, first: offer.value }];
      }
      return [];
    }),
  );
}
