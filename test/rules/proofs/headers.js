import { MetaKey, NAME_SOURCE } from '../../../src/protocol/constants.ts';
import { markerForm } from '../../../src/protocol/headers.ts';
import { always, both, lastToolTaking, refuses, request, status, without } from '../mutations.js';
import { error, STDIO, warning } from '../proof.js';

/** What the body says each header should hold. */
const IN_BODY = {
  'mcp-protocol-version': ({ meta }) => meta[MetaKey.version],
  'mcp-method': ({ method }) => method,
  'mcp-name': ({ method, params }) => params[NAME_SOURCE.get(method)],
  'mcp-param-region': ({ params }) => params.arguments?.region,
  'mcp-param-count': ({ params }) => params.arguments?.count,
  'mcp-param-verbose': ({ params }) => params.arguments?.verbose,
};

/** A server that takes a header for right whenever `test(sent, wanted, call)` holds. */
export const accepts = (name, test) =>
  request(always, (call) => {
    const wanted = IN_BODY[name](call);
    if (wanted === undefined || wanted === null || !test(call.headers[name], String(wanted), call)) return;
    call.headers[name] = /^mcp-(name|param)/.test(name) ? markerForm(String(wanted)) : wanted;
  });

const absent = (sent) => sent === undefined;
const present = (sent) => sent !== undefined;
const on = (method, test) => (sent, wanted, call) => call.method === method && test(sent, wanted);
const inAnyCase = (sent, wanted) => String(sent).toLowerCase() === wanted.toLowerCase();
const decodedBy = (pattern) => (sent, wanted) =>
  Buffer.from(pattern.exec(sent)?.[1] ?? '', 'base64').toString() === wanted;
const lenientBase64 = decodedBy(/^=\?base64\?(.+)\?=$/);

const rejects = (test) => refuses(test, -32020, 400);
const sentAs =
  (name, pattern) =>
  ({ sent }) =>
    pattern.test(sent.headers[name] ?? '');
const spelled =
  (pattern) =>
  ({ rawHeaders }) =>
    rawHeaders.some((text) => pattern.test(text));
const decodesAsLatin1 = request(sentAs('mcp-name', /^=\?base64\?/), ({ headers }) => {
  headers['mcp-name'] = markerForm(Buffer.from(headers['mcp-name'].slice(9, -2), 'base64').toString('latin1'));
});
const mirrored = (type, name = 'Zone') => ({ type, 'x-mcp-header': name });
const listing = (properties, rest, setting) => ['golden-list-tools', lastToolTaking(properties, rest), setting];

