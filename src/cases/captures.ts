import type { RecordedCase, RecordedStep, Selector } from '../model/case.ts';
import { groupBy } from '../model/collections.ts';
import { dig, type Json, type JsonPath, jsonText, mapScalars, numberFrom } from '../model/json.ts';
import { isDistinctive, isIdName, type Link, lastName, wordBefore } from './follow.ts';
import { mapMessages } from './recorded.ts';
import { spelledOut } from './select.ts';

// Followed values as a recorded case states them: a `capture`, and a variable from there on.

export interface Variable {
  name: string;
  value: Link['value'];
  /** What it was in the recording, if `value` is from a replay. */
  recorded?: Json;
  selector: Selector;
}

/** Whether a stretch of a text is no part of a longer word or number, or of a variable's name. */
function standsAlone(text: string, start: number, end: number): boolean {
  const [before, after] = [text.slice(Math.max(start - 100, 0), start), text.slice(end, end + 100)];
  if (/\{\{[\w-]*$/.test(before) && /^[\w-]*\}\}/.test(after)) return false;
  return !/([\p{L}\p{N}]|\d[.:])$/u.test(before) && !/^([\p{L}\p{N}]|[.:]\d)/u.test(after);
}

/** A value with `{{name}}` wherever one of these variables stands in it. */
export function withVariables<T>(value: T, variables: Variable[], base: JsonPath = []): T {
  const text = jsonText(value) ?? '';
  const present = variables.filter((variable) => text.includes(String(variable.value)));
  if (present.length === 0) return value;
  const isCalled = (word: string, { name, selector }: Variable): boolean => {
    const { path, part = '' } = spelledOut(selector);
    const lead = part.slice(0, Math.max(part.indexOf('{{*'), 0)) || (/\w*$/.exec(path)?.[0] ?? '');
    const names = ['#', name, ...(lead.match(/\w+/g) ?? [])];
    return isIdName(word) || names.some((own) => own.toLowerCase() === word.toLowerCase());
  };
  return mapScalars(value, (scalar, inner) => {
    const path = [...base, ...inner];
    if (path.includes('_meta')) return scalar;
    const fits = (variable: Variable, word: string) => isDistinctive(variable.value) || isCalled(word, variable);
    const whole = present.find((variable) => variable.value === scalar && fits(variable, lastName(path)));
    if (whole || typeof scalar !== 'string') return whole ? `{{${whole.name}}}` : scalar;
    return present.reduce((rest, variable) => {
      return rest.replaceAll(String(variable.value), (found, start) => {
        // As the whole text, the variable would bring its own type.
        if (!found || found === rest || !standsAlone(rest, start, start + found.length)) return found;
        return fits(variable, rest[start - 1] === '/' ? '#' : wordBefore(rest, start)) ? `{{${variable.name}}}` : found;
      });
    }, scalar);
  });
}

/** The selector with variables in the words around its wildcard. */
export function inVariables(selector: Selector, variables: Variable[]): Selector {
  return typeof selector === 'string' ? selector : { ...selector, part: withVariables(selector.part, variables) };
}

const runsIn = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/** Variables by the longest run of letters and digits in their value, so that a step meets only those that it may hold. */
class Variables {
  readonly #byRun = new Map<string, [order: number, Variable][]>();
  #count = 0;

  add(variable: Variable): void {
    const [run = ''] = runsIn(String(variable.value)).sort((one, other) => other.length - one.length);
    this.#byRun.set(run, [...(this.#byRun.get(run) ?? []), [this.#count++, variable]]);
  }

  /** The latest comes first, since a small number may have been given twice. */
  within(value: unknown): Variable[] {
    const runs = new Set(['']);
    mapScalars(value, (scalar) => {
      for (const run of runsIn(String(scalar))) runs.add(run);
      return scalar;
    });
    const found = [...runs].flatMap((run) => this.#byRun.get(run) ?? []);
    return found.sort(([one], [other]) => other - one).map(([, variable]) => variable);
  }
}

/** Marks the links in a recorded case: a `capture` where each value is given, and a variable wherever it stands from there on. */
export function withCaptures<T extends Pick<RecordedCase, 'steps' | 'recordedValues'>>(recorded: T, links: Link[]): T {
  if (links.length === 0) return recorded;
  const recordedValues = { ...recorded.recordedValues };
  const taken = new Set([
    ...Object.keys(recordedValues),
    ...(jsonText(recorded.steps).match(/(?<=\{\{)[\w-]+(?=\}\})/g) ?? []),
  ]);
  const variables = new Variables();
  const numbers = new Map<string, number>();
  const byStep = groupBy(links, ({ from }) => from);
  const steps = recorded.steps.map((step, index): RecordedStep => {
    const replaced = (value: Json) => withVariables(value, variables.within(value));
    const asked = mapMessages(step, ['params'], replaced, 'request');
    const capture = { ...step.capture };
    for (const link of (byStep.get(index) ?? []).flatMap(inBothTypes)) {
      if (variables.within([link.value]).some(({ name, value }) => value === link.value && name in capture)) continue;
      const stem = link.name.replace(/[^\w-]/g, '') || 'value';
      let name = stem;
      while (taken.has(name)) name = `${stem}_${numbers.set(stem, (numbers.get(stem) ?? 1) + 1).get(stem)}`;
      taken.add(name);
      capture[name] = inVariables(link.selector, variables.within([link.selector]));
      recordedValues[name] = link.value;
      variables.add({ ...link, name });
    }
    const answered = mapMessages(asked, ['result', 'error', 'params'], replaced, 'response');
    return {
      ...answered,
      headers: step.headers && { ...step.headers, ...nameHeader(step, variables.within(step.headers)) },
      capture: Object.keys(capture).length > 0 ? capture : undefined,
      mayDiffer: step.mayDiffer?.map((mark) => inVariables(mark, variables.within([mark]))),
    };
  });
  return { ...recorded, recordedValues, steps };
}

/** A number that a request uses as text, or the other way round, is a variable in each type. */
function inBothTypes(link: Link): Link[] {
  const { path, part } = spelledOut(link.selector);
  if (part !== '{{*}}') return [link];
  const value = typeof link.value === 'string' ? numberFrom(link.value) : String(link.value);
  return [link, { ...link, value, selector: path }];
}

function nameHeader({ headers = {} }: RecordedStep, variables: Variable[]): Record<string, string> {
  const name = Object.keys(headers).find((key) => /^mcp-name$/i.test(key));
  return name ? { [name]: withVariables(dig(headers, name) as Json, variables) as string } : {};
}

/** For each step, its checks, and that an id which it makes is neither empty nor the one made before it in that place. */
export function checksOf({ steps, recordedValues = {} }: RecordedCase): RecordedStep['checks'][] {
  const latest = new Map<string, string>();
  return steps.map(({ label, capture = {}, checks }) => {
    const ids = Object.entries(capture).flatMap(([name, path]) => {
      const value = recordedValues[name];
      if (typeof path !== 'string' || !value || !isIdName(/\w*$/.exec(path)?.[0] ?? '')) return [];
      const earlier = latest.get(`${label} ${path}`);
      latest.set(`${label} ${path}`, name);
      // Small numbers may count within each parent.
      const isOther = earlier && recordedValues[earlier] !== value && isDistinctive(String(value));
      return [[path, { not: { enum: ['', ...(isOther ? [`{{${earlier}}}`] : [])] }, ...checks?.[path] }]];
    });
    return ids.length > 0 ? { ...checks, ...Object.fromEntries(ids) } : checks;
  });
}
