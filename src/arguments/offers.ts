import { join } from 'node:path';
import { type Json, jsonText, numberFrom, parseJson } from '../model/json.ts';
import type { ArgumentSource } from '../model/recording.ts';
import { candidates, take } from '../schema/candidates.ts';
import { quickCheck } from '../schema/quick-check.ts';
import type { Knowledge, Offer } from './knowledge.ts';
import { NEW_NAME, placesOf } from './knowledge.ts';
import { CERTAIN, LIKELY, type Match, matchesFor } from './match.ts';
import { hazardOf, meaningfulValues } from './meaning.ts';
import { isDestructiveWord } from './operation.ts';
import { foldersListed, isSetting, pathOffers, wantsFolder } from './paths.ts';
import { examplesIn } from './prose.ts';
import { isAbsolutePath, isHarmless } from './safety.ts';
import { hasType, isAboutOwnThing, isReference, isSearch, listedIn, type Slot } from './slots.ts';
import { isTextName, keyKind, topicOf, wordSet, wordsOf } from './words.ts';

const UNUSED_NUMBER = 2_147_483_646;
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

/** Whether a value from the pool may go into the slot. */
function mayUse(slot: Slot, knowledge: Knowledge): (match: Match) => boolean {
  const hazard = hazardOf(slot);
  const { mayWrite, effect } = slot.operation;
  const places = placesOf(knowledge);
  return ({ seen: { value, created }, score }) => {
    if (hazard === 'command') return created && typeof value !== 'string';
    if (hazard && score < LIKELY) return false;
    // A creator's reply may name the folder that it wrote in, so a path is ours only if it has our name.
    if (!mayWrite || (created && (hazard !== 'path' || String(value).includes(NEW_NAME)))) return true;
    if (!knowledge.disposable || !isHarmless(value, hazard, places)) return false;
    if (hazard !== 'path' || isSetting(slot) || effect === 'read') return true;
    return effect !== 'destroy' && value !== '.' && !places.includes(value as string);
  };
}

