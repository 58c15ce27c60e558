import { describe, expect, it } from 'vitest';
import { FAMILIES } from '../../src/corpus/entry.ts';
import { verify } from '../../src/jobs/index.ts';
import { jsonText, parseJson } from '../../src/model/json.ts';
import { reproduction } from '../../src/report/terminal/reproduce.ts';
import {
  editing,
  failuresIn,
  onResult,
  onSchemas,
  read,
  startHop,
  throughGateway,
  throughProxy,
  walk,
} from '../corpus/lossy.js';
import {
  CORPUS_CASES,
  freePorts,
  judgedGateway,
  judgedReference,
  sealedAndVerified,
  UNPINNED,
} from '../gateway/rig.js';
import { judgeRelay, placesOf } from '../proxy/relay.js';
import { runCli, scratch, startCli } from '../support/cli.js';
import { complaints } from '../support/judged.js';

const KIB = 1024;
const decodedInBlocks = (bytes) => bytes.subarray(0, 4096).toString() + bytes.subarray(4096).toString();
const emptySuccess = ({ id, method }) => {
  const result = method === 'tools/list' ? { tools: [], ttlMs: 0, cacheScope: 'private' } : { content: [] };
  return jsonText({ jsonrpc: '2.0', id, result: { resultType: 'complete', ...result } });
};
const refusal = ({ id }, message) => jsonText({ jsonrpc: '2.0', id, error: { code: 1, message } });
const dataLines = (bytes, type) =>
  /^text\/event-stream/i.test(type) ? [read(bytes, type)[0]?.split('\n')[0]] : read(bytes, type);

/** By family: the fault, and a payload that a finding must name. */
const FAULTS = {
  size: {
    'cuts a request at 64 KiB': [{ request: (bytes) => bytes.subarray(0, 64 * KIB) }, '65-kib in a request'],
    'empties a reply over 1 MiB': [
      { reply: (text, asked) => (text.length > KIB * KIB ? emptySuccess(asked) : text) },
      '1025-kib in a tool list as SSE',
    ],
    'shortens a text over 30,000 characters': [
      onResult(
        ({ content: [block] = [] }) => block?.text && Object.assign(block, { text: block.text.slice(0, 30_000) }),
      ),
      '33-kib in a result as JSON',
    ],
    'gives up waiting for a large reply': [
      { reply: (text, asked) => (text.length > KIB * KIB ? refusal(asked, 'context deadline exceeded') : text) },
      '1025-kib in a result as JSON',
    ],
    'lists 128 tools at most': [onResult(({ tools }) => tools?.splice(128)), 'many-items in a tool list as JSON'],
  },
  text: {
    'decodes the first 4,096 bytes by themselves, and answers 500': [
      { request: (bytes) => (decodedInBlocks(bytes) === String(bytes) ? bytes : 500) },
      /^across-blocks-16-kib-. in a request$/,
    ],
    'decodes a reply in blocks': [
      { read: (bytes, type) => read(decodedInBlocks(bytes), type) },
      /^across-blocks-16-kib-. in a result as SSE$/,
    ],
    'ends a line at U+2028': [{ reply: (text) => text.split('\u2028')[0] }, 'unicode-line-ends in a result as SSE'],
    'trims the first block of a result': [
      onResult(({ content: [block] = [] }) => block?.text && Object.assign(block, { text: block.text.trim() })),
      'outer-space in a result as JSON',
    ],
    'normalises Unicode': [{ request: (bytes) => String(bytes).normalize() }, 'not-normalised in a request'],
  },
  values: {
    'rounds integers': [
      { request: (bytes) => (bytes.length > 0 ? JSON.stringify(JSON.parse(bytes)) : bytes) },
      'integers-past-2-53 in a request',
    ],
    'drops null arguments': [
      { request: editing(({ params }) => params?.arguments?.none === null && delete params.arguments.none) },
      'null in a request',
    ],
    'copies objects by assignment': [
      onResult((result) => {
        const { structuredContent: data } = result;
        if (data?.constructor !== Array && data && typeof data === 'object')
          result.structuredContent = Object.assign({}, data);
      }),
      'proto-key in a result as JSON',
    ],
  },
  schemas: {
    'drops $defs': [onSchemas((schema) => delete schema.$defs), 'defs in a tool list as JSON'],
    'flattens unions': [
      onSchemas((schema) => walk(schema, (each) => each.anyOf?.splice(1))),
      'unions in a tool list as SSE',
    ],
    'drops defaults': [
      onSchemas((schema) => walk(schema, (each) => each.default === false && delete each.default)),
      'schema-annotations in a tool list as JSON',
    ],
  },
  results: {
    'drops the structured content of an error': [
      onResult((result) => result.isError && delete result.structuredContent),
      'text-structured-error in a result as JSON',
    ],
    'unwraps structured content': [
      onResult((result) => {
        if (Object.keys(result.structuredContent ?? {}).join() === 'result')
          result.structuredContent = result.structuredContent.result;
      }),
      'sole-result-key in a result as JSON',
    ],
    'drops audio': [
      onResult((result) => Object.assign(result, { content: result.content?.filter(({ type }) => type !== 'audio') })),
      'audio in a result as SSE',
    ],
    'fails on empty content': [
      { reply: (text) => (parseJson(text)?.result?.content?.length === 0 ? 500 : text) },
      'no-content in a result as JSON',
    ],
  },
  framing: {
    'reads one data line of an event': [{ read: dataLines }, 'data-lines in a result as SSE'],
    'compares the content type as it stands': [
      { read: (bytes, type) => read(bytes, type === 'application/json' ? type : 'text/event-stream') },
      'json-charset in a tool list as JSON',
    ],
  },
};

