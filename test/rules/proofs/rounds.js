import { MetaKey } from '../../../src/protocol/constants.ts';
import { carries, guarded, promote, TOKEN, withSecondIdentity } from '../credentials.js';
import { always, answers, EMPTY, failure, refuses, request, response, result, serves } from '../mutations.js';
import { error, info, warning } from '../proof.js';

const CALLS = 'golden-call-tools';
const PARTIAL = 'golden-round-partial-capabilities';

const asking = (tool, change) => result(tool, (served, call) => served.inputRequests && change(served, call));
const form = (change) => asking('greet', ({ inputRequests }) => Object.assign(inputRequests.who.params, change));
const fields = (properties) => form({ requestedSchema: { type: 'object', properties } });
const sampling = (change) =>
  asking('consult', ({ inputRequests }) => Object.assign(inputRequests.opinion.params, change));
const declared = ({ meta }) => meta[MetaKey.capabilities];

/** Also sends the user to a URL, if the client can do that. */
const link = (url) =>
  asking('greet', ({ inputRequests }, call) => {
    if (declared(call).elicitation.url)
      inputRequests.page = { method: 'elicitation/create', params: { mode: 'url', message: 'Sign in.', url } };
  });
const SAFE_LINK = { lawful: link('https://example.invalid/sign-in') };

const assumes = (tool, capabilitiesOf) =>
  request(tool, (call) => declared(call) && Object.assign(declared(call), capabilitiesOf(declared(call))));
const offersTools = (test) =>
  asking('consult', ({ inputRequests }, call) => {
    if (test(declared(call))) inputRequests.opinion.params.tools = [{ name: 'look', inputSchema: { type: 'object' } }];
  });

const TEXT = { type: 'text', text: 'Go on.' };
const USE = { role: 'assistant', content: { type: 'tool_use', id: 'u1', name: 'look', input: {} } };
const RESULT = { type: 'tool_result', toolUseId: 'u1', content: [] };
const afterToolUse = (...content) => sampling({ messages: [USE, { role: 'user', content }] });

const answered =
  (test) =>
  ({ params }) =>
    params.inputResponses !== undefined && test(params.inputResponses);
/** Finishes a round where the server would have given this reason to reject its state. */
const trustsState = (reason) =>
  response(
    always,
    (message) => reason.test(message.error?.message) && Object.assign(message, { error: undefined, result: EMPTY }),
  );
const greetFacts = (facts) => ({ facts: { tools: { greet: facts } } });

const lockedUntilAnswered = request('greet', (call) => {
  const retries = call.params.requestState !== undefined;
  if (call.connection.waiting && !retries) call.answer(failure(-32603));
  call.connection.waiting = !retries && declared(call)?.elicitation !== undefined;
});

/** Follows the first round of `greet` with one that asks for roots, if the test of the capabilities holds. */
const asksAgain = (test) =>
  result('greet', (served, call) => {
    if (!call.params.inputResponses?.who || !test(declared(call))) return;
    Object.assign(served, {
      resultType: 'input_required',
      content: undefined,
      inputRequests: { where: { method: 'roots/list' } },
    });
  });

