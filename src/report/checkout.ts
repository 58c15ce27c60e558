// Finds the line of the repository to which a finding belongs, since CI shows a finding on a file.
import { spawnSync } from 'node:child_process';
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Evidence, Finding } from '../model/evidence.ts';

export interface SourceLine {
  /** From the repository's root, with forward slashes. */
  file: string;
  line: number;
}

const MOST_FILES = 5000;
const LARGEST_FILE = 500_000;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|cs|rb|php|swift)$/;
const NOT_THE_SERVER =
  /(^|\/)(node_modules|vendor|dist|build|tests?|__tests__|\.[^/]*)\/|(^|\/)test_|[._](test|spec|d)\.\w+$/;
/** How the SDKs' users name a tool, prompt or resource. The surest way comes first. */
const DEFINITIONS = [
  /(?:tool|prompt|resource|template)\s*\(\s*(?:name\s*=\s*)?["'`]([^"'`\n]{1,200})/dgi,
  /(?:@[\w.]{0,60}|#\[)(?:tool|prompt|resource)\b[\s\S]{0,600}?\b(?:def|fn) (\w+)/dg,
  /\b(?:name|uri|uriTemplate)["']?\s*[:=]\s*["'`]([^"'`\n]{1,200})/dgi,
];
/** The files that can stand for the server as a whole, best first. */
const STAND_INS = ['mcp-conform.yaml', 'package.json', 'pyproject.toml', 'go.mod', 'Cargo.toml', 'README.md'];

const git = (cwd: string, ...words: string[]): string =>
  spawnSync('git', words, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 }).stdout ?? '';

/** A target's name is any text, which the system may refuse as a path. */
function sizeOf(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : undefined;
  } catch {
    return undefined;
  }
}

/** Where each name is defined. One that is defined in two files with equal certainty has no line. */
function definitionsIn(folder: string, files: string[]): Map<string, SourceLine | undefined> {
  const sources = files
    .filter((file) => SOURCE.test(file) && !NOT_THE_SERVER.test(file))
    .slice(0, MOST_FILES)
    .filter((file) => (sizeOf(join(folder, file)) ?? Infinity) <= LARGEST_FILE)
    .map((file) => ({ file, text: readFileSync(join(folder, file), 'utf8') }));
  const byCertainty = DEFINITIONS.map((pattern) => {
    const found = new Map<string, SourceLine | undefined>();
    for (const { file, text } of sources) {
      let [line, counted] = [1, 0];
      for (const match of text.matchAll(pattern)) {
        const [name, start] = [match[1] as string, match.indices?.[1]?.[0] as number];
        line += text.slice(counted, start).split('\n').length - 1;
        counted = start;
        if (!found.has(name)) found.set(name, { file, line });
        else if (found.get(name)?.file !== file) found.set(name, undefined);
      }
    }
    return [...found];
  });
  return new Map(byCertainty.reverse().flat());
}

/**
 * Gives the step of the user's case, else the definition of the finding's subject, else the top of a file that stands
 * for the server. It names only files that exist. `cwd` is where the run's paths start.
 */
export function locator({ target }: Evidence, cwd: string): (finding?: Finding) => SourceLine | undefined {
  const folder = realpathSync(cwd);
  const root = git(folder, 'rev-parse', '--show-toplevel').trim() || folder;
  const tracked = git(folder, 'ls-files', '-z').split('\0');
  const inRepository = (path: string | undefined, line = 1): SourceLine | undefined => {
    if (path === undefined || sizeOf(resolve(folder, path)) === undefined) return undefined;
    const steps = relative(root, resolve(folder, path));
    return isAbsolute(steps) || steps.startsWith(`..${sep}`) ? undefined : { file: steps.replaceAll(sep, '/'), line };
  };
  // A built file is not in git, so CI could not show it.
  const module = relative(folder, resolve(folder, target.name)).replaceAll(sep, '/');
  const isShown = tracked.length === 1 || tracked.includes(module);
  const standIn = [isShown ? module : undefined, ...STAND_INS, tracked[0]]
    .map((path) => inRepository(path))
    .find(Boolean);
  let definitions: Map<string, SourceLine | undefined> | undefined;
  return ({ place, subject } = {} as Finding) => {
    const [, file, line] = /^(.+):(\d+)$/.exec(place ?? '') ?? [];
    const step = inRepository(file, Number(line));
    if (step || subject === undefined) return step ?? standIn;
    definitions ??= definitionsIn(folder, tracked);
    const defined = definitions.get(subject);
    return inRepository(defined?.file, defined?.line) ?? standIn;
  };
}
