import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative, resolve, sep } from 'node:path';
import { readText } from '../../yaml/files.ts';
import { isFile, statOf, upFrom, type Way, word } from './ways.ts';

const WINDOWS = process.platform === 'win32';
const PYTHON = WINDOWS ? 'Scripts/python.exe' : 'bin/python';
/** A client imports the SDK too, and must not be run. */
const MAKES_SERVER = /^\s*(from|import) (fast)?mcp\b.*\b(FastMCP|MCPServer|Server)\(/ms;
const SCRIPTS = /^\[(?:project|tool\.poetry)\.scripts\]([^[]*)/m;
const PROJECT_MARKS = ['pyproject.toml', 'requirements.txt', '.git'];

/** Serves a file that only defines its server, as the SDK's `mcp run` does. `names` is Python that gives its globals. */
const runDefined = (names: string): string =>
  [
    'import importlib, os, runpy, sys',
    'sys.argv.pop(0)',
    'sys.path.insert(0, os.path.dirname(sys.argv[0]))',
    `found = [v for v in ${names}.values() if {"FastMCP", "MCPServer"} & {c.__name__ for c in type(v).__mro__}]`,
    'found[-1].run() if found else sys.exit("It defines no MCPServer or FastMCP.")',
  ].join('; ');

const withPath = (...folders: string[]) => ({
  PYTHONPATH: [...folders.map((folder) => resolve(folder)), process.env.PYTHONPATH ?? []].flat().join(delimiter),
});

/** A folder further up, such as /tmp, may hold an environment that is someone else's. */
const isProject = (folder: string): boolean =>
  folder === process.cwd() || PROJECT_MARKS.some((name) => existsSync(join(folder, name)));

/** The Python of the project's nearest virtual environment, or else of the active one. */
function interpreterFor(folder: string): string {
  const nearby = upFrom(folder)
    .filter((each, index) => index === 0 || isProject(each))
    .flatMap((each) => ['.venv', 'venv', 'env'].map((name) => join(each, name)));
  const environments = [...nearby, process.env.VIRTUAL_ENV ?? []].flat();
  return environments.map((each) => join(each, PYTHON)).find(isFile) ?? (WINDOWS ? 'python' : 'python3');
}

export function pythonWays(path: string, cwd?: string): Way[] {
  const file = resolve(path);
  const python = interpreterFor(dirname(file));
  const said = `${relative('', file)} under ${isFile(python) ? relative('', python) : `${python}, for lack of a virtual environment`}`;
  const root = upFrom(dirname(file)).find((folder) => !isFile(join(folder, '__init__.py'))) as string;
  const source = readText(path);
  // A file inside a package can import its neighbours only when it is run as a module.
  const asModule =
    root !== dirname(file) &&
    new RegExp(`^\\s*(from \\.|(from|import) ${relative(root, file).split(/\W/)[0]}\\b)`, 'm').test(source);
  const name = relative(root, file).replace(/\.py$/, '').replaceAll(sep, '.');
  const defined = { cwd, guess: true, said: `the server that ${relative('', file)} defines` } as const;
  if (!asModule)
    return [
      { command: [python, file], cwd, said },
      { ...defined, command: [python, '-c', runDefined('runpy.run_path(sys.argv[0])'), file] },
    ];
  const env = withPath(root);
  return [
    { command: [python, '-m', name], cwd, env, said },
    { ...defined, command: [python, '-c', runDefined('vars(importlib.import_module(sys.argv[0]))'), name], env },
  ];
}

/** The script of `pyproject.toml` that is the only one, or is named for MCP: as it is installed, or else from the sources. */
function declaredWays(folder: string): Way[] {
  const manifest = join(folder, 'pyproject.toml');
  const table = isFile(manifest) ? SCRIPTS.exec(readText(manifest))?.[1] : undefined;
  const scripts = [...(table ?? '').matchAll(/^\s*["']?([\w.-]+)["']?\s*=\s*["']([\w.]+):([\w.]+)/gm)];
  const [, script, module, start] =
    (scripts.length === 1 ? scripts[0] : scripts.find(([, name]) => /mcp/i.test(`${name}`))) ?? [];
  if (!script) return [];
  const python = interpreterFor(folder);
  const installed = join(dirname(python), script + (WINDOWS ? '.exe' : ''));
  const way = { cwd: folder, said: `its script ${script}` };
  if (isFile(python) && isFile(installed)) return [{ ...way, command: [installed] }];
  const code = `import sys, importlib; sys.exit(importlib.import_module("${module}").${start}())`;
  return [{ ...way, command: [python, '-c', code], env: withPath(join(folder, 'src'), folder) }];
}

const entriesIn = (folder: string): string[] =>
  statOf(folder)?.isDirectory() ? readdirSync(folder).map((name) => join(folder, name)) : [];

const serverFilesIn = (folder: string): string[] =>
  entriesIn(folder).filter((file) => file.endsWith('.py') && isFile(file) && MAKES_SERVER.test(readText(file)));

/** The ways of a Python project: its script, or the file at its top that makes a server. */
export function pythonProjectWays(folder: string): Way[] {
  const files = serverFilesIn(folder);
  const file = files.length === 1 ? files[0] : files.find((each) => /^(server|main|app)\.py$/.test(basename(each)));
  const ways = [...declaredWays(folder), ...(file ? pythonWays(file, folder) : [])];
  if (ways.length > 0) return ways;
  // A file further down may be only a part of the server, so it is named and not started.
  const sources = join(folder, 'src');
  const packages = [folder, sources].flatMap(entriesIn).filter((each) => isFile(join(each, '__init__.py')));
  const deeper = [...new Set([sources, ...packages])].flatMap(serverFilesIn);
  return [...files, ...deeper].map((each) => ({
    obstacle: `To test ${basename(each)}: mcp-conform run ${word(each)}`,
  }));
}
