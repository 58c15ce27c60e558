import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { inspect } from 'node:util';
import type { LogTail } from '../log-tail.ts';

const logs = new Set<LogTail>();
let release: (() => void) | undefined;

/** Sends console output and uncaught errors to `log`, until the returned function is called. */
export function contain(log: LogTail): () => void {
  logs.add(log);
  release ??= divert((text) => {
    for (const open of logs) open.write(text);
  });
  return () => {
    logs.delete(log);
    if (logs.size > 0) return;
    release?.();
    release = undefined;
  };
}

function divert(write: (text: string) => void): () => void {
  const sink = new Writable({
    write(chunk: Buffer, _encoding, done) {
      write(chunk.toString());
      done();
    },
  });
  let diverted = true;
  const original = { ...console };
  for (const [name, method] of Object.entries(new Console(sink))) {
    // A logger may keep the function it found, and must reach the real console once we are done.
    const forward = (...args: unknown[]): unknown => (diverted ? method : Reflect.get(original, name))(...args);
    Reflect.set(console, name, forward);
  }
  const onUncaught = (error: unknown): void => write(`Uncaught ${inspect(error)}\n`);
  process.on('uncaughtException', onUncaught).on('unhandledRejection', onUncaught);
  return () => {
    diverted = false;
    Object.assign(console, original);
    process.off('uncaughtException', onUncaught).off('unhandledRejection', onUncaught);
  };
}
