import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isCredentialName } from '../../src/protocol/credentials.ts';
import { decodeHeaderValue, encodeHeaderValue, headerValue, markerForm } from '../../src/protocol/headers.ts';
import { holdsPlaceholder } from '../../src/protocol/placeholders.ts';
import { Redactor } from '../../src/redact/index.ts';

const SEEDED = { seed: 20260728, numRuns: 300 };
const json = JSON.stringify;
const base64 = (text, alphabet = 'base64') => Buffer.from(text).toString(alphabet);

function trip({ headers = [], body = '', reply = '', replyHeaders = [], events } = {}) {
  const response = { status: 200, headers: replyHeaders, body: reply, ...(events && { events }) };
  return { request: { method: 'POST', headers, body }, response, end: 'complete', sentAt: 0, endedAt: 1 };
}
const callBody = (args) =>
  json({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'lookup', arguments: args } });
const call = (args, headers = [], reply = '') => trip({ headers, body: callBody(args), reply });
const listing = (properties) =>
  trip({ reply: json({ result: { tools: [{ name: 'lookup', inputSchema: { type: 'object', properties } }] } }) });
const argumentsOf = ({ request }) => JSON.parse(request.body).params.arguments;

function redactAll(trips, options) {
  const redactor = new Redactor(options);
  for (const each of trips) redactor.learnTrip(each);
  return trips.map((each) => redactor.trip(each));
}
function redactText(text, ...secrets) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.addSecret(secret);
  redactor.learnText(text);
  return redactor.text(text);
}

describe('names', () => {
  test.each(['Authorization', 'Set-Cookie', 'X-API-Key', 'registration_access_token', 'clientSecret', 'DB_PASSWORD'])(
    '%s is a credential',
    (name) => expect(isCredentialName(name)).toBe(true),
  );
  test.each(
    `progressToken page_token nextPageToken maxTokens token_type requestState cursor authorization_servers token_endpoint
    bearer_methods_supported WWW-Authenticate Access-Control-Allow-Credentials author PWD`.split(/\s+/),
  )('%s is not', (name) => expect(isCredentialName(name)).toBe(false));
});