export default {
  'mrtr.allowed-methods': error(
    'golden-complete',
    result('completion/complete', { resultType: 'input_required', requestState: 's' }),
  ),
  'mrtr.result-shape': [
    error(
      CALLS,
      asking('greet', (served) => Object.assign(served, { inputRequests: undefined, requestState: undefined })),
    ),
    error(
      CALLS,
      asking('greet', (served) => Object.assign(served, { requestState: { step: 1 } })),
    ),
  ],
  'mrtr.request-kinds': error(
    CALLS,
    asking('consult', ({ inputRequests }) => Object.assign(inputRequests.roots, { method: 'ping' })),
  ),
  'mrtr.keys-unique': error(CALLS, {
    emit: (message) => [JSON.stringify(message).replace('"roots":{"method"', '"opinion":{"method"')],
  }),
  'mrtr.declared-only': [
    error(PARTIAL, asksAgain(always), { lawful: asksAgain(({ roots }) => roots) }),
    error(
      CALLS,
      assumes('greet', () => ({ elicitation: {} })),
    ),
    error(
      PARTIAL,
      assumes('consult', ({ sampling }) => sampling && { roots: {} }),
    ),
  ],
  'mrtr.state-tamper': [
    error('negative-round-altered-state', trustsState(/not issued/), greetFacts({ protectedState: true })),
    info('negative-round-altered-state', trustsState(/not issued/)),
  ],
  'mrtr.state-principal': warning(
    'negative-round-other-caller',
    request(carries(TOKEN.user), promote),
    withSecondIdentity(),
  ),
  'mrtr.state-expiry': warning('negative-round-expired-state', trustsState(/expired/), {
    options: { stateLifetimeMs: 1000 },
    ...greetFacts({ stateLifetimeMs: 1000 }),
  }),
  'mrtr.state-request-bound': warning(
    'negative-round-other-request',
    trustsState(/not issued/),
    greetFacts({ otherArguments: { greeting: 'Bye' } }),
  ),
  'mrtr.state-single-use': error('negative-round-state-reused', trustsState(/already used/), {
    facts: { tools: { redeem: { singleUse: true } } },
  }),
  'mrtr.abandon-tolerated': error('golden-round-abandoned', lockedUntilAnswered),
  'mrtr.responses-validated': warning('negative-round-malformed-answers', serves(answered(({ who }) => who === 42))),
  'mrtr.extra-responses-ignored': warning(
    'golden-round-extra-answer',
    refuses(
      answered((given) => given.who && Object.keys(given).length > 1),
      -32602,
    ),
  ),
  'mrtr.missing-response-reasked': warning(
    'golden-round-missing-answer',
    refuses(
      answered((given) => Object.keys(given).length === 0),
      -32602,
    ),
  ),

  'elicit.mode-supported': error(
    PARTIAL,
    assumes('greet', ({ elicitation }) => elicitation && { elicitation: {} }),
  ),
  'elicit.form-shape': [
    error(CALLS, fields({ address: { type: 'object' } })),
    error(CALLS, form({ message: undefined })),
  ],
  'elicit.url-shape': error(CALLS, link('/sign-in'), SAFE_LINK),
  'elicit.url-https': warning(CALLS, link('http://example.invalid/sign-in'), SAFE_LINK),
  'elicit.url-no-secrets': error(
    CALLS,
    link(`https://example.invalid/sign-in?as=${TOKEN.admin}`),
    guarded({}, SAFE_LINK),
  ),
  'elicit.form-no-secrets': warning(CALLS, fields({ api_key: { type: 'string' } })),
  'elicit.form-no-links': warning(CALLS, form({ message: 'First visit https://example.invalid/terms' })),
  'elicit.refusal-handled': error(
    'golden-round-refused',
    answers(
      answered(({ who }) => who?.action === 'cancel'),
      'Internal Server Error',
      500,
    ),
  ),
  'elicit.content-validated': warning(
    'negative-round-invalid-form',
    serves(answered(({ who }) => who?.action === 'accept')),
  ),

  'sampling.request-shape': [
    error(CALLS, sampling({ maxTokens: undefined })),
    error(CALLS, sampling({ modelPreferences: { costPriority: 5 } })),
  ],
  'sampling.tools-declared': error([CALLS, PARTIAL], offersTools(always), {
    lawful: offersTools(({ sampling }) => sampling.tools),
  }),
  'sampling.include-context': warning(CALLS, sampling({ includeContext: 'allServers' })),
  'sampling.tool-results-alone': error(CALLS, afterToolUse(RESULT, TEXT), { lawful: afterToolUse(RESULT) }),
  'sampling.tool-use-answered': error(CALLS, afterToolUse(TEXT), { lawful: afterToolUse(RESULT) }),
};
