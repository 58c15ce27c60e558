import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CLIENT_DOCUMENT, CLIENT_PEM, leaksIn, SECRET } from '../oauth/chain.js';
import { AUTHORIZATION_URL, chainFor, logIn, oauthFor, outputsOf, SKIP, userWith, visit } from '../oauth/support.js';

const REPORTS = ['--verbose', '--format', 'html,junit,sarif,markdown'];
const LISTING = ['--only', 'golden-list-tools'];
const told = ({ stdout, stderr }) => stdout + stderr;

describe('with client credentials', () => {
  test('a run of both eras outlives several tokens, passes, verifies, and shows no credential', async () => {
    const chain = await chainFor({ seconds: 3, onRequest: () => sleep(60) });
    const user = userWith({ oauth: oauthFor(chain, { register: true }) });
    const run = await user.run(['run', chain.url, '--era', 'all', '--concurrency', '4', ...SKIP, ...REPORTS]);
    expect(run.code, told(run)).toBe(0);
    const own = chain.grants('client_credentials').filter(({ params }) => params.resource === chain.url);
    expect(own.length).toBeGreaterThan(5);
    expect(leaksIn(chain, ...outputsOf(run))).toEqual([]);
    expect((await user.run(['verify', join(run.out, 'evidence.json')])).code).toBe(0);
  });

  test('init writes a config without the secret, with which fuzz and health get in', async () => {
    const chain = await chainFor({ seconds: 3 });
    const [user, env] = [userWith(), { MCP_CLIENT_SECRET: SECRET }];
    const init = await user.run(['init', chain.url, '--issuer', chain.issuer, '--client-id', 'ci'], env);
    expect(init.code, told(init)).toBe(0);
    const fuzz = await user.run(['fuzz', '--time', '3'], env);
    expect(fuzz.evidence.findings, told(fuzz)).toEqual([]);
    expect(fuzz.code, told(fuzz)).toBe(0);
    const health = await user.run(['health', chain.url, '--samples', '20', '--duration', '5s'], env);
    expect(health.code, told(health)).toBe(0);
    for (const { out } of [fuzz, health]) expect((await user.run(['verify', join(out, 'evidence.json')])).code).toBe(0);
    const config = readFileSync(join(user.cwd, 'mcp-conform.yaml'), 'utf8');
    expect(leaksIn(chain, config, ...[init, fuzz, health].flatMap(outputsOf))).toEqual([]);
  });

  test('a key file is found beside the config', async () => {
    const chain = await chainFor();
    const config = { oauth: { issuer: chain.issuer, clientId: 'keyed', privateKey: 'client.pem' } };
    const user = userWith(undefined, { 'ci/config.yaml': JSON.stringify(config), 'ci/client.pem': CLIENT_PEM });
    const run = await user.run(['run', chain.url, '--config', 'ci/config.yaml', ...LISTING]);
    expect(run.code, told(run)).toBe(0);
  });
});

