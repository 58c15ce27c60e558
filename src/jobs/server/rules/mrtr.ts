import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { childPath, entriesOf, isObject } from '../../../model/json.ts';
import { repeatedKeys } from '../../../model/json-text.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { declares } from '../../../protocol/view.ts';
import { checkElicitation } from './elicit.ts';
import { checkSampling } from './sampling.ts';

const MRTR = 'basic/patterns/mrtr';
const SERVER = `${MRTR}#server-requirements-basic-workflow`;
const ERRORS = `${MRTR}#error-handling`;
export const asksForInput = { needs: 'a tool, prompt or resource that asks for input' };

const rules = defineRules(
  { era: 'modern' },
  {
    'mrtr.allowed-methods': must(
      `${MRTR}#supported-requests`,
      'Only a call, a prompt or a read may ask for input.',
      'Answer other methods with a complete result or an error.',
    ),
    'mrtr.result-shape': must(
      SERVER,
      'input_required has inputRequests, requestState or both.',
      'Send an object of requests, a string of state, or both.',
      asksForInput,
    ),
    'mrtr.request-kinds': must(
      SERVER,
      'Input is asked for by elicitation, sampling or roots.',
      'Use elicitation/create, sampling/createMessage or roots/list.',
      asksForInput,
    ),
    'mrtr.keys-unique': must(
      SERVER,
      'The keys of inputRequests do not repeat.',
      'Give each request its own key.',
      asksForInput,
    ),
    'mrtr.declared-only': must(
      SERVER,
      'Only input that the request declared is asked for.',
      'Check clientCapabilities, then finish without it or answer -32021.',
      asksForInput,
    ),
    'mrtr.state-tamper': must(
      SERVER,
      'Altered requestState is rejected.',
      'Protect requestState with an HMAC or AEAD.',
      { needs: 'tools.<name>.protectedState' },
    ),
    'mrtr.state-principal': should(
      SERVER,
      "Another caller's requestState is rejected.",
      'Bind the state to the principal.',
      { needs: 'secondIdentity' },
    ),
    'mrtr.state-expiry': should(SERVER, 'Old requestState is rejected.', 'Put an expiry in the state.', {
      needs: 'tools.<name>.stateLifetimeMs',
    }),
    'mrtr.state-request-bound': should(
      SERVER,
      'requestState is rejected on another request.',
      'Bind the state to the method and its parameters.',
      { needs: 'tools.<name>.otherArguments' },
    ),
    'mrtr.state-single-use': must(
      SERVER,
      'Single-use state cannot be redeemed twice.',
      'Record redeemed state on the server.',
      { needs: 'tools.<name>.singleUse' },
    ),
    'mrtr.abandon-tolerated': must(
      SERVER,
      'An abandoned input round does no harm.',
      'Hold no lock while waiting for a retry.',
      asksForInput,
    ),
    'mrtr.responses-validated': should(
      ERRORS,
      'Malformed inputResponses are refused.',
      'Validate inputResponses and answer -32602.',
      asksForInput,
    ),
    'mrtr.extra-responses-ignored': should(
      ERRORS,
      'Answers that were not asked for are ignored.',
      'Read only the keys that you issued.',
      asksForInput,
    ),
    'mrtr.missing-response-reasked': should(
      ERRORS,
      'A missing answer is asked for again.',
      'Return input_required again instead of an error.',
      asksForInput,
    ),
  },
);

export const CAPABILITY_FOR = new Map<unknown, string>([
  ['elicitation/create', 'elicitation'],
  ['sampling/createMessage', 'sampling'],
  ['roots/list', 'roots'],
]);

export const mrtr: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { result, method = '' } = view;
    if (!view.modern || !result) return;
    const asking = result.resultType === 'input_required';
    check('mrtr.allowed-methods', !asking || ['tools/call', 'prompts/get', 'resources/read'].includes(method), {
      message: 'this method cannot ask for input',
      path: 'result.resultType',
      actual: result.resultType,
    });
    if (!(asking || method === 'tasks/get') || !isObject(result.inputRequests)) return;

    const repeated = view.frames.flatMap(({ text, value }) =>
      value === view.reply ? repeatedKeys(text, ['result', 'inputRequests']) : [],
    );
    check('mrtr.keys-unique', repeated.length === 0, {
      message: 'a key occurs twice',
      path: 'result.inputRequests',
      actual: repeated[0],
    });
    for (const [key, request] of entriesOf(result.inputRequests)) {
      const capability = isObject(request) ? CAPABILITY_FOR.get(request.method) : undefined;
      if (!capability || !isObject(request)) continue;
      const path = childPath('result.inputRequests', key);
      const declared =
        !asking ||
        check('mrtr.declared-only', declares(view, capability), {
          message: `the request did not declare ${capability}`,
          path,
        });
      if (!declared || !isObject(request.params)) continue;
      // A task's requests were made for the call that created it, not for this poll.
      const asked = {
        params: request.params,
        path: `${path}.params`,
        declared: method === 'tasks/get' ? undefined : (view.meta[MetaKey.capabilities] ?? {}),
      };
      if (capability === 'elicitation') checkElicitation(asked, view, check, traffic);
      if (capability === 'sampling') checkSampling(asked, view, check);
    }
  },
};
