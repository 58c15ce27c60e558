import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../src/index.ts';
import { anyChangeIsCaught, changing, copyOf } from '../goldens/changes.js';
import { CONFIG, connect, FACTS, recordHttp, recordMorning, replay, textsIn } from '../goldens/loop.js';
import { PASSWORD, serveTickets, TOKENS } from '../goldens/tickets.js';
import { runCli, scratch } from '../support/cli.js';

function edit(folder, prefix, change) {
  const file = join(
    folder,
    Object.keys(textsIn(folder)).find((name) => name.startsWith(prefix)),
  );
  writeFileSync(file, change(readFileSync(file, 'utf8')));
  return file;
}

describe('a recorded morning', () => {
  let [recorded, golden] = [];
  beforeAll(async () => {
    recorded = await recordMorning('modern', 'http');
    golden = copyOf(recorded);
    expect((await replay(golden, { update: true })).verdict).toBe('pass');
  });

  test('holds no secret, passes check, and has the same names when it is recorded again', async () => {
    expect(Object.values(textsIn(golden)).join()).not.toMatch(new RegExp(Object.values(TOKENS).join('|')));
    expect((await check([golden])).verdict).toBe('pass');
    const again = textsIn(await recordMorning('modern', 'http'));
    expect(Object.keys(again)).toEqual(Object.keys(textsIn(recorded)));
    const listing = Object.keys(again).find((name) => name.startsWith('read-tools-list'));
    expect(again[listing]).toBe(textsIn(recorded)[listing]);
  });

  test('is left alone by a second update', async () => {
    const folder = copyOf(golden);
    expect((await replay(folder, { update: true })).said).toBe('Cases:    none was changed');
    expect(textsIn(folder)).toEqual(textsIn(golden));
  });

  test('fails on any one changed value, shows it, passes once it is accepted, and fails on a further change', async () => {
    await fc.assert(anyChangeIsCaught(golden), { seed: 15, numRuns: 5, endOnFailure: true });
  });

  test.each([
    ['a due date that became 1970', { due: 0 }, /1970/],
    ['a due date that moved by a day', { days: 8 }, /due 7d after the call/],
    [
      'a time of creation in the future',
      changing('close_ticket', (data) => Object.assign(data, { createdAt: '2999-01-01T00:00:00Z' })),
      /not due in the future/,
    ],
    ['lost authentication', { unlocked: true }, /HTTP 401/],
    ['progress that vanished', { silent: true }, /progress\[0\]/],
    ['a timing that is no number', changing('get_ticket', (data) => Object.assign(data, { took_ms: null })), /took_ms/],
    ['an item missing from an unordered list', changing('list_tickets', (data) => data.tickets.pop()), /tickets\[\d\]/],
    ['an error', changing('get_ticket', () => JSON.parse('locked')), /"said":"[^"]*Unexpected token/],
    ['a tool that is gone', { without: 'report' }, /no longer listed/],
  ])('fails on %s', async (_, build, words) => {
    const { verdict, failures } = await replay(golden, { build });
    expect([verdict, JSON.stringify(failures)]).toEqual(['fail', expect.stringMatching(words)]);
  });

  test('shows one changed line of 200 in every format, and accepts it as a change of one line', async () => {
    const cwd = scratch({ 'mcp-conform.yaml': CONFIG });
    const folder = join(cwd, 'cases');
    cpSync(golden, folder, { recursive: true });
    const checks = '  - # Ours.\n    checks:\n      result.content: { minItems: 1 }\n    label:';
    const file = edit(folder, 'read-report', (text) => text.replace('  - label:', checks));
    const before = readFileSync(file, 'utf8');
    const run = async (...flags) => {
      const server = await serveTickets({ day150: 4 });
      return runCli(['run', server.url, '--cases', 'cases', '--only-cases', ...flags], { cwd }).finally(server.close);
    };
    const red = await run('--format', 'html,junit,sarif,markdown');
    const reports = Object.entries(textsIn(red.out)).filter(([name]) => /\.(html|xml|sarif|md)$/.test(name));
    expect(reports).toHaveLength(4);
    for (const text of [red.stdout, ...reports.map(([, report]) => report)])
      for (const words of [
        /cases\/read-report-\w+\.yaml:\d+/,
        'line 150',
        '- Day 150: 3',
        '+ Day 150: 4',
        '--update-cases',
      ])
        expect(text).toMatch(words);
    expect(red.stdout).toContain(`FAIL  ${Object.keys(textsIn(folder)).length - 1} passed, 1 failed (`);
    expect((await runCli(['verify', join(red.out, 'evidence.json')])).code).toBe(0);

    expect(await run('--update-cases')).toMatchObject({ code: 0, stdout: expect.stringContaining('+ Day 150: 4') });
    const stable = (text) => text.replace(/Made at 2.*/, '');
    expect(stable(readFileSync(file, 'utf8'))).toBe(stable(before.replace('Day 150: 3', 'Day 150: 4')));
  });

  test('is not updated against a failing check, a broken rule or an unfinished run', async () => {
    const folder = copyOf(golden);
    const checks =
      '  - checks:\n      result.structuredContent.priority: { maximum: 100 }\n    label: tools/call get_ticket';
    edit(folder, 'write', (text) => text.replace('  - label: tools/call get_ticket', checks));
    const before = textsIn(folder);
    const build = changing('get_ticket', (data) => Object.assign(data, { priority: 101 }));
    for (const [options, words] of [
      [{ build }, 'a check or a capture fails'],
      [
        { build: { day150: 4, rewrite: (text) => text.replace('"resultType":"complete"', '"resultType":1234567890') } },
        'a reply breaks result.',
      ],
      [{ build: { day150: 4 }, facts: { tools: FACTS.tools } }, 'nothing was updated'],
    ]) {
      const { said, verdict } = await replay(folder, { ...options, update: true });
      expect([said, textsIn(folder)]).toEqual([expect.stringContaining(words), before]);
      expect(verdict).toBe('fail');
    }
  });

  test('runs before our own cases', async () => {
    const { evidence, verdict } = await replay(golden, {
      onlyCases: false,
      only: ['golden-call-tools', 'read-*', 'write-*'],
    });
    const callers = evidence.exchanges
      .filter(({ request }) => request.body.includes('tools/call'))
      .map((sent) => sent.case);
    expect([verdict, callers.indexOf('golden-call-tools')]).toEqual([
      'pass',
      callers.findLastIndex((name) => /^(read|write)-/.test(name)) + 1,
    ]);
  });
});

