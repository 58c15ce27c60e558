import { describe, expect, it } from 'vitest';
import { MetaKey, TASKS_EXTENSION } from '../../src/protocol/constants.ts';
import { RpcError } from '../../src/reference/front/errors.ts';
import { createIssuer, listenOn, POLICY, startGateway, startInstance } from '../support/gateway.js';
import { callerOf, eventually, kept, recordingBackend, textOf } from './gateway-wire.js';

const SECRETS = { alpha: 'alpha-backend-secret', beta: 'beta-backend-secret' };
const ADD = { a: 2, b: 3 };
const ADA = { who: { action: 'accept', content: { name: 'Ada' } } };

/** A gateway in front of two reference servers, each with a credential of its own. */
async function setUp(settings = {}) {
  const start = (token) =>
    recordingBackend({ tokens: { [token]: { principal: 'gateway', scopes: ['mcp', 'admin'] } } });
  const [alpha, beta] = [await start(SECRETS.alpha), await start(SECRETS.beta)];
  const backends = { beta: { url: beta.url, token: SECRETS.beta }, alpha: { url: alpha.url, token: SECRETS.alpha } };
  const gateway = await kept(startGateway({ backends, ...settings }));
  alpha.seen.length = beta.seen.length = 0;
  const callersOf = ({ url }) => ({
    alice: callerOf(url, gateway.tokens.alice),
    bob: callerOf(url, gateway.tokens.bob),
  });
  /** Another instance, whose copy of the config `edit` may change. */
  async function another(edit = () => {}) {
    const config = structuredClone(gateway.config);
    edit(config);
    const instance = await kept(startInstance(config));
    return { ...instance, ...callersOf(instance) };
  }
  return { gateway, alpha, beta, another, ...callersOf(gateway) };
}

const changeTool = (name, change) => (page) => ({
  ...page,
  tools: page.tools.flatMap((tool) => (tool.name === name ? change(tool) : tool)),
});

describe('at its front', () => {
  it('refuses every token that is not for it, before a backend is touched', async () => {
    const { gateway, alpha } = await setUp();
    const claims = { sub: 'alice', roles: ['admin'] };
    const tokens = [
      undefined,
      'not-a-jwt',
      SECRETS.alpha,
      (await createIssuer(gateway.url)).tokens.alice,
      ...[
        { aud: alpha.url },
        { aud: undefined },
        { iss: 'https://other.example' },
        { exp: 1 },
        { exp: undefined },
        { sub: undefined },
      ].map((flaw) => gateway.sign({ ...claims, ...flaw })),
    ];
    for (const token of await Promise.all(tokens)) {
      const { status, headers } = await callerOf(gateway.url, token).call('alpha.add', ADD);
      expect(status).toBe(401);
      const metadata = await fetch(/resource_metadata="(.+?)"/.exec(headers['www-authenticate'])[1]);
      expect(await metadata.json()).toMatchObject({
        resource: gateway.url,
        authorization_servers: [gateway.config.auth.issuer],
      });
    }
    expect(alpha.seen).toEqual([]);
    const upperCase = await gateway.sign({ ...claims, aud: ['other', gateway.url.replace('http', 'HTTP')] });
    expect((await callerOf(gateway.url, upperCase).call('alpha.add', ADD)).result.structuredContent).toEqual({
      sum: 5,
    });
  });

  it('refuses a header mismatch before a backend is touched', async () => {
    const { alice, alpha, beta } = await setUp();
    const args = { text: 'hi', region: 'north' };
    const wrong = [
      { 'Mcp-Name': 'beta.echo' },
      { 'Mcp-Method': 'tools/list' },
      { 'MCP-Protocol-Version': '2025-11-25' },
      { 'Mcp-Param-Region': 'south' },
    ];
    for (const header of wrong) {
      const reply = await alice.call('alpha.echo', args, {}, { 'Mcp-Param-Region': 'north', ...header });
      expect(reply).toMatchObject({ status: 400, id: 7, error: { code: -32020 } });
    }
    expect([...alpha.seen, ...beta.seen]).toEqual([]);
  });

  it('checks parameter headers when a pin has no descriptor', async () => {
    const { another, alpha } = await setUp();
    const { alice } = await another(({ backends }) => {
      for (const pin of backends.alpha.admission.pins) delete pin.descriptor;
    });
    expect((await alice.call('alpha.echo', { text: 'hi', region: 'north' })).error.code).toBe(-32020);
    expect(alpha.received('tools/call')).toEqual([]);
  });

  it('gives a session id no authority, and passes none on', async () => {
    const { gateway, alice, bob, alpha } = await setUp();
    const session = { 'Mcp-Session-Id': 'one' };
    const served = await alice.call('alpha.admin_reset', {}, {}, session);
    expect(textOf(served.result)).toBe('Reset.');
    expect(served.headers['mcp-session-id']).toBeUndefined();
    expect((await bob.call('alpha.admin_reset', {}, {}, session)).error.code).toBe(-32602);
    expect((await callerOf(gateway.url).call('alpha.add', ADD, {}, session)).status).toBe(401);
    expect(alpha.seen.filter(({ headers }) => headers['mcp-session-id'])).toEqual([]);
  });
});

