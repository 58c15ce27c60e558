import { pathToFileURL } from 'node:url';
import { messageOf, TargetError } from '../../model/errors.ts';
import type { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';

/** Loads a file, and returns the values that may be its default export, the likeliest first. */
export async function loadExports(file: string, log: LogTail, options: OpenOptions): Promise<unknown[]> {
  const { signal, startTimeoutMs } = options;
  let giveUp: (cause: string) => void = () => {};
  const abandoned = new Promise<never>((_resolve, reject) => {
    giveUp = (cause) => reject(new Error(cause));
  });
  const timer = setTimeout(giveUp, startTimeoutMs, `it was still loading after ${startTimeoutMs} ms`);
  const interrupt = (): void => giveUp('the run was interrupted');
  signal?.addEventListener('abort', interrupt);
  // A server that misses a setting often exits, and its exit code must not become ours.
  const { exit } = process;
  process.exit = (code) => {
    const cause = `it called process.exit(${code ?? ''})`;
    giveUp(cause);
    throw new Error(cause);
  };
  try {
    const loaded = (await Promise.race([importFile(file), abandoned])) as { default?: { default?: unknown } };
    // CommonJS compiled from a module nests its default export once more.
    return [loaded?.default, loaded?.default?.default, loaded];
  } catch (error) {
    throw new TargetError(log.explain(`${file} could not be loaded: ${messageOf(error).replace(/\.$/, '')}.`));
  } finally {
    process.exit = exit;
    clearTimeout(timer);
    signal?.removeEventListener('abort', interrupt);
  }
}

async function importFile(file: string): Promise<unknown> {
  const url = pathToFileURL(file).href;
  if (!/\.[cm]?tsx?$/i.test(file)) return import(url);
  const { createJiti } = await import('jiti');
  return createJiti(url).import(file);
}
