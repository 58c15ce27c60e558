// Faults that real servers have shipped, and mistakes that other checkers have made.
import { describe, test } from 'vitest';
import { MetaKey } from '../../src/protocol/constants.ts';
import { carries, guarded, TOKEN } from '../rules/credentials.js';
import {
  agreesTo,
  always,
  answers,
  both,
  errors,
  failure,
  HINTS,
  head,
  headers,
  lastTool,
  lastToolTaking,
  request,
  response,
  result,
  TOOL_ERROR,
} from '../rules/mutations.js';
import { error, info, LEGACY, play, STDIO, severitiesOf, warning } from '../rules/proof.js';
import { runCli } from '../support/cli.js';
import { complaints, judged } from '../support/judged.js';
import { freePort } from '../support/port.js';

const FALLBACK = { era: 'fallback', options: { legacy: true } };
const [apiPort, upstreamPort] = [await freePort(), await freePort()];

const isNotification = ({ method, id }) => method !== undefined && id === undefined;
const refusal =
  (status) =>
  ({ reply }) =>
    reply.status === status;
const exits = (which) =>
  request(which, (call) => {
    call.answer([]);
    call.reply.end = 'reset';
  });
const forwardsToken = (port, headersOf) =>
  request('whoami', (call) => fetch(`http://127.0.0.1:${port}/`, { headers: headersOf(call.headers) }).catch(() => {}));
const lostSessionAs = (status) => head(refusal(404), { status });

const FAULTS = [
  [
    'the end of the handshake is answered with a result',
    'rpc.notification-no-reply',
    error('golden-initialize', answers(isNotification, { result: {} }), LEGACY),
  ],
  [
    'a notification is answered with an error under 200',
    'http.notification-refused',
    error('golden-notification-unanswered', answers(isNotification, failure(-32601)), LEGACY),
  ],
  [
    'the id "1" comes back as a number',
    'rpc.result-id',
    error(
      'golden-request-ids',
      response(({ id }) => id === '1', { id: 1 }),
      LEGACY,
    ),
  ],
  [
    'no tools are sent as null',
    'tools.list-shape',
    error('golden-list-tools', result('tools/list', { tools: null, nextCursor: undefined })),
  ],
  [
    'the only page has a null cursor',
    'page.cursor-type',
    warning('golden-list-resources', result('resources/list', { nextCursor: null })),
  ],
  ['an input schema is {}', 'tools.list-shape', error('golden-list-tools', lastTool({ inputSchema: {} }))],
  [
    'a tool with an output schema returns only text',
    'tools.structured-conforms',
    error('golden-call-tools', result('add', { structuredContent: undefined }), LEGACY),
  ],
  [
    'an ended session gets 400',
    'legacy.session-ended-404',
    error('negative-legacy-ended-session', lostSessionAs(400), LEGACY),
  ],
  [
    'a session that never existed gets 400',
    'legacy.session-ended-404',
    info('negative-legacy-unknown-session', lostSessionAs(400), LEGACY),
  ],
  [
    'discovery crashes a legacy server',
    'rpc.unknown-method',
    warning('golden-discover', answers('server/discover', [], 500), FALLBACK),
  ],
  [
    'lists have no resultType',
    'result.type-present',
    error('golden-list-prompts', result('prompts/list', { resultType: undefined })),
  ],
  [
    'tools are listed without cache hints',
    'cache.hints-lists',
    error('golden-list-tools', result('tools/list', { ttlMs: undefined, cacheScope: undefined })),
  ],
  [
    'tasks/get is unknown to a client that did not declare tasks',
    'tasks.methods-need-declaration',
    error(
      'negative-task-method-undeclared',
      errors(-32021, (sent, { method, reply }) => {
        if (method !== 'tasks/get') return;
        sent.code = -32601;
        reply.status = 404;
      }),
    ),
  ],

  [
    'the host framework logs to stdout',
    'stdio.stdout-only-messages',
    error('golden-initialize', { greeting: 'info: Hosting[0]\n      Application started.\n' }, { ...STDIO, ...LEGACY }),
  ],
  [
    'the process outlives its input',
    'stdio.exit-on-eof',
    warning('golden-exit-at-eof', { lingers: true }, { ...STDIO, timeout: 4000 }),
  ],
  [
    'discovery ends a legacy process',
    'rpc.unknown-method',
    warning('golden-discover', exits('server/discover'), { ...STDIO, ...FALLBACK }),
  ],
  [
    'a line that is not JSON ends the process',
    'rpc.parse-error',
    warning(
      ['negative-not-json', 'negative-unknown-method'],
      exits(({ message }) => message === undefined),
      { ...STDIO, ...LEGACY },
    ),
  ],

  [
    'a gateway renames the challenge',
    'auth.challenge-header',
    error(
      'negative-no-credentials',
      headers(refusal(401), (sent) => {
        sent['x-amzn-remapped-www-authenticate'] = sent['www-authenticate'];
        delete sent['www-authenticate'];
      }),
      guarded(),
    ),
  ],
  [
    'an expired token gets 500',
    'auth.invalid-token-401',
    error(
      ['negative-no-credentials', 'negative-expired-token'],
      answers(carries(TOKEN.expired), [], 500),
      guarded({ auth: { expiredToken: TOKEN.expired } }),
    ),
  ],
  [
    'a lost session is blamed on a valid token',
    'legacy.session-ended-404',
    error('negative-legacy-ended-session', lostSessionAs(401), guarded({}, LEGACY)),
  ],
  [
    'a bad token gets an empty list of tools',
    'auth.invalid-token-401',
    error(
      ['negative-no-credentials', 'negative-invalid-token'],
      answers((call) => call.method === 'tools/list' && call.headers.authorization && !carries(TOKEN.admin)(call), {
        result: { ...HINTS, tools: [] },
      }),
      guarded(),
    ),
  ],
  [
    "the caller's token replaces the key of the backing API",
    'auth.no-passthrough',
    error(
      'negative-token-passthrough',
      forwardsToken(apiPort, ({ authorization }) => ({ 'x-api-key': authorization.slice('Bearer '.length) })),
      guarded({ tools: { whoami: { upstreamPort: apiPort } } }),
    ),
  ],
  [
    "the caller's token goes to an upstream that needs none",
    'auth.no-passthrough',
    error(
      'negative-token-passthrough',
      forwardsToken(upstreamPort, ({ authorization }) => ({ authorization })),
      guarded({ tools: { whoami: { upstreamPort } } }, LEGACY),
    ),
  ],
];

