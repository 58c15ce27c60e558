import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, UsageError } from '../model/errors.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of the path is a file, not a folder',
  EACCES: 'permission is denied',
  EROFS: 'the file system is read-only',
};

function causeOf(error: unknown): string {
  return CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}

/** Reads a file that the user named. */
export function readGivenFile(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UsageError(`${file}: cannot be read: ${causeOf(error)}`);
  }
}

/** A reader sees the old content or the new, never a part. */
export function writeAtomically(file: string, text: string): void {
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, text);
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Finds out whether a file and its folders could be created, and leaves nothing behind. */
export function assertWritable(file: string): void {
  let folder = dirname(resolve(file));
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  try {
    rmdirSync(mkdtempSync(join(folder, '.probe-')));
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error(CAUSES.EISDIR);
  } catch (error) {
    throw new UsageError(`${file}: cannot be written: ${causeOf(error)}`);
  }
}

/** Writes a file, and makes its folder if need be. Returns the path. */
export function save(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, text);
  return file;
}