describe('login', () => {
  test('registers a client only when told to, and uses it again', async () => {
    const [chain, user] = [await chainFor(), userWith()];
    const registrations = () => chain.requests.filter(({ path }) => path === '/reg');
    const unasked = await user.run(['login', chain.url]);
    expect(unasked).toMatchObject({ code: 2, stderr: expect.stringContaining('add --register') });
    expect(unasked.stdout).toContain(`Issuer:   ${chain.issuer}`);
    expect(registrations()).toEqual([]);
    expect((await logIn(user, chain, '--register')).code).toBe(0);
    expect((await logIn(user, chain)).code).toBe(0);
    expect(registrations()).toHaveLength(1);
  });

  test('at a terminal, registers a client only if the answer is yes', async () => {
    const [chain, user] = [await chainFor(), userWith()];
    const terminal = { NODE_OPTIONS: '--import=data:text/javascript,process.stdin.isTTY=true' };
    const answering = (input) => user.start(['login', chain.url], terminal, input);
    for (const input of ['', '\n', 'no\n'])
      expect(await answering(input).done).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/\[y\/N\].*add --register/s),
      });
    expect(chain.requests.filter(({ path }) => path === '/reg')).toEqual([]);
    const command = answering('Y\n');
    await visit((await command.waitFor(AUTHORIZATION_URL))[0]);
    expect((await command.done).code).toBe(0);
  });

  test('keeps its tokens private, for one URL, until they are forgotten', async () => {
    const sent = [];
    const chain = await chainFor({ onRequest: ({ headers }) => void sent.push(headers.get('authorization')) });
    const user = userWith();
    const login = await logIn(user, chain, '--client-id', CLIENT_DOCUMENT);
    expect(login.code, told(login)).toBe(0);
    const [file] = user.storedFiles();
    expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    expect((await user.run(['run', chain.url, ...LISTING])).code).toBe(0);
    sent.length = 0;
    expect((await user.run(['run', `${chain.url}?tenant=other`, ...LISTING])).code).toBe(3);
    expect((await user.run(['login', chain.url, '--forget'])).code).toBe(0);
    expect(user.storedFiles()).toEqual([]);
    expect((await user.run(['run', chain.url, ...LISTING])).code).toBe(3);
    expect(new Set(sent)).toEqual(new Set([null]));
  });

  test('a token that is long expired is refreshed, and serves to test the server', async () => {
    const [chain, user] = [await chainFor(), userWith()];
    await logIn(user, chain, '--client-id', 'desktop');
    const [file] = user.storedFiles();
    const stored = JSON.parse(readFileSync(file, 'utf8'));
    writeFileSync(file, JSON.stringify({ ...stored, issuedAt: 0, expiresAt: 1 }));
    chain.revoked.add(stored.accessToken);
    const run = await user.run(['run', chain.url, '--only', 'negative-expired-token']);
    expect(run.evidence.results, told(run)).toContainEqual({ name: 'negative-expired-token', outcome: 'passed' });
    expect(JSON.parse(readFileSync(file, 'utf8')).refreshToken).not.toBe(stored.refreshToken);
    expect(leaksIn(chain, ...outputsOf(run))).toEqual([]);

    writeFileSync(file, JSON.stringify({ ...stored, issuedAt: 0, expiresAt: 1 }));
    const spent = await user.run(['run', chain.url, ...LISTING]);
    expect(spent).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/invalid_grant.*run mcp-conform login again/),
    });
  });

  test('a damaged store is named before anything is sent, and signing in repairs it', async () => {
    let requests = 0;
    const [chain, user] = [await chainFor({ onRequest: () => void requests++ }), userWith()];
    await logIn(user, chain, '--client-id', 'desktop');
    const [file] = user.storedFiles();
    const whole = readFileSync(file, 'utf8');
    requests = 0;
    for (const [text, cause] of [
      [whole.slice(0, -20), 'it is not a JSON object'],
      [whole.replace('"accessToken"', '"other"'), 'its accessToken is missing'],
    ]) {
      writeFileSync(file, text);
      const run = await user.run(['run', chain.url]);
      expect([run.code, requests]).toEqual([2, 0]);
      expect(run.stderr).toContain(`${file}: the stored sign-in is damaged: ${cause}`);
      expect(leaksIn(chain, told(run))).toEqual([]);
    }
    await logIn(user, chain, '--client-id', 'desktop');
    expect((await user.run(['run', chain.url, ...LISTING])).code).toBe(0);
  });

  test("does not take the config's secret to another issuer", async () => {
    const [chain, configured] = [await chainFor(), await chainFor()];
    const user = userWith({ oauth: oauthFor(configured, { clientId: 'desktop' }) });
    expect((await logIn(user, chain, '--issuer', chain.issuer, '--client-id', 'desktop')).code).toBe(0);
    const [{ params, headers }] = chain.grants('authorization_code');
    expect([params.client_secret, headers.authorization, configured.requests]).toEqual([undefined, undefined, []]);
  });
});
