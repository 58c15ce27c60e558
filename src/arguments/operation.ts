import { dig, entriesOf, isObject, type Json, type JsonObject, objectsOf } from '../model/json.ts';
import { expandTemplate, templateVariables } from '../protocol/uri-template.ts';
import { keyKind, topicOf, wordSet, wordsOf } from './words.ts';

/** What an operation seems to do, in the order of calling. It is a guess, and permits nothing. */
export const EFFECTS = ['create', 'read', 'change', 'destroy'] as const;
export type Effect = (typeof EFFECTS)[number];

/** A tool, a prompt or a resource template. */
export interface Operation {
  method: 'tools/call' | 'prompts/get' | 'resources/read';
  name: string;
  description: string;
  /** For a prompt or a template, a schema that stands for its arguments, which are all strings. */
  schema: JsonObject;
  effect: Effect;
  /** Nothing says that it is read-only, whatever its name suggests. */
  mayWrite: boolean;
  /** What its name says that it works on: `ticket` for `get_tickets`. */
  topic: string[];
}

const VERBS: Record<Effect, ReadonlySet<string>> = {
  create: wordSet('create add new insert write save store put post make init register upload append remember import'),
  read: wordSet('get list read search find fetch query show describe view lookup count check inspect browse recall'),
  change: wordSet('update edit set change modify patch replace move rename apply toggle mark assign run execute'),
  destroy: wordSet(`
    delete remove drop destroy purge wipe clear erase reset truncate kill terminate stop shutdown close cancel revoke
    forget discard prune clean archive unlink uninstall rm del
  `),
};

export const isDestructiveWord = (word: string): boolean => VERBS.destroy.has(word);
const effectOfVerb = (word: string): Effect | undefined => EFFECTS.find((effect) => VERBS[effect].has(word));

/** These make a record, as in `book_room`, unless they are given one, as in `start_task`. */
const MAY_CREATE = wordSet(`
  book schedule reserve place submit open start begin issue log record file raise enqueue queue invite enrol enroll
  borrow lend rent draft plan request subscribe send
`);

/** For a tool whose name has none of `VERBS`. */
function seemsToCreate({ name, description, inputSchema }: JsonObject): boolean {
  const [verb = '', ...rest] = wordsOf(textOf(name));
  const [said = ''] = wordsOf(textOf(description));
  const members = entriesOf(dig(inputSchema, 'properties')).map(([member]) => wordsOf(member));
  const namesOwnRecord = (words: string[]): boolean =>
    topicOf(words).length === 0
      ? /^(id|path)$/.test(keyKind(words) ?? '')
      : topicOf(words).at(-1) === topicOf(rest).at(-1);
  return (MAY_CREATE.has(verb) || said === 'create') && members.length > 0 && !members.some(namesOwnRecord);
}

function effectOf(tool: JsonObject): Effect {
  const [words, annotations] = [wordsOf(textOf(tool.name)), tool.annotations];
  const named = words.map(effectOfVerb).find((effect) => effect !== undefined);
  if (named !== 'create' && words.some(isDestructiveWord)) return 'destroy';
  // A tool that writes a file is marked destructive since it may overwrite one. It is given a new name.
  if (named === 'create' || named === 'change') return named;
  if (dig(annotations, 'destructiveHint') === true) return 'destroy';
  if (!named && seemsToCreate(tool)) return 'create';
  return named === 'read' && dig(annotations, 'readOnlyHint') !== false ? 'read' : 'change';
}

const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');

/** `add_task_to_project` works on a task. */
function topicIn(name: string): string[] {
  const words = wordsOf(name);
  const end = words.findIndex((word, index) => index > 1 && /^(to|from|in|for|by|of|on|with)$/.test(word));
  return topicOf(end < 0 ? words : words.slice(0, end)).filter((word) => !effectOfVerb(word));
}

export function toolOperation(tool: JsonObject, isReadOnly: boolean): Operation {
  const name = textOf(tool.name);
  return {
    method: 'tools/call',
    name,
    description: textOf(tool.description),
    schema: isObject(tool.inputSchema) ? tool.inputSchema : {},
    effect: isReadOnly ? 'read' : effectOf(tool),
    mayWrite: !isReadOnly,
    topic: topicIn(name),
  };
}

function reading(method: Operation['method'], name: string, descriptor: JsonObject, declared: JsonObject[]): Operation {
  const named = declared.filter((argument) => typeof argument.name === 'string');
  const properties = named.map(({ name, description }) => [name, { type: 'string', description: textOf(description) }]);
  const required = new Set(named.filter((argument) => argument.required === true).map(({ name }) => name as string));
  return {
    method,
    name,
    description: textOf(descriptor.description),
    schema: { type: 'object', properties: Object.fromEntries(properties), required: [...required] },
    effect: 'read',
    mayWrite: false,
    topic: topicIn(name.replace(/\{.*?\}/g, ' ')),
  };
}

export const promptOperation = (prompt: JsonObject): Operation =>
  reading('prompts/get', textOf(prompt.name), prompt, objectsOf(prompt.arguments));

export function templateOperation(template: JsonObject): Operation {
  const uri = textOf(template.uriTemplate);
  const variables = templateVariables(uri).map((name) => ({ name, required: true }));
  return reading('resources/read', uri, template, variables);
}

export function requestOf({ method, name }: Operation, values: JsonObject): { method: string; params: JsonObject } {
  if (method !== 'resources/read') return { method, params: { name, arguments: values } };
  return { method, params: { uri: expandTemplate(name, values as Record<string, string>) } };
}

/** Whether what the operation works on is gone afterwards. */
export const usesUp = ({ effect, name }: Operation): boolean =>
  effect === 'destroy' || (effect !== 'read' && /move|rename/i.test(name));
