import { spawn } from 'node:child_process';
import { complain } from './output.ts';

const OPENERS: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };

export function showUrl(url: URL): void {
  complain(`Sign in at this URL:\n${url.href}`);
}

/** The URL is printed too, so a machine without a browser is no error. No shell reads it. */
export function browse(url: URL): void {
  showUrl(url);
  const { BROWSER } = process.env;
  const [program = 'xdg-open', ...words] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(program, [...words, url.href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
