import { dig, entriesOf, type JsonObject, type JsonPath, jsonText } from '../../model/json.ts';
import { isValid } from '../server/handlers/follow-ups.ts';
import type { Relation } from './links.ts';
import { type Step, type Subject, stepOf } from './steps.ts';

// Calls that belong together: create, read back, change, delete, and then use what is gone.

const LONGEST_CHAIN = 3;
const READS_BACK = 4;

/** For each creator, the step that called it. */
type Made = Map<Subject, Step>;

/** The steps around one call. */
export interface Episode {
  /** What it needs, and last the call itself. */
  calls: Step[];
  /** Sent only if it succeeded. */
  reads: Step[];
  /** Removes what the episode created, so that lists stay short. */
  cleanUp: Step[];
}

const touches = (one: JsonPath, other: JsonPath): boolean =>
  one.every((key, index) => index >= other.length || other[index] === key);

export class Sequences {
  /** The creators that refuse to create the same thing twice. */
  readonly wantNewNames = new Set<Subject>();
  #names = 0;

  constructor(
    readonly subjects: Subject[],
    readonly relations: Relation[],
  ) {}

  /** A reader is given a new record only if it has none of the server's own, which would outlast a restart. */
  needs(user: Subject): Relation[] {
    const isOnlyOurs = ({ path, first }: Relation): boolean => !user.hasSucceeded || dig(user.base, ...path) === first;
    return this.relations.filter(
      (relation) => relation.user === user && (user.operation.effect !== 'read' || isOnlyOurs(relation)),
    );
  }

  #renamed(subject: Subject, values: JsonObject | undefined): JsonObject | undefined {
    if (!values || !this.wantNewNames.has(subject)) return values;
    const renamed = entriesOf(values).map(([name, value]) => {
      const isOurs =
        typeof value === 'string' &&
        value === dig(subject.base, name) &&
        subject.source.pool.find(value)?.source !== 'server';
      return { ...values, [name]: isOurs ? value.replace(/mcpconform|sample/, `$&x${++this.#names}`) : value };
    });
    return renamed.find((one) => jsonText(one) !== jsonText(values) && isValid(subject, one)) ?? values;
  }

  #using(user: Subject, made: Made, values = user.base, varied: JsonPath[] = []): Step {
    const links = this.relations.flatMap(({ creator, path, source, ...relation }) => {
      const from =
        relation.user === user && !varied.some((other) => touches(other, path)) ? made.get(creator)?.id : undefined;
      return from === undefined ? [] : [{ path, source, from }];
    });
    // Two arguments that name the same kind of thing do not both get the one new record.
    const distinct = links.filter(
      ({ from, source }, index) =>
        links.findIndex((one) => one.from === from && jsonText(one.source) === jsonText(source)) === index,
    );
    return stepOf(user, this.#renamed(user, values), { links: distinct });
  }

  #prepare(user: Subject, made: Made, chain: Subject[] = []): Step[] {
    return this.needs(user).flatMap(({ creator }) => {
      if (made.has(creator) || chain.includes(creator) || chain.length >= LONGEST_CHAIN) return [];
      const before = this.#prepare(creator, made, [...chain, user]);
      made.set(creator, this.#using(creator, made));
      return [...before, made.get(creator) as Step];
    });
  }

  #users(made: Made, ...effects: string[]): Subject[] {
    const users = [...made.keys()].reverse().flatMap((one) => this.relations.filter(({ creator }) => creator === one));
    return [...new Set(users.map(({ user }) => user))].filter(
      ({ operation, base }) => base && effects.includes(operation.effect),
    );
  }

  /** The readers of what was made, and those that take no record, such as lists. The nearest in topic come first. */
  #reads(about: Subject, made: Made, most = Infinity): Step[] {
    const isNear = ({ operation }: Subject): number =>
      Number(operation.topic.some((word) => about.operation.topic.includes(word)));
    const isBare = ({ base }: Subject): number => Number(jsonText(base) === '{}');
    const users = this.#users(made, 'read').sort((a, b) => isNear(b) - isNear(a));
    const others = this.subjects
      .filter((one) => one.operation.effect === 'read' && one.base && one !== about && !users.includes(one))
      .filter((one) => Math.min(...one.recentMs) < 100 && (most === Infinity || isNear(one) || isBare(one)))
      .sort((a, b) => isNear(b) - isNear(a) || isBare(b) - isBare(a));
    return [...users.slice(0, most), ...others.slice(0, most)].map((reader) => this.#using(reader, made));
  }

  episode(subject: Subject, values: JsonObject | undefined, varied: JsonPath[]): Episode {
    const made: Made = new Map();
    const calls = [
      ...this.#prepare(subject, made),
      values ? this.#using(subject, made, values, varied) : stepOf(subject),
    ];
    if (subject.operation.effect === 'create') made.set(subject, calls.at(-1) as Step);
    const destroyers = this.#users(made, 'destroy').filter((one) => one !== subject);
    return {
      calls,
      reads:
        subject.operation.mayWrite && subject.operation.effect !== 'read' ? this.#reads(subject, made, READS_BACK) : [],
      cleanUp: destroyers.map((destroyer) => this.#using(destroyer, made)),
    };
  }

  /** Whole lives of what a creator makes: one for each way to destroy it. */
  *lives(creator: Subject): Generator<Step[]> {
    const destroyers = this.#users(new Map([[creator, stepOf()]]), 'destroy');
    for (const destroyer of destroyers.length > 0 ? destroyers : [undefined]) {
      const made: Made = new Map();
      const steps = this.#prepare(creator, made);
      const birth = this.#using(creator, made);
      made.set(creator, birth);
      const children = this.#users(new Map([[creator, birth]]), 'create').filter((child) => !made.has(child));
      for (const child of children) made.set(child, this.#using(child, made));
      const uses = (): Step[] => this.#users(made, 'change').map((changer) => this.#using(changer, made));
      steps.push(birth, ...children.map((child) => made.get(child) as Step), ...this.#reads(creator, made));
      steps.push(...uses(), ...uses(), ...this.#reads(creator, made));
      if (destroyer) {
        steps.push(this.#using(destroyer, made), ...this.#reads(creator, made), ...uses());
        steps.push(...children.map((child) => this.#using(child, made)), this.#using(destroyer, made));
      }
      yield [...steps, stepOf(creator, birth.values, { links: birth.links }), ...this.#reads(creator, made)];
    }
  }

  /** After a call that may have destroyed anything. */
  everyRead(about: Subject): Step[] {
    return this.#reads(about, new Map());
  }
}
