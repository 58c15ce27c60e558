import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';

/** The path of something that install.sh provides. */
export function installed(path) {
  const file = join(ROOT, '.cache/reports', path);
  if (!existsSync(file)) throw new Error(`${file} is missing: run test/browser/install.sh`);
  return file;
}
