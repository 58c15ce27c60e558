import { applyBaseline } from '../../src/evidence/baseline.ts';
import { run } from '../../src/index.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { referenceListener } from '../../src/reference/server/index.ts';
import { render } from '../../src/report/formats.ts';
import { call, discover, faultyCall, listing, recording } from '../evidence/recordings.js';
import { seal } from '../support/seal.js';

export const HOSTILE = [
  '</pre></title>"><img src=/leak onerror=alert(1)><script>alert(1)</script><!-- ]]> &amp;',
  '\u001b[2J\u0000\u0085\u202e\uffff\r',
  '::error::forged ##[error]forged',
  '# ![x](http://127.0.0.1:1/leak) **b** \\| | ``` @someone a@b.test www.b.test {0}',
].join('\n');

export async function rendered(format, evidence) {
  return (await render(format, evidence, await loadJudge(evidence.job))).text;
}

/** Seals a recording, under a baseline if `entries` are given. */
export async function sealed(exchanges, rest, entries) {
  const recorded = recording(exchanges, rest);
  const scope = { recording: recorded, judge: await loadJudge(recorded.job), partial: false };
  const baseline = entries && ((unsealed, unfinished) => applyBaseline(entries, { ...scope, unsealed, unfinished }));
  return (await seal(recorded, { baseline })).evidence;
}

const sound = () => [discover(), listing(), call()];
const faulty = () => [discover(), listing(), faultyCall()];
const stopped = (name) => ({
  cases: ['discover', 'list', 'call', 'late'].map((own) => ({
    name: own,
    stopped: own === name ? { outcome: 'could-not-run', reason: 'it timed out' } : undefined,
  })),
});
const KNOWN = [{ rule: 'result.type-present', reason: 'fixed upstream', expires: '2099-01-01' }];

function hostileTrip() {
  const headers = [[HOSTILE, HOSTILE]];
  const event = { at: 1, data: JSON.stringify({ method: HOSTILE, [HOSTILE]: HOSTILE }), id: HOSTILE };
  return {
    request: { method: HOSTILE, path: HOSTILE, headers, body: HOSTILE },
    response: { status: 200, headers, body: '', events: [event, { at: 2, data: HOSTILE, event: HOSTILE }] },
    end: 'reset',
    endDetail: HOSTILE,
    sentAt: 0,
    endedAt: 3,
  };
}

/** Evidence with hostile text wherever a target, a transcript or a user can put any. */
async function hostile() {
  const base = await sealed(faulty());
  const all = (...keys) => Object.fromEntries(keys.map((key) => [key, HOSTILE]));
  const finding = {
    ...base.findings[0],
    ...all('case', 'message', 'path', 'subject', 'expected', 'actual', 'boundary', 'fix'),
    exchange: 0,
  };
  const exchange = { ...base.exchanges[0], ...hostileTrip(), ...all('case', 'label', 'identity') };
  return {
    ...base,
    ...all('reason', 'incomplete', 'targetLog'),
    target: { transport: 'in-process', ...all('name', 'subject') },
    era: { ...base.era, ...all('revision', 'reason') },
    settings: { ...base.settings, only: [HOSTILE], skip: [HOSTILE] },
    notes: [HOSTILE],
    exchanges: [exchange, { ...exchange, id: 1, link: HOSTILE, origin: [hostileTrip()] }],
    findings: [finding, finding, finding, { ...finding, severity: 'warning', exchange: 1 }],
    results: ['failed', 'could-not-run', 'not-applicable'].map((outcome, index) => ({
      name: HOSTILE + ' '.repeat(index),
      outcome,
      reason: HOSTILE,
    })),
    redactionEffects: [{ effect: 'lost', ...all('rule', 'case') }],
    baseline: {
      digest: 'sha256:0',
      excused: [{ finding: 1, reason: HOSTILE }],
      stale: [all('rule', 'case', 'subject')],
      expired: [all('rule', 'expires')],
    },
    derived: {
      summary: {
        headline: HOSTILE,
        lines: [`- ${HOSTILE}`, '1. first', '---'],
        tables: [{ title: HOSTILE, columns: [HOSTILE, 'b'], rows: [[HOSTILE, 'last cell']] }],
      },
      tools: [true, false].map((admitted) => ({ name: HOSTILE, admitted, droppedFor: [HOSTILE] })),
      pages: [{ exchange: 0, items: 1, ...all('method', 'cursor', 'nextCursor') }],
    },
  };
}

/** A proxy that drops a header on the way in and a member on the way out. */
async function proxied() {
  const { request, response } = call();
  const forwarded = { ...request, headers: request.headers.filter(([name]) => name !== 'Mcp-Name') };
  const origin = [{ request: forwarded, response, end: 'complete', sentAt: 1.2, endedAt: 1.8 }];
  const evidence = await sealed([discover(), listing(), faultyCall({ origin })]);
  return { ...evidence, findings: evidence.findings.map((finding) => ({ ...finding, boundary: 'egress' })) };
}

const decided = async (verdict, headline) => ({
  ...(await sealed([], { era: undefined })),
  verdict,
  reason: verdict === 'pass' ? undefined : 'the canary is unhealthy',
  derived: {
    summary: {
      headline,
      lines: ['Two builds compared.'],
      tables: [{ title: 'Inputs', columns: ['File'], rows: [['canary']] }],
    },
  },
});

export const SAMPLES = {
  pass: () => sealed(sound()),
  fail: () => sealed(faulty()),
  known: () => sealed(faulty(), {}, KNOWN),
  stale: () => sealed(sound(), {}, KNOWN),
  expired: () => sealed(faulty(), {}, [{ ...KNOWN[0], expires: '2000-01-01' }]),
  noCases: () => sealed([], { era: { policy: 'strict', reason: 'nothing listens there' } }),
  stuck: () => sealed(sound(), stopped('late')),
  interrupted: () => sealed(sound(), { incomplete: 'the run was interrupted' }),
  knownButStuck: () => sealed(faulty(), stopped('call'), KNOWN),
  promote: () => decided('pass', 'promote'),
  hold: () => decided('inconclusive', 'hold'),
  rollback: () => decided('fail', 'rollback'),
  proxied,
  hostile,
};

/** The reference server with a few faults. */
export function brokenServer(options) {
  const wrap = (core) => async (request, context) => {
    const emit = (method, params) => context.emit(method, 'progress' in params ? { ...params, progress: 1 } : params);
    const result = await core(request, { ...context, emit });
    if (request.method === 'prompts/list') return { ...result, cacheScope: 'shared' };
    if (request.method === 'resources/read') return { ...result, resultType: undefined };
    if (request.method !== 'tools/list' || result.nextCursor !== undefined) return result;
    return { ...result, tools: [...result.tools, { name: 'look up', inputSchema: { type: 'array' } }] };
  };
  return referenceListener({ ...options, wrap });
}

export const brokenRun = (options) => run(brokenServer(options));
