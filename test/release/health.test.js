import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
// Only the build that wrote the evidence judges it again.
import { verify } from '../../dist/index.js';
import { resealed } from '../evidence/recordings.js';
import { runCli, scratch, startCli } from '../support/cli.js';
import { canary, inSamples } from './canary.js';

const QUICK = ['--samples', '20', '--rate', '1000'];
const rulesOf = ({ findings }) => [
  ...new Set(findings.filter(({ severity }) => severity !== 'warning').map(({ rule }) => rule)),
];
const samplesOf = ({ exchanges }) =>
  exchanges.filter((exchange) => exchange.case.startsWith('health-sample-') && exchange.purpose !== 'control');
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();

async function health(mutation, args = [], files = {}) {
  const run = await runCli(['health', await canary(mutation), ...QUICK, ...args], { cwd: scratch(files) });
  if (run.evidence) expect(await verify(run.evidence)).toMatchObject({ ok: true, warning: undefined });
  return { ...run, figures: run.evidence?.derived.health };
}

const config = (section, rest = {}) => ({ 'mcp-conform.yaml': JSON.stringify({ health: section, ...rest }) });
const figures = (members) => ({
  'figures.json': JSON.stringify({
    version: 1,
    source: 'metrics',
    from: minutesAgo(10),
    to: minutesAgo(0),
    ...members,
  }),
});
const slowed = (ms) => ({ options: { pace: () => new Promise((done) => setTimeout(done, ms)) } });

describe('a healthy canary', () => {
  it('passes, with figures for its requests and streams', async () => {
    const { code, figures, evidence, stdout } = await health({}, ['--samples', '40', '--subject', '1.5.0']);
    expect([code, evidence.job, evidence.target.subject]).toEqual([0, 'health', '1.5.0']);
    expect(figures).toMatchObject({ samples: 40, errors: 0, errorRate: 0 });
    const latencies = samplesOf(evidence)
      .map(({ sentAt, endedAt }) => endedAt - sentAt)
      .sort((a, b) => a - b);
    expect(figures.latencyMs.p50).toBeCloseTo(latencies[19]);
    expect(figures.latencyMs.p95).toBeCloseTo(latencies[37]);
    const streams = samplesOf(evidence).filter(({ response }) => response.events);
    expect(figures.streams.count).toBe(streams.length);
    expect(figures.streams.events.max).toBe(Math.max(...streams.map(({ response }) => response.events.length)));
    expect(figures.streams.firstEventMs.max).toBeLessThanOrEqual(figures.streams.durationMs.max);
    expect(stdout).toMatch(/error rate +0% +at most 0% +met/);
  });

  it('is sampled in the legacy era too', async () => {
    const { code, figures, evidence } = await health({ options: { legacy: true } }, ['--era', 'legacy']);
    expect([code, figures.samples, evidence.era.chosen]).toEqual([0, 20, 'legacy']);
  });

  it('gets no more requests than the rate, for at least the duration', async () => {
    const { code, evidence, figures } = await health({}, ['--samples', '6', '--rate', '20', '--duration', '0.4s']);
    const times = samplesOf(evidence).map(({ sentAt }) => sentAt);
    expect(code).toBe(0);
    expect(figures.durationMs).toBeGreaterThanOrEqual(400);
    expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBeGreaterThanOrEqual(49.9);
  });

  it('never has a tool called that is not read-only, even one that the config permits', async () => {
    const called = new Set();
    const mutation = {
      before: ({ tool }) => tool && called.add(tool),
      results: { 'tools/list': ({ tools }) => tools.map((tool) => tool.name === 'echo' && delete tool.annotations) },
    };
    const permitted = { tools: { echo: { call: true } } };
    expect((await health(mutation, [], config({}, permitted))).code).toBe(0);
    expect(called).toContain('add');
    expect(called).not.toContain('echo');

    called.clear();
    const named = await health(mutation, [], config({ tools: ['echo'] }, permitted));
    expect([named.code, named.evidence.reason]).toEqual([
      3,
      expect.stringMatching(/echo, which is no callable read-only/),
    ]);
    expect((await health(mutation, ['--calls', 'none'])).code).toBe(0);
    expect(called.size).toBe(0);
  });
});

