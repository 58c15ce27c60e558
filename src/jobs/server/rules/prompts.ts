import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig, isNumber } from '../../../model/json.ts';
import { configuredValues, reveals } from './secrets.ts';
import { warningInLegacy } from './tools.ts';

const PROMPTS = 'server/prompts';
const COMPLETION = 'server/utilities/completion';

const rules = defineRules(
  { era: 'both' },
  {
    'prompts.capability-declared': must(
      `${PROMPTS}#capabilities`,
      'A server with prompts advertises them.',
      'Add "prompts": {} to the capabilities.',
    ),
    'prompts.list-answered': must(
      `${PROMPTS}#capabilities`,
      'A server that advertises prompts lists them.',
      'Implement prompts/list, or drop the capability.',
      { soften: warningInLegacy },
    ),
    'prompts.list-connection-independent': must(
      `${PROMPTS}#capabilities`,
      'The prompts do not depend on the connection.',
      'Build the list from the request alone.',
      { era: 'modern' },
    ),
    'prompts.list-shape': must(
      'schema#listpromptsresult',
      'Each prompt and each of its arguments has a name.',
      'Send prompts and arguments as arrays of named objects.',
    ),
    'prompts.get-shape': must(
      'schema#getpromptresult',
      'Each prompt message has a role and one content block.',
      'Use the role "user" or "assistant", and an object as content.',
    ),
    'prompts.media-valid': must(
      `${PROMPTS}#image-content`,
      'Images and audio in a prompt have a valid MIME type.',
      'Send a type such as image/png.',
    ),
    'prompts.embedded-resource': must(
      `${PROMPTS}#embedded-resources`,
      'A resource in a prompt has a valid MIME type.',
      'Add a mimeType such as text/plain.',
    ),
    'prompts.unknown-name': should(`${PROMPTS}#error-handling`, 'An unknown prompt gets -32602.', 'Answer -32602.'),
    'prompts.missing-argument': should(
      `${PROMPTS}#error-handling`,
      'A missing required argument gets -32602.',
      'Check the required arguments and answer -32602.',
    ),
    'prompts.list-changed': should(
      `${PROMPTS}#list-changed-notification`,
      'Listeners hear when the prompts change.',
      'Send notifications/prompts/list_changed to subscribers.',
      { era: 'both', needs: 'tools.<name>.changes' },
    ),
    'completion.capability-declared': must(
      `${COMPLETION}#capabilities`,
      'A server with completions advertises them.',
      'Add "completions": {} to the capabilities.',
    ),
    'completion.result-shape': must(
      'schema#completeresult',
      'A completion has at most 100 string values.',
      'Cut values to 100, and send total as an integer.',
    ),
    'completion.unsupported': should(
      `${COMPLETION}#error-handling`,
      'A server without completions answers -32601.',
      'Advertise completions, or answer -32601.',
    ),
    'completion.invalid-params': should(
      `${COMPLETION}#error-handling`,
      'An unknown prompt or a missing argument gets -32602.',
      'Validate ref and argument.',
    ),
    'completion.access-controlled': must(
      `${COMPLETION}#security`,
      'Suggestions reveal nothing the caller may not see.',
      'Filter suggestions by the caller.',
      { needs: 'secondIdentity.hiddenValues' },
    ),
  },
);

/** Prompts, and the completion of their arguments. */
export const prompts: RuleSet = {
  rules,
  exchange({ method, result, exchange }, check, traffic) {
    if (method !== 'completion/complete' || !result) return;
    const [values, total] = [dig(result, 'completion', 'values'), dig(result, 'completion', 'total')];
    if (Array.isArray(values) && isNumber(total)) {
      check('policy.completion-total', total >= values.length, {
        message: 'total is less than the number of values',
        path: 'result.completion.total',
        expected: `at least ${values.length}`,
        actual: total,
      });
    }
    const hidden = configuredValues(traffic, 'hiddenValues');
    if (exchange.identity === 'second' && hidden.length > 0) {
      check('completion.access-controlled', !reveals(values, hidden), {
        message: 'a protected value was suggested to the second identity',
        path: 'result.completion.values',
      });
    }
  },
};
