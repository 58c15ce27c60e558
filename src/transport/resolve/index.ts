// Finds out what a file or a folder is, by trying the ways in which it may be a server.
import { join, resolve } from 'node:path';
import { TargetError, UsageError } from '../../model/errors.ts';
import { HttpConnections } from '../http/connections.ts';
import { endpointOf } from '../http/endpoint.ts';
import { openInProcess } from '../in-process/index.ts';
import { NoHandler } from '../in-process/module.ts';
import { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';
import { openStdio } from '../stdio/index.ts';
import type { Target, Transport } from '../types.ts';
import { advice, adviceOnLoading } from './advice.ts';
import { detect, type Found, freePort } from './detect.ts';
import { completed, isScript, packageWays, scriptWays } from './package.ts';
import { pythonProjectWays, pythonWays } from './python.ts';
import { isFile, type Program, statOf, type Way, word } from './ways.ts';

type PathTarget = Extract<Target, { kind: 'path' }>;

/** Projects that their own tool builds and runs. */
const BUILT = { 'go.mod': ['go', 'run', '.'], 'Cargo.toml': ['cargo', 'run', '--quiet'] };

const FACTORY_NOTE = "The target was taken to be a factory of servers, and served by its SDK's own HTTP handler.";
const HOST_FILES = ['mcp.json', '.mcp.json', '.vscode/mcp.json', '.cursor/mcp.json'];

function folderWays(cwd: string): Way[] {
  const built = Object.entries(BUILT)
    .filter(([manifest]) => isFile(join(cwd, manifest)))
    .map(([, command]) => ({ command, cwd, said: `the project that "${command.join(' ')}" runs` }));
  const ways = [...packageWays(cwd), ...pythonProjectWays(cwd), ...built];
  if (ways.length > 0) return ways;
  // These may list anyone's servers, so none is started unasked.
  const hostFiles = HOST_FILES.map((name) => join(cwd, name)).filter(isFile);
  return hostFiles.map((file) => ({ obstacle: `To test a server that it lists: mcp-conform run ${word(file)}` }));
}

function waysOf(path: string): Way[] {
  if (statOf(path)?.isDirectory()) return folderWays(path);
  const file = completed(path);
  if (!file) throw new UsageError(`${path} does not exist.`);
  if (isScript(file)) return scriptWays(file);
  if (file.endsWith('.py')) return pythonWays(file);
  const isExecutable = Number(statOf(file)?.mode) & 0o111 || file.endsWith('.exe');
  return isExecutable ? [{ command: [resolve(file)], said: `the program ${file}` }] : [];
}

async function overHttp(first: Found & { serves: 'http' }, start: () => Promise<Found>, { limits }: OpenOptions) {
  const reach = async (url: URL) => new HttpConnections(await endpointOf(url, undefined, true), limits);
  let [{ child }, connections] = [first, await reach(first.url)];
  const close = async (): Promise<void> => {
    connections.close();
    await child.stop();
  };
  const restart = async (): Promise<void> => {
    await child.stop();
    const again = await start();
    if (!again.serves) throw new TargetError(child.log.explain(`It ${again.failure}.`));
    child = again.child;
    if (again.serves !== 'http') throw new TargetError('It no longer serves HTTP.');
    connections.close();
    connections = await reach(again.url);
  };
  return {
    kind: 'http',
    connect: () => connections.connect(),
    log: () => child.log.text,
    restart,
    close,
  } satisfies Transport;
}

/** The transport to a program, or what came of starting it. */
async function openProgram(way: Program, target: PathTarget, log: LogTail, options: OpenOptions) {
  const { command, said, cwd } = way;
  const launch = { cwd, stopMs: target.stopMs, env: { ...way.env, ...target.env } };
  const offered = { ...launch, path: target.path, env: { PORT: String(await freePort()), ...launch.env } };
  const start = () => detect(command, offered, log, options);
  const found = await start();
  if (!found.serves) return found;
  const taken = (serves: string) => () => [`The target was taken to be ${said}, which serves ${serves}.`];
  if (found.serves === 'http') {
    const http: Target = { kind: 'http', url: found.url.href, start: command.join(' ') };
    return { ...(await overHttp(found, start, options)), target: http, notes: taken(`HTTP at ${found.url.pathname}`) };
  }
  // This process has been spoken to, and the cases need one that has not.
  found.child.endInput();
  await found.child.stop();
  const stdio: Target = { kind: 'stdio', command, ...launch };
  return { ...openStdio(stdio, options.limits), target: stdio, notes: taken('stdio') };
}

export async function openPath(target: PathTarget, options: OpenOptions): Promise<Transport> {
  const { file, ...given } = target;
  const ways = [...new Map(waysOf(file).map((way) => ['command' in way ? way.command.join(' ') : way, way])).values()];
  const hasStartScript = ways.some((way) => 'command' in way && way.command[0] === 'npm');
  const tried: string[] = [];
  let failed: Program | undefined;
  for (const way of ways) {
    if ('obstacle' in way) tried.push(way.obstacle);
    else if ('module' in way) {
      const inProcess: Target = { ...given, ...way, kind: 'in-process' };
      const notes = () => (way.factory ? [FACTORY_NOTE] : []);
      try {
        return { ...(await openInProcess(inProcess, options)), target: inProcess, notes };
      } catch (error) {
        if (!(error instanceof TargetError || error instanceof NoHandler)) throw error;
        if (way.factory) continue;
        // A package's module may be a command line that ends at once, while its start script serves.
        if (options.signal?.aborted) throw error;
        if (error instanceof TargetError && !hasStartScript)
          throw new TargetError([error.message, ...adviceOnLoading(error.message)].join('\n'));
        tried.push(error.message);
      }
    } else {
      // Once a program has crashed, running the same file in another way would only crash it again.
      if (failed && way.guess) continue;
      const log = new LogTail();
      const opened = await openProgram(way, target, log, options);
      if ('kind' in opened) return opened;
      tried.push(log.explain(`Tried ${way.said}: it ${opened.failure}.`));
      // It ran until the time was over or we were interrupted, and its failure says what to do.
      if (!opened.exit) throw new TargetError([`${file} gave no server.`, ...tried].join('\n'));
      if (opened.exit.code !== 0 && !way.guess) failed ??= way;
    }
  }
  if (ways.length === 0)
    tried.push('It is no script or program, and has no index file, package.json entry or Python server.');
  const message = [`${file} gave no server.`, ...tried, ...advice(failed, tried)].join('\n');
  throw failed ? new TargetError(message) : new UsageError(message);
}