describe.each([
  ['with isError', true, 'connect ECONNREFUSED'],
  ['in an ordinary result', undefined, 'Error: connect ECONNREFUSED'],
])('tools that fail %s', (_, isError, text) => {
  const failingAfter = (successes) => {
    let calls = 0;
    const result = { resultType: 'complete', isError, content: [{ type: 'text', text }] };
    // Only the calls that are samples have a progress token.
    return { before: (call) => call.meta.progressToken && ++calls > successes && call.answer({ result }) };
  };
  const files = config({ tools: ['echo'] });

  it('give no verdict if none ever succeeded', async () => {
    const { code, evidence } = await health(failingAfter(0), [], files);
    expect([code, evidence.reason]).toEqual([3, expect.stringContaining('none succeeded')]);
  });

  it('are errors once they have succeeded, in the window or in the admitted build', async () => {
    const { code, figures } = await health(failingAfter(3), [], files);
    expect([code, figures.errors]).toEqual([1, 7]);
    const { evidence } = await health({}, [], files);
    const admitted = { ...files, 'admitted.json': JSON.stringify(evidence) };
    const later = await health(failingAfter(0), ['--against', 'admitted.json'], admitted);
    expect([later.code, later.figures.errors]).toEqual([1, 10]);
    expect(rulesOf(later.evidence)).toContain('health.tool-still-succeeds');
  });
});

describe('errors', () => {
  const internal = { error: { code: -32603, message: 'Internal error' } };
  const FAULTS = {
    'HTTP 500': [{ before: (call) => call.answer(internal, 500) }, 'health.sample-served'],
    'HTTP 429': [{ before: (call) => call.answer([], 429, { 'retry-after': '0' }) }, 'health.sample-served'],
    'a timeout': [{ before: (call) => call.ignore() }, 'health.sample-served', '--timeout', '1500'],
    'a reset': [{ head: (call) => Object.assign(call.reply, { body: '', end: 'reset' }) }, 'health.sample-served'],
    'a protocol violation': [{ edit: ({ result }) => delete result?.resultType }, 'result.type-present'],
  };

  it.each(Object.keys(FAULTS))('counts %s, and does not send the request again', async (name) => {
    const [fault, rule, ...args] = FAULTS[name];
    const { code, figures, evidence } = await health(inSamples([3], fault), args);
    expect([code, figures.samples, figures.errors, samplesOf(evidence).length]).toEqual([1, 20, 1, 20]);
    expect(rulesOf(evidence)).toEqual(expect.arrayContaining(['health.error-rate', rule]));
  });

  it('passes up to the declared rate and no further', async () => {
    const [fault] = FAULTS['a protocol violation'];
    const within = await health(inSamples([1, 3], fault), ['--max-error-rate', '10%']);
    expect([within.code, within.figures.errorRate]).toEqual([0, 0.1]);
    expect(within.stdout).toMatch(/result\.type-present +2/);
    expect((await health(inSamples([1, 3, 5], fault), ['--max-error-rate', '0.1'])).code).toBe(1);
  });

  it('counts a tool error when the arguments are configured', async () => {
    const failing = { results: { 'tools/call': (result) => Object.assign(result, { isError: true }) } };
    const guessed = await health(failing, [], config({ tools: ['echo'] }));
    expect([guessed.code, guessed.stdout]).toEqual([3, expect.stringMatching(/declined generated arguments.*: 10/)]);
    const given = await health(failing, [], config({ tools: ['whoami'] }, { tools: { whoami: { arguments: {} } } }));
    expect([given.code, given.figures.errors]).toEqual([1, 10]);
  });

  it('fails a canary that stops answering, without waiting out the window', async () => {
    const gone = Array.from({ length: 100 }, (_, index) => index + 3);
    const { code, figures } = await health(inSamples(gone, { before: (call) => call.ignore() }), [
      '--samples',
      '100',
      '--timeout',
      '600',
    ]);
    expect([code, figures.samples]).toEqual([1, 7]);
  });

  it('does not verify once its figures are edited', async () => {
    const { evidence } = await health(inSamples([3], FAULTS['HTTP 500'][0]));
    const edits = [(copy) => Object.assign(copy, { verdict: 'pass' }), (copy) => copy.derived.health.errors--];
    for (const edit of edits) expect((await verify(resealed(evidence, edit))).ok).toBe(false);
  });
});

