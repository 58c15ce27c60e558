import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { rendered } from '../report/samples.js';
import { scratch } from '../support/cli.js';

export const PHONE = { viewport: { width: 360, height: 740 } };

/** Opens a report from disk. `events` collects requests, dialogs, errors and policy violations. */
export async function openIn(browser, evidence, options) {
  const folder = scratch({ 'report.html': await rendered('html', evidence) });
  const url = pathToFileURL(join(folder, 'report.html')).href;
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const events = [];
  page.on('request', (request) => request.url() === url || events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  page.on('dialog', (dialog) => events.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  return { page, events, url };
}
