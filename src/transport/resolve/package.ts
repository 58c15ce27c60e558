import { basename, join, relative, resolve } from 'node:path';
import { messageOf, UsageError } from '../../model/errors.ts';
import { dig, entriesOf, type Json, readJson } from '../../model/json.ts';
import { readText } from '../../yaml/files.ts';
import { hostCommand, nodeCommand } from '../in-process/module.ts';
import { isFile, needsCompiling, STARTS_ITSELF, type Way, word } from './ways.ts';

const EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.mts', '.cts', '.tsx', '.jsx'];
const CONDITIONS = ['.', 'node', 'import', 'require', 'default'];
const EXPORTS_HANDLER = /\bexports\b|\bexport\s*(default\b|[*=]|\{[^}]*\b(default|fetch)\b|(\w+ ){1,2}fetch\b)/;
const USUAL_ENTRIES = ['index', 'server', 'src/index', 'src/server', 'src/main'];

export const isScript = (file: string): boolean => /\.([cm]?[jt]s|[jt]sx)$/i.test(file);

/** The file that a path means, as an import without an extension would find it. */
export function completed(path: string): string | undefined {
  const choices = [path, join(path, 'index')].flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
  return [path, ...choices].find(isFile);
}

function asProgram(file: string, cwd?: string): Way {
  const command = needsCompiling(file) ? hostCommand('main', file) : nodeCommand(resolve(file));
  return { command, cwd, said: `the program ${relative('', file)}` };
}

/** `declared` are the package's own ways to start, which come before its module is run as a program. */
export function scriptWays(file: string, cwd?: string, declared: Way[] = []): Way[] {
  const source = readText(file);
  const program = asProgram(file, cwd);
  if (!/\bexports?\b/.test(source)) return [...declared, program];
  const exported: Way[] = [
    { module: resolve(file), factory: true },
    {
      command: hostCommand('export', file),
      cwd,
      guess: true,
      said: `the server that ${relative('', file)} exports`,
    },
  ];
  // A module without a sign of serving may still hold a timer or a database open, and would then be waited for in vain.
  const onlyExports = !STARTS_ITSELF.test(source) && /McpServer|new Server\(/.test(source);
  // To import a program that has no handler would only start it once more, and the import may never end.
  const handler = STARTS_ITSELF.test(source) && !EXPORTS_HANDLER.test(source) ? [] : [{ module: resolve(file) }];
  return [...handler, ...declared, ...(onlyExports ? [...exported, program] : [program, ...exported])];
}

function manifestOf(file: string): Json {
  try {
    return isFile(file) ? readJson(readText(file).replace(/^\uFEFF/, '')) : {};
  } catch (error) {
    throw new UsageError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

function exportTarget(field: Json | undefined): string | undefined {
  if (typeof field === 'string') return field;
  const choices = Array.isArray(field)
    ? field
    : entriesOf(field).flatMap(([condition, value]) => (CONDITIONS.includes(condition) ? [value] : []));
  return choices.map(exportTarget).find((target) => target !== undefined);
}

/** Of several commands, only one that is named for MCP or for the package is run: the others may do anything. */
function binOf(manifest: Json): string | undefined {
  const field = dig(manifest, 'bin');
  const all = entriesOf(field);
  const named =
    all.find(([name]) => name === basename(String(dig(manifest, 'name')))) ?? all.find(([name]) => /mcp/i.test(name));
  return exportTarget(typeof field === 'string' ? field : (all.length === 1 ? all[0] : named)?.[1]);
}

/** The ways of a Node project: its handler, `bin`, start script, and module as a program or an exported server. */
export function packageWays(folder: string): Way[] {
  const file = join(folder, 'package.json');
  const manifest = manifestOf(file);
  const [main, bin] = [exportTarget(dig(manifest, 'exports')) ?? exportTarget(dig(manifest, 'main')), binOf(manifest)];
  const [mainFile, binFile] = [main, bin].map((path) => path && completed(resolve(folder, path)));
  const usual = USUAL_ENTRIES.map((name) => completed(join(folder, name))).find(Boolean);
  const sources = usual ? ` To test the sources: mcp-conform run ${word(usual)}` : '';
  const missing = (path: string): Way => ({
    obstacle: `${file} names ${path} as its entry, which does not exist. Is it built?${sources}`,
  });
  const declared: Way[] = [];
  if (bin) declared.push(binFile ? asProgram(binFile, folder) : missing(bin));
  if (dig(manifest, 'scripts', 'start'))
    declared.push({ command: ['npm', 'start', '--silent'], cwd: folder, said: 'its start script' });
  // "npm init" writes this entry whether or not there is such a file.
  if (main && !mainFile && main !== 'index.js') return [missing(main), ...declared];
  const entry = mainFile || (declared.length === 0 ? usual : completed(join(folder, 'index')));
  return entry ? scriptWays(entry, folder, declared) : declared;
}
