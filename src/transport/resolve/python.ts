import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative, resolve, sep } from 'node:path';
import { readText } from '../../yaml/files.ts';
import { isFile, upFrom, type Way } from './ways.ts';

const WINDOWS = process.platform === 'win32';
const PYTHON = WINDOWS ? 'Scripts/python.exe' : 'bin/python';
/** A client imports the SDK too, and must not be run. */
const MAKES_SERVER = /^\s*(from|import) (fast)?mcp\b.*\b(FastMCP|MCPServer|Server)\(/ms;
const PROJECT_MARKS = ['pyproject.toml', 'requirements.txt', '.git'];

/** Serves a file that only defines its server, as the SDK's `mcp run` does. */
const RUN_DEFINED = [
  'import os, runpy, sys',
  'sys.argv.pop(0)',
  'sys.path.insert(0, os.path.dirname(sys.argv[0]))',
  'found = [v for v in runpy.run_path(sys.argv[0]).values() if {"FastMCP", "MCPServer"} & {c.__name__ for c in type(v).__mro__}]',
  'found[-1].run() if found else sys.exit("It defines no MCPServer or FastMCP.")',
].join('; ');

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
  const env = { PYTHONPATH: [root, process.env.PYTHONPATH ?? []].flat().join(delimiter) };
  if (asModule) return [{ command: [python, '-m', name], cwd, env, said }];
  return [
    { command: [python, file], cwd, said },
    {
      command: [python, '-c', RUN_DEFINED, file],
      cwd,
      guess: true,
      said: `the server that ${relative('', file)} defines`,
    },
  ];
}

/** The ways of a Python project: its installed script, or the file at its top that makes a server. */
export function pythonProjectWays(folder: string): Way[] {
  const manifest = join(folder, 'pyproject.toml');
  const table = isFile(manifest) ? /^\[project\.scripts\]([^[]*)/m.exec(readText(manifest))?.[1] : undefined;
  const scripts = [...(table ?? '').matchAll(/^"?([\w.-]+)"?\s*=/gm)].map(([, name]) => name as string);
  const script = scripts.length === 1 ? scripts[0] : scripts.find((name) => /mcp/i.test(name));
  const installed = script && join(dirname(interpreterFor(folder)), script + (WINDOWS ? '.exe' : ''));
  const files = readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith('.py') && isFile(file) && MAKES_SERVER.test(readText(file)));
  const file = files.length === 1 ? files[0] : files.find((each) => /^(server|main|app)\.py$/.test(basename(each)));
  const ways: Way[] = file ? pythonWays(file, folder) : [];
  if (installed && isFile(installed))
    return [{ command: [resolve(installed)], cwd: folder, said: `its script ${script}` }, ...ways];
  if (file) return ways;
  if (script)
    return [{ obstacle: `The script ${script} of ${manifest} is not installed in a virtual environment there.` }];
  return files.map((each) => ({ obstacle: `To test ${basename(each)}: mcp-conform run ${each}` }));
}