export default {
  'header.version-missing': error(
    'negative-version-header-missing',
    accepts('mcp-protocol-version', on('tools/call', absent)),
  ),
  'header.version-mismatch': [
    error('negative-version-header-mismatch', accepts('mcp-protocol-version', present)),
    error(
      'negative-version-header-near-miss',
      accepts('mcp-protocol-version', (sent, wanted) => String(sent).startsWith(wanted)),
    ),
  ],
  'header.method-missing': [
    error('negative-method-header-missing', accepts('mcp-method', on('completion/complete', absent))),
    error('negative-listen-headers', accepts('mcp-method', on('subscriptions/listen', absent))),
  ],
  'header.method-mismatch': [
    error('negative-method-header-mismatch', accepts('mcp-method', on('resources/templates/list', present))),
    error('negative-method-header-mismatch', status(-32020, 200)),
    error(
      'negative-method-header-near-miss',
      accepts('mcp-method', (sent, wanted) => wanted.startsWith(sent)),
    ),
    error(
      'negative-header-after-good-request',
      accepts('mcp-method', (_sent, _wanted, { connection }) => {
        connection.requests = (connection.requests ?? 0) + 1;
        return connection.requests > 1;
      }),
    ),
  ],
  'header.name-missing': error('negative-name-header-missing', accepts('mcp-name', on('prompts/get', absent))),
  'header.name-mismatch': [
    error('negative-name-header-mismatch', accepts('mcp-name', on('resources/read', present))),
    error(
      'negative-name-header-mismatch',
      accepts('mcp-name', (sent) => /^=\?base64\?/.test(sent)),
    ),
  ],
  'header.names-case-insensitive': [
    error('golden-header-names-any-case', rejects(spelled(/^MCP-METHOD$/))),
    error('golden-param-name-any-case', rejects(spelled(/^MCP-PARAM-/))),
  ],
  'header.values-case-sensitive': [
    error('negative-method-header-case', accepts('mcp-method', inAnyCase)),
    error('negative-name-header-case', accepts('mcp-name', inAnyCase)),
    error('negative-param-case', accepts('mcp-param-region', inAnyCase)),
  ],
  'header.outer-whitespace': error(
    'negative-param-whitespace',
    accepts('mcp-param-region', (sent, wanted) => sent === wanted.trim()),
  ),
  'header.name-base64': [
    error('golden-prompt-name-non-ascii', both(without('tools'), decodesAsLatin1), { lawful: without('tools') }),
    error('golden-name-base64', rejects(sentAs('mcp-name', /^=\?base64\?/))),
    error('golden-name-non-ascii', decodesAsLatin1),
  ],
  'header.sentinel-exact': [
    error('negative-name-inexact-marker', accepts('mcp-name', decodedBy(/^=\?base64\?(.+)\?=$/i))),
    error('golden-param-half-marker', rejects(sentAs('mcp-param-region', /^=\?base64\?[^?]*$/))),
  ],
  'header.base64-malformed': [
    error(
      'negative-name-malformed-base64',
      accepts('mcp-name', (sent, wanted) => /\*/.test(sent) && lenientBase64(sent, wanted)),
    ),
    error(
      'negative-param-bad-base64',
      accepts('mcp-param-region', (sent, wanted) => /\*/.test(sent) && lenientBase64(sent, wanted)),
    ),
    warning('negative-name-malformed-base64', accepts('mcp-name', decodedBy(/^=\?base64\?([\w+/]+)\?=$/))),
  ],
  'header.invalid-characters': [
    error(
      'negative-param-raw-bytes',
      accepts('mcp-param-region', (sent, wanted) => sent === wanted),
    ),
    error(
      'negative-param-raw-bytes',
      accepts('mcp-param-region', (sent = '', wanted) => Buffer.from(sent, 'latin1').toString() === wanted),
    ),
  ],
  'header.param-missing': [
    error('negative-param-missing', accepts('mcp-param-region', absent)),
    error(
      'negative-param-missing',
      accepts('mcp-param-count', (sent, wanted) => absent(sent) && wanted === '0'),
    ),
  ],
  'header.param-mismatch': [
    error('negative-param-mismatch', accepts('mcp-param-verbose', present)),
    error(
      'negative-param-mismatch',
      accepts('mcp-param-count', (sent, wanted) => Number.parseInt(sent, 10) === Number(wanted)),
    ),
  ],
  'header.param-match-accepted': [
    error('golden-param-values', rejects(sentAs('mcp-param-region', /^=\?base64\?/))),
    error('golden-param-values', rejects(sentAs('mcp-param-count', /^-/))),
  ],
  'header.param-absent-not-expected': error('golden-param-absent', {
    before: (call) =>
      call.params.arguments?.region === null && Object.assign(call.headers, { 'mcp-param-region': 'null' }),
  }),
  'header.param-integer-numeric': warning('golden-param-integer-form', rejects(sentAs('mcp-param-count', /\./))),

  'header.annotation-token': [
    error(...listing({ zone: mirrored('string', 'Time Zone') })),
    error(...listing({ zone: mirrored('string', '') }, {}, STDIO)),
  ],
  'header.annotation-unique': error(...listing({ zone: mirrored('string'), area: mirrored('string', 'ZONE') })),
  'header.annotation-type': error(...listing({ zone: mirrored('number') })),
  'header.annotation-reachable': [
    error(...listing({ zones: { type: 'array', items: mirrored('string') } })),
    error(...listing({ zone: { $ref: '#/$defs/zone' } }, { $defs: { zone: mirrored('string') } })),
  ],
  'header.annotation-not-sensitive': warning(...listing({ password: mirrored('string', 'Password') })),
};
