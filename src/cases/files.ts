import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../model/errors.ts';
import { withFile } from '../yaml/files.ts';
import { isOurOutput } from '../yaml/output.ts';

function isFolder(path: string): boolean {
  const stats = withFile(path, 'read', () => statSync(path, { throwIfNoEntry: false }));
  if (stats) return stats.isDirectory();
  const isLink = lstatSync(path, { throwIfNoEntry: false });
  throw new UsageError(`${path}: ${isLink ? 'this link leads nowhere' : 'there is no such file or folder'}`);
}

/** Follows links. `seen` holds the real folders so far, so that a loop ends. What a run wrote is passed over. */
function filesIn(folder: string, seen: Set<string>): string[] {
  const real = realpathSync(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  return withFile(folder, 'read', () => readdirSync(folder))
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);
      if (isFolder(path)) return filesIn(path, seen);
      return /\.(ya?ml|json)$/i.test(name) && !isOurOutput(path) ? [path] : [];
    })
    .sort();
}

/** The given files, and the YAML and JSON files in the given folders, each once. */
export function transcriptFiles(paths: string[]): string[] {
  const files = paths.flatMap((path) => {
    const found = isFolder(path) ? filesIn(path, new Set()) : [path];
    if (found.length === 0) throw new UsageError(`${path}: the folder holds no .yaml, .yml or .json file`);
    return found;
  });
  // A pipe, such as /dev/stdin, has no real path.
  return [...new Map(files.map((file) => [statSync(file).isFile() ? realpathSync(file) : file, file])).values()];
}