const JOBS = { proxy: throughProxy, gateway: throughGateway };

describe.each(Object.entries(JOBS))('a %s', (job, through) => {
  const only = (family) => ({ only: [`${job}-payload-${family}`] });

  it.each([{}, job === 'proxy' ? { era: 'legacy' } : { legacyBackend: true }])(
    'without a fault passes: %o',
    async (era) => {
      const evidence = await through({}, era);
      expect([complaints(evidence), evidence.verdict]).toEqual([[], 'pass']);
      expect(evidence.exercised).toEqual(expect.arrayContaining(FAMILIES.map((family) => `${job}.payload-${family}`)));
    },
  );

  describe.each(Object.entries(FAULTS))('fails for %s alone', (family, faults) => {
    it.each(Object.entries(faults))('when it %s', async (_, [fault, subject]) => {
      const evidence = await through(fault);
      const failures = failuresIn(evidence);
      expect([...new Set(failures.map(({ rule }) => rule))]).toEqual([`${job}.payload-${family}`]);
      expect(failures.map((finding) => finding.subject)).toContainEqual(expect.stringMatching(subject));
      expect(evidence.redactionEffects).toEqual([]);
      expect((await verify(JSON.parse(JSON.stringify(evidence)))).problems).toEqual([]);
    });
  });

  it('may refuse what is large, and the report states the limit', async () => {
    const evidence = await through({
      request: (bytes) => (bytes.length > 100 * KIB ? 413 : bytes),
      reply: (text, asked) => (text.length > KIB * KIB ? refusal(asked, 'Too large') : text),
    });
    expect([complaints(evidence), evidence.verdict]).toEqual([[], 'pass']);
    const { rows } = evidence.derived.summary.tables.find(({ title }) => title === 'Size limits');
    expect(rows.map(([, entry]) => entry)).toEqual(['257-kib', ...Array(4).fill('1025-kib')]);
  });

  it('may refuse a large text for its size when the sizes are left out', async () => {
    const reply = (text, asked) =>
      asked.method === 'tools/call' && Buffer.byteLength(text) > 100 * KIB ? refusal(asked, 'Too large') : text;
    const evidence = await through({ reply }, only('text'));
    expect([complaints(evidence), evidence.verdict]).toEqual([[], 'pass']);
  });

  it('fails when it hangs on a large reply', async () => {
    const fault = {
      reply: (text, { method }) => (method === 'tools/call' && text.length > 8 * KIB ? undefined : text),
    };
    const [finding] = failuresIn(await through(fault, { ...only('size'), timeout: 3000 }));
    expect(finding).toMatchObject({ subject: '9-kib in a result as JSON', actual: 'no answer in time' });
  });

  it('is not blamed for a payload after which it serves nothing', async () => {
    let isDown = false;
    const request = (bytes) => {
      isDown ||= String(bytes).includes('\u2028');
      return isDown ? 503 : bytes;
    };
    const evidence = await through({ request }, only('text'));
    expect([failuresIn(evidence), evidence.verdict]).toEqual([[], 'inconclusive']);
  });

  it('may inline references', async () => {
    const inline = (schema) => {
      if (!schema.properties?.from) return;
      Object.assign(schema, { properties: { from: schema.$defs.point, to: schema.$defs.point }, $defs: undefined });
    };
    expect((await through(onSchemas(inline), only('schemas'))).verdict).toBe('pass');
  });
});

it('a proxy that parses, reformats and compresses everything passes', async () => {
  expect(placesOf(await judgeRelay({ gzip: 'flush' }, { only: ['proxy-payload-*'], skip: [] }))).toEqual([]);
});

