import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { UsageError } from '../../../model/errors.ts';
import { now, type Trip } from '../../../model/wire.ts';
import { readTrip } from '../../../protocol/view.ts';
import { LineSplitter } from '../../../transport/stdio/lines.ts';
import { Router } from '../../../transport/stdio/router.ts';
import type { Underway } from './recorder.ts';

export interface StdioRelay {
  command: string[];
  /** The host's side. */
  input: Readable;
  output: Writable;
  maxBytes: number;
  signal: AbortSignal;
  receive(call: Underway): void;
  warn(text: string): void;
}

type Call = Underway & { finish(end: Trip['end']): void };

function callOf(body: string): Call {
  const trip: Trip = {
    request: { method: 'POST', headers: [], body },
    response: { headers: [], body: '', events: [] },
    end: 'interrupted',
    sentAt: now(),
    endedAt: now(),
  };
  let settle = (): void => {};
  const done = new Promise<void>((resolve) => {
    settle = resolve;
  });
  const finish = (end: Trip['end']): void => {
    Object.assign(trip, { end, endedAt: now() });
    call.open = false;
    settle();
  };
  const call = { trip, open: true, done, finish };
  return call;
}

/** Runs a stdio server for a host, and passes every byte on as it comes. Resolves to the server's exit code. */
export async function relayStdio({
  command,
  input,
  output,
  maxBytes,
  signal,
  receive,
  warn,
}: StdioRelay): Promise<number> {
  const [program = '', ...words] = command;
  const child = spawn(program, words, { stdio: ['pipe', 'pipe', 'inherit'], shell: process.platform === 'win32' });
  await once(child, 'spawn').catch(({ code, message }) => {
    throw new UsageError(`${program} could not be started: ${code === 'ENOENT' ? 'it was not found' : message}`);
  });
  const router = new Router<Call>();
  const listen = (stream: Readable, onLine: (text: string) => void): void => {
    const tooLong = () => warn('A line was not recorded: it is longer than limits.responseBytes');
    const lines = new LineSplitter(maxBytes, (line) => line.toString().trim() && onLine(line.toString()), tooLong);
    stream.on('data', (chunk: Buffer) => lines.push(chunk));
  };
  listen(input, (line) => {
    const call = callOf(line);
    router.add(call, line);
    receive(call);
    if (['notification', 'response'].includes(readTrip(call.trip).sent)) call.finish('complete');
  });
  listen(child.stdout, (data) => {
    const { call, answers } = router.route(data);
    call?.trip.response?.events?.push({ at: now(), data });
    if (answers && call?.open) call.finish('complete');
  });
  // A server that has exited is reported by its exit code, and not by a broken pipe.
  input.pipe(child.stdin.on('error', () => {}));
  child.stdout.pipe(output, { end: false });
  signal.addEventListener('abort', () => child.kill());
  // A grandchild may keep the pipe open for ever.
  child.once('exit', () => setTimeout(() => child.stdout.destroy(), 200).unref());
  const [code] = await once(child, 'close');
  for (const call of router.openCalls()) call.finish('held-open');
  return code ?? Number(!signal.aborted);
}
