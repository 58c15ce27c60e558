import { isObject, type JsonObject, jsonText, nestsDeeperThan, parseJson } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
import { now } from '../../model/wire.ts';
import { startChild } from '../../transport/child.ts';
import type { LogTail } from '../../transport/log-tail.ts';
import type { Call, Output } from './observed.ts';
import type { ScriptedServer } from './scripted/server.ts';

export interface Probe {
  name: string;
  /** A shell line, or a program and its arguments. */
  command: string | string[];
}

export interface ProbeOptions {
  timeoutMs: number;
  limits: Limits;
  signal?: AbortSignal;
  /** From its first request on, the probe may take any time in all, but may not be silent for longer than this. */
  patienceMs?: number;
  /** Shortens each line as it is read. The limit on output then holds for one line. */
  shorten?: (line: string) => string;
}

/** What a probe reads: each call as JSON text, and any further members. */
export interface ProbeInput {
  calls: string[];
  further?: JsonObject;
}

export interface ProbeRun {
  log: LogTail;
  /** What it printed for each call, as far as it got. */
  lines: string[];
  /** How it broke its contract. Completes "the probe …". */
  fault?: string;
  /** It ended by itself, and printed nothing but errors. */
  quit?: boolean;
}

const WATCH_MS = 50;
const NEWLINE = 0x0a;

export const callText = ({ method, params }: Call): string => jsonText({ method, params });

export function outputOf(line: string): Output | undefined {
  const value = parseJson(line);
  if (!isObject(value)) return undefined;
  // Typed languages print the unused member as null.
  const { result, error = null } = value;
  if (error === null) return result === undefined ? undefined : { result };
  if (result !== undefined && result !== null) return undefined;
  return { error: typeof error === 'string' ? error : jsonText(error) };
}

export const outputsOf = (lines: string[]): Output[] => lines.flatMap((line) => outputOf(line) ?? []);

function flawOf(line: string, { nesting }: Limits): string | undefined {
  if (nestsDeeperThan(parseJson(line), nesting)) return `printed a value that nests deeper than ${nesting} levels`;
  return outputOf(line) ? undefined : 'printed a line that is neither {"result": …} nor {"error": …}';
}

/** Runs a probe once, as the probe contract says, and reads what it printed. */
export async function runProbe(
  { command }: Probe,
  { calls, further = {} }: ProbeInput,
  { url, overrun, heardAt }: ScriptedServer,
  { timeoutMs, patienceMs, limits, signal, shorten }: ProbeOptions,
): Promise<ProbeRun> {
  let cutShort: (fault: string) => void = () => {};
  const cut = new Promise<string>((resolve) => {
    cutShort = resolve;
  });
  const printed: string[] = [];
  const pieces: Buffer[] = [];
  let [size, printedAt] = [0, 0];
  const endLine = (): void => {
    const line = new TextDecoder().decode(Buffer.concat(pieces.splice(0)));
    if (!line.trim()) return;
    printed.push(shorten ? shorten(line) : line);
    if (printed.length > calls.length) return;
    printedAt = now();
    if (shorten) size = 0;
  };
  const child = startChild(typeof command === 'string' ? `${command} ${url}` : [...command, url], {
    onStdout(chunk) {
      size += chunk.length;
      if (size > limits.responseBytes) return cutShort(`printed more than ${limits.responseBytes} bytes`);
      let from = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
        pieces.push(chunk.subarray(from, end));
        endLine();
        from = end + 1;
      }
      pieces.push(chunk.subarray(from));
    },
  });
  const { log } = child;
  const startedAt = now();
  const watch = setInterval(() => {
    const heard = heardAt();
    if (patienceMs === undefined || heard === undefined) {
      if (now() - startedAt > timeoutMs) cutShort(`did not finish within ${timeoutMs} ms`);
    } else if (now() - Math.max(heard, printedAt) > patienceMs) cutShort(`was silent for ${patienceMs} ms`);
  }, WATCH_MS);
  const interrupt = () => cutShort('was interrupted');
  signal?.addEventListener('abort', interrupt);
  const members = Object.entries(further).map(([name, value]) => `,"${name}":${jsonText(value)}`);
  child.write(`{"calls":[${calls.join()}]${members.join('')}}\n`);
  child.endInput();
  const ending = await Promise.race([cut, overrun, child.exited]);
  clearInterval(watch);
  signal?.removeEventListener('abort', interrupt);
  await child.stop();
  if (typeof ending !== 'string') endLine();

  const flawed = printed.findIndex((line) => flawOf(line, limits));
  const lines = flawed < 0 ? printed : printed.slice(0, flawed);
  if (typeof ending === 'string') return { log, lines, fault: ending };
  if (flawed >= 0) {
    log.write(`\n${printed[flawed]}`);
    return { log, lines, fault: flawOf(printed[flawed] as string, limits) };
  }
  if (ending.code === 0 && lines.length === calls.length) return { log, lines };
  return {
    log,
    lines,
    fault: ending.code === 0 ? `printed ${lines.length} line(s) for ${calls.length} call(s)` : ending.description,
    quit: ending.code !== null && outputsOf(lines).every((output) => 'error' in output),
  };
}
