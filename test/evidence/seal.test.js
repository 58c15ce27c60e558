import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { canonical, digestOf, evidenceDigest } from '../../src/evidence/digest.ts';
import { verify } from '../../src/jobs/index.ts';
import { seal } from '../support/seal.js';
import { BEARER, call, discover, faultyCall, listing, recording, TOKEN, TOOL } from './recordings.js';

const SEEDED = { seed: 7, numRuns: 100 };
const text = (words) => ({ content: [{ type: 'text', text: words }] });

/** Whatever is sealed must verify once it has been through a file. */
async function sealed(given, secrets) {
  const evidence = JSON.parse(JSON.stringify((await seal(given, { secrets })).evidence));
  expect((await verify(evidence)).problems).toEqual([]);
  return evidence;
}

afterEach(() => vi.unstubAllEnvs());

describe('digest', () => {
  const reversed = (value) => {
    if (Array.isArray(value)) return value.map(reversed);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value)
        .reverse()
        .map(([key, child]) => [key, reversed(child)]),
    );
  };

  it('is the SHA-256 of the RFC 8785 form without digest and signatures', () => {
    const hex = createHash('sha256').update('{"a":[1e+21,"é\\n"],"b":0}').digest('hex');
    expect(evidenceDigest({ b: -0, digest: 'x', signatures: [], a: [1e21, 'é\n'] })).toBe(`sha256:${hex}`);
  });

  it('does not depend on key order or layout', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
        expect(digestOf(JSON.parse(JSON.stringify(reversed(value), null, 3)))).toBe(digestOf(value));
      }),
      SEEDED,
    );
  });

  it('has a canonical form that loses nothing', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
        expect(JSON.parse(canonical(value))).toEqual(JSON.parse(JSON.stringify(value)));
      }),
      SEEDED,
    );
  });

  it('is stable and verifiable whatever a target answers', async () => {
    const odd = fc.constantFrom('\ud800', `x${TOKEN}`, { '\udc00': 1 }, { password: 12345678 });
    const member = fc.constantFrom('content', 'resultType', 'isError', 'structuredContent', 'extra');
    await fc.assert(
      fc.asyncProperty(member, fc.oneof(fc.jsonValue(), odd), async (key, value) => {
        const made = () => recording([discover(), listing(), call({ [key]: value }, { headers: [BEARER] })]);
        expect((await sealed(made())).digest).toBe((await sealed(made())).digest);
      }),
      SEEDED,
    );
  });

  it('survives lone surrogates in names and logs', async () => {
    const evidence = await sealed(
      recording([discover(), listing([{ ...TOOL, name: 'a\ud800' }])], { targetLog: '\udc00' }),
    );
    expect(evidence.targetLog).toBe('\ufffd');
    expect(evidence.derived.tools[0].name).toBe('a\ufffd');
  });
});