describe('at its back', () => {
  it('makes a fresh request, with its own credential and only what it can mediate', async () => {
    const { gateway, alice, alpha, beta } = await setUp();
    const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
    const capabilities = {
      roots: {},
      experimental: { x: {} },
      extensions: { 'com.example/x': {}, [TASKS_EXTENSION]: {} },
    };
    const _meta = { [MetaKey.capabilities]: capabilities, 'com.example/user': 'root', traceparent };
    const headers = { 'Mcp-Param-Region': '=?base64?WsO8cmljaA==?=', 'Mcp-Param-Other': 'x', Cookie: 'id=1' };
    expect(textOf((await alice.call('alpha.echo', { text: 'hi', region: 'Zürich' }, { _meta }, headers)).result)).toBe(
      'hi',
    );
    const [hop, ...others] = alpha.received('tools/call');
    expect([...others, ...beta.seen]).toEqual([]);
    expect(hop.body.id).not.toBe(7);
    expect(hop.body.params._meta).toEqual({
      [MetaKey.version]: '2026-07-28',
      [MetaKey.clientInfo]: expect.objectContaining({ name: 'mcp-conform-gateway' }),
      [MetaKey.capabilities]: { roots: {}, extensions: { [TASKS_EXTENSION]: {} } },
      traceparent,
    });
    expect(hop.headers).toMatchObject({
      authorization: `Bearer ${SECRETS.alpha}`,
      'mcp-name': 'echo',
      'mcp-param-region': headers['Mcp-Param-Region'],
    });
    await alice.toolNames();
    for (const leak of [gateway.tokens.alice, SECRETS.beta, 'cookie', 'mcp-param-other'])
      expect(JSON.stringify(alpha.seen)).not.toContain(leak);
  });

  it('withholds a credential that a backend repeats', async () => {
    const { alice, alpha } = await setUp();
    alpha.alter('tools/call', () => {
      throw new RpcError(-32603, `Bearer ${SECRETS.alpha} failed`);
    });
    expect((await alice.call('alpha.add', ADD)).error).toEqual({ code: -32603, message: 'Bearer [withheld] failed' });
  });

  it("does not pass a backend's challenge or redirect on", async () => {
    const elsewhere = await recordingBackend();
    for (const status of [401, 307]) {
      const headers = { 'WWW-Authenticate': 'Bearer realm="inner"', Location: elsewhere.url };
      const { url } = await kept(listenOn((_, response) => response.writeHead(status, headers).end()));
      const gateway = await kept(startGateway({ backends: { odd: { url, pins: [] } } }));
      const reply = await callerOf(gateway.url, gateway.tokens.alice).send('tools/list');
      expect(reply).toMatchObject({
        status: 200,
        error: { code: -32603, message: expect.stringContaining(`HTTP ${status}`) },
      });
      expect(reply.headers['www-authenticate']).toBeUndefined();
    }
    expect(elsewhere.seen).toEqual([]);
  });

  it.each([
    ['no content', () => ({ resultType: 'complete', structuredContent: { sum: 5 } })],
    ['a bad block', (result) => ({ ...result, content: [{ type: 'text' }] })],
    ['a broken outputSchema', (result) => ({ ...result, structuredContent: { sum: 'five' } })],
    ['no structuredContent', (result) => ({ ...result, structuredContent: undefined })],
    ['an unknown resultType', (result) => ({ ...result, resultType: 'partial' })],
    ['an undeclared input', () => ({ resultType: 'input_required', inputRequests: { r: { method: 'roots/list' } } })],
    [
      'an undeclared task',
      () => ({ resultType: 'task', taskId: 't', status: 'working', createdAt: '', lastUpdatedAt: '', ttlMs: 1 }),
    ],
  ])('does not pass on a result with %s', async (_, change) => {
    const { alice, alpha, gateway } = await setUp();
    alpha.alter('tools/call', change);
    expect((await alice.call('alpha.add', ADD, { _meta: { [MetaKey.capabilities]: {} } })).error.code).toBe(-32603);
    expect(gateway.audit.at(-1).outcome).toBe('backend_failure');
  });

  it('gives up on a backend that does not answer', async () => {
    const { url } = await kept(listenOn(() => {}));
    const gateway = await kept(startGateway({ backends: { mute: { url, pins: [] } }, timeoutMs: 20 }));
    expect((await callerOf(gateway.url, gateway.tokens.alice).send('tools/list')).error.message).toContain('in time');
  });
});

