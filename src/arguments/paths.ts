import { join } from 'node:path';
import type { Folder, Knowledge, Offer } from './knowledge.ts';
import { usesUp } from './operation.ts';
import type { Pool } from './pool.ts';
import { pathsIn } from './prose.ts';
import { isAbsolutePath } from './safety.ts';
import type { Slot } from './slots.ts';
import { wordSet, wordsOf } from './words.ts';

const OWN_PLACES = wordSet('allowed root workspace working cwd sandbox repo repository project vault');
const FOLDERS = wordSet('dir directory folder cwd workdir root repo repository workspace tree');
/** An argument with one of these words says where to work, and is not itself changed. */
const SETTINGS = wordSet('repo repository root cwd workdir working workspace project');

const isFolderLike = (path: string): boolean => isAbsolutePath(path) && !/[^/\\]\.\w{1,5}$|^[/\\]$/.test(path);

export function foldersIn({ columns }: Pool): Folder[] {
  return columns
    .filter(({ context }) => context.some((word) => OWN_PLACES.has(word)))
    .flatMap(({ values }) => values)
    .filter(({ value, source }) => source === 'server' && typeof value === 'string' && isFolderLike(value))
    .map((seen) => ({ path: seen.value as string, source: 'server', exchange: seen.exchange }));
}

/** The folder that each call was given, by exchange. The bare names in its result lie in there. */
export function foldersListed({ columns }: Pool): Map<number, string> {
  const given = columns
    .filter(({ words }) => words.some((word) => word === 'path' || FOLDERS.has(word)))
    .flatMap(({ values }) => values)
    .filter(({ accepted, value }) => accepted && !/[^/\\]\.\w{1,5}$/.test(String(value)));
  return new Map(given.map(({ exchange, value }) => [exchange, String(value)]));
}

/** The folders in a refusal such as "… is outside the allowed directories: /srv/data". */
export function foldersNamedBy(refusal: string, exchange: number): Folder[] {
  const [, rest = ''] =
    /.*\b(?:allowed \w+(?!\w|: \S+ not in)|not in|within|inside|must be under)(.*)/i.exec(refusal) ?? [];
  return pathsIn(rest)
    .filter(isFolderLike)
    .map((path) => ({ path, source: 'refusal', exchange }));
}

/** Whether a path says where to work. That of `delete_project` does not: it is what the tool destroys. */
export function isSetting({ words, description, operation }: Slot): boolean {
  const clues = /^(path|dir|directory)$/.test(words.join(' ')) ? wordsOf(description).slice(0, 6) : words;
  const isSpared = !usesUp(operation) || !operation.topic.some((word) => SETTINGS.has(word) || FOLDERS.has(word));
  return isSpared && !clues.includes('file') && clues.some((word) => SETTINGS.has(word));
}

/** Whether a path argument wants a folder rather than a file, by its name, its description or its tool's name. */
export function wantsFolder({ words, description, operation }: Slot): boolean {
  for (const clue of [words, wordsOf(description), wordsOf(operation.name)]) {
    const word = clue.find((one) => FOLDERS.has(one) || one.startsWith('file'));
    // A tool that lists or searches files is told in which folder.
    if (word) return FOLDERS.has(word) || (clue !== words && clue.some((one) => /^(list|search|find)$/.test(one)));
  }
  return false;
}

const EXTENSIONS: Record<string, string> = {
  excel: 'xlsx',
  workbook: 'xlsx',
  word: 'docx',
  markdown: 'md',
  image: 'png',
};

/** The ending that a made-up file name should have. */
function extensionFor({ description, operation }: Slot, said: string): string {
  const text = `${said} ${description} ${operation.name.replaceAll('_', ' ')} ${operation.description.slice(0, 400)}`;
  const [, spelt] = /(?:^|[\s(*'"])\.(?!txt)([a-z]{2,4})\b/.exec(text) ?? [];
  const [, named = 'txt'] = /\b(excel|workbook|word(?= doc)|markdown|image|csv|json|yaml|pdf)\b/i.exec(text) ?? [];
  return `.${spelt ?? EXTENSIONS[named.toLowerCase()] ?? named.toLowerCase()}`;
}

/** Made-up paths, in the folders that the server named and in its working folder. */
export function pathOffers(
  slot: Slot,
  { folders, workingFolder, newName, refusals }: Knowledge,
  isNew: boolean,
): Offer[] {
  const { effect } = slot.operation;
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
  const mayBeWhole = effect === 'read' || isSetting(slot) || (effect === 'create' && !isFolder);
  const whole = mayBeWhole ? places('.', isFolder && !isNew) : [];
  const made = places(name, isNew).map((offer) => ({ ...offer, isNew: effect !== 'read' }));
  const [first, second] = isFolder ? [whole, made] : [made, whole];
  return [...first.slice(0, 2), ...second.slice(0, 1), ...first, ...second];
}
