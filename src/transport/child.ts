import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../model/wire.ts';
import { type Address, isAlive, listenersOf } from './group.ts';
import { LogTail } from './log-tail.ts';
import type { Launch } from './types.ts';

const WINDOWS = process.platform === 'win32';
const DEFAULT_STOP_MS = 5_000;
const KILL_MS = 1_000;
const POLL_MS = 25;
/** How long output is still read after an exit, when a grandchild keeps the pipes open. */
const DRAIN_MS = 200;

export interface Exit {
  /** False if the command could not be spawned. */
  started: boolean;
  code: number | null;
  /** Completes "the process …". */
  description: string;
}

export interface ChildOptions extends Launch {
  /** Receives stderr. Several children may share one. */
  log?: LogTail;
  /** Without it, stdout goes to the log too. */
  onStdout?: (chunk: Buffer) => void;
  /** Opens a channel for messages to a child that is a Node program. */
  onMessage?: (message: unknown) => void;
}

export interface Child {
  readonly log: LogTail;
  /** Resolves once the process has ended and its output has been read. Never rejects. */
  readonly exited: Promise<Exit>;
  write(text: string): void;
  endInput(): void;
  /** Needs `onMessage`. A message to a child that has ended is dropped. */
  send(message: object): void;
  exitsWithin(ms: number): Promise<boolean>;
  /** Whether the process or one of its descendants still runs. */
  isAlive(): boolean;
  listeners(): Promise<Address[]>;
  /** Ends the process and its descendants: SIGTERM, then SIGKILL for those that outlast `stopMs`. */
  stop(): Promise<void>;
}

const groups = new Set<number>();
process.on('exit', () => {
  for (const pid of groups) signalGroup(pid, 'SIGKILL');
});

/** Runs a shell line, or a program with its arguments, in a process group that does not outlive this process. */
export function startChild(command: string | readonly string[], options: ChildOptions = {}): Child {
  const log = options.log ?? new LogTail();
  // Node would report this as a program that was not found.
  if (options.cwd && !existsSync(options.cwd))
    return neverStarted(log, new Error(`the folder ${options.cwd} does not exist`));
  let child: ChildProcessWithoutNullStreams;
  try {
    child = spawnGroup(command, options);
  } catch (error) {
    return neverStarted(log, error as Error);
  }
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) {
    const failure = new Promise<Error>((resolve) => child.on('error', resolve));
    return neverStarted(log, failure);
  }
  groups.add(pid);

  // A child that stops reading is reported by its exit or its silence, not by a broken pipe.
  stdin.on('error', () => {});
  stderr.setEncoding('utf8').on('data', (text: string) => log.write(text));
  if (options.onStdout) stdout.on('data', options.onStdout);
  else stdout.setEncoding('utf8').on('data', (text: string) => log.write(text));

  if (options.onMessage) child.on('message', options.onMessage);

  const pipesClosed = new Promise((resolve) => child.once('close', resolve));
  const ended = new Promise<Exit>((resolve) => {
    child.once('exit', (code, signal) => {
      resolve({ started: true, code, description: signal ? `was ended by ${signal}` : `exited with code ${code}` });
    });
  });
  const exited = ended.then(async (exit) => {
    await settlesWithin(pipesClosed, DRAIN_MS);
    return exit;
  });

  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    signalGroup(pid, 'SIGTERM');
    const stopMs = options.stopMs ?? DEFAULT_STOP_MS;
    const deadline = now() + stopMs;
    await settlesWithin(ended, stopMs);
    while (isAlive(pid) && now() < deadline) await sleep(POLL_MS);
    signalGroup(pid, 'SIGKILL');
    groups.delete(pid);
    await settlesWithin(exited, KILL_MS);
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
  };

  return {
    log,
    exited,
    write: (text) => void stdin.write(text),
    endInput: () => void stdin.end(),
    send: (message) => void child.send(message, () => {}),
    exitsWithin: (ms) => settlesWithin(ended, ms),
    isAlive: () => isAlive(pid),
    listeners: () => listenersOf(pid),
    stop: () => (stopping ??= stop()),
  };
}

function spawnGroup(
  command: string | readonly string[],
  { env, cwd, onMessage }: ChildOptions,
): ChildProcessWithoutNullStreams {
  const options = { env: { ...process.env, ...env }, cwd, detached: !WINDOWS, windowsHide: true };
  if (typeof command === 'string') return spawn(command, { ...options, shell: true });
  const [program = '', ...args] = command;
  // Launchers such as npx are batch files on Windows, and only the shell runs those.
  if (WINDOWS && !/\.exe$/i.test(program)) return spawnGroup(command.map(quoteForCmd).join(' '), { env, cwd });
  if (onMessage) {
    const channel: SpawnOptions = { stdio: ['pipe', 'pipe', 'pipe', 'ipc'], serialization: 'advanced' };
    return spawn(program, args, { ...options, ...channel }) as ChildProcessWithoutNullStreams;
  }
  return spawn(program, args, options);
}

function quoteForCmd(word: string): string {
  return /^[\w./\\:@-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`;
}

function neverStarted(log: LogTail, failure: Error | Promise<Error>): Child {
  const exited = Promise.resolve(failure).then((error: NodeJS.ErrnoException): Exit => {
    const causes: Record<string, string> = { ENOENT: 'was not found', EACCES: 'is not executable' };
    const cause = causes[error.code ?? ''];
    const description = `could not be started: ${cause ? `${error.path} ${cause}` : error.message}`;
    return { started: false, code: null, description };
  });
  return {
    log,
    exited,
    write() {},
    endInput() {},
    send() {},
    exitsWithin: async () => true,
    isAlive: () => false,
    listeners: async () => [],
    stop: async () => {},
  };
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (WINDOWS) spawnSync('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true });
    else process.kill(-pid, signal);
  } catch {
    // The group is already gone.
  }
}

function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    // Timers run before I/O, so after a busy spell let what has already happened be seen first.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    void promise.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