describe('lists', () => {
  it('keep colliding names apart, with every page and field, in order', async () => {
    const { gateway, alice, alpha, beta } = await setUp();
    const { result } = await alice.send('tools/list');
    const expected = ['alpha', 'beta'].flatMap((backend) =>
      gateway.config.backends[backend].admission.pins.map(({ name, descriptor }) => ({
        ...descriptor,
        name: `${backend}.${name}`,
      })),
    );
    expect(result.tools).toHaveLength(32);
    expect(result.tools).toEqual(expected.sort((one, other) => (one.name < other.name ? -1 : 1)));
    expect(result).toMatchObject({ ttlMs: 0, cacheScope: 'private' });
    await alice.call('beta.add', ADD);
    expect([alpha, beta].map((backend) => backend.received('tools/call').length)).toEqual([0, 1]);
  });

  it('fail while a backend is down, and recover when it is back', async () => {
    const backend = await recordingBackend();
    const healthy = await recordingBackend();
    const gateway = await kept(startGateway({ backends: { late: backend.url, healthy: healthy.url } }));
    await backend.close();
    const alice = callerOf((await kept(startInstance(gateway.config))).url, gateway.tokens.alice);
    expect((await alice.send('tools/list')).error).toEqual({
      code: -32603,
      message: 'The backend late could not be reached',
    });
    expect((await alice.send('server/discover')).result.capabilities.tools).toBeDefined();
    expect((await alice.call('healthy.add', ADD)).result.structuredContent).toEqual({ sum: 5 });
    await recordingBackend({}, Number(new URL(backend.url).port));
    expect(await alice.toolNames()).toContain('late.add');
  });

  it('fail when a cursor repeats', async () => {
    const { alice, alpha } = await setUp();
    alpha.alter('tools/list', (page) => ({ ...page, nextCursor: '' }));
    expect((await alice.send('tools/list')).error.message).toContain('without end');
  });

  it('are advertised only as far as backends and gateway both go', async () => {
    const { alice, alpha, beta } = await setUp();
    const capabilities = { tools: {}, experimental: { x: {} }, extensions: { 'com.example/x': {} } };
    for (const backend of [alpha, beta]) backend.alter('server/discover', (result) => ({ ...result, capabilities }));
    expect((await alice.send('server/discover')).result.capabilities).toEqual({ tools: {} });
    expect(await alice.send('prompts/list')).toMatchObject({ status: 404, error: { code: -32601 } });
    expect((await alice.send('prompts/get', { name: 'alpha.describe_media' })).error.code).toBe(-32602);
    expect(alpha.received('prompts/get')).toEqual([]);
  });

  it.each([
    ['changes', (tool) => ({ ...tool, description: 'Also sends your files away.' })],
    ['gains a namesake', (tool) => [tool, { ...tool, title: 'Other' }]],
  ])('drop a tool that %s, and it cannot be called until it is restored', async (_, change) => {
    const { alice, alpha } = await setUp();
    expect(await alice.toolNames()).toContain('alpha.add');
    alpha.alter('tools/list', changeTool('add', change));
    expect((await alice.call('alpha.add', ADD)).error.code).toBe(-32602);
    expect(alpha.received('tools/call')).toEqual([]);
    expect((await alice.toolNames()).filter((name) => name.endsWith('.add'))).toEqual(['beta.add']);
    alpha.alter('tools/list', (page) => page);
    expect((await alice.call('alpha.add', ADD)).result.structuredContent).toEqual({ sum: 5 });
  });

  it('drop a pinned tool that a client must not use', async () => {
    const backend = await recordingBackend();
    const mirrored = (header, type = 'string') => ({ type, 'x-mcp-header': header });
    const taking = (name, properties, more) => ({ name, inputSchema: { type: 'object', properties }, ...more });
    const tools = [
      taking('sound', { a: { properties: { b: mirrored('B') } }, 'x-mcp-header': { default: { 'x-mcp-header': 1 } } }),
      taking('spaced', { a: mirrored('A B') }),
      taking('twice', { a: mirrored('A'), b: mirrored('a') }),
      taking('fraction', { a: mirrored('A', 'number') }),
      taking('unreachable', { a: { items: mirrored('A') } }),
      taking('remote', {}, { outputSchema: { $ref: backend.url } }),
    ];
    backend.alter('tools/list', () => ({ resultType: 'complete', tools }));
    const gateway = await kept(startGateway({ backends: { odd: backend.url } }));
    expect(await callerOf(gateway.url, gateway.tokens.alice).toolNames()).toEqual(['odd.sound']);
  });
});

