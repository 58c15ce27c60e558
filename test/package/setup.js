import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { blocksOf } from '../docs/pages.js';
import { succeeding } from './shell.js';

/** Makes a folder with a fresh `clone`, in which the README's first command has run, and the tarball packed from it. */
export default async function setup({ provide }) {
  const home = mkdtempSync(join(tmpdir(), 'mcp-conform-package-'));
  const clone = join(home, 'clone');
  await succeeding('git clone --quiet "$SOURCE" clone', home, {
    SOURCE: fileURLToPath(new URL('../..', import.meta.url)),
  });
  provide('firstOutput', await succeeding(blocksOf('README.md', 'sh')[0].split('\n')[0], clone));
  await succeeding('npm pack --pack-destination ..', clone);
  provide('home', home);
  return () => rmSync(home, { recursive: true });
}
