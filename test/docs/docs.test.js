import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, it } from 'vitest';
import { generatedFiles } from '../../scripts/generated.js';
import { verify } from '../../src/index.ts';
import { ROOT } from '../support/cli.js';
import { PAGES, textOf } from './pages.js';

const proseOf = (page) => textOf(page).replace(/^```.*?^```$/gms, '');
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
const anchorsOf = (page) => [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) => anchorOf(heading));

it('has generated files that match the source; "npm run generate" rewrites them', async () => {
  const stale = Object.entries(await generatedFiles()).filter(([path, text]) => textOf(path) !== text);
  expect(stale.map(([path]) => path)).toEqual([]);
});

it.each(PAGES)('%s links only to files and headings that exist', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const file = path ? posix.join(posix.dirname(page), path) : page;
    return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('lists every page in the README', () => {
  expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`](${page})`))).toEqual([]);
});

it('opens the sample evidence', async () => {
  expect(await verify(join(ROOT, 'reports/sample/evidence.json'))).toMatchObject({ ok: true, problems: [] });
});
