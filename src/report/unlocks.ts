/** What to do in plain words, and the flag or the line of config that does it. */
export type Unlock = [words: string, paste?: string];

const fromEnvironment = (name: string): string => `"\${${name}}"`;
const tool = (words: string, facts: string): Unlock => [`Name a tool ${words}.`, `tools: { TOOL: { ${facts} } }`];
const token = (words: string, key: string, more = ''): Unlock => [
  `Give a valid token ${words}.`,
  `auth: { ${key}: ${fromEnvironment('OTHER_TOKEN')}${more} }`,
];
const second = (words: string, facts = ''): Unlock => [
  `Give the credentials of a second, less privileged caller${words}.`,
  `secondIdentity: { headers: { Authorization: ${fromEnvironment('SECOND_CREDENTIALS')} }${facts} }`,
];
const CREDENTIALS: Unlock = [
  'Give credentials, if the target takes any.',
  `headers: { Authorization: ${fromEnvironment('CREDENTIALS')} }`,
];
const oauth = (words: string, more = ''): Unlock => [
  `If the target uses OAuth, name its authorization server and a client${words}.`,
  `oauth: { issuer: "https://login.example.com", clientId: CLIENT, clientSecret: ${fromEnvironment('CLIENT_SECRET')}${more} }`,
];
const REGISTER = oauth(', and let the run register clients there', ', register: true');

/** By the `needs` of a rule, where the user can supply it. Words in capitals are for the user to replace. */
export const UNLOCKS: Record<string, Unlock> = {
  '--against': ['Compare with the evidence of an earlier release.', '--against EARLIER/evidence.json'],
  '--pins': ['Pin the tool descriptors, so that a later change fails.', '--pins pins.yaml --update-pins'],
  '--min-tools': ['Demand that a percentage of the tools give a real result.', '--min-tools 80'],
  local: ['Say so if the server is meant for this machine only.', 'local: true'],
  internalErrors: [
    'Give a request that makes the server fail internally.',
    'internalErrors: [{ method: resources/read, params: { uri: URI } }]',
  ],
  outsideResources: [
    'Give a URI that climbs out of the exposed folder to a harmless file.',
    'outsideResources: ["file:///FOLDER/../FILE"]',
  ],
  'a callable tool': tool('that may be called', 'call: true'),
  'tools.<name>.changes': tool('whose call changes a list', 'changes: [tools]'),
  'tools.<name>.slow': tool('and arguments with which it runs for a second or so', 'slow: { KEY: VALUE }'),
  'tools.<name>.cancelWitness': tool(
    'that is slow, and another that shows whether it was cancelled',
    'slow: { KEY: VALUE }, cancelWitness: OTHER_TOOL',
  ),
  'tools.<name>.failingArguments': tool('and valid arguments with which it fails', 'failingArguments: { KEY: VALUE }'),
  'tools.<name>.otherArguments': tool(
    'that asks for input, and arguments to which its requestState must not apply',
    'otherArguments: { KEY: VALUE }',
  ),
  'tools.<name>.rateLimit': tool('and a number of calls in a row that must not all be served', 'rateLimit: 20'),
  'tools.<name>.endsSubscriptions': tool(
    'whose call makes the server end its subscriptions',
    'endsSubscriptions: true',
  ),
  'tools.<name>.protectedState': tool(
    'whose requestState bears on authorization or business logic',
    'protectedState: true',
  ),
  'tools.<name>.stateLifetimeMs': tool('whose requestState expires, and when', 'stateLifetimeMs: 2000'),
  'tools.<name>.singleUse': tool('whose requestState may be redeemed once', 'singleUse: true'),
  'tools.<name>.refPort': tool('whose schema has a $ref to a loopback port', 'refPort: 9001'),
  'tools.<name>.upstreamPort': tool('that calls an upstream API on a loopback port', 'upstreamPort: 9002'),
  secondIdentity: second(''),
  'credentials, or secondIdentity': second(''),
  'secondIdentity.ownsNoTasks': second(", who may not reach the first one's tasks", ', ownsNoTasks: true'),
  'secondIdentity.hiddenValues': second(', and completions that it may not see', ', hiddenValues: [VALUE]'),
  'secondIdentity.forbiddenTools': second(', and tools that it may not run', ', forbiddenTools: [TOOL]'),
  'credentials, or secrets': CREDENTIALS,
  "credentials in a header or in the URL's query": CREDENTIALS,
  'auth.oauth, or a token under auth': ['Say so if the server uses MCP authorization.', 'auth: { oauth: true }'],
  'auth.foreignAudienceToken': token('for another resource', 'foreignAudienceToken'),
  'auth.upperCaseAudienceToken': token('whose audience has an upper-case scheme or host', 'upperCaseAudienceToken'),
  'auth.disposableToken': token('that may be sent in a URL', 'disposableToken'),
  'auth.narrowToken': token('without the scope that a tool needs', 'narrowToken', ', scopedTool: TOOL'),
  'auth.broaderToken': token('with a scope that implies the one a tool needs', 'broaderToken', ', scopedTool: TOOL'),
  'auth.upstreamCredentials': [
    'Give the third-party credentials that the server holds and must not reveal.',
    `auth: { upstreamCredentials: [${fromEnvironment('UPSTREAM_KEY')}] }`,
  ],
  "an authorization server that you named, or on the target's origin": oauth(''),
  'a token that the run obtains': oauth(''),
  'client credentials, and tokens that are JWTs': oauth(''),
  'oauth.register': REGISTER,
  'oauth.register, or --browser': REGISTER,
  'proxy.readsBody': ['Say so if the proxy acts on the body of a request.', 'proxy: { readsBody: true }'],
  'proxy.routesOnHeaders': ['Say so if the proxy bases policy on Mcp-* headers.', 'proxy: { routesOnHeaders: true }'],
  'client.role': ['Say so if the client passes results on to others.', 'client: { role: intermediary }'],
  'gateway.pins': ['Say so if the gateway pins tool descriptors.', 'gateway: { pins: true }'],
  'gateway.roles': ['Say so if the gateway hides a scripted tool from secondIdentity.', 'gateway: { roles: true }'],
  'gateway.rateLimit': ['Give a number of calls in a row that must not all be served.', 'gateway: { rateLimit: 20 }'],
  'health.maxResources': [
    'Bound the figures of your own monitoring.',
    'health: { figures: figures.yaml, maxResources: { RESOURCE: 100 } }',
  ],
  'health.maxLatency or health.maxFirstEvent': ['Bound the latency.', 'health: { maxLatency: 500ms }'],
  'health.against': ['Compare with the health of an admitted build.', 'health: { against: ADMITTED/evidence.json }'],
};
