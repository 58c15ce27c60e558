export const ENDPOINT = '/mcp';
export const WELL_KNOWN = '/.well-known/oauth-protected-resource';

/** How a protected server and its authorization server behave in one scenario. The evidence records it. */
export type Setup = {
  /** The path of the resource metadata, and whether the challenge points at it. */
  resourceMetadata: string;
  pointer: boolean;
  /** The issuer's path, and which of its well-known URLs holds its metadata, counted from 0. */
  tenant: string;
  route: number;
  challengeScope?: string;
  scopesSupported?: string[];
  /** How a client that registers must authenticate at the token endpoint. */
  clientAuth: 'none' | 'client_secret_basic' | 'client_secret_post';
  /** The identity that the probe is given, so that it need not register. */
  given?: 'document' | 'registered';
  /** The `iss` of the authorization response, and whether the metadata announces one. */
  iss: 'right' | 'absent' | 'other' | 'with a slash';
  announcesIss: boolean;
  refreshTokens?: boolean;
  /** What else is wrong, and must make a client stop. */
  flaw?: 'other resource' | 'other issuer' | 'no PKCE' | 'other state';
};

/** Whether the authorization response is one that a client must discard. */
export const hasForeignResponse = ({ iss, announcesIss, flaw }: Setup): boolean =>
  flaw === 'other state' || (iss === 'absent' ? announcesIss : iss !== 'right');

/** The tools of the protected server. Calling one brings about what its name says. */
export const Tool = {
  read: 'read',
  expire: 'expire_token',
  write: 'needs_write_scope',
  forbidden: 'never_allowed',
  move: 'change_issuer',
  redirect: 'redirect_elsewhere',
} as const;

export const WRITE_SCOPE = 'notes:write';

/** Nothing fetches this URL, and nobody owns its name. */
export const CLIENT_DOCUMENT = 'https://mcp-conform.invalid/client.json';
export const REGISTERED = { clientId: 'registered-client', clientSecret: 'made-up-secret-0' };

/** Labels the requests that were refused for a mistake which redaction would hide from the rules. */
export const Mistake = {
  verifier: 'wrong verifier',
  clientAuth: 'wrong client authentication',
  redirect: 'unregistered redirect URI',
  otherIssuer: 'credentials of another issuer',
  spentRefresh: 'replaced refresh token',
} as const;

/** The links on which the requests that are not MCP are recorded. */
export const Link = { resource: 'resource server', issuer: 'authorization server' } as const;

export const scopesIn = (scope: string | null | undefined): string[] => scope?.split(' ').filter(Boolean) ?? [];
