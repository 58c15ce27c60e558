// Reads one server from the config file of a host, such as Claude Desktop, Claude Code, Cursor or VS Code.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { messageOf, UsageError } from '../model/errors.ts';
import { arrayOf, dig, entriesOf, isObject, type Json, readJson } from '../model/json.ts';
import { shellWord } from '../report/terminal/reproduce.ts';
import { readText } from '../yaml/files.ts';

export interface HostedServer {
  name: string;
  url?: string;
  headers: Record<string, string>;
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** The variables that were filled in, which may be secrets. */
  variables: Record<string, string>;
}

const LISTS = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['context_servers']];
const URL_KEYS = ['url', 'serverUrl', 'httpUrl'];
const VARIABLE = /\$\{(?:(env|input):)?([^}:]+)(?::-([^}]*))?\}/g;
const STRING = /"(?:[^"\\\n]|\\.)*"/.source;
const COMMENT = new RegExp(`(${STRING})|//.*|/\\*[^]*?\\*/`, 'g');
const LAST_COMMA = new RegExp(`(${STRING})|,(?=\\s*[}\\]])`, 'g');

export const isHostFile = (path: string): boolean => /\.json[c5]?$/i.test(path) && basename(path) !== 'package.json';

function readWithComments(file: string): Json {
  const blank = (text: string, string?: string) => string ?? text.replace(/[^\n]/g, ' ');
  const text = readText(file)
    .replace(/^\uFEFF/, '')
    .replace(COMMENT, blank)
    .replace(LAST_COMMA, blank);
  try {
    return readJson(text);
  } catch (error) {
    // The parser's own message may quote the file, and with it a secret.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `:${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UsageError(`${file}${line}: this is not valid JSON`);
  }
}

const isServer = (entry: Json): boolean => ['command', ...URL_KEYS].some((key) => dig(entry, key) !== undefined);

function serversIn(content: Json): [string, Json][] {
  const listed = LISTS.flatMap((path) => entriesOf(dig(content, ...path)));
  // A plugin's file holds nothing but its servers. Any other file may have a "url" that is no server's.
  const top = entriesOf(content);
  return listed.length === 0 && top.every(([, entry]) => isServer(entry)) ? top : listed;
}

/** Some hosts take a whole command line as `command`. A path may hold spaces too. */
function wordsOf(program: string, cwd: string): string[] {
  const words = [...program.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([all, one, other]) => one ?? other ?? all);
  const [first = ''] = words;
  const isLine = !existsSync(resolve(cwd, program)) && (basename(first) === first || existsSync(resolve(cwd, first)));
  return isLine ? words : [program];
}

const fromHome = (path: string): string => path.replace(/^~(?=\/)/, homedir);

function chosenIn(file: string, content: Json, wanted: string | undefined): [string, Json] {
  const servers = serversIn(content);
  if (servers.length === 0) throw new UsageError(`${file} lists no server under "mcpServers" or "servers"`);
  const chosen = servers.find(([name]) => (wanted === undefined ? servers.length === 1 : name === wanted));
  if (chosen) return chosen;
  const cause = wanted === undefined ? 'lists several servers' : `has no server named ${wanted}`;
  const commands = servers.map(([name]) => `  mcp-conform run ${shellWord(file)} --server ${shellWord(name)}`);
  throw new UsageError([`${file} ${cause}. Choose one:`, ...commands].join('\n'));
}

/** `given` is our config's `env`, which comes before the environment. Only the chosen server's variables need be set. */
export function readHostFile(file: string, wanted?: string, given: Record<string, string> = {}): HostedServer {
  const content = readWithComments(file);
  const [name, entry] = chosenIn(file, content, wanted);
  const fail = (cause: string): never => {
    throw new UsageError(`${file}, server ${name}: ${cause}`);
  };
  const folder = dirname(resolve(file));
  const root = /^\.(vscode|cursor|gemini|roo|zed)$/.test(basename(folder)) ? dirname(folder) : folder;
  const places = new Map(
    Object.entries({
      workspaceFolder: root,
      workspaceRoot: root,
      workspaceFolderBasename: basename(root),
      CLAUDE_PROJECT_DIR: root,
      CLAUDE_PLUGIN_ROOT: root,
      userHome: homedir(),
      pathSeparator: sep,
      '/': sep,
    }),
  );
  const environment = new Map(Object.entries({ ...process.env, ...given }));
  const variables: Record<string, string> = {};
  const fill = (whole: string, kind: string | undefined, id: string, fallback?: string): string => {
    // A host asks its user for an input. We read it from the environment: api-key from API_KEY.
    const variable = kind === 'input' ? id.toUpperCase().replace(/\W/g, '_') : id;
    const value = environment.get(variable);
    if (!kind && places.has(id)) return places.get(id) as string;
    if (value) variables[variable] = value;
    const input = kind === 'input' ? arrayOf(dig(content, 'inputs')).find((each) => dig(each, 'id') === id) : undefined;
    return String(
      value ||
        (fallback ?? dig(input, 'default') ?? value ?? fail(`set the environment variable ${variable}, for ${whole}`)),
    );
  };
  const text = (value: Json | undefined): string => String(value ?? '').replace(VARIABLE, fill);
  const field = (...keys: string[]) => text(keys.map((key) => dig(entry, key)).find(Boolean));
  const texts = (key: string) =>
    Object.fromEntries(
      entriesOf(dig(entry, key)).flatMap(([each, value]) => (value === null ? [] : [[each, text(value)]])),
    );

  const [url, program, envFile] = [field(...URL_KEYS), field('command'), field('envFile')];
  const args = dig(entry, 'args') ?? [];
  if (!isObject(entry) || !(url || program)) fail('it has neither "command" nor "url"');
  if (!Array.isArray(args) || Array.isArray(dig(entry, 'command'))) fail('"command" must be text, and "args" a list');
  if (field('type') === 'sse') fail('it uses the old HTTP+SSE transport, which is not tested');
  const fromFile = envFile ? (parseEnv(readText(resolve(root, envFile))) as Record<string, string>) : {};
  const cwd = resolve(root, fromHome(field('cwd')));
  // An argument may name a variable of the entry's own env, for the program to fill in.
  const argument = (value: Json): string =>
    String(value ?? '').replace(VARIABLE, (whole, kind, id, fallback) =>
      !kind && !environment.has(id) && dig(entry, 'env', id) !== undefined ? whole : fill(whole, kind, id, fallback),
    );
  return {
    name,
    url: program ? undefined : url,
    headers: texts('headers'),
    command: [...wordsOf(fromHome(program), cwd), ...arrayOf(args).map(argument)].map(fromHome),
    cwd,
    env: { ...fromFile, ...texts('env'), ...given },
    variables,
  };
}