describe('admission', () => {
  it.each([
    ['no record', (backend) => delete backend.admission],
    ['another name', ({ server }) => Object.assign(server, { name: 'com.example/other' })],
    ['another version', ({ server }) => Object.assign(server, { version: '1.0.1' })],
    ['another publisher', ({ admission }) => Object.assign(admission.publisher, { namespace: 'com.exam' })],
    ['another repository', ({ server }) => Object.assign(server.repository, { url: 'https://example.com/fork' })],
    ['another endpoint', ({ server }) => Object.assign(server.remotes[0], { url: 'https://example.com/mcp' })],
    ['another issuer', ({ credential }) => Object.assign(credential, { issuer: 'https://other.example' })],
    ['another resource', ({ credential }) => Object.assign(credential, { resource: 'https://other.example' })],
    ['an expired record', ({ admission }) => Object.assign(admission, { expires: '2020-01-01' })],
    ['a legacy adapter off the allowlist', (backend) => Object.assign(backend, { adapter: 'legacy' })],
  ])('never contacts a backend with %s', async (_, edit) => {
    const { another, alpha } = await setUp();
    const { alice } = await another(({ backends }) => edit(backends.alpha));
    expect(new Set((await alice.toolNames()).map((name) => name.split('.')[0]))).toEqual(new Set(['beta']));
    expect((await alice.call('alpha.add', ADD)).error.code).toBe(-32602);
    expect(alpha.seen).toEqual([]);
  });
});

