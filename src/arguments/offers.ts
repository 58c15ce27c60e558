import { join } from 'node:path';
import { type Json, jsonText, numberFrom, parseJson } from '../model/json.ts';
import type { ArgumentSource } from '../model/recording.ts';
import { candidates, take } from '../schema/candidates.ts';
import { quickCheck } from '../schema/quick-check.ts';
import { CERTAIN, LIKELY, type Match, matchesFor } from './match.ts';
import { hazardOf, meaningfulValues } from './meaning.ts';
import { isDestructiveWord } from './operation.ts';
import { extensionFor, type Folder, isSetting, wantsFolder } from './paths.ts';
import type { Pool, Seen } from './pool.ts';
import { examplesIn } from './prose.ts';
import { isAbsolutePath, isHarmless } from './safety.ts';
import { hasType, isAboutOwnThing, isReference, isSearch, listedIn, type Slot } from './slots.ts';
import { isTextName, keyKind, topicOf, wordSet, wordsOf } from './words.ts';

/** A value for one slot. */
export interface Offer {
  value: Json;
  source: ArgumentSource;
  /** The exchange that gave it. */
  exchange?: number;
  seen?: Seen;
  /** Something speaks for it: it is listed, well matched, or a name for a new thing. */
  likely?: boolean;
  /** It names a thing that the call is to create. */
  isNew?: boolean;
}

/** A refusal of an earlier call. */
export interface Refusal {
  text: string;
  exchange: number;
  /** The values that were sent, and the names of the arguments, which a refusal may quote. */
  own: string[];
}

/** What is known when a slot is filled. */
export interface Knowledge {
  pool: Pool;
  refusals: Refusal[];
  folders: Folder[];
  /** The server's working folder, if we started it. */
  workingFolder?: string;
  /** The server is disposable, so a write may be given a record that the run did not create. */
  disposable: boolean;
  /** A name that no other slot gets. */
  newName: string;
}

const DESTINATIONS = wordSet('new destination dest dst output out');

/** Whether the slot names the thing that its tool makes. `exists` says that the run has made something that fits. */
function isOfNewThing(slot: Slot, exists: boolean): boolean {
  const { operation, words } = slot;
  const isPath = hazardOf(slot) === 'path';
  if (operation.effect === 'read' || (isPath && isSetting(slot))) return false;
  if (words.some((word) => DESTINATIONS.has(word))) return true;
  if (operation.effect !== 'create') return false;
  // The file of `create_report` is new, but that of a later `add_chart` is the report.
  if (isPath) return !exists;
  return keyKind(words) !== undefined && (topicOf(words).length === 0 || isAboutOwnThing(slot));
}

/** A value in the slot's type: an id may be a number in a result and a string in an argument. */
function typed(slot: Slot, value: Json): Json {
  if (hasType(slot, 'string') || slot.reading.every(({ type }) => type === undefined))
    return hasType(slot, 'string') && typeof value !== 'object' ? String(value) : value;
  if (typeof value !== 'string') return value;
  return /^-?\d+$/.test(value) ? numberFrom(value) : (parseJson(value) ?? value);
}

function pathOffers(slot: Slot, { folders, workingFolder, newName, refusals }: Knowledge, isNew: boolean): Offer[] {
  const isFolder = wantsFolder(slot);
  const said = refusals.map(({ text }) => text).join('\n');
  const name = isFolder ? newName : newName + extensionFor(slot, said);
  const places = (part: string, likely: boolean): Offer[] => {
    const here = [part, ...(workingFolder ? [join(workingFolder, part)] : [])];
    if (/absolute/i.test(slot.description + said)) here.reverse();
    return [
      ...folders
        .slice(0, 3)
        .map(({ path, source, exchange }) => ({ value: join(path, part), source, exchange, likely })),
      ...here.map((value): Offer => ({ value, source: 'meaning', likely: likely && folders.length === 0 })),
    ];
  };
  // A whole folder is never what a write is told to change or destroy.
  const { effect } = slot.operation;
  const mayBeWhole = effect === 'read' || isSetting(slot) || (effect === 'create' && !isFolder);
  const whole = mayBeWhole ? places('.', isFolder && !isNew) : [];
  const made = places(name, isNew).map((offer) => ({ ...offer, isNew: effect !== 'read' }));
  const [first, second] = isFolder ? [whole, made] : [made, whole];
  return [...first.slice(0, 2), ...second.slice(0, 1), ...first, ...second];
}

/** Whether a value from the pool may go into the slot. */
function mayUse(slot: Slot, { disposable, folders, workingFolder }: Knowledge): (match: Match) => boolean {
  const hazard = hazardOf(slot);
  const { mayWrite, effect } = slot.operation;
  const places = [...folders.map(({ path }) => path), ...(workingFolder ? [workingFolder] : [])];
  return ({ seen: { value, created }, score }) => {
    if (hazard === 'command') return created && typeof value !== 'string';
    if (hazard && score < LIKELY) return false;
    if (!mayWrite || created) return true;
    if (!disposable) return false;
    if (hazard !== 'path' || isSetting(slot) || effect === 'read') return isHarmless(value, hazard, places);
    const isWholeFolder = value === '.' || places.includes(value as string);
    return effect !== 'destroy' && !isWholeFolder && isHarmless(value, hazard, places);
  };
}

