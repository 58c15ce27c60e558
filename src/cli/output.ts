import { type ColorSupportLevel, supportsColor } from 'chalk';
import { counted, inert } from '../report/terminal/text.ts';

const writeOut = process.stdout.write.bind(process.stdout);
const writeError = process.stderr.write.bind(process.stderr);
const CLEAR_LINE = '\r\x1b[K';
const PROGRESS_INTERVAL_MS = 80;

let progressShownAt = 0;

export function colourLevel(): ColorSupportLevel {
  return supportsColor && !process.env.NO_COLOR ? supportsColor.level : 0;
}

function clearProgress(): void {
  if (progressShownAt) writeError(CLEAR_LINE);
  progressShownAt = 0;
}

/** For text that is already inert. */
export function print(text: string): void {
  clearProgress();
  writeOut(text);
}

export function printLines(...lines: string[]): void {
  print(lines.map((line) => `${inert(line)}\n`).join(''));
}

export function complain(text: string): void {
  clearProgress();
  writeError(`${text.trimEnd().split(/\r?\n/).map(inert).join('\n')}\n`);
}

/** Shows a count only: nothing has been redacted yet. */
export function showProgress({ exchanges }: { exchanges: number }): void {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb' || Date.now() - progressShownAt < PROGRESS_INTERVAL_MS)
    return;
  progressShownAt = Date.now();
  writeError(`${CLEAR_LINE}Testing: ${counted(exchanges, 'exchange')}…`);
}

export async function flush(): Promise<void> {
  clearProgress();
  await Promise.all([writeOut, writeError].map((write) => new Promise((done) => write('', done))));
}