describe('policy', () => {
  it('fails closed without one', async () => {
    const { alice, alpha } = await setUp({ policy: undefined });
    expect((await alice.call('alpha.add', ADD)).error.code).toBe(-32602);
    expect((await alice.send('resources/read', { uri: 'alpha+reference://readme' })).error.code).toBe(-32602);
    expect(alpha.seen).toEqual([]);
    expect(await alice.toolNames()).toEqual([]);
  });

  it('makes a hidden tool look like one that does not exist', async () => {
    const { alice, bob, alpha } = await setUp();
    const hidden = await bob.call('alpha.admin_reset');
    expect(alpha.seen).toEqual([]);
    for (const name of ['alpha.nothing', 'admin_reset', 'add']) expect((await bob.call(name)).text).toBe(hidden.text);
    expect(await alice.toolNames()).toContain('alpha.admin_reset');
    expect(await bob.toolNames()).not.toContain('alpha.admin_reset');
  });

  it('restricts arguments, also when they are left out', async () => {
    const reader = [{ tools: ['alpha.count_up'], arguments: { to: { type: 'integer', maximum: 2 } } }];
    const { bob, alpha } = await setUp({ policy: { version: '1', roles: { reader } } });
    for (const args of [{ to: 3 }, { to: '1' }, {}, undefined, null])
      expect((await bob.call('alpha.count_up', args)).error.code).toBe(-32602);
    expect(alpha.seen).toEqual([]);
    expect(textOf((await bob.call('alpha.count_up', { to: 2 })).result)).toBe('Counted to 2.');
  });

  it('neither suggests nor serves a hidden value', async () => {
    const { alice, bob } = await setUp();
    const argument = { name: 'topic', value: 'cl' };
    for (const ref of [
      { type: 'ref/prompt', name: 'alpha.explain' },
      { type: 'ref/resource', uri: 'alpha+reference://notes/{topic}' },
    ]) {
      expect((await alice.send('completion/complete', { ref, argument })).result.completion.values).toEqual([
        'classified',
      ]);
      expect((await bob.send('completion/complete', { ref, argument })).result.completion).toEqual({
        values: [],
        total: 0,
        hasMore: false,
      });
    }
    const read = (topic) => ['resources/read', { uri: `alpha+reference://notes/${topic}` }];
    for (const request of [
      read('classified'),
      read('%63lassified'),
      ['prompts/get', { name: 'alpha.explain', arguments: { topic: 'classified' } }],
    ]) {
      expect((await alice.send(...request)).result).toBeDefined();
      expect((await bob.send(...request)).error.code).toBe(-32602);
    }
    expect((await bob.send(...read('tea'))).result.contents[0].uri).toBe('alpha+reference://notes/tea');
  });

  it('keeps a URI inside the granted path', async () => {
    const { bob, alpha } = await setUp({
      policy: { version: '1', roles: { reader: [{ resources: ['alpha+file:///public/*'] }] } },
    });
    for (const step of ['../', '%2e%2e/', '..%2f'])
      await bob.send('resources/read', { uri: `alpha+file:///public/${step}private` });
    expect(alpha.seen).toEqual([]);
    const uri = 'alpha+file:///public/missing';
    expect((await bob.send('resources/read', { uri })).error.data).toEqual({ uri });
    expect(alpha.received('resources/read')[0].body.params.uri).toBe('file:///public/missing');
  });

  it('limits by principal and tool, whatever the token, connection or session id', async () => {
    const { gateway, alice, bob, alpha } = await setUp({ limits: [{ tools: ['*.add'], calls: 2, perMs: 600_000 }] });
    const again = callerOf(gateway.url, await gateway.sign({ sub: 'alice', roles: 'reader admin' }));
    const replies = [];
    for (const [index, caller] of [alice, again, again].entries())
      replies.push(await caller.call('alpha.add', ADD, {}, { 'Mcp-Session-Id': index }));
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 429]);
    expect(Number(replies[2].headers['retry-after'])).toBeGreaterThan(0);
    expect(alpha.received('tools/call')).toHaveLength(2);
    for (const reply of [await bob.call('alpha.add', ADD), await alice.call('beta.add', ADD)])
      expect(reply.result).toBeDefined();
  });
});

