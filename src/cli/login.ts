import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { settingsOf, targetOf } from '../config/resolve.ts';
import { addExamples, repeated } from '../jobs/flags.ts';
import { UsageError } from '../model/errors.ts';
import type { Header } from '../model/wire.ts';
import { type Ask, credentialsIn, sendTo, wireRequest } from '../oauth/http.ts';
import { logIn } from '../oauth/login.ts';
import { type OAuthSettings, settingsMistake } from '../oauth/settings.ts';
import { forgetLogin, type Login, loginFile, readLogin, saveLogin } from '../oauth/store.ts';
import { isSameIssuer, isSecure } from '../protocol/oauth.ts';
import { httpUrl } from '../protocol/url.ts';
import { compose } from '../replay/compose.ts';
import { DEFAULT_TIMEOUT_MS } from '../replay/options.ts';
import { inert } from '../report/terminal/text.ts';
import { browse, showUrl } from './browser.ts';
import { type Chosen, chooseFrom } from './choose.ts';
import { interruption } from './exit.ts';
import { redactMessage } from './faults.ts';
import type { Flags } from './flags.ts';
import { printLines } from './output.ts';

type Given = Partial<Pick<OAuthSettings, 'issuer' | 'clientId' | 'scope' | 'resource' | 'redirectUri' | 'register'>>;
type LoginFlags = Pick<Flags, 'config' | 'header' | 'ca' | 'cert' | 'key'> &
  Given & { browser: boolean; forget?: true };

/** The config's client belongs to the config's issuer, and its secret to that client. */
function merged(configured: OAuthSettings | undefined, given: Given): Partial<OAuthSettings> {
  if (!configured || (given.issuer && !isSameIssuer(given.issuer, configured.issuer))) return given;
  const isOther = given.register || (given.clientId ?? configured.clientId) !== configured.clientId;
  const noClient = { clientId: undefined, clientSecret: undefined, privateKey: undefined };
  return { ...configured, ...(isOther && noClient), ...given };
}

/** Signing in again is the way to repair a damaged store. */
function earlierLogin(endpoint: URL): Login | undefined {
  try {
    return readLogin(endpoint);
  } catch {
    return undefined;
  }
}

async function mayRegister(issuer: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const lines = createInterface({ input: process.stdin, signal: interruption() });
  process.stderr.write(`Register mcp-conform as a client at ${inert(issuer)}? [y/N] `);
  // The end of input, like an interruption, means no.
  for await (const answer of lines) {
    lines.close();
    return /^y(es)?$/i.test(answer.trim());
  }
  process.stderr.write('\n');
  return false;
}

/** The user's headers and TLS settings are for the endpoint's origin alone. */
function askerFor(endpoint: URL, { choices, headers, secrets }: Chosen): Ask {
  const target = targetOf({ ...choices, start: undefined });
  const own = headers.filter(([name]) => !/^authorization$/i.test(name));
  const options = { timeoutMs: choices.timeout ?? DEFAULT_TIMEOUT_MS, limits: settingsOf(choices).limits };
  return async (_, url, request) => {
    const isTarget = url.origin === endpoint.origin && target.kind === 'http';
    const tls = isTarget ? target.tls : undefined;
    const trip = await sendTo(url, wireRequest(url, request, isTarget ? own : []), {
      ...options,
      tls,
      signal: interruption(),
    });
    secrets.values.push(...credentialsIn(trip, url));
    return trip;
  };
}

async function signIn(endpoint: URL, chosen: Chosen, given: Given, opens: boolean): Promise<void> {
  if (!isSecure(endpoint)) throw new UsageError('a token is sent over plain HTTP on loopback only: use https://');
  const settings = merged(chosen.config.facts.oauth, given);
  const [, mistake] = settingsMistake(settings) ?? [];
  if (mistake) throw new UsageError(mistake);
  const ask = askerFor(endpoint, chosen);
  const knock = (headers: Header[]) => {
    const context = { era: 'modern', http: true, id: 1, capabilities: {}, inputSchemaOf: () => undefined } as const;
    return ask('', endpoint, compose({ request: { method: 'server/discover' } }, { ...context, headers }));
  };
  const login = await logIn({
    endpoint,
    settings,
    earlier: earlierLogin(endpoint),
    ask,
    knock,
    say: (line) => printLines(redactMessage(line)),
    mayRegister,
    browse: opens ? browse : showUrl,
    signal: interruption(),
  });
  printLines(`Signed in. Runs against this URL now use ${saveLogin(endpoint, login)}`);
}

export function define(command: Command): void {
  command
    .description('Sign in to a server through a browser, and keep the tokens for later runs against it.')
    .argument('[url]', "the server's endpoint (default: the config's target)")
    .option('--issuer <url>', 'the authorization server (default: the first that the server names)')
    .option('--client-id <id>', 'a client that the issuer knows, or the URL of a client ID metadata document')
    .option('--register', 'register a client at the issuer, without asking')
    .option('--redirect-uri <url>', "the client's loopback redirect URI (default: /callback on a free port)")
    .option('--scope <scopes>', 'what to ask for (default: what the server names)')
    .option('--resource <uri>', "the resource to ask for, where that is not the server's URL")
    .option('--no-browser', 'only print the URL')
    .option('--forget', 'remove the stored tokens, and send nothing')
    .option('-H, --header <header>', '"Name: value", sent to the server\'s origin; repeatable', repeated)
    .option('--ca <file>', 'trust this certificate authority alone for the server (PEM)')
    .option('--cert <file>', 'a client certificate (PEM)')
    .option('--key <file>', 'its private key (PEM)')
    .option('--config <file>', 'the config (default: mcp-conform.yaml)')
    .action(async (url: string | undefined, flags: LoginFlags) => {
      const { config, header, ca, cert, key, browser, forget, ...given } = flags;
      const chosen = await chooseFrom({ config, header, ca, cert, key }, url === undefined ? [] : [url]);
      if (!chosen.choices.target) throw new UsageError("login needs the server's URL");
      const endpoint = httpUrl(chosen.choices.target);
      if (!forget) return signIn(endpoint, chosen, given, browser);
      printLines(forgetLogin(endpoint) ? `Removed ${loginFile(endpoint)}` : 'No sign-in is stored for this URL.');
    });
  addExamples(
    command,
    'login https://mcp.example.com/mcp --register',
    'login https://mcp.example.com/mcp --client-id my-client --redirect-uri http://127.0.0.1:8976/callback',
    'login https://mcp.example.com/mcp --forget',
  );
}