describe('text', () => {
  test.each([
    ['{ "token" :"a", "token":\t12 ,"x":1.0}', '{ "token" :"[redacted-1]", "token":\t"[redacted-2]" ,"x":1.0}'],
    ['{"secret":{"a":["bb",true,null,""]}}', '{"secret":{"a":["[redacted-1]",true,null,""]}}'],
    ['{"pass\\u0077ord":"cut off', '{"pass\\u0077ord":"[redacted-1]'],
    ['{oops, "password": "abc"}', '{oops, "password": "[redacted-1]"}'],
    [json({ text: json({ token: 77 }) }), json({ text: json({ token: '[redacted-1]' }) })],
    ['Got {"secret":{"a":"b"}} back', 'Got {"secret":{"a":"[redacted-1]"}} back'],
    ['{"authorization":"Bearer abc"}', '{"authorization":"Bearer [redacted-1]"}'],
    ['[{"name":"API_KEY","value":"abc"}]', '[{"name":"API_KEY","value":"[redacted-1]"}]'],
    ['["serve","--token","abc123"]', '["serve","--token","[redacted-1]"]'],
    [
      'see https://ann:pw@h/x?a=1&access_token=t%20t&b=2.',
      'see https://ann:[redacted-2]@h/x?a=1&access_token=[redacted-1]&b=2.',
    ],
    ['API_KEY=abc serve --token hunter --port 1', 'API_KEY=[redacted-1] serve --token [redacted-2] --port 1'],
    ['sent Authorization: Bearer abc123.', 'sent Authorization: Bearer [redacted-1].'],
    ['Cookie: a=one; b=two\nnext', 'Cookie: a=[redacted-1]; b=[redacted-2]\nnext'],
    ['{"password":"text","type":"text"}', '{"password":"[redacted-1]","type":"text"}'],
    ['{"token":"abc","a":"abc"}', '{"token":"[redacted-1]","a":"abc"}'],
    ['{"token":"lamp","a":"a lamp, clamps"}', '{"token":"[redacted-1]","a":"a [redacted-1], clamps"}'],
    ['{"token":4321,"id":4321,"pin":4321}', '{"token":"[redacted-1]","id":4321,"pin":"[redacted-1]"}'],
    ['{"token":"2026","a":"2026-07-28"}', '{"token":"[redacted-1]","a":"2026-07-28"}'],
  ])('%s', (text, expected) => {
    expect(redactText(text)).toBe(expected);
    expect(redactText(expected)).toBe(expected);
  });

  test.each([
    'Invalid token: the signature is wrong',
    'password: Required',
    'secret://vault/1 and https://h/{id}?token={token}',
    'Bearer resource_metadata="https://h/.well-known/x", error="invalid_token"',
    'Use --token to sign in',
    json({
      inputSchema: { properties: { password: { type: 'string', minLength: 8 } }, required: ['password', 'user1'] },
    }),
    json({ capabilities: { experimental: { authorization: { schemes: ['oauth2'] } } } }),
    json({ inputRequests: { password: { method: 'elicitation/create', params: { message: 'Who?' } } } }),
  ])('leaves %s', (text) => expect(redactText(text)).toBe(text));

  test('only the sample values of a secret property, and the content of an answer, are withheld', () => {
    const shape = (a, b) =>
      json({
        requestedSchema: { properties: { password: { title: 'Yours', default: a } } },
        inputResponses: { password: { action: 'accept', content: { password: b, user: 'ann' } } },
      });
    expect(redactText(shape('one', 'two'))).toBe(shape('[redacted-1]', '[redacted-2]'));
  });

  test('binary content and the marker form stay Base64', () => {
    const secret = 'sk-0123456789';
    expect(redactText(json({ blob: base64(`key ${secret}`) }), secret)).toBe(json({ blob: base64('[redacted-1]') }));
    expect(redactText(`got ${markerForm(secret)}`, secret)).toBe(`got ${markerForm('[redacted-1]')}`);
  });

  test('100,000 levels', () => {
    const nest = (value) => `${'{"a":['.repeat(50_000)}{"token":"${value}"}${']}'.repeat(50_000)}`;
    expect(redactText(nest('abc')) === nest('[redacted-1]')).toBe(true);
    let inner = new Redactor().value(JSON.parse(nest('abc')));
    while (inner.a) inner = inner.a[0];
    expect(inner).toEqual({ token: '[redacted-1]' });
  });
});