/** `least` is the score from which a value counts as likely. */
function poolOffers(slot: Slot, knowledge: Knowledge, least: number): Offer[] {
  const matches = matchesFor(slot, knowledge.pool).filter(mayUse(slot, knowledge));
  const isPath = hazardOf(slot) === 'path';
  const isFolder = isPath && wantsFolder(slot);
  const [folder] = knowledge.folders;
  return matches.flatMap(({ seen, score, column }): Offer[] => {
    const { value, source, exchange } = seen;
    const isFile = column.words.some((word) => word.startsWith('file')) || /[^/]\.\w{1,5}$/.test(String(value));
    const likely = score >= least && !knowledge.pool.isGone(seen) && (!isPath || isFile !== isFolder);
    const offer = { value, source, exchange, seen, likely };
    // A listing gives bare names, which some servers take only with their folder.
    if (!isPath || !folder || isAbsolutePath(String(value)) || String(value).includes('..')) return [offer];
    return [{ ...offer, value: join(folder.path, String(value)), source: 'server' }, offer];
  });
}

function refusalOffers(slot: Slot, { refusals }: Knowledge): Offer[] {
  return refusals.toReversed().flatMap(({ text, exchange, own }) => {
    const numbers = hasType(slot, 'integer', 'number') ? (text.match(/(?<![\w.-])\d+(?:\.\d+)?\b/g) ?? []) : [];
    const beside = numbers.flatMap((number) => [number, String(Number(number) + 1)]);
    const values = [...examplesIn(text), ...beside].filter((value) => !own.includes(value) && !isAbsolutePath(value));
    return values.map((value): Offer => ({ value, source: 'refusal', exchange }));
  });
}

/** Every value for a slot that fits its schema, best first. Call it within a budget. */
export function offersFor(slot: Slot, knowledge: Knowledge): Offer[] {
  const { operation, tree, schemas, words } = slot;
  const { folders, workingFolder, refusals, newName } = knowledge;
  const hazard = hazardOf(slot);
  const places = [...folders.map(({ path }) => path), ...(workingFolder ? [workingFolder] : [])];
  const from = (source: ArgumentSource, values: Json[], likely?: boolean): Offer[] =>
    values.map((value) => ({ value, source, likely }));
  const isSafe = ({ value }: Offer): boolean => (!hazard && !operation.mayWrite) || isHarmless(value, hazard, places);
  // An example of a path may be a real file, which a write must not be given.
  const isSafeExample = (offer: Offer): boolean => isSafe(offer) && !(hazard === 'path' && operation.mayWrite);
  const harm = (value: Json): number => Number(operation.mayWrite && wordsOf(String(value)).some(isDestructiveWord));

  const examples = from('schema', listedIn(slot, 'examples'), true).filter(
    (offer) => !operation.mayWrite || isSafeExample(offer),
  );
  const choices = from(
    'schema',
    listedIn(slot, 'enum').sort((a, b) => harm(a) - harm(b)),
    true,
  );
  const meant = from('meaning', meaningfulValues(slot, refusals.map(({ text }) => text).join('\n')));
  const pooled = poolOffers(slot, knowledge, meant.length > 0 ? CERTAIN : LIKELY);
  const isNew = isOfNewThing(
    slot,
    pooled.some(({ likely, seen }) => likely && seen?.created),
  );
  const paths = hazard === 'path' ? pathOffers(slot, knowledge, isNew) : [];
  const plain = operation.method === 'tools/call' ? [] : ['1'];
  const generated = from('generated', [
    ...plain,
    ...take(candidates(schemas, { tree, wanted: [], enclosing: [] }), 2),
  ]).filter(isSafeExample);
  const names = !isNew || hazard || meant.length > 0 ? [] : [newName, `${newName}b`, `${newName}c`];
  // A write is not given other people's text while ours will do.
  const isOwnText =
    operation.mayWrite && operation.effect !== 'read' && (isTextName(words) || words.at(-1) === 'title');
  const ordered = [
    ...from('schema', listedIn(slot, 'const', 'default'), true),
    ...examples,
    ...choices,
    ...names.map((value): Offer => ({ value, source: 'generated', likely: true, isNew })),
    ...(isSetting(slot)
      ? pooled.filter(({ likely, seen }) => likely && seen?.accepted && seen.name === slot.name)
      : []),
    ...paths.filter(({ likely }) => likely).slice(0, 1),
    ...(isOwnText ? [] : pooled.filter(({ likely }) => likely)),
    ...(isOwnText ? [] : refusalOffers(slot, knowledge).filter(isSafeExample)),
    ...from('description', examplesIn(slot.description)).filter(isSafeExample),
    ...meant,
    ...(isReference(slot) || refusals.length > 0 || isSearch(slot) ? [] : generated.slice(0, 1)),
    ...paths,
    ...(isOwnText ? [] : pooled.slice(0, 3)),
    ...generated,
    ...(isOwnText ? [] : pooled),
  ];
  const distinct = new Map<string, Offer>();
  for (const offer of ordered) {
    const value = offer.source === 'schema' ? offer.value : typed(slot, offer.value);
    const text = jsonText(value);
    if (!distinct.has(text) && schemas.every((schema) => quickCheck(tree, schema, value) !== false))
      distinct.set(text, { ...offer, value });
  }
  return [...distinct.values()];
}