it('offers no command that would send the abridged form of a request', async () => {
  const request = (bytes) => (bytes.length > 4 * KIB ? 500 : bytes);
  const evidence = await throughProxy({ request }, { only: ['proxy-payload-size'] });
  const commandFor = (name) =>
    reproduction(
      evidence,
      evidence.exchanges.find(({ label }) => label === name),
    );
  expect(commandFor('5-kib in a request')).toBeUndefined();
  expect(commandFor('plain in a request').join()).toContain('An ordinary payload.');
});

it('record passes everything on, and writes transcripts that load', async () => {
  const [[originPort], folder] = [await freePorts(1), scratch()];
  const record = startCli(['record', `http://127.0.0.1:${originPort}/mcp`, '--port', '0', '--out', folder]);
  const [url] = await record.waitFor(/http:\S+/);
  const { code, evidence } = await runCli([
    'proxy',
    url,
    '--origin-port',
    String(originPort),
    '--only',
    'proxy-payload-*',
  ]);
  expect([code, complaints(evidence), evidence.derived.summary.tables]).toEqual([0, [], []]);
  expect((await record.stop()).code).toBe(0);
  expect((await runCli(['check', folder])).stderr).toBe('');
});

it('a proxy that drops the header by which requests are told apart passes', async () => {
  const request = ({ headers }) => void delete headers['x-conform-mark'];
  const evidence = await judgeRelay({ request }, { only: ['proxy-payload-text'], skip: [] });
  expect([complaints(evidence), evidence.verdict]).toEqual([[], 'pass']);
});

it('a gateway with a legacy front passes', async () => {
  const backendPorts = await freePorts(1);
  const { url, close } = await startHop(backendPorts[0], {});
  const only = ['gateway-payload-results', 'gateway-payload-framing', 'gateway-broken-reply'];
  const run = await judgedGateway(url, { backendPorts }, { era: 'legacy', only }).finally(close);
  expect([complaints(run), run.verdict]).toEqual([[], 'pass']);
});

it.each([
  ['for good', Number.POSITIVE_INFINITY, 'not-applicable'],
  ['for a moment', 300, 'passed'],
])('a gateway that keeps its list %s is not blamed for lacking a tool', async (_, keptMs, outcome) => {
  let kept;
  const replace = (standard) => ({
    isPinned: () => true,
    async dispatch(call) {
      if (call.method !== 'tools/list') return standard.dispatch(call);
      if (!(kept?.until > Date.now())) kept = { list: await standard.dispatch(call), until: Date.now() + keptMs };
      return kept.list;
    },
  });
  const gateway = { pins: false, refresh: 3000 };
  const run = await judgedReference({ gateway, replace, only: ['gateway-payload-schemas'] });
  expect(run.findings).toEqual([]);
  expect(run.results).toContainEqual(expect.objectContaining({ name: 'gateway-payload-schemas', outcome }));
});

describe('the reference gateway', () => {
  it.each([UNPINNED, {}])('passes, with and without pins', async (settings) => {
    const run = await judgedReference({ ...settings, only: CORPUS_CASES });
    expect([complaints(run), run.verdict]).toEqual([[], 'pass']);
    expect((await sealedAndVerified(run)).verification.problems).toEqual([]);
  });
});

describe('a gateway whose backend sends a broken reply', () => {
  const only = ['gateway-broken-reply'];

  it.each(['tools/call', 'tools/list'])('fails when it makes an empty success of it: %s', async (method) => {
    const reply = (text, asked) => (asked.method !== method || parseJson(text)?.result ? text : emptySuccess(asked));
    const failures = failuresIn(await throughGateway({ reply }, { only }));
    expect(failures.map(({ rule }) => rule)).toEqual(Array(11).fill('gateway.broken-reply'));
  });

  it('is warned when it leaves the caller waiting', async () => {
    const reply = (text, { method }) => (method === 'tools/call' && text.startsWith('<html>') ? undefined : text);
    expect(complaints(await throughGateway({ reply }, { only }))).toEqual(['warning gateway.broken-reply']);
  });

  it('may read a mislabelled one', async () => {
    const sniffing = (bytes) => read(bytes, String(bytes).startsWith('{') ? '' : 'text/event-stream');
    expect((await throughGateway({ read: sniffing }, { only })).verdict).toBe('pass');
  });

  it('is warned when it lists the other backend in silence', async () => {
    const replace = (standard) => ({
      dispatch: (call) =>
        standard.dispatch(call).catch(() => standard.dispatch({ ...call, backends: call.backends.slice(0, 1) })),
    });
    expect(complaints(await judgedReference({ only, replace }))).toEqual(['warning gateway.broken-reply']);
  });
});
