import {
  LEGACY_REVISIONS,
  LIST_METHODS,
  LOG_LEVELS,
  MetaKey,
  MODERN_REVISION,
  NAME_SOURCE,
  TASKS_EXTENSION,
} from './constants.ts';

const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join('|')})`;

// Only the end of a name says what the value is: `github_token` is one, `token_endpoint` is not.
const CREDENTIAL = new RegExp(
  `${anyOf(`
    passwords? passwd passphrase passcode pwd (?:db|user|admin|smtp)pass secrets? credentials? authorization cookies?
    token (?:access|refresh|auth|api|bearer)tokens jwt bearer clientassertion codeverifier ^x?auth basicauth
    (?:api|access|secret|private|signing|encryption|master|auth|session|subscription|license|account)keys? secretkeybase
  `)}(?:value|hash|header|string|base64|confirmation|confirm|\\d+)?$`,
);
const LOOKALIKE = new RegExp(
  `${anyOf(`
    progress page paging pagination next prev previous continuation continue cursor sync resume resumption
    cancel cancellation idempotency max first per
  `)}token$|allowcredentials$`,
);
/** In the name of an environment variable these endings are enough. Elsewhere `sort_key` is as likely. */
const VARIABLE = /^[A-Z][A-Z0-9_]*(?<!PUBLIC|PRIMARY|FOREIGN|SORT|PARTITION|CACHE|PROJECT)_(?:KEY|PASS|PAT|PW|DSN)$/;
const PUBLIC_HEADER =
  /^(?:accept(?:-\w+)?|content-\w+|cache-control|connection|host|origin|user-agent|mcp-(?:protocol-version|method|name)|traceparent|x-forwarded-(?:host|proto))$/i;

/** Keys with a prefix that their issuer documents, a JWT or JWE, and a PEM private key, also one that is cut short. */
export const WELL_KNOWN_SECRET = new RegExp(
  [
    '-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\\w\\s+/=:,\\\\]|-(?!-)){0,16384}(?:-----END [A-Z ]*-----)?',
    ...[
      'eyJ[\\w-]{8,}(?:\\.[\\w-]*){2,4}(?<!\\.)',
      'gh[pousr]_[A-Za-z0-9]{30,}',
      '(?:github_pat_|glpat-|xox[abeprs]-|xapp-)[\\w-]{20,}',
      'sk-(?=[a-zA-Z_-]{0,64}\\d)[\\w-]{20,}',
      '(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}',
      '(?:AKIA|ASIA)[A-Z0-9]{16}\\b',
      'AIza[\\w-]{35}',
      '(?:npm|hf)_[A-Za-z0-9]{34,}',
    ].map((pattern) => `(?<![\\w-])${pattern}`),
  ].join('|'),
  'g',
);

/** Matches every text in which a name could mark a secret, so that the others need no closer look. */
export const CREDENTIAL_HINT =
  /token|secret|pass|pwd|key|auth|cookie|credential|jwt|bearer|session|sig|assertion|verifier|_(?:pat|pw|dsn)\b|@/i;

export function isCredentialName(name: string): boolean {
  // The shell's working directory.
  if (name === 'PWD' || name === 'OLDPWD') return false;
  if (VARIABLE.test(name)) return true;
  const folded = name
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .slice(-64);
  return CREDENTIAL.test(folded) && !LOOKALIKE.test(folded);
}

/** Headers whose values are never credentials. */
export function isPublicHeader(name: string): boolean {
  return PUBLIC_HEADER.test(name);
}

export function isSessionHeader(name: string): boolean {
  return name.toLowerCase() === 'mcp-session-id';
}

export function namesSecret(name: string): boolean {
  return CREDENTIAL_HINT.test(name) && (isCredentialName(name) || isSessionHeader(name));
}

const WORDS = `
  jsonrpc 2.0 method params result error code message data _meta name title description arguments argument value values
  resultType complete input_required task taskId status working completed failed cancelled ttlMs cacheScope public private
  inputRequests inputResponses requestState requestId requestedSchema action accept decline cancel form mode reason
  content contents structuredContent isError type text image audio resource resource_link blob mimeType uriTemplate
  tools prompts resources resourceTemplates completion completions logging sampling elicitation roots tasks experimental
  extensions capabilities serverInfo clientInfo version protocolVersion supportedVersions supported requested instructions
  cursor nextCursor progress progressToken total hasMore level messages role user assistant annotations icons
  listChanged subscribe notifications readOnlyHint destructiveHint idempotentHint openWorldHint inputSchema outputSchema
  object array string number integer boolean null true false properties required items enum const default examples format
  additionalProperties anyOf oneOf allOf $schema $ref $defs x-mcp-header ref/prompt ref/resource
  initialize ping server/discover completion/complete subscriptions/listen elicitation/create sampling/createMessage
  roots/list logging/setLevel resources/subscribe resources/unsubscribe notifications/initialized notifications/progress
  notifications/message notifications/cancelled notifications/subscriptions/acknowledged notifications/resources/updated
  notifications/tools/list_changed notifications/prompts/list_changed notifications/resources/list_changed
  application/json text/event-stream text/plain json http https post base64 utf-8 charset localhost 127.0.0.1
  bearer basic realm scope header resource_metadata invalid_token invalid_request insufficient_scope authorization
  none undefined missing invalid expired unknown optional redacted token secret password
  modern legacy stdio in-process pass fail passed spec hardened strict fallback
`;
const VOCABULARY = new Set(
  [
    ...WORDS.trim().split(/\s+/),
    MODERN_REVISION,
    ...LEGACY_REVISIONS,
    ...LIST_METHODS,
    ...NAME_SOURCE.keys(),
    ...LOG_LEVELS,
    ...Object.values(MetaKey),
    TASKS_EXTENSION,
  ].map((word) => word.toLowerCase()),
);

/** Words that carry the protocol. Removing one by value would change every message and hide nothing. */
export function isVocabulary(text: string): boolean {
  return text.length <= 64 && VOCABULARY.has(text.toLowerCase());
}