describe('the window', () => {
  it('is never healthy with too few samples', async () => {
    let seen;
    const third = new Promise((resolve) => {
      seen = resolve;
    });
    const command = startCli(['health', await canary(inSamples([3], { before: seen })), '--samples', '1000']);
    await third;
    const { code, evidence } = await command.stop('SIGINT');
    expect([code, evidence.verdict]).toEqual([3, 'inconclusive']);
    const finished = resealed(evidence, (copy) => {
      Object.assign(copy, { incomplete: undefined, reason: undefined, verdict: 'pass' });
    });
    expect((await verify(JSON.parse(JSON.stringify(finished)))).problems[0]).toMatch(/yield inconclusive/);
  });

  it('limits latency, and regression against an admitted build', async () => {
    const streaming = config({ tools: ['count_up'], maxRegression: { latency: 0.5 } });
    const slow = await health(slowed(30), ['--samples', '4', '--max-latency', '25ms'], config({ tools: ['count_up'] }));
    expect([slow.code, rulesOf(slow.evidence)]).toEqual([1, ['health.latency']]);
    const refused = await health({}, ['--against', slow.out]);
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/no admitted baseline/)]);

    const admitted = await health({}, ['--samples', '4'], config({ tools: ['count_up'] }));
    const delay = Math.ceil(admitted.figures.latencyMs.max * 1.5) + 10;
    const worse = await health(slowed(delay), ['--samples', '2', '--against', admitted.out], streaming);
    expect([worse.code, rulesOf(worse.evidence)]).toEqual([1, ['health.regression']]);
    const lenient = config({ maxRegression: { latency: 10_000 } });
    expect((await health({}, ['--against', join(admitted.out, 'evidence.json')], lenient)).code).toBe(0);
    expect((await health({}, ['--against', admitted.out, '--out', admitted.out])).stderr).toMatch(/overwritten/);
  });

  it.each([
    ['resources within their limits', { resources: { cpu: 0.8 } }, 0, /cpu +0\.8 +at most 0\.8 +met/],
    ['a resource above its limit', { resources: { cpu: 0.81 } }, 1, /health\.resources/],
    ['a limit without its figure', { resources: { memory: 1 } }, 3, /cpu is not measured/],
    ['real traffic that fails', { resources: { cpu: 0 }, traffic: { samples: 900, errors: 1 } }, 1, /in monitoring/],
    ['too little traffic', { resources: { cpu: 0 }, traffic: { samples: 3, errors: 0 } }, 3, /samples in monitoring/],
    ['old figures', { resources: { cpu: 0 }, from: minutesAgo(200), to: minutesAgo(120) }, 3, /2(\.\d+)? h old/],
    ['future figures', { resources: { cpu: 0 }, to: minutesAgo(-120) }, 3, /in the future/],
    ['figures of another build', { resources: { cpu: 0 }, subject: 'old' }, 2, /another build/],
    ['a figure as text', { resources: { cpu: '80%' } }, 2, /figures\.json:1:\d+: resources\.cpu must be a number/],
  ])('judges %s from monitoring', async (_, members, code, words) => {
    const files = { ...figures(members), ...config({ figures: 'figures.json', maxResources: { cpu: 0.8 } }) };
    const run = await health({}, ['--subject', 'new'], files);
    expect([run.code, run.stdout + run.stderr]).toEqual([code, expect.stringMatching(words)]);
  });

  it.each([
    [['--samples', '0'], {}, /whole number from 1/],
    [['--duration', 'soon'], {}, /ms, s, m, h or d/],
    [['--max-error-rate', '5'], {}, /share from 0 to 1/],
    [[], { maxResources: { cpu: 1 } }, /give --figures/],
    [[], { maxRegression: { latency: 1 } }, /give --against/],
  ])('refuses %j %j before it sends anything', async (args, section, words) => {
    let requests = 0;
    const { code, stderr } = await health({ before: () => requests++ }, args, config(section));
    expect([code, requests, stderr]).toEqual([2, 0, expect.stringMatching(words)]);
  });
});
