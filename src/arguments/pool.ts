import { groupBy } from '../model/collections.ts';
import { dig, type Json, type JsonObject } from '../model/json.ts';
import type { ArgumentSource } from '../model/recording.ts';
import { namesSecret, WELL_KNOWN_SECRET } from '../protocol/credentials.ts';
import { take } from '../schema/candidates.ts';
import type { Found } from './results.ts';
import { isCursorName, keyKind, topicOf, wordsOf } from './words.ts';

/** A value that the server gave, or accepted. */
export interface Seen {
  value: string | number | bigint;
  name: string;
  /** The operation or method whose reply held it. */
  from: string;
  exchange: number;
  /** Not `server` for an argument of ours that the server accepted. */
  source: ArgumentSource;
  /** Equal for the members of one object or line. */
  record: number;
  /** Its record, those around that, the arguments that it answered, and the records that gave those. */
  lineage: number[];
  /** A write of this run made it. */
  created: boolean;
  /** It was an argument of a call that succeeded. */
  accepted?: true;
}

/** The values that one operation gave under one name. */
export interface Column {
  from: string;
  words: string[];
  /** The kind of key that they are, such as `id` or `name`. */
  kind?: string;
  /** What they are about: from their own name, or else from the enclosing member's, or else from the operation's. */
  topic: string[];
  /** All the words around them: of the name, the enclosing member and the operation. */
  context: string[];
  values: Seen[];
}

/** One reply, and the arguments that it answered. */
export interface Lesson {
  from: string;
  topic: string[];
  exchange: number;
  creates?: boolean;
  sent?: (Found & { source: ArgumentSource; isNew: boolean })[];
  /** The records that the arguments were taken from. */
  ancestors?: number[];
  found: Iterable<Found>;
}

const MOST_PER_REPLY = 1_000;
const MOST_PER_COLUMN = 200;
const MOST_COLUMNS = 2_000;
const LONGEST_LINEAGE = 30;
const LONGEST_VALUE = 200;
const LONGEST_CURSOR = 4_000;

/** Secrets and the variables of an environment are not passed from one tool to another. */
const isPrivate = (name: string): boolean =>
  namesSecret(name) || (/^(?:[A-Z\d]*_[A-Z\d_]*|HOME|PATH|PWD|OLDPWD)$/.test(name) && !/_(ID|NAME)$/.test(name));

/** What the ids of one kind start with, such as `usr_` or `INV-`. */
const prefixOf = (value: Json | undefined): string | undefined =>
  typeof value === 'string'
    ? /^[a-z]{1,12}[-_](?=[\w-]*\d[\w-]*$)/i.exec(value.slice(0, LONGEST_VALUE))?.[0]
    : undefined;

const columnKey = ({ within, name, isId }: Found): string => [within, name, isId].join('\0');

/** What the server has given, under the names and places where it was seen. Its size is bounded. */
export class Pool {
  readonly #columns = new Map<string, Column>();
  readonly #known = new Map<string, Seen>();
  readonly #gone = new Set<string>();
  #records = 0;

  get columns(): Column[] {
    return [...this.#columns.values()];
  }

  get values(): Seen[] {
    return this.columns.flatMap(({ values }) => values);
  }

  /** Where a value was first seen. */
  find(value: Json): Seen | undefined {
    return this.#known.get(String(value));
  }

  /** The ids that the server gave with the same prefix as this one, under whatever name. */
  kinOf(id: Json | undefined): Seen[] {
    const prefix = prefixOf(id);
    if (prefix === undefined) return [];
    return [...this.#known.values()].filter(({ value, source }) => source === 'server' && prefixOf(value) === prefix);
  }

  /** Notes that the thing which a value named was deleted or moved. */
  remove(value: Json): void {
    this.#gone.add(String(value));
  }

  isGone({ value }: Seen): boolean {
    return this.#gone.has(String(value));
  }

  learn(lesson: Lesson): void {
    const { creates = false, sent = [] } = lesson;
    const roots = [this.#records++, ...(lesson.ancestors ?? [])].slice(0, LONGEST_LINEAGE);
    const numbers = new Map<object, number>();
    const numberOf = (holder: object): number =>
      numbers.get(holder) ?? (numbers.set(holder, this.#records++).get(holder) as number);
    for (const one of sent)
      this.#add(lesson, one, { source: one.source, lineage: roots, created: one.isNew, accepted: true });
    const found = take(lesson.found, MOST_PER_REPLY);
    const echoOf = ({ value }: Found) => sent.find((one) => one.value === value);
    // A creator may answer with every record. The new one is then the one that holds something that we sent.
    const alike = groupBy(creates ? found : [], columnKey);
    const ours = new Set(found.filter(echoOf).map(({ holders }) => holders[0]));
    const isSingledOut = (one: Found): boolean =>
      ours.has(one.holders[0]) || alike.get(columnKey(one))?.every(({ value }) => value === one.value) === true;
    for (const one of found) {
      // What merely repeats an argument keeps the argument's source.
      const echo = echoOf(one);
      const lineage = [...one.holders.map(numberOf), ...roots];
      const created = echo ? echo.isNew : creates && isSingledOut(one) && this.#isNew(one, lesson);
      this.#add(lesson, one, { source: echo?.source ?? 'server', lineage, created });
    }
  }

  /** A creator's reply may also name what was there before, such as the owner of the new record. */
  #isNew({ value, name, within }: Found, { topic }: Lesson): boolean {
    const about = [topicOf(wordsOf(name)), topicOf(wordsOf(within))].find((words) => words.length > 0);
    const isOwn = !about || about.some((word) => topic.includes(word) || /^(created|added|saved)$/.test(word));
    const before = this.find(value);
    return isOwn && (before === undefined || before.created || typeof value !== 'string' || /^\d+$/.test(value));
  }

  #add(
    { from, topic, exchange }: Lesson,
    found: Found,
    traits: Pick<Seen, 'source' | 'lineage' | 'created' | 'accepted'>,
  ): void {
    const { value, name, within, isId } = found;
    const key = `${from}\0${columnKey(found)}`;
    let column = this.#columns.get(key);
    if (!column) {
      if (this.#columns.size >= MOST_COLUMNS || isPrivate(name)) return;
      const [words, outer] = [wordsOf(name), wordsOf(within)];
      const topics = [topicOf(words), topicOf(outer), topic];
      column = {
        from,
        words,
        kind: keyKind(words) ?? (isId ? 'id' : undefined),
        topic: topics.find((one) => one.length > 0) ?? [],
        context: [...words, ...outer, ...topic],
        values: [],
      };
      this.#columns.set(key, column);
    }
    const text = String(value);
    const longest = isCursorName(column.words) ? LONGEST_CURSOR : LONGEST_VALUE;
    if (text === '' || text.length > longest || text.includes('\n') || column.values.length >= MOST_PER_COLUMN) return;
    if (text.search(WELL_KNOWN_SECRET) >= 0) return;
    const seen = { value, name, from, exchange, record: traits.lineage[0] as number, ...traits };
    column.values.push(seen);
    if (!this.#known.has(text)) this.#known.set(text, seen);
  }
}

/** The values in the descriptor of a listed resource. The last part of `tickets://open/42` is often an id. */
export function resourceValues(resource: JsonObject): Found[] {
  const [last, before = ''] = String(resource.uri).split(/[/:]+/).reverse();
  const values = { uri: resource.uri, name: dig(resource, 'name'), id: last };
  return Object.entries(values).flatMap(([name, value]) =>
    typeof value === 'string'
      ? [{ value, name, within: name === 'uri' ? 'resource' : before, holders: [resource] }]
      : [],
  );
}
