import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, UsageError } from '../model/errors.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of the path is a file, not a folder',
  ELOOP: 'it is a link that leads back to itself',
  ENAMETOOLONG: 'its name is too long',
  EPERM: 'permission is denied',
  EACCES: 'permission is denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'it would be larger than the system allows',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

/** Does something to a file, and turns a failure into an error that names the file and the cause. */
export function withFile<T>(file: string, verb: 'read' | 'written', act: () => T): T {
  try {
    return act();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new UsageError(`${file}: cannot be ${verb}: ${cause}`);
  }
}

/** Reads a file that the user named. */
export function readGivenFile(file: string, maxBytes = Number.POSITIVE_INFINITY): Buffer {
  return withFile(file, 'read', () => {
    // A pipe has no size until it is read.
    const bytes = statSync(file).size > maxBytes ? undefined : readFileSync(file);
    if (!bytes || bytes.length > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes} bytes`);
    return bytes;
  });
}

/** The text of a file's bytes, less any byte order mark. */
export const textOf = (file: string, bytes: Uint8Array): string =>
  withFile(file, 'read', () => new TextDecoder('utf-8', { fatal: true }).decode(bytes));

export const readText = (file: string, maxBytes?: number): string => textOf(file, readGivenFile(file, maxBytes));

/** Where a path leads through its links, even if no file is there yet. */
function destinationOf(file: string): string {
  if (statSync(file, { throwIfNoEntry: false })) return realpathSync(file);
  const isLink = lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? destinationOf(resolve(realpathSync(dirname(file)), readlinkSync(file))) : resolve(file);
}

function writePieces(file: string, pieces: Iterable<string>, mode: number | undefined): void {
  const descriptor = openSync(file, 'w', mode);
  try {
    for (const piece of pieces) writeFileSync(descriptor, piece);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Writes a file, and makes its folder if need be. A reader sees the old content or the new, never a part. A link stays
 * a link, and the mode stays. `isStillWanted` is asked at the last moment, and its answer is returned.
 */
function replace(file: string, text: string | Iterable<string>, isStillWanted = (): boolean => true): boolean {
  return withFile(file, 'written', () => {
    const destination = destinationOf(file);
    const old = statSync(destination, { throwIfNoEntry: false });
    if (old && !old.isFile()) throw new Error(old.isDirectory() ? CAUSES.EISDIR : 'it is not a regular file');
    const draft = join(dirname(destination), `.${basename(destination)}.${process.pid}.tmp`);
    mkdirSync(dirname(destination), { recursive: true });
    try {
      writePieces(draft, typeof text === 'string' ? [text] : text, old?.mode);
      if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
      if (old) chmodSync(draft, old.mode);
      if (!isStillWanted()) return false;
      renameSync(draft, destination);
      return true;
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** Writes a whole file, atomically. A long text may come in pieces. Returns the path. */
export function save(file: string, text: string | Iterable<string>): string {
  replace(file, text);
  return file;
}

/**
 * Changes a file's text as it is now; a missing file counts as empty. If someone saves the file meanwhile, `change` is
 * applied again to what they saved. A byte order mark stays. Returns whether anything changed.
 */
export function updateFile(file: string, change: (text: string) => string): boolean {
  const read = (): Buffer => (existsSync(file) ? readGivenFile(file) : Buffer.alloc(0));
  for (let attempt = 0; attempt < 5; attempt++) {
    const bytes = read();
    const text = textOf(file, bytes);
    const changed = change(text);
    if (changed === text) return false;
    const mark = bytes.toString('utf8', 0, 3) === '\ufeff' ? '\ufeff' : '';
    if (replace(file, mark + changed, () => read().equals(bytes))) return true;
  }
  throw new UsageError(`${file}: cannot be written: another program keeps changing it`);
}

/** Finds out whether a file and its folders could be written, and leaves nothing behind. */
export function assertWritable(file: string): void {
  withFile(file, 'written', () => {
    let folder = dirname(destinationOf(file));
    while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
    rmdirSync(mkdtempSync(join(folder, '.probe-')));
    if (!existsSync(file)) return;
    if (statSync(file).isDirectory()) throw new Error(CAUSES.EISDIR);
    accessSync(file, constants.W_OK);
  });
}
