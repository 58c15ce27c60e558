import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, UsageError } from '../../model/errors.ts';
import { dig, entriesOf, type Json } from '../../model/json.ts';

const EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.mts', '.cts'];
const CONDITIONS = ['.', 'node', 'import', 'require', 'default'];

/** The file to load for a path to a module or a package folder. */
export function findEntry(path: string): string {
  const manifest = join(path, 'package.json');
  const declared = isFile(path) || !isFile(manifest) ? undefined : declaredEntry(manifest);
  const base = resolve(path, declared ?? '');
  const completed = [base, join(base, 'index')].flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
  const entry = [base, ...completed].find(isFile);
  if (entry) return entry;
  if (declared) throw new UsageError(`${manifest} names ${declared} as its entry, which does not exist. Is it built?`);
  if (!stat(path)) throw new UsageError(`${path} does not exist.`);
  throw new UsageError(`${path} has no index file, and no package.json with "exports" or "main".`);
}

function declaredEntry(manifest: string): string | undefined {
  try {
    const fields: Json = JSON.parse(new TextDecoder().decode(readFileSync(manifest)));
    return exportTarget(dig(fields, 'exports')) ?? exportTarget(dig(fields, 'main'));
  } catch (error) {
    throw new UsageError(`${manifest} cannot be read: ${messageOf(error)}`);
  }
}

function exportTarget(field: Json | undefined): string | undefined {
  if (typeof field === 'string') return field;
  const choices = Array.isArray(field)
    ? field
    : entriesOf(field).flatMap(([condition, value]) => (CONDITIONS.includes(condition) ? [value] : []));
  return choices.map(exportTarget).find((target) => target !== undefined);
}

function stat(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function isFile(path: string): boolean {
  return stat(path)?.isFile() ?? false;
}