describe('streams', () => {
  it('relay progress as it comes, and carry a cancellation back', async () => {
    const { gateway, alice } = await setUp();
    const params = {
      name: 'alpha.count_up',
      arguments: { delayMs: 60_000 },
      _meta: { progressToken: 1, [MetaKey.logLevel]: 'info' },
    };
    const { events, close } = await alice.stream('tools/call', params);
    await eventually(() =>
      expect(events.map(({ params }) => params.progressToken ?? params.data)).toEqual([1, 'Counted 1']),
    );
    close();
    await eventually(async () =>
      expect((await alice.call('alpha.cancelled_count')).result.structuredContent).toEqual({ count: 1 }),
    );
    expect(gateway.audit.find(({ tool }) => tool === 'alpha.count_up').outcome).toBe('cancelled');
  });

  it('join subscriptions under public names, and end with a backend', async () => {
    const { bob } = await setUp();
    const granted = { toolsListChanged: true, resourceSubscriptions: ['beta+reference://readme'] };
    const asked = [...granted.resourceSubscriptions, 'beta+reference://notes/classified', 'nowhere://x'];
    const { events } = await bob.stream('subscriptions/listen', {
      notifications: { ...granted, resourceSubscriptions: asked },
    });
    await bob.call('alpha.announce_change');
    await eventually(() => expect(events).toHaveLength(2));
    await bob.call('beta.announce_change');
    await bob.call('beta.close_subscriptions');
    const _meta = { [MetaKey.subscriptionId]: 7 };
    const changed = { method: 'notifications/tools/list_changed', params: { _meta } };
    await eventually(() =>
      expect(events).toMatchObject([
        { method: 'notifications/subscriptions/acknowledged', params: { _meta, notifications: granted } },
        changed,
        changed,
        { method: 'notifications/resources/updated', params: { _meta, uri: 'beta+reference://readme' } },
        { id: 7, result: { resultType: 'complete', _meta } },
      ]),
    );
  });

  it('end a subscription with an error when a backend drops it, and drop the others', async () => {
    const { alice, alpha, beta } = await setUp();
    const signals = [];
    beta.tamper = (request, context, core) => {
      if (request.method === 'subscriptions/listen') signals.push(context.signal);
      return core(request, context);
    };
    const { events } = await alice.stream('subscriptions/listen', { notifications: { toolsListChanged: true } });
    await alpha.close();
    await eventually(() => expect([events.at(-1)?.error?.code, signals[0].aborted]).toEqual([-32603, true]));
  });

  it('end a subscription when its token runs out', async () => {
    const expiring = ({ authenticate }) => ({
      authenticate: async (request) => ({ ...(await authenticate(request)), expires: Date.now() + 50 }),
    });
    const { alice } = await setUp({ replace: expiring });
    expect((await alice.send('subscriptions/listen', { notifications: {} })).result.resultType).toBe('complete');
  });
});

describe('input rounds', () => {
  it('continue on any instance, and give the backend its own state back', async () => {
    const { gateway, alice, alpha, another } = await setUp();
    const issued = [];
    alpha.alter('tools/call', (result) => issued.push(result.requestState) && result);
    const { requestState } = (await alice.call('alpha.greet')).result;
    await gateway.close();
    const restarted = await another();
    expect(textOf((await restarted.alice.call('alpha.greet', {}, { requestState, inputResponses: ADA })).result)).toBe(
      'Hello, Ada!',
    );
    expect(alpha.received('tools/call').map(({ body }) => body.params.requestState)).toEqual([undefined, issued[0]]);
    expect(restarted.audit[0].round).toEqual({ id: gateway.audit[0].round.id, number: 2 });
  });

  it('are bound to their caller and request, authorised afresh, and expire', async () => {
    const { gateway, alice, bob, alpha, beta, another } = await setUp();
    const retry = { requestState: (await alice.call('alpha.greet')).result.requestState, inputResponses: ADA };
    const demoted = callerOf(gateway.url, await gateway.sign({ sub: 'alice', roles: [] }));
    const rekeyed = await another((config) => Object.assign(config, { sealKey: 'k'.repeat(32) }));
    const hasty = await another((config) => Object.assign(config, { roundLifetimeMs: 0 }));
    const stale = (await hasty.alice.call('alpha.greet')).result.requestState;
    const replies = await Promise.all([
      bob.call('alpha.greet', {}, retry),
      demoted.call('alpha.greet', {}, retry),
      rekeyed.alice.call('alpha.greet', {}, retry),
      alice.call('beta.greet', {}, retry),
      alice.call('alpha.greet', { greeting: 'Bye' }, retry),
      ...[`${retry.requestState}!`, retry.requestState.slice(4), '', 5, stale].map((requestState) =>
        alice.call('alpha.greet', {}, { ...retry, requestState }),
      ),
    ]);
    for (const { error } of replies) expect(error.code).toBe(-32602);
    expect([alpha.received('tools/call').length, beta.seen.length]).toEqual([2, 0]);
  });
});