describe('trips', () => {
  test('what holds no secret keeps its identity', () => {
    const clean = call({ city: 'Oslo' });
    const leaky = call({ city: 'Oslo' }, [['Authorization', 'Bearer abc']]);
    const [first, second] = redactAll([clean, leaky]);
    expect(first).toBe(clean);
    expect(second.response).toBe(leaky.response);
    expect(second.request.headers).toEqual([['Authorization', 'Bearer [redacted-1]']]);
  });

  test('credentials, cookies and session ids seen late leave earlier exchanges', () => {
    const challenge = ['WWW-Authenticate', 'Bearer realm="mcp", error="invalid_token"'];
    const early = trip({
      events: [{ at: 0, id: 'session-77_1', data: 'open sesame, crumb-1' }],
      replyHeaders: [challenge],
    });
    const late = trip({
      headers: [['authorization', `Basic ${base64('ann:open sesame')}`]],
      replyHeaders: [
        ['Set-Cookie', 'sid=crumb-1; Path=/'],
        ['Mcp-Session-Id', 'session-77'],
      ],
    });
    const [first, second] = redactAll([early, late]);
    expect(first.response.events).toEqual([{ at: 0, id: '[redacted-3]_1', data: '[redacted-1], [redacted-2]' }]);
    expect(first.response.headers).toEqual([challenge]);
    expect(second.response.headers.map(([, value]) => value)).toEqual(['sid=[redacted-2]; Path=/', '[redacted-3]']);
  });

  test('configured paths', () => {
    const args = { customer: { ssn: 123456789, name: 'Ann' }, items: [{ card: '4111-1111' }], ssn: 'x' };
    const [stored] = redactAll([call(args, [], 'bad card 4111-1111')], { paths: ['customer.ssn', 'items.*.card'] });
    expect(argumentsOf(stored)).toEqual({
      customer: { ssn: '[redacted-1]', name: 'Ann' },
      items: [{ card: '[redacted-2]' }],
      ssn: 'x',
    });
    expect(stored.response.body).toBe('bad card [redacted-2]');
  });

  test('an annotated argument is withheld without its header; published and short values only in their exchange', () => {
    const tools = listing({ region: { type: 'string', 'x-mcp-header': 'Region', enum: ['europe-west'] } });
    const calls = ['europe-west', 'mars', 'private-zone'].map((region) => call({ region }, [], `in ${region}`));
    const stored = redactAll([...calls, tools, trip({ reply: 'europe-west mars private-zone' })]);
    for (const each of stored.slice(0, 3)) {
      expect(holdsPlaceholder(argumentsOf(each).region)).toBe(true);
      expect(each.response.body).toBe(`in ${argumentsOf(each).region}`);
    }
    expect(stored[3]).toBe(tools);
    expect(stored[4].response.body).toBe('europe-west mars [redacted-3]');
  });

  test.each([
    [' 42.0\t', 42, ' [redacted-1]\t', '[redacted-1]'],
    ['true', true, '[redacted-1]', '[redacted-1]'],
    ['', '', '', ''],
    [markerForm('é'), 'é', markerForm('[redacted-1]'), '[redacted-1]'],
    ['=?base64?YWI?=', 'ab', `=?base64?${base64('[redacted-10]', 'base64url')}?=`, '[redacted-10]'],
    ['Ã©', 'é', '[redacted-1]\xff', '[redacted-2]'],
  ])('the header %j and its argument', (header, value, storedHeader, storedValue) => {
    const [stored] = redactAll([call({ deep: { value } }, [['Mcp-Param-V', header]])]);
    expect(stored.request.headers).toEqual([['Mcp-Param-V', storedHeader]]);
    expect(argumentsOf(stored).deep.value).toBe(storedValue);
  });

  test.each([
    ['db://h/é?token=abc123', true],
    ['db://h/é?token=abc124', false],
    ['db://h/é?token=abc%3123', false],
  ])('Mcp-Name %s stays comparable', (name, equal) => {
    const body = json({ method: 'resources/read', params: { uri: 'db://h/é?token=abc123' } });
    const [{ request }] = redactAll([trip({ headers: [['Mcp-Name', markerForm(name)]], body })]);
    const { text, encoded } = decodeHeaderValue(request.headers[0][1]);
    expect([encoded, holdsPlaceholder(text), text === JSON.parse(request.body).params.uri]).toEqual([
      true,
      true,
      equal,
    ]);
  });
});

