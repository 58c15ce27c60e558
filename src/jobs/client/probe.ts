import { isObject, type Json, jsonText, nestsDeeperThan, parseJson } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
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
}

export type ProbeRun = { log: LogTail } & (
  | { outputs: Output[] }
  /** `fault` completes "the probe …". `quit`: it ended by itself, and printed nothing but errors. */
  | { fault: string; quit?: boolean }
);

function outputOf(line: Json | undefined): Output | undefined {
  if (!isObject(line)) return undefined;
  // Typed languages print the unused member as null.
  const { result, error = null } = line;
  if (error === null) return result === undefined ? undefined : { result };
  if (result !== undefined && result !== null) return undefined;
  return { error: typeof error === 'string' ? error : jsonText(error) };
}

/** Runs a probe once, as the probe contract says, and reads what it printed. */
export async function runProbe(
  { command }: Probe,
  calls: Call[],
  { url, overrun }: ScriptedServer,
  { timeoutMs, limits, signal }: ProbeOptions,
): Promise<ProbeRun> {
  let cutShort: (fault: string) => void = () => {};
  const cut = new Promise<string>((resolve) => {
    cutShort = resolve;
  });
  const chunks: Buffer[] = [];
  let size = 0;
  const child = startChild(typeof command === 'string' ? `${command} ${url}` : [...command, url], {
    onStdout(chunk) {
      size += chunk.length;
      if (size > limits.responseBytes) cutShort(`printed more than ${limits.responseBytes} bytes`);
      else chunks.push(chunk);
    },
  });
  const { log } = child;
  const timer = setTimeout(cutShort, timeoutMs, `did not finish within ${timeoutMs} ms`);
  const interrupt = () => cutShort('was interrupted');
  signal?.addEventListener('abort', interrupt);
  child.write(`${jsonText({ calls: calls.map(({ method, params }) => ({ method, params })) })}\n`);
  child.endInput();
  const ending = await Promise.race([cut, overrun, child.exited]);
  clearTimeout(timer);
  signal?.removeEventListener('abort', interrupt);
  await child.stop();
  if (typeof ending === 'string') return { log, fault: ending };

  const lines = new TextDecoder().decode(Buffer.concat(chunks)).split('\n');
  const outputs: Output[] = [];
  for (const line of lines.filter((text) => text.trim())) {
    const value = parseJson(line);
    if (nestsDeeperThan(value, limits.nesting))
      return { log, fault: `printed a value that nests deeper than ${limits.nesting} levels` };
    const output = outputOf(value);
    if (!output) {
      log.write(`\n${line}`);
      return { log, fault: 'printed a line that is neither {"result": …} nor {"error": …}' };
    }
    outputs.push(output);
  }
  if (ending.code === 0 && outputs.length === calls.length) return { log, outputs };
  return {
    log,
    fault: ending.code === 0 ? `printed ${outputs.length} line(s) for ${calls.length} call(s)` : ending.description,
    quit: ending.code !== null && outputs.every((output) => 'error' in output),
  };
}
