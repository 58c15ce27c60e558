import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { ROOT } from '../support/cli.js';

/** The path of something that install.sh provides. */
export function installed(path) {
  const file = join(ROOT, '.cache/reports', path);
  if (!existsSync(file)) throw new Error(`${file} is missing: run test/browser/install.sh`);
  return file;
}

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file));
  if (!executablePath) throw new Error('put chromium on the PATH, or set CHROMIUM');
  const chromiumSandbox = process.getuid?.() !== 0;
  return chromium.launch({ executablePath, chromiumSandbox, args: ['--disable-gpu', '--disable-quic'] });
}
