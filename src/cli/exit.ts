import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { LONGEST_WAIT_MS } from '../model/limits.ts';
import { complain, flush } from './output.ts';

export const Exit = { pass: 0, fail: 1, usage: 2, inconclusive: 3 } as const;

/** How long an interrupted command has to write what it has, besides the time that its target has to stop. */
const GRACE_MS = 10_000;

const exitNow = process.exit.bind(process);
let graceMs = GRACE_MS;
let chosen: number | undefined;
let interrupted: AbortController | undefined;

export function setExitCode(code: number): number {
  chosen = code;
  return code;
}

/** Fires on Ctrl-C, SIGTERM or SIGHUP. From the first call on, these no longer end the process by themselves. */
export function interruption(stopMs = 0): AbortSignal {
  graceMs = Math.max(graceMs, Math.min(GRACE_MS + stopMs, LONGEST_WAIT_MS));
  if (interrupted) return interrupted.signal;
  const controller = new AbortController();
  interrupted = controller;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // A repeated signal changes nothing: npm forwards the Ctrl-C that the terminal has already sent.
    process.on(name, () => {
      controller.abort(new Error(`interrupted by ${name}`));
      setTimeout(() => leave(Exit.inconclusive), graceMs);
    });
  }
  return controller.signal;
}

export async function untilInterrupted(): Promise<void> {
  const signal = interruption();
  if (!signal.aborted) await once(signal, 'abort');
}

function endedEarly(): void {
  process.exitCode = Exit.inconclusive;
  writeSync(2, 'mcp-conform: the process ended before there was a verdict\n');
}

/** A fault of ours, or output that could not be written, must not look like a verdict. */
export function guardProcess(describe: (fault: unknown) => string): void {
  process.on('exit', endedEarly);
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code !== 'EPIPE' && code !== 'EIO') setExitCode(Exit.inconclusive);
    });
  }
  process.on('uncaughtException', (fault) => {
    // A late fault changes no verdict.
    if (chosen !== undefined) return;
    complain(describe(fault));
    leave(Exit.inconclusive);
  });
}

/** Exits once the output is written, whatever timers or sockets are left. */
export async function leave(code?: number): Promise<never> {
  await flush();
  process.off('exit', endedEarly);
  return exitNow(code ?? chosen ?? Exit.pass);
}
