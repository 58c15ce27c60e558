import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch, startCli } from '../support/cli.js';
import { CLIENT, startChain } from './chain.js';

/** The SDK itself fails this case, as docs/interop.md says. */
export const SKIP = ['--skip', 'negative-param-raw-bytes'];

/** A chain that lasts as long as the test. */
export async function chainFor(options) {
  const chain = await startChain(options);
  onTestFinished(chain.close);
  return chain;
}

export const oauthFor = ({ issuer }, more) => ({ issuer, ...CLIENT, ...more });

/** A user with a project, its `config` if there is one, and a home of their own. */
export function userWith(config, files) {
  const cwd = scratch({ ...(config && { 'mcp-conform.yaml': JSON.stringify(config) }), ...files });
  const state = scratch();
  const start = (args, env, input = '') =>
    startCli(args, { cwd, input, env: { XDG_STATE_HOME: state, BROWSER: 'true', ...env } });
  const logins = join(state, 'mcp-conform/logins');
  return {
    cwd,
    start,
    run: (args, env) => start(args, env).done,
    storedFiles: () => readdirSync(logins).map((name) => join(logins, name)),
  };
}

/** All that a command printed and wrote. */
export function outputsOf({ stdout, stderr, out }) {
  const files = out ? readdirSync(out, { recursive: true, withFileTypes: true }).filter((one) => one.isFile()) : [];
  return [stdout, stderr, ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))];
}

export const AUTHORIZATION_URL = /^http\S+code_challenge\S+(?=\n)/m;

/** Follows redirects as a browser does, at an issuer that consents by itself. */
export async function visit(start) {
  const cookies = [];
  for (let url = start; url; ) {
    const { headers } = await fetch(url, { redirect: 'manual', headers: { cookie: cookies.join('; ') } });
    cookies.unshift(...headers.getSetCookie().map((line) => line.split(';')[0]));
    url = headers.has('location') && new URL(headers.get('location'), url);
  }
}

export async function logIn(user, chain, ...flags) {
  const command = user.start(['login', chain.url, ...flags]);
  await visit((await command.waitFor(AUTHORIZATION_URL))[0]);
  return command.done;
}
