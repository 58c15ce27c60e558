import { createHash } from 'node:crypto';
import { closeSync, existsSync, lstatSync, mkdirSync, openSync, readSync, rmSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../model/errors.ts';
import { entriesOf, parseJson } from '../model/json.ts';
import { assertWritable, readGivenFile, readText, save, withFile } from './files.ts';

export const EVIDENCE_FILE = 'evidence.json';

/** The files of a run, each with what stands near its start in every version that wrote it. */
const RUN_FILES = new Map([
  [EVIDENCE_FILE, /"tool":\s*\{[^{}]*"name":\s*"mcp-conform"/],
  ['report.html', /<title>[^<]* · mcp-conform [\w-]+<\/title>/],
  ['junit.xml', /<testsuites name="mcp-conform"/],
  ['report.sarif', /"driver":\s*\{\s*"name":\s*"mcp-conform"/],
  ['report.md', /^## \S+ mcp-conform [\w-]+: /],
]);
const START_BYTES = 2 ** 16;

/** Lists the further files that a job added, with their digests, so that the next run knows which it may remove. */
const ADDED = '.mcp-conform-files';
const LOCK = '.mcp-conform-lock';
/** Writing a folder takes far less, so a lock this old was left by a process that was killed. */
const LOCK_MS = 10_000;

function startOf(file: string): string {
  return withFile(file, 'read', () => {
    const [bytes, descriptor] = [Buffer.alloc(START_BYTES), openSync(file, 'r')];
    try {
      return new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes)));
    } finally {
      closeSync(descriptor);
    }
  });
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

/** Whether the path is a run's evidence or one of its reports. */
export function isOurOutput(path: string): boolean {
  const mark = RUN_FILES.get(basename(path));
  return mark !== undefined && isFile(path) && mark.test(startOf(path));
}

/** Throws unless the file can be written, and is missing, empty, or bears the mark of one that we wrote. */
export function assertReplaceable(file: string, mark = RUN_FILES.get(basename(file))): void {
  assertWritable(file);
  if (!existsSync(file) || (isFile(file) && (statSync(file).size === 0 || mark?.test(startOf(file))))) return;
  throw new UsageError(
    `${file} was not written by mcp-conform, and would be replaced; move it, or choose another --out`,
  );
}

async function whileLocked<T>(folder: string, work: () => T): Promise<T> {
  const lock = join(folder, LOCK);
  const take = (): boolean => {
    mkdirSync(folder, { recursive: true });
    try {
      mkdirSync(lock);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
      if (since !== undefined && Math.abs(Date.now() - since) > LOCK_MS) rmSync(lock, { recursive: true, force: true });
      return false;
    }
  };
  while (!withFile(folder, 'written', take)) await sleep(20);
  try {
    return work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

/** A link stays, since the next write goes through it. What it leads to is emptied. */
function discard(file: string): void {
  if (lstatSync(file).isSymbolicLink()) save(file, '');
  else withFile(file, 'written', () => rmSync(file));
}

const isWithin = (folder: string, path: string): boolean => {
  const way = relative(folder, path);
  return !way.startsWith('..') && !isAbsolute(way);
};

/** Removes what jobs added to the folder, but for files that were edited since or that this run read. */
function discardAdded(folder: string, inputs: string[]): void {
  const list = join(folder, ADDED);
  if (!existsSync(list)) return;
  for (const [name, digest] of entriesOf(parseJson(readText(list)))) {
    const file = join(folder, name);
    const stays = !isWithin(folder, file) || inputs.some((input) => isWithin(input, file));
    if (!stays && isFile(file) && sha256(readGivenFile(file)) === digest) discard(file);
  }
  discard(list);
}

export interface RunFiles {
  /** The evidence and the reports, by file name. */
  files: Record<string, string | Iterable<string>>;
  /** A job's further files, by their path within the folder. */
  added?: Record<string, string>;
  /** Files and folders that the run read. */
  inputs?: string[];
}

/**
 * Makes the folder hold this run's files and no other run's. If one cannot be written, none is left. Returns the paths
 * of the added files that were not written, since a file that is not ours to replace has their name.
 */
export function writeRun(folder: string, { files, added = {}, inputs = [] }: RunFiles): Promise<string[]> {
  const clear = (): void => {
    for (const name of RUN_FILES.keys()) if (isOurOutput(join(folder, name))) discard(join(folder, name));
    discardAdded(folder, inputs);
  };
  return whileLocked(folder, () => {
    for (const name of Object.keys(files)) assertReplaceable(join(folder, name));
    clear();
    const taken = Object.keys(added).filter((name) => existsSync(join(folder, name)));
    const fresh = Object.entries(added).filter(([name]) => !taken.includes(name));
    const digests = Object.fromEntries(fresh.map(([name, text]) => [name, sha256(text)]));
    try {
      if (fresh.length > 0) save(join(folder, ADDED), JSON.stringify(digests));
      for (const [name, text] of [...fresh, ...Object.entries(files)]) save(join(folder, name), text);
    } catch (error) {
      clear();
      throw error;
    }
    return taken.map((name) => join(folder, name)).filter((file, at) => readText(file) !== added[taken[at] as string]);
  });
}

/** Adds reports of the evidence with this digest to a folder, and removes the reports of any other. */
export function addReports(folder: string, digest: string, files: Record<string, string>): Promise<void> {
  return whileLocked(folder, () => {
    for (const name of Object.keys(files)) assertReplaceable(join(folder, name));
    const others = [...RUN_FILES.keys()]
      .map((name) => join(folder, name))
      .filter((file) => isOurOutput(file) && !readGivenFile(file).includes(digest));
    if (others.includes(join(folder, EVIDENCE_FILE)))
      throw new UsageError(`${folder} holds the evidence of another run; choose another --out`);
    for (const file of others) discard(file);
    for (const [name, text] of Object.entries(files)) save(join(folder, name), text);
  });
}