/** `least` is the score from which a value counts as likely. */
function poolOffers(slot: Slot, knowledge: Knowledge, least: number): Offer[] {
  const matches = matchesFor(slot, knowledge.pool).filter(mayUse(slot, knowledge));
  const isPath = hazardOf(slot) === 'path';
  const isFolder = isPath && wantsFolder(slot);
  const listed = isPath ? foldersListed(knowledge.pool) : undefined;
  return matches.flatMap(({ seen, score, column }): Offer[] => {
    const { value, source, exchange } = seen;
    const isFile = column.words.some((word) => word.startsWith('file')) || /[^/]\.\w{1,5}$/.test(String(value));
    const likely = score >= least && !knowledge.pool.isGone(seen) && (!isPath || isFile !== isFolder);
    const offer = { value, source, exchange, seen, likely };
    // A listing gives bare names, which some servers take only with their folder.
    const folder = (seen.accepted ? undefined : listed?.get(exchange)) ?? knowledge.folders[0]?.path;
    if (!isPath || !folder || isAbsolutePath(String(value)) || String(value).includes('..')) return [offer];
    return [{ ...offer, value: join(folder, String(value)), source: 'server' }, offer];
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

const from = (source: ArgumentSource, values: Json[], likely?: boolean): Offer[] =>
  values.map((value) => ({ value, source, likely }));

/** A write that the config permits works on a server with real records, and a small number or an example may name one. */
const mustMiss = (slot: Slot, { disposable }: Knowledge): boolean =>
  slot.operation.mayWrite && !disposable && isReference(slot);

/** Whether a value that the schema, a description or a refusal suggests may be sent. */
function isSafe(slot: Slot, knowledge: Knowledge): (offer: Offer) => boolean {
  const hazard = hazardOf(slot);
  const { mayWrite } = slot.operation;
  // A suggested path may be a real file, which a write must not be given.
  if (mayWrite && hazard === 'path') return () => false;
  return ({ value }) => (!hazard && !mayWrite) || isHarmless(value, hazard, placesOf(knowledge));
}

/** What the schema lists. For a write, a choice such as "delete" comes last. */
function schemaOffers(slot: Slot, maySuggest: (offer: Offer) => boolean): Offer[] {
  const { mayWrite } = slot.operation;
  const harm = (value: Json): number => Number(mayWrite && wordsOf(String(value)).some(isDestructiveWord));
  const choices = listedIn(slot, 'enum').sort((a, b) => harm(a) - harm(b));
  return [
    ...from('schema', listedIn(slot, 'const', 'default'), true),
    ...from('schema', listedIn(slot, 'examples'), true).filter((offer) => !mayWrite || maySuggest(offer)),
    ...from('schema', choices, true),
  ];
}

function generatedOffers(slot: Slot, knowledge: Knowledge): Offer[] {
  const { operation, schemas, tree } = slot;
  if (mustMiss(slot, knowledge) && hasType(slot, 'integer', 'number')) return from('generated', [UNUSED_NUMBER]);
  // The string of a prompt or a template is often read as a number.
  const numeral = operation.method === 'tools/call' ? [] : ['1'];
  const values = [...numeral, ...take(candidates(schemas, { tree, wanted: [], enclosing: [] }), 2)];
  return from('generated', values).filter(isSafe(slot, knowledge));
}

function inOrder(slot: Slot, knowledge: Knowledge): Offer[] {
  const { operation, words, name, description } = slot;
  const { refusals, newName } = knowledge;
  const hazard = hazardOf(slot);
  const maySuggest = mustMiss(slot, knowledge) ? () => false : isSafe(slot, knowledge);
  // A write is not given other people's text.
  const isOwnText = operation.effect !== 'read' && (isTextName(words) || words.at(-1) === 'title');
  const meant = from('meaning', meaningfulValues(slot, refusals.map(({ text }) => text).join('\n')));
  const pooled = isOwnText ? [] : poolOffers(slot, knowledge, meant.length > 0 ? CERTAIN : LIKELY);
  const likely = pooled.filter((offer) => offer.likely);
  const isNew = isOfNewThing(
    slot,
    likely.some(({ seen }) => seen?.created),
  );
  const newNames = !isNew || hazard || meant.length > 0 ? [] : [newName, `${newName}b`, `${newName}c`];
  const paths = hazard === 'path' ? pathOffers(slot, knowledge, isNew) : [];
  const generated = generatedOffers(slot, knowledge);
  const takesAnything = !isReference(slot) && !isSearch(slot) && refusals.length === 0;
  return [
    ...schemaOffers(slot, maySuggest),
    ...newNames.map((value): Offer => ({ value, source: 'generated', likely: true, isNew })),
    ...likely.filter(({ seen }) => isSetting(slot) && seen?.accepted && seen.name === name),
    ...paths.filter((offer) => offer.likely).slice(0, 1),
    ...likely,
    ...(isOwnText ? [] : refusalOffers(slot, knowledge).filter(maySuggest)),
    ...from('description', examplesIn(description)).filter(maySuggest),
    ...meant,
    ...(takesAnything ? generated.slice(0, 1) : []),
    ...paths,
    ...pooled.slice(0, 3),
    ...generated,
    ...pooled,
  ];
}

/** Every value for a slot that fits its schema, best first. Call it within a budget. */
export function offersFor(slot: Slot, knowledge: Knowledge): Offer[] {
  const distinct = new Map<string, Offer>();
  for (const offer of inOrder(slot, knowledge)) {
    const value = offer.source === 'schema' ? offer.value : typed(slot, offer.value);
    const text = jsonText(value);
    if (!distinct.has(text) && slot.schemas.every((schema) => quickCheck(slot.tree, schema, value) !== false))
      distinct.set(text, { ...offer, value });
  }
  return [...distinct.values()];
}
