import { arrayOf, dig, entriesOf, isObject, type Json, type JsonObject } from '../model/json.ts';
import { holdsPlaceholder } from '../protocol/placeholders.ts';
import { type Answer, countIn, type Doubt, every, failure, isFailure, WITHHELD, within } from './answer.ts';
import { assertion, hasMembers, type Tools } from './assertions.ts';
import { KEYWORDS } from './keywords.ts';
import { compilePattern, type Pattern, type Spend } from './pattern.ts';
import type { Tree } from './tree.ts';

export const EXTERNAL: Doubt = { reason: 'the schema has an external $ref, which is never fetched' };
const UNREADABLE: Doubt = { reason: 'a pattern is not a JavaScript regular expression, or has a backreference' };

/** Subschemas within subschemas. A fixed number, since the size of the stack differs between machines. */
const DEEPEST = 700;
const ANY_NUMBER = Number.POSITIVE_INFINITY;

type Key = string | number;

interface Outcome {
  answer: Answer;
  /** The members or items that a keyword evaluated, or may have. `unevaluated*` is about the others. */
  evaluated?: Map<Key, true | Doubt>;
}

/** One subschema, while it is applied to one value. */
interface Site extends Outcome {
  schema: JsonObject;
  value: Json;
}

const both = (one: Answer, other: Answer): Answer => every([one, other], (answer) => answer);

/** The answer of something that binds only if `condition` holds. */
function given(condition: Answer, consequence: () => Answer): Answer {
  if (isFailure(condition)) return true;
  const answer = consequence();
  return condition === true || answer === true ? answer : condition;
}

const negated = (answer: Answer): Answer => countIn([answer], 0, 0, 'not');

const keysOf = (value: Json): Iterable<Key> =>
  Array.isArray(value) ? value.keys() : isObject(value) ? Object.keys(value) : [];

function mark({ evaluated }: Site, key: Key, answer: Answer): void {
  if (!isFailure(answer) && evaluated?.get(key) !== true) evaluated?.set(key, answer);
}

class Evaluation implements Tools {
  /** The base URIs of the subschemas that are being applied, outermost first. */
  readonly #scope: (string | undefined)[] = [];
  readonly #patterns = new Map<string, Pattern>();
  /** By the target of a reference, then by value. Without it, references can double the work at each level. */
  readonly #known = new Map<Json, Map<Json, Outcome>>();

  constructor(
    readonly tree: Tree,
    readonly spend: Spend,
  ) {}