const VERDICTS = { error: 'fail', warning: 'pass', info: 'pass' };
const serious = (run) => complaints(run).filter((complaint) => !complaint.startsWith('info '));
const outcomeOf = ({ results }, name) => results.find((entry) => entry.name === name).outcome;

describe.concurrent('a fault from the field', () => {
  test.for(FAULTS)('%s', async ([, id, fault], { expect }) => {
    const run = await play(fault, fault.broken);
    expect([severitiesOf(run, id), run.verdict], complaints(run).join('\n')).toEqual([
      [fault.severity],
      VERDICTS[fault.severity],
    ]);
  });

  // The specification sets no deadline, so silence cannot be an error. It must not pass either.
  test('a process that waits for a Content-Length header gives no verdict', async ({ expect }) => {
    const run = await judged(
      request(always, (call) => call.ignore()),
      { ...STDIO, era: 'fallback', timeout: 300 },
    );
    expect(run).toMatchObject({
      verdict: 'inconclusive',
      findings: [],
      reason: expect.stringMatching(/initialize got no reply/),
    });
  });
});

const legacy = (...mutations) => ({ ...both(...mutations), options: { legacy: true } });

describe.concurrent("another checker's mistake is not ours", () => {
  test('what a small server does not declare is not applicable', async ({ expect }) => {
    const toolsOnly = legacy(
      result('initialize', { capabilities: { tools: {} } }),
      answers(({ method }) => /^(prompts|resources|completion|logging)\//.test(method), failure(-32601)),
    );
    const run = await judged(toolsOnly, LEGACY);
    // Its tools are still those of the reference server: one embeds a resource, and none ignores a task parameter.
    expect([run.verdict, serious(run)]).toEqual([
      'pass',
      ['warning content.embedded-needs-resources', 'warning legacy.task-ignored'],
    ]);
    for (const name of ['golden-get-prompts', 'golden-read-resources', 'negative-unknown-resource'])
      expect(outcomeOf(run, name)).toBe('not-applicable');
  });

  test('a tool error is not taken for a good result', async ({ expect }) => {
    const failing = answers('tools/call', { result: TOOL_ERROR });
    const run = await judged(failing, { only: ['golden-call-tools', 'negative-invalid-arguments'] });
    expect(run.exercised).not.toContain('tools.structured-conforms');
    expect(run.exercised).not.toContain('tools.input-validated');
  });

  test.for([
    [128, '2025-11-25', []],
    [129, '2025-11-25', ['warning tools.name-format']],
    [129, '2025-06-18', []],
  ])('a tool name of %i characters under %s yields %j', async ([length, revision, expected], { expect }) => {
    const run = await judged(legacy(agreesTo(revision), lastTool({ name: 'n'.repeat(length) })), {
      ...LEGACY,
      only: ['golden-list-tools'],
    });
    expect([run.verdict, complaints(run)]).toEqual(['pass', expected]);
  });

  test.for([
    ['is slow to send again after a stream is cut', 'sse-cut-short', 'slow-probe.js'],
    ['opens with discovery before an input round', 'request-state', '../client/probe.js'],
    ['sends a name in Base64', 'encoded-names', '../client/probe.js'],
  ])('a client that %s passes', async ([, only, probe], { expect }) => {
    const { code, evidence } = await runCli([
      'client',
      '--only',
      only,
      '--',
      process.execPath,
      `${import.meta.dirname}/../rules/${probe}`,
    ]);
    expect([code, evidence.findings]).toEqual([0, []]);
  });

  test('messages are judged by the revision that was agreed, and each fault once', async ({ expect }) => {
    const inArray = { emit: (message, { method }) => (method === 'prompts/list' ? [[message]] : undefined) };
    const under = (revision) =>
      judged(legacy(agreesTo(revision), inArray), { ...LEGACY, only: ['golden-list-prompts'] });
    expect(await under('2025-03-26')).toMatchObject({ verdict: 'pass', findings: [] });
    expect((await under('2025-06-18')).findings).toMatchObject([{ rule: 'legacy.no-batch-sent' }]);
  });

  test('a legacy server is not judged by the modern revision', async ({ expect }) => {
    const legacyOnly = legacy(answers(({ meta }) => meta[MetaKey.version], { id: null, ...failure(-32000) }, 400));
    expect(await judged(legacyOnly)).toMatchObject({ verdict: 'inconclusive', findings: [] });
    const run = await judged(legacyOnly, { era: 'fallback' });
    expect([run.recording.era.revision, run.verdict, serious(run)]).toEqual(['2025-11-25', 'pass', []]);
  });

  test('every modern request that should be served has the required _meta', async ({ expect }) => {
    const run = await judged(legacy(), { only: ['golden-*'] });
    const sent = run.recording.exchanges
      .filter((exchange) => exchange.case.startsWith('golden-') && exchange.era === 'modern')
      .map((exchange) => JSON.parse(exchange.request.body).params?._meta);
    expect(sent.length).toBeGreaterThan(100);
    expect(sent.filter((meta) => !meta?.[MetaKey.version] || !meta[MetaKey.capabilities])).toEqual([]);
    expect(serious(run)).toEqual([]);
  });

  test('a property of the type Date is reported', async ({ expect }) => {
    const run = await judged(legacy(lastToolTaking({ due: { type: 'Date' } })), {
      ...LEGACY,
      only: ['golden-list-tools'],
    });
    expect(complaints(run)).toEqual(['error tools.input-schema-valid']);
  });
});