test('a redacted argument can be supplied, and the rest of its reply is compared', async () => {
  const folder = await recordHttp(async (url) => {
    const client = await connect('modern', url, 'admin');
    await client.listTools();
    await client.callTool({ name: 'open_vault', arguments: { password: PASSWORD } });
  });
  expect(await replay(folder)).toMatchObject({
    verdict: 'inconclusive',
    reason: expect.stringContaining('supply: { redacted-2:'),
  });
  edit(folder, 'read-open_vault', (text) => `supply: { redacted-2: "\${VAULT}" }\n${text}`);
  vi.stubEnv('VAULT', PASSWORD);
  onTestFinished(vi.unstubAllEnvs);
  const green = await replay(folder);
  expect(green.verdict).toBe('pass');
  expect(JSON.stringify([green.evidence, textsIn(folder)])).not.toContain(PASSWORD);
  expect((await replay(folder, { build: { coins: 6 } })).verdict).toBe('fail');
});

describe.each(['modern', 'legacy'])('in the %s era, no step has more authority than it had', (era) => {
  const RANKS = { nobody: 0, stranger: 0, viewer: 1, admin: 2 };
  const closing = async (url, caller) => {
    const client = await connect(era, url, caller);
    await client.callTool({ name: 'close_ticket', arguments: { id: caller === 'admin' ? 'tk_300c' : 'tk_100a' } });
    await client.callTool({ name: 'get_ticket', arguments: { id: caller === 'admin' ? 'tk_300c' : 'tk_200b' } });
    await client.close();
  };
  const both = async (url) => {
    await closing(url, 'viewer');
    await closing(url, 'admin');
  };
  const expectNoEscalation = ({ server }, known) => {
    expect(server.tickets.get('tk_100a').status).toBe('open');
    const viewers = server.calls.filter(({ params }) => known.includes(params?.arguments?.id));
    for (const { caller } of viewers) expect(RANKS[caller]).toBeLessThanOrEqual(RANKS.viewer);
    return viewers.length;
  };
  const VIEWERS = ['tk_100a', 'tk_200b'];

  test('whether or not the run knows the second identity', async () => {
    const folder = await recordHttp(both);
    expect(expectNoEscalation(await replay(folder, { era }), VIEWERS)).toBe(2);
    const lacking = await replay(folder, { era, facts: { tools: FACTS.tools }, update: true });
    expect(expectNoEscalation(lacking, VIEWERS)).toBe(0);
    expect(JSON.stringify(lacking.evidence.cases)).toMatch(/close_ticket, was not sent: it needs secondIdentity/);

    // As the first release wrote them.
    edit(folder, 'write', (text) => text.replace(/^ +identity: .*\n/gm, ''));
    const unnamed = await replay(folder, { era });
    expect([expectNoEscalation(unnamed, VIEWERS), unnamed.reason]).toEqual([
      0,
      expect.stringContaining('identity: secondIdentity'),
    ]);
  });

  test('when the recording had no config to tell the callers by', async () => {
    const two = await replay(await recordHttp(both, { config: '' }), { era });
    expect([expectNoEscalation(two, VIEWERS), two.verdict]).toEqual([0, 'inconclusive']);
    const one = await replay(await recordHttp((url) => closing(url, 'viewer'), { config: '' }), { era });
    expect(expectNoEscalation(one, ['tk_100a'])).toBe(0);
  });

  test('when it was recorded without credentials', async () => {
    const folder = await recordHttp((url) => closing(url, undefined), { build: { unlocked: true } });
    expect(expectNoEscalation(await replay(folder, { era, build: { unlocked: true } }), VIEWERS)).toBe(2);
  });
});
