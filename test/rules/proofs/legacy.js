import {
  agreesTo,
  always,
  answers,
  both,
  errors,
  failure,
  head,
  headers,
  precedes,
  request,
  result,
  streams,
} from '../mutations.js';
import { error, info, LEGACY, STDIO, warning } from '../proof.js';

const OFFERS = 'golden-legacy-version-offers';
const CAPABLE = 'golden-legacy-capabilities';
const ENDED = 'negative-legacy-ended-session';
const ON_LOOPBACK = { ...LEGACY, over: 'http' };

const serverRequest = (id, method) => ({ jsonrpc: '2.0', id, method });
const refusal = (status, instead) => head(({ reply }) => reply.status === status, { status: instead });
const counteroffers = (offers) =>
  result('initialize', (served, { params }) =>
    Object.assign(served, { protocolVersion: offers[params.protocolVersion] ?? served.protocolVersion }),
  );
const allowsAnyOrigin = request(always, (call) => delete call.headers.origin);
const isBatch = ({ message }) => Array.isArray(message);

/** Hands out `nameOf(1)`, `nameOf(2)` and so on as session ids. */
const namesSessions = (nameOf) => () => {
  const real = new Map();
  return both(
    request(
      (call) => real.has(call.headers['mcp-session-id']),
      (call) => Object.assign(call.headers, { 'mcp-session-id': real.get(call.headers['mcp-session-id']) }),
    ),
    headers(
      ({ reply }) => reply.headers['mcp-session-id'],
      (sent) => {
        const name = nameOf(real.size + 1, sent['mcp-session-id']);
        real.set(name, sent['mcp-session-id']);
        sent['mcp-session-id'] = name;
      },
    ),
  );
};

export default {
  'legacy.initialize-shape': [
    error('golden-initialize', result('initialize', { serverInfo: undefined }), LEGACY),
    error('golden-initialize', result('initialize', { capabilities: undefined }), { ...LEGACY, ...STDIO }),
  ],
  'legacy.version-echo': error(
    OFFERS,
    counteroffers({ '1999-01-01': '2025-06-18', '2025-06-18': '2025-11-25' }),
    LEGACY,
  ),
  'legacy.version-counteroffer': error(OFFERS, counteroffers({ '1999-01-01': '1999-01-01' }), LEGACY),
  'legacy.version-latest': warning(OFFERS, counteroffers({ '1999-01-01': '2025-03-26' }), LEGACY),
  'legacy.quiet-until-initialized': warning(
    CAPABLE,
    precedes(
      ({ method, params }) => method === 'initialize' && params.capabilities.roots,
      serverRequest('early', 'roots/list'),
    ),
    { ...LEGACY, ...STDIO },
  ),
  'legacy.negotiated-only': [
    error(
      'golden-call-tools',
      streams('add', (message, { id }) => [serverRequest(`for ${id}`, 'roots/list'), message]),
      LEGACY,
    ),
    error('golden-call-tools', result('greet', { resultType: 'input_required', requestState: 's' }), LEGACY),
  ],
  'legacy.ping': [
    error('golden-legacy-ping', result('ping', { pong: true }), LEGACY),
    error('golden-legacy-ping', answers('ping', failure(-32601)), LEGACY),
  ],
  'legacy.server-request-id': error(CAPABLE, precedes('tools/call', serverRequest('same', 'ping')), LEGACY),
  'legacy.batch-received': [
    error('golden-legacy-batch', both(agreesTo('2025-03-26'), answers(isBatch, failure(-32600), 400)), LEGACY),
    warning('golden-legacy-batch', answers(isBatch, failure(-32600), 400), LEGACY),
  ],
  'legacy.no-batch-sent': error(
    'golden-list-prompts',
    streams('prompts/list', (message) => [[message]]),
    LEGACY,
  ),
  'legacy.resource-not-found': warning('negative-unknown-resource', errors(-32002, { code: -32603 }), LEGACY),

  'legacy.origin-refused': [
    error('negative-legacy-foreign-origin', refusal(403, 400), ON_LOOPBACK),
    error('negative-legacy-foreign-origin*', both(agreesTo('2025-06-18'), allowsAnyOrigin), ON_LOOPBACK),
  ],
  'legacy.client-response-accepted': error(
    'golden-legacy-posted-response',
    head(({ message }) => message?.result, { status: 200 }),
    LEGACY,
  ),
  'legacy.session-id-ascii': error(
    'golden-initialize',
    namesSessions((_, real) => `session ${real}`),
    LEGACY,
  ),
  'legacy.session-id-unique': warning(
    ['golden-initialize', ENDED],
    namesSessions((number) => `session-${number}`),
    LEGACY,
  ),
  'legacy.session-missing-400': warning(
    'negative-legacy-no-session',
    head((call) => call.method === 'ping' && !call.headers['mcp-session-id'], { status: 404 }),
    LEGACY,
  ),
  'legacy.session-ended-404': [
    error(
      ENDED,
      answers(({ httpMethod }) => httpMethod === 'DELETE', [], 200),
      LEGACY,
    ),
    info(
      'negative-legacy-unknown-session',
      head((call) => /^0{8}-/.test(call.headers['mcp-session-id']), { status: 400 }),
      LEGACY,
    ),
  ],
  'legacy.session-delete': warning(
    ENDED,
    answers(({ httpMethod }) => httpMethod === 'DELETE', [], 404),
    LEGACY,
  ),
  'legacy.version-header-invalid': error(
    'negative-legacy-version-header',
    request(always, (call) => delete call.headers['mcp-protocol-version']),
    LEGACY,
  ),
  'legacy.version-header-absent': warning(
    'golden-legacy-no-version-header',
    answers((call) => call.method === 'ping' && !call.headers['mcp-protocol-version'], [], 500),
    LEGACY,
  ),
};
