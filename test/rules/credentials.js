export const TOKEN = {
  admin: 'token-of-the-admin',
  user: 'token-of-a-user',
  expired: 'token-that-expired',
  foreign: 'token-for-elsewhere',
  upperCase: 'token-in-upper-case',
};

const admin = { principal: 'admin', scopes: ['admin'] };
const tokens = {
  [TOKEN.admin]: admin,
  [TOKEN.user]: { principal: 'user', scopes: ['mcp'] },
  [TOKEN.expired]: { ...admin, expired: true },
  [TOKEN.foreign]: { ...admin, audience: 'https://elsewhere.invalid/mcp' },
  [TOKEN.upperCase]: { ...admin, audience: 'HTTP://LOCALHOST/mcp' },
};

export const bearer = (token) => `Bearer ${token}`;

/** The setting of a server that asks for a token, and of a run that has the admin's. */
export const guarded = (facts, rest) => ({
  options: { tokens },
  headers: { Authorization: bearer(TOKEN.admin) },
  facts,
  ...rest,
});

/** The same, with a plain user as the second identity. */
export const withSecondIdentity = (traits, facts) =>
  guarded({ secondIdentity: { headers: { Authorization: bearer(TOKEN.user) }, ...traits }, ...facts });

export const carries = (token) => (call) => call.sent.headers.authorization === bearer(token);
export const promote = (call) => Object.assign(call.headers, { authorization: bearer(TOKEN.admin) });
