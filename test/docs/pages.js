import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));

export const PAGES = ['README.md', ...docs.map((name) => `docs/${name}`)];
export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

/** The contents of a page's fenced blocks in one language. */
export function blocksOf(page, language) {
  const fences = [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)];
  return fences.filter((fence) => fence[1] === language).map((fence) => fence[2]);
}
