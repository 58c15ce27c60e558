import { fileURLToPath } from 'node:url';

/** A file of this package. This module lies one folder deep both in src/ and, bundled, in dist/. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