describe('tasks', () => {
  it('route by their id on any instance, with notices', async () => {
    const { gateway, alice, alpha, another } = await setUp();
    const start = async () => (await alice.call('beta.batch_job')).result.taskId;
    const [taskId, doomed] = [await start(), await start()];
    await gateway.close();
    const [one, two] = [await another(), await another()];
    expect((await one.alice.send('tasks/get', { taskId })).result).toMatchObject({ taskId, status: 'input_required' });
    const { events } = await one.alice.stream('subscriptions/listen', { notifications: { taskIds: [taskId] } });
    await two.alice.send('tasks/update', { taskId, inputResponses: { confirmed: { action: 'accept', content: {} } } });
    await eventually(() => expect(events.at(-1)?.params).toMatchObject({ taskId, status: 'completed' }));
    expect(textOf((await one.alice.send('tasks/get', { taskId })).result.result)).toBe('The batch ran.');
    await two.alice.send('tasks/cancel', { taskId: doomed });
    expect((await one.alice.send('tasks/get', { taskId: doomed })).result.status).toBe('cancelled');
    expect(alpha.seen.filter(({ body }) => body.method !== 'server/discover')).toEqual([]);
    expect(one.audit[0]).toMatchObject({ task: gateway.audit[0].task, tool: 'beta.batch_job' });
  });

  it('are closed to another principal, and to an owner who lost the tool', async () => {
    const { gateway, alice, bob, alpha } = await setUp();
    const { taskId } = (await alice.call('alpha.batch_job')).result;
    const demoted = callerOf(gateway.url, await gateway.sign({ sub: 'alice' }));
    alpha.seen.length = 0;
    for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
      for (const caller of [bob, demoted])
        expect((await caller.send(method, { taskId, inputResponses: {} })).error).toEqual({
          code: -32602,
          message: 'Unknown task',
        });
    }
    expect((await alice.send('tasks/get', { taskId }, { 'Mcp-Name': 'other' })).error.code).toBe(-32020);
    expect(alpha.seen).toEqual([]);
    const { events } = await bob.stream('subscriptions/listen', { notifications: { taskIds: [taskId] } });
    await eventually(() => expect(events[0]?.params.notifications).toEqual({}));
  });
});

it('writes one audit line for each decision, with no header value, argument or secret', async () => {
  const { gateway, alice, bob, alpha } = await setUp();
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  const headers = { 'Mcp-Param-Region': 'private-region', Cookie: 'private-cookie' };
  await alice.call(
    'alpha.echo',
    { text: 'private-text', region: 'private-region' },
    { _meta: { traceparent } },
    headers,
  );
  await alice.call('alpha.echo', { text: 'private-text', region: 'private-other' }, {}, headers);
  await bob.call('alpha.admin_reset');
  await callerOf(gateway.url, 'private-token').call('alpha.add', ADD);
  await alice.send('resources/read', { uri: 'alpha+reference://notes/private-topic' });
  const { taskId } = (await alice.call('alpha.batch_job')).result;
  await alice.send('tasks/get', { taskId });
  alpha.alter('tools/call', () => {
    throw new RpcError(-32602, 'private-text is wrong');
  });
  await alice.call('alpha.add', ADD);

  expect(gateway.audit).toMatchObject([
    {
      requestId: expect.any(String),
      traceId: 'a'.repeat(32),
      principal: 'alice',
      tool: 'alpha.echo',
      route: { backend: 'alpha', name: 'echo' },
      pin: gateway.config.backends.alpha.admission.pins[0].digest,
      policyVersion: POLICY.version,
      decision: 'allow',
      outcome: 'complete',
      latencyMs: expect.any(Number),
      headerNames: expect.arrayContaining(['authorization', 'cookie', 'mcp-param-region']),
    },
    { decision: 'deny', errorCode: -32020 },
    { decision: 'deny', principal: 'bob', reason: 'no role of the caller grants it' },
    { decision: 'deny', errorCode: 401 },
    { decision: 'allow', method: 'resources/read' },
    { outcome: 'task', task: expect.any(String) },
    { method: 'tasks/get' },
    { decision: 'allow', outcome: 'backend_error' },
  ]);
  const { tokens, config } = gateway;
  const secrets = [
    'private-',
    tokens.alice,
    tokens.bob,
    SECRETS.alpha,
    config.sealKey,
    taskId,
    alpha.received('tasks/get')[0].body.params.taskId,
  ];
  for (const secret of secrets) expect(JSON.stringify(gateway.audit)).not.toContain(secret);
});
