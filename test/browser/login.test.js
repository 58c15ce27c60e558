import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { leaksIn } from '../oauth/chain.js';
import { AUTHORIZATION_URL, chainFor, outputsOf, SKIP, userWith } from '../oauth/support.js';
import { scratch } from '../support/cli.js';
import { launchChromium } from './tools.js';

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Opens the URL, presses a button of the consent page, and returns the text of the page that follows. */
async function choose(url, button) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole('button', { name: button }).click();
  await page.waitForURL(/\/callback\?/);
  const text = await page.textContent('body');
  await page.close();
  return text;
}

test('a person signs in, and a run then outlives several tokens and shows no credential', async () => {
  const chain = await chainFor({ asksPerson: true, seconds: 3, onRequest: () => sleep(60) });
  const user = userWith();
  const opener = join(scratch({ open: '#!/bin/sh\nprintf %s "$1" > "$0.part" && mv "$0.part" "$0.url"\n' }), 'open');
  chmodSync(opener, 0o755);
  const command = user.start(['login', chain.url, '--register'], { BROWSER: opener });
  const [printed] = await command.waitFor(AUTHORIZATION_URL);
  await vi.waitUntil(() => existsSync(`${opener}.url`), { timeout: 30_000 });
  expect(readFileSync(`${opener}.url`, 'utf8')).toBe(printed);
  expect(await choose(printed, 'Allow')).toContain('return to the terminal');
  const login = await command.done;
  expect(login.code, login.stderr).toBe(0);

  const reports = ['--verbose', '--format', 'html,junit,sarif,markdown'];
  const run = await user.run(['run', chain.url, '--concurrency', '4', ...SKIP, ...reports]);
  expect(run.code, run.stdout).toBe(0);
  expect(chain.grants('refresh_token').length).toBeGreaterThan(2);
  expect(leaksIn(chain, ...outputsOf(login), ...outputsOf(run))).toEqual([]);
});

test('a refused consent is named, and nothing is stored', async () => {
  const [chain, user] = [await chainFor({ asksPerson: true }), userWith()];
  const command = user.start(['login', chain.url, '--client-id', 'desktop', '--no-browser']);
  await choose((await command.waitFor(AUTHORIZATION_URL))[0], 'Deny');
  expect(await command.done).toMatchObject({ code: 3, stderr: expect.stringContaining('consent was refused') });
  expect(user.storedFiles).toThrow('ENOENT');
});

test('run --browser tests the codes of an issuer that needs a person', async () => {
  const chain = await chainFor({ asksPerson: true });
  const user = userWith({ oauth: { issuer: chain.issuer, clientId: 'desktop' } });
  const command = user.start(['run', chain.url, '--browser']);
  await choose((await command.waitFor(AUTHORIZATION_URL))[0], 'Allow');
  await choose((await command.waitFor(/code_challenge.*\n.*\n(http\S+)\n/))[1], 'Allow');
  const run = await command.done;
  expect(run.evidence.findings).toEqual([]);
  const rules = ['oauth.verifier-checked', 'oauth.code-single-use', 'oauth.redirect-exact', 'oauth.refresh-rotated'];
  expect(run.evidence.exercised).toEqual(expect.arrayContaining(rules));
  expect(leaksIn(chain, ...outputsOf(run))).toEqual([]);
});