describe('properties', () => {
  // The fixed core shows a leak, whatever became of the awkward characters around it.
  const CORE = 'Zq7Xw9Kp';
  const awkward = fc.string({ unit: fc.constantFrom(...'aB3 "\'\\/&<%+=?é世😀\n'), maxLength: 8 });
  const secrets = fc.tuple(awkward, awkward).map(([before, after]) => `x${before}${CORE}${after}x`);
  const keys = fc
    .tuple(
      fc.constantFrom('api key', 'x api key', 'access token', 'client secret', 'password', 'authorization'),
      fc.constantFrom('', '-', '_', '.', ' '),
      fc.constantFrom(
        (word) => word,
        (word) => word.toUpperCase(),
        (word) => word[0].toUpperCase() + word.slice(1),
      ),
    )
    .map(([name, separator, style]) => name.split(' ').map(style).join(separator));
  const nestings = fc.array(
    fc.constantFrom(
      (v) => [1, v],
      (v) => ({ a: v }),
      (v) => ({ text: json(v) }),
    ),
    { maxLength: 5 },
  );
  const nest = (value, wrappers) => wrappers.reduce((inner, wrap) => wrap(inner), value);
  const encodings = fc.constantFrom(
    (text) => text,
    (text) => json(text).slice(1, -1).replaceAll('/', '\\/'),
    (text) => text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    encodeURIComponent,
    (text) => new URLSearchParams({ q: text }).toString().slice(2),
    (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;').replaceAll("'", '&#x27;'),
    ...['', '.', '..'].flatMap((lead) =>
      ['base64', 'base64url'].map((kind) => (text) => base64(`${lead}${text}!`, kind)),
    ),
  );

  test('no planted secret survives, in any key style, depth or encoding', () => {
    fc.assert(
      fc.property(secrets, keys, nestings, nestings, encodings, (secret, key, around, aroundEcho, encode) => {
        const reply = (echo) => json(nest({ message: `saw ${echo} here` }, aroundEcho));
        const body = (value) => json(nest({ [key]: value }, around));
        const [echo, source] = redactAll([trip({ reply: reply(encode(secret)) }), trip({ body: body(secret) })]);
        const unnumbered = (text) => text.replace(/redacted-\d+/g, 'redacted');
        expect(unnumbered(echo.response.body)).toBe(reply('[redacted]'));
        expect(unnumbered(source.request.body)).toBe(body('[redacted]'));
      }),
      SEEDED,
    );
  });

  test('JSON stays JSON, and a second redaction changes nothing', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.jsonValue(), keys, nestings, (secret, other, key, around) => {
        const body = json(nest({ [key]: secret, other, copy: secret, said: `it is ${json(secret)}` }, around));
        const stored = redactAll([trip({ body })]);
        expect(() => JSON.parse(stored[0].request.body)).not.toThrow();
        expect(redactAll(stored)).toEqual(stored);
      }),
      SEEDED,
    );
  });

  test('header and argument agree afterwards exactly if they did before, with the same flaw', () => {
    const values = fc.oneof(awkward, fc.integer(), fc.boolean(), fc.constantFrom('Bearer abc', '=?base64?YQ==?='));
    const forms = fc.constantFrom(
      encodeHeaderValue,
      markerForm,
      (text) => markerForm(text).replace(/=+\?=$/, '?='),
      (text) => `=?base64?*${base64(text)}?=`,
      (text) => `=?base64?${base64([...Buffer.from(text), 0xfe])}?=`,
      (text) => Buffer.from(text).toString('latin1'),
    );
    const tools = listing({ token: { type: 'string', 'x-mcp-header': 'V' } });
    const parity = (each) => {
      const { text, encoded, flaw } = decodeHeaderValue(headerValue(each.request.headers, 'mcp-param-v'));
      const readable = flaw !== 'raw-bytes' && flaw !== 'bad-utf8';
      return { encoded, flaw, equal: readable && text === String(argumentsOf(each).token) };
    };
    fc.assert(
      fc.property(values, fc.option(values), forms, (token, other, form) => {
        const sent = call({ token }, [['Mcp-Param-V', form(String(other ?? token))]]);
        const stored = redactAll([sent, tools]);
        expect(parity(stored[0])).toEqual(parity(sent));
        expect(argumentsOf(stored[0]).token).toMatch(/^(\[redacted-\d+\])?$/);
        expect(redactAll(stored)).toEqual(stored);
      }),
      SEEDED,
    );
  });
});

test('a secret that is percent-encoded four times goes, also beside a line break and an entity', () => {
  const secret = 'made/up+value=4711';
  const encoded = [1, 2, 3, 4].reduce((text) => encodeURIComponent(text), secret);
  expect(redactText(json({ text: `a &amp; b\n${encoded}` }), secret)).not.toContain('4711');
});

test('a secret goes under any four layers of escaping, beside other escapes', () => {
  const secret = 'ma"de <up>/&é4711';
  const escapings = [
    encodeURIComponent,
    (text) => JSON.stringify(text).slice(1, -1),
    (text) => text.replace(/[&<"]/g, (sign) => `&#${sign.codePointAt(0)};`),
  ];
  const forms = [1, 2, 3, 4].reduce((texts) => texts.flatMap((text) => escapings.map((wrap) => wrap(text))), [secret]);
  expect(forms.filter((form) => redactText(`\\n &amp; %20 ${form}`, secret).includes('4711'))).toEqual([]);
});