  matches = (source: string, text: string): Answer => {
    if (holdsPlaceholder(text)) return WITHHELD;
    try {
      if (!this.#patterns.has(source)) this.#patterns.set(source, compilePattern(source));
    } catch {
      this.spend(source.length);
      return UNREADABLE;
    }
    return this.#patterns.get(source)?.test(text, this.spend) || failure('pattern');
  };

  apply(schema: Json, value: Json): Outcome {
    this.spend(2);
    if (!isObject(schema)) return { answer: schema === true || { message: 'no value is allowed here', steps: [] } };
    const { dialect = '2020-12', keywords: used } = this.tree;
    if (this.#scope.push(this.tree.baseOf(schema)) > DEEPEST) throw new RangeError('too deep');
    const tracks = typeof value === 'object' && (used.has('unevaluatedItems') || used.has('unevaluatedProperties'));
    const site: Site = { schema, value, answer: true, evaluated: tracks ? new Map() : undefined };
    // Draft-07 ignores whatever stands beside a reference.
    const keywords = dialect === 'draft-07' && schema.$ref !== undefined ? ['$ref'] : Object.keys(schema);
    this.spend(keywords.length);
    for (const keyword of keywords) {
      if (this.#operand(site, keyword) === undefined) continue;
      const answer = this.#keyword(site, keyword);
      if (answer !== true) site.answer = both(site.answer, answer);
      if (isFailure(answer)) break;
    }
    if (tracks && !isFailure(site.answer)) site.answer = both(site.answer, this.#unevaluated(site));
    this.#scope.pop();
    return site;
  }

  /** Undefined also for a keyword that the dialect does not have. */
  #operand({ schema }: Site, keyword: string): Json | undefined {
    return KEYWORDS[this.tree.dialect ?? '2020-12'].has(keyword) ? schema[keyword] : undefined;
  }

  /** Takes over what a subschema evaluated in the same value. */
  #adopt(site: Site, { answer, evaluated }: Outcome, condition: Answer = true): Answer {
    this.spend(evaluated?.size ?? 0);
    for (const [key, one] of evaluated ?? []) mark(site, key, both(both(answer, condition), one));
    return answer;
  }

  #inPlace(site: Site, schema: Json, condition: Answer = true): Answer {
    return given(condition, () => this.#adopt(site, this.apply(schema, site.value), condition));
  }

  #child(site: Site, key: Key, schema: Json, keyword: string): Answer {
    mark(site, key, true);
    if (schema === false && /^(additional|unevaluated)Properties$/.test(keyword)) return failure(keyword, key);
    return within(key, this.apply(schema, dig(site.value, key) ?? null).answer);
  }

  #reference(site: Site, keyword: string): Answer {
    const target = this.tree.follow(site.schema, keyword, this.#scope);
    if (typeof target !== 'object') {
      for (const key of keysOf(site.value)) mark(site, key, EXTERNAL);
      return EXTERNAL;
    }
    const { keywords } = this.tree;
    if (keywords.has('$dynamicRef') || keywords.has('$recursiveRef')) return this.#inPlace(site, target.schema);
    const known = this.#known.get(target.schema) ?? new Map<Json, Outcome>();
    const outcome = known.get(site.value) ?? this.apply(target.schema, site.value);
    this.#known.set(target.schema, known.set(site.value, outcome));
    return this.#adopt(site, outcome);
  }

  #keyword(site: Site, keyword: string): Answer {
    const { schema, value } = site;
    const operand = schema[keyword] as Json;
    switch (keyword) {
      case '$ref':
      case '$dynamicRef':
        return this.#reference(site, keyword);
      case '$recursiveRef':
        return this.tree.dialect !== '2019-09' || this.#reference(site, keyword);
      case 'allOf':
        return every(arrayOf(operand), (branch) => this.#inPlace(site, branch));
      case 'anyOf':
      case 'oneOf': {
        const answers: Answer[] = [];
        for (const branch of arrayOf(operand)) {
          answers.push(this.#inPlace(site, branch));
          if (keyword === 'anyOf' && !site.evaluated && answers.at(-1) === true) break;
        }
        return countIn(answers, 1, keyword === 'oneOf' ? 1 : ANY_NUMBER, keyword);
      }
      case 'not':
        return negated(this.apply(operand, value).answer);
      case 'if': {
        const condition = this.#inPlace(site, operand);
        const then = this.#inPlace(site, schema.then ?? true, condition);
        return both(then, this.#inPlace(site, schema.else ?? true, negated(condition)));
      }
    }
    const parts = Array.isArray(value) ? this.#items(site, keyword, value) : this.#members(site, keyword, value);
    return parts ?? assertion(keyword, operand, value, this);
  }

  #items(site: Site, keyword: string, value: Json[]): Answer | undefined {
    const operand = site.schema[keyword] as Json;
    const from = (first: number) =>
      every(value.keys(), (index) => index < first || this.#child(site, index, operand, keyword));
    if ((keyword === 'items' || keyword === 'prefixItems') && Array.isArray(operand))
      return every(operand.slice(0, value.length).entries(), ([index, one]) => this.#child(site, index, one, keyword));
    if (keyword === 'items') return from(arrayOf(this.#operand(site, 'prefixItems')).length);
    if (keyword === 'additionalItems') return !Array.isArray(site.schema.items) || from(site.schema.items.length);
    if (keyword !== 'contains') return undefined;
    const answers = value.map((item) => this.apply(operand, item).answer);
    if (this.tree.dialect === '2020-12') for (const [index, answer] of answers.entries()) mark(site, index, answer);
    const [least = 1, most = ANY_NUMBER] = [this.#operand(site, 'minContains'), this.#operand(site, 'maxContains')];
    return countIn(answers, Number(least), Number(most), keyword);
  }

  #members(site: Site, keyword: string, value: Json): Answer | undefined {
    if (!isObject(value)) return undefined;
    const { properties, patternProperties, [keyword]: operand = true } = site.schema;
    const present = () => {
      const entries = entriesOf(operand);
      this.spend(entries.length >> 2);
      return entries.filter(([name]) => dig(value, name) !== undefined);
    };
    const forMember = (name: string, schema: Json, condition: Answer): Answer => {
      if (condition === true) return this.#child(site, name, schema, keyword);
      mark(site, name, condition);
      return given(condition, () => this.apply(schema, value[name] ?? null).answer);
    };
    switch (keyword) {
      case 'properties':
        return every(present(), ([name, schema]) => forMember(name, schema, true));
      case 'patternProperties':
        return every(entriesOf(operand), ([pattern, schema]) =>
          every(Object.keys(value), (name) => forMember(name, schema, this.matches(pattern, name))),
        );
      case 'additionalProperties':
        return every(Object.keys(value), (name) => {
          if (dig(properties, name) !== undefined) return true;
          const unmatched = every(entriesOf(patternProperties), ([pattern]) => negated(this.matches(pattern, name)));
          return forMember(name, operand, unmatched);
        });
      case 'propertyNames':
        return every(Object.keys(value), (name) => {
          const { answer } = this.apply(operand, name);
          return isFailure(answer) ? failure(keyword, name) : answer;
        });
      case 'dependencies':
      case 'dependentRequired':
      case 'dependentSchemas':
        if (keyword === 'dependencies' && this.tree.dialect !== 'draft-07') return true;
        return every(present(), ([, needed]) =>
          Array.isArray(needed) ? hasMembers(value, needed, keyword) : this.#inPlace(site, needed),
        );
      default:
        return undefined;
    }
  }

  #unevaluated(site: Site): Answer {
    const { value, evaluated } = site;
    const keyword = Array.isArray(value) ? 'unevaluatedItems' : 'unevaluatedProperties';
    const operand = this.#operand(site, keyword);
    if (operand === undefined) return true;
    return every(keysOf(value), (key) => {
      const before = evaluated?.get(key);
      return before === true || given(before ?? true, () => this.#child(site, key, operand, keyword));
    });
  }
}

/** Applies a subschema of a valid tree to a value. Throws a RangeError if references or the value nest too deeply. */
export function evaluate(tree: Tree, schema: Json, value: Json, spend: Spend): Answer {
  return new Evaluation(tree, spend).apply(schema, value).answer;
}
