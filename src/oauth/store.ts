import { hash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { UsageError } from '../model/errors.ts';
import { isObject, parseJson } from '../model/json.ts';
import { isSecure, webUrl, withoutSlash } from '../protocol/oauth.ts';
import { readGivenFile, withFile } from '../yaml/files.ts';
import type { Token } from './bearer.ts';

/** What `login` keeps for one endpoint. */
export interface Login extends Token {
  issuer: string;
  resource: string;
  clientId: string;
  /** Only one that registration gave. A configured secret stays in the config. */
  clientSecret?: string;
  /** Set if we registered the client. */
  redirectUri?: string;
}

const VERSION = 1;
const MAX_BYTES = 2 ** 20;
const MEMBERS: Record<keyof Login, string[]> = {
  issuer: ['string'],
  resource: ['string'],
  clientId: ['string'],
  accessToken: ['string'],
  issuedAt: ['number'],
  clientSecret: ['string', 'undefined'],
  redirectUri: ['string', 'undefined'],
  refreshToken: ['string', 'undefined'],
  expiresAt: ['number', 'undefined'],
};

/** One file for each endpoint, so that no token reaches another one. */
export function loginFile({ origin, pathname, search }: URL): string {
  const { XDG_STATE_HOME: state = '' } = process.env;
  const folder = isAbsolute(state) ? state : join(homedir(), '.local', 'state');
  return join(folder, 'mcp-conform', 'logins', `${hash('sha256', origin + withoutSlash(pathname) + search)}.json`);
}

function damageIn(stored: unknown): string | undefined {
  if (!isObject(stored)) return 'it is not a JSON object';
  if (stored.version !== VERSION) return `its version is not ${VERSION}`;
  const [wrong] = Object.entries(MEMBERS).find(([key, types]) => !types.includes(typeof stored[key])) ?? [];
  if (wrong) return `its ${wrong} is missing or of the wrong type`;
  const issuer = webUrl(stored.issuer);
  if (!issuer || !isSecure(issuer)) return 'its issuer is no https:// URL';
  return /^[!-~]+$/.test(stored.accessToken as string) ? undefined : 'its accessToken is no token';
}

export function readLogin(endpoint: URL): Login | undefined {
  const file = loginFile(endpoint);
  if (!existsSync(file)) return undefined;
  const stored: unknown = parseJson(new TextDecoder().decode(readGivenFile(file, MAX_BYTES)));
  const damage = damageIn(stored);
  if (!damage) return stored as Login;
  throw new UsageError(
    `${file}: the stored sign-in is damaged: ${damage}. Run mcp-conform login again, or with --forget to remove it`,
  );
}

/** The file is never readable by others, not even while it is written. Returns its path. */
export function saveLogin(endpoint: URL, login: Login): string {
  const file = loginFile(endpoint);
  const draft = `${file}.${process.pid}.tmp`;
  withFile(file, 'written', () => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, `${JSON.stringify({ version: VERSION, ...login }, null, 2)}\n`, { mode: 0o600, flag: 'wx' });
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  });
  return file;
}

/** Returns whether there was one. */
export function forgetLogin(endpoint: URL): boolean {
  const file = loginFile(endpoint);
  const existed = existsSync(file);
  withFile(file, 'written', () => rmSync(file, { force: true }));
  return existed;
}
