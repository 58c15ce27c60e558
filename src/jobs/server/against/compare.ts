import { matchesPin } from '../../../evidence/pins.ts';
import { groupBy } from '../../../model/collections.ts';
import type { JsonObject } from '../../../model/json.ts';
import { LISTS, type ListMethod } from '../../../protocol/constants.ts';
import { holdsPlaceholder } from '../../../protocol/placeholders.ts';
import { mayBeSame } from '../../../protocol/redacted.ts';
import { couldMatchTemplate, isUriTemplate, templateVariables } from '../../../protocol/uri-template.ts';
import { breaking, type Change, type Note, undecided } from './change.ts';
import { differ, promptNotes, toolNotes, type Version } from './descriptors.ts';
import type { Offered, Release } from './release.ts';
import { renameFinder } from './renames.ts';

export const NOUNS: Record<ListMethod, string> = {
  'tools/list': 'tool',
  'prompts/list': 'prompt',
  'resources/list': 'resource',
  'resources/templates/list': 'template',
};
/** The capabilities that mean the same in both eras. */
const IN_BOTH_ERAS = ['tools', 'prompts', 'resources', 'completions'];
const ADDED: Note = { effect: 'added', message: 'it is new' };

/** The items by what a caller names them by. A template matches the same URIs whatever its path variables are called. */
function byName({ method, items }: Offered): Map<string, JsonObject> {
  const nameOf = (item: JsonObject) => String(item[LISTS[method].key]);
  const keyOf = (item: JsonObject) =>
    NOUNS[method] === 'template' ? nameOf(item).replace(/\{([+#./]?)[\w.%-]+/g, '{$1v') : nameOf(item);
  return new Map([...groupBy(items, keyOf)].map(([key, [first]]) => [key, first as JsonObject]));
}

/** Pairs each old name with the new one that is the same, or could have been before redaction. */
function partnersOf(old: string[], now: Map<string, JsonObject>): Map<string, string> {
  const partners = new Map(old.filter((name) => now.has(name) && !holdsPlaceholder(name)).map((name) => [name, name]));
  const free = new Set([...now.keys()].filter((name) => !partners.has(name)));
  const redacted = [...free].filter(holdsPlaceholder);
  for (const name of old.filter((one) => !partners.has(one))) {
    const fitting = (holdsPlaceholder(name) ? [...free] : redacted).filter((other) => mayBeSame(name, other));
    const taken = new Set(fitting.length > 1 ? partners.values() : []);
    const partner = fitting.find((other) => !taken.has(other)) ?? fitting[0];
    if (partner !== undefined) partners.set(name, partner);
  }
  return partners;
}

const QUERY = /\{\?[^{}]*\}$/;
/** How many new templates are tried for each resource or template that is gone. It keeps the work linear. */
const MOST_TEMPLATES = 50;

/** The templates that only the later release lists, as `byName` writes them. */
function newTemplates(before: Release, after: Release): string[] {
  const [old, now] = [before, after].map(({ lists }) => {
    const list = lists.find(({ method }) => NOUNS[method] === 'template');
    return list && byName(list);
  });
  return [...(now?.keys() ?? [])].filter((key) => old && !old.has(key)).slice(0, MOST_TEMPLATES);
}

/** What became of a resource or template that is no longer listed, if a new template takes its place. */
function successorNote(noun: string, key: string, templates: string[]): Note | undefined {
  const queryOf = (template: string) => templateVariables(QUERY.exec(template)?.[0] ?? '');
  const widens = (template: string) =>
    template.replace(QUERY, '') === key.replace(QUERY, '') &&
    queryOf(key).every((name) => queryOf(template).includes(name));
  if (noun === 'template' && templates.some(widens))
    return { effect: 'changed', message: 'a new template takes the same URIs, and further query variables' };
  if (noun === 'resource' && templates.some((one) => isUriTemplate(one) && couldMatchTemplate(one, key)))
    return undecided('it is no longer listed, but a new template may serve it');
  return undefined;
}

function listChanges(list: Offered, before: Release, after: Release): Change[] {
  const { method } = list;
  const noun = NOUNS[method];
  const listed = after.lists.find((other) => other.method === method) ?? { method, items: [], complete: false };
  const [old, now] = [byName(list), byName(listed)];
  const partners = partnersOf([...old.keys()], now);
  const kept = new Set(partners.values());
  const added = [...now].flatMap(([key, item]) => (kept.has(key) ? [] : { item, revision: after.revision }));
  const renamed = renameFinder(noun === 'tool' ? added : []);
  const templates = newTemplates(before, after);
  const digests = new Map(before.digests?.map((pin) => [pin.name, pin]));

  const notesOn = (key: string, was: Version): Note[] => {
    const item = now.get(partners.get(key) as string);
    if (!item && !listed.complete) return [];
    if (!item) {
      const succeeded = successorNote(noun, key, templates);
      if (succeeded) return [succeeded];
      const example = renamed(was);
      const fix = `If it was renamed to ${example}, serve the old name too until its callers have moved.`;
      const gone = `the ${noun} is gone`;
      return [
        example
          ? breaking('tool-removed', `${gone}; a new one has its shape, so this may be a rename`, { example, fix })
          : breaking(`${noun}-removed`, gone),
      ];
    }
    const pin = digests.get(key);
    if (pin)
      return matchesPin(item, [pin]) ? [] : [undecided('it has changed, and its pin holds no descriptor to compare')];
    const is = { item, revision: after.revision };
    const notes = noun === 'tool' ? toolNotes(was, is) : noun === 'prompt' ? promptNotes(was, is) : [];
    const isReworded = differ(was.item.description, item.description);
    return isReworded ? [...notes, { effect: 'changed', message: 'its description is reworded' }] : notes;
  };
  const about = (item: JsonObject) => (note: Note) => ({
    ...note,
    method,
    noun,
    name: String(item[LISTS[method].key]),
  });
  const unseen = listed.complete ? 0 : old.size - partners.size;
  const cutShort = undecided('it was not listed in full, so what it lacks may or may not be gone');
  return [
    ...[...old].flatMap(([key, item]) => notesOn(key, { item, revision: before.revision }).map(about(item))),
    ...(list.complete ? added.map(({ item }) => about(item)(ADDED)) : []),
    ...(unseen > 0 ? [{ ...cutShort, method, noun: 'list', name: method }] : []),
  ];
}

function capabilityChanges(before: Release, after: Release): Change[] {
  if (!before.capabilities || !after.capabilities) return [];
  const isComparable = (name: string) => before.era === after.era || IN_BOTH_ERAS.includes(name);
  const onlyIn = (some: string[], others: string[]) => {
    const missing = some.filter((name) => isComparable(name) && !others.some((other) => mayBeSame(name, other)));
    return missing.filter((name) => !missing.some((parent) => name.startsWith(`${parent}.`)));
  };
  const gone = breaking('capability-removed', 'the capability is gone');
  return [
    ...onlyIn(before.capabilities, after.capabilities).map((name) => ({ ...gone, noun: 'capability', name })),
    ...onlyIn(after.capabilities, before.capabilities).map((name) => ({ ...ADDED, noun: 'capability', name })),
  ];
}

function eraChanges(before: Release, after: Release): Change[] {
  return (['modern', 'legacy'] as const).flatMap((name): Change[] => {
    const [was, is] = [before.eras[name], after.eras[name]];
    const opening = name === 'legacy' ? 'initialize' : 'server/discover';
    const about = { noun: 'era', name };
    if (was && is === false)
      return [
        {
          ...about,
          ...breaking('era-removed', `the ${name} era is gone: a host that opens with ${opening} is refused`),
        },
      ];
    if (was && is === undefined)
      return [{ ...about, ...undecided('this run does not show whether the era is still served') }];
    return was === false && is ? [{ ...about, ...ADDED }] : [];
  });
}

function authenticationChanges(before: Release, after: Release): Change[] {
  const old = new Map(before.anonymous.map(({ request, served }) => [request, served]));
  const turned = after.anonymous.filter(({ request, served }) => old.get(request) === !served);
  return [...groupBy(turned, ({ served }) => (served ? 'auth-removed' : 'auth-added'))].map(([kind, requests]) => ({
    ...breaking(kind, kind === 'auth-added' ? 'credentials are newly demanded' : 'credentials are no longer demanded'),
    noun: 'server',
    name: 'authentication',
    example: requests.map(({ request }) => request).join(', '),
  }));
}

function heldBy({ eras, anonymous, capabilities, lists }: Release): string[] {
  return [
    ...(Object.keys(eras).length > 0 ? ['eras'] : []),
    ...(anonymous.length > 0 ? ['authentication'] : []),
    ...(capabilities ? ['capabilities'] : []),
    ...lists.map(({ method }) => `${NOUNS[method]}s`),
  ];
}

/** What both releases tell. */
export const comparedIn = (before: Release, after: Release): string[] =>
  heldBy(before).filter((thing) => heldBy(after).includes(thing));

/** What changed for callers, in what both releases tell. */
export function changesOf(before: Release, after: Release): Change[] {
  return [
    ...eraChanges(before, after),
    ...authenticationChanges(before, after),
    ...capabilityChanges(before, after),
    ...before.lists.flatMap((list) => listChanges(list, before, after)),
  ];
}