describe('redaction', () => {
  it('leaves a recording without secrets as it is', async () => {
    const given = recording([discover(), listing(), call()]);
    expect(await sealed(given)).toMatchObject({ verdict: 'pass', exchanges: given.exchanges, redactionEffects: [] });
  });

  it('reaches every stored text', async () => {
    const leak = `saw ${TOKEN}`;
    const expectation = { rule: 'case.expectation', anyOf: [{ body: { result: { note: leak } }, because: leak }] };
    const given = recording(
      [
        discover(),
        listing([{ ...TOOL, name: TOKEN }]),
        call(text(leak), { label: leak, expect: expectation, origin: [call(text(leak))] }, leak),
      ],
      {
        target: { name: leak, subject: leak, command: ['serve', TOKEN] },
        notes: [leak],
        targetLog: leak,
        incomplete: leak,
        input: { note: leak },
        settings: { skip: [`${leak}!`] },
      },
    );
    given.era.reason = leak;
    given.cases.push({ name: 'other', stopped: { outcome: 'could-not-run', reason: leak }, observed: { leak } });
    const evidence = await sealed(given, { values: [TOKEN] });
    expect(JSON.stringify(evidence)).not.toContain(TOKEN);
    expect(evidence.findings).toContainEqual(
      expect.objectContaining({ rule: 'case.expectation', case: expect.stringMatching(/^saw \[redacted-\d\]$/) }),
    );
  });

  it.each([
    ['a header', { headers: [['X-Api-Key', TOKEN]] }],
    ['URL userinfo', { words: [`https://me:${TOKEN}@localhost/mcp`] }],
    ['a URL query', { words: [`https://localhost/mcp?k=${TOKEN}`] }],
    ['a command line', { words: ['node', 'server.js', '--api-key', TOKEN] }],
    ['a start command', { words: [`DB_PASSWORD=${TOKEN} npm start`] }],
    ['the environment', {}, TOKEN],
  ])('learns a secret from %s', async (_, secrets, variable) => {
    vi.stubEnv('SERVICE_API_KEY', variable);
    const evidence = await sealed(recording([discover()], { targetLog: `using ${TOKEN}` }), secrets);
    expect(evidence.targetLog).toBe('using [redacted-1]');
  });

  it('keeps a long copy of structured content equal to it', async () => {
    const structuredContent = { rows: Array.from({ length: 10_000 }, (_, id) => ({ name: `Customer ${id}` })) };
    const reply = call({ ...text(JSON.stringify(structuredContent)), structuredContent });
    const { exchanges } = await sealed(recording([discover(), listing(), reply]));
    const { result } = JSON.parse(exchanges[2].response.body);
    expect(result.structuredContent.rows[9999]).toEqual({ name: '[redacted-10000]' });
    expect(result.content[0].text).toBe(JSON.stringify(result.structuredContent));
  });

  it('learns a secret that only the origin saw', async () => {
    const given = recording([discover(), call(text(TOKEN), { origin: [call({}, { headers: [BEARER] })] })]);
    expect(JSON.stringify(await sealed(given))).not.toContain(TOKEN);
  });

  it('never keeps the start of a secret that an excerpt cuts off', async () => {
    const evidence = await sealed(
      recording([discover(), call({ content: 'x '.repeat(144) + TOKEN }, { headers: [BEARER] })]),
    );
    expect(evidence.verdict).toBe('fail');
    expect(JSON.stringify(evidence)).not.toContain(TOKEN.slice(0, 8));
  });

  const withSchema = (password) => listing([{ ...TOOL, outputSchema: { type: 'object', properties: { password } } }]);
  const answer = (password) => call({ ...text(JSON.stringify({ password })), structuredContent: { password } });

  it('keeps a failure that redaction hides, without its value', async () => {
    const evidence = await sealed(recording([discover(), withSchema({ type: 'string' }), answer(91827364)]));
    const [effect] = evidence.redactionEffects;
    expect([evidence.verdict, effect.effect, effect.case]).toEqual(['fail', 'lost', 'call']);
    expect(evidence.findings.find(({ rule }) => rule === effect.rule)).not.toHaveProperty('actual');
    expect(JSON.stringify(evidence)).not.toContain('91827364');
  });

  it('passes a server that only redaction makes look wrong, and verify says so', async () => {
    const evidence = await sealed(recording([discover(), withSchema({ type: 'number' }), answer(91827364)]));
    expect(evidence).toMatchObject({ verdict: 'pass', redactionEffects: [{ effect: 'spurious', case: 'call' }] });
    expect((await verify(evidence)).warning).toMatch(/yield fail/);
  });
});

describe('large replies', () => {
  const settings = { keepData: true, limits: { storedBodyBytes: 200 } };

  it('become a prefix and a digest, except discovery and the first listing', async () => {
    const given = recording([discover(), listing(), listing([TOOL], {}, 'again')], { settings });
    const { exchanges, verdict } = await sealed(given);
    const { body } = given.exchanges[2].response;
    expect(verdict).toBe('pass');
    expect(exchanges.slice(0, 2)).toEqual(given.exchanges.slice(0, 2));
    expect(exchanges[2].response).toMatchObject({
      body: body.slice(0, 200),
      clipped: { bytes: body.length, digest: `sha256:${createHash('sha256').update(body).digest('hex')}` },
    });
  });

  it('are cut in streams too, and keep their failures', async () => {
    const streamed = call({ ...text('😀'.repeat(500)), resultType: undefined });
    const events = [{ at: 1, data: streamed.response.body }];
    streamed.response = { status: 200, headers: [['Content-Type', 'text/event-stream']], body: '', events };
    const evidence = await sealed(recording([discover(), streamed], { settings }));
    expect(evidence.exchanges[1].response.events[0].data).toHaveLength(200);
    expect(evidence.verdict).toBe('fail');
    expect(evidence.redactionEffects).toContainEqual({ effect: 'lost', rule: 'result.type-present', case: 'call' });
  });

  it('do not turn a case that could not run into a pass', async () => {
    const evidence = await sealed(recording([discover(), call(text('x'.repeat(500)), { end: 'limit' })], { settings }));
    expect(evidence).toMatchObject({
      verdict: 'inconclusive',
      redactionEffects: [{ effect: 'outcome', case: 'call' }],
    });
    expect(evidence.results[1].outcome).toBe('could-not-run');
  });
});

it('gives the verdict of the rules', async () => {
  const evidence = await sealed(recording([discover(), faultyCall()]));
  expect(evidence).toMatchObject({ format: 1, verdict: 'fail' });
  expect(evidence.findings).toContainEqual(
    expect.objectContaining({ rule: 'result.type-present', severity: 'error', case: 'call' }),
  );
});
