import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../model/errors.ts';

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesIn(path);
      return /\.(ya?ml|json)$/i.test(entry.name) ? [path] : [];
    })
    .sort();
}

/** The given files, and the YAML and JSON files in the given folders, each once. */
export function transcriptFiles(paths: string[]): string[] {
  const files = paths.flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new UsageError(`${path}: there is no such file or folder`);
    const found = stats.isDirectory() ? filesIn(path) : [path];
    if (found.length === 0) throw new UsageError(`${path}: the folder holds no .yaml, .yml or .json file`);
    return found;
  });
  return [...new Map(files.map((file) => [realpathSync(file), file])).values()];
}
