import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { arrayOf, dig, isObject } from '../../../model/json.ts';
import { ErrorCode, isListMethod, LISTS, MetaKey, MODERN_REVISION } from '../../../protocol/constants.ts';
import { describeReply } from '../../../protocol/view.ts';

const NEGOTIATION = 'basic/versioning#extension-negotiation';

const rules = defineRules(
  { era: 'modern' },
  {
    'discover.implemented': must('server/discover', 'server/discover gets a result.', 'Implement server/discover.'),
    'discover.result-shape': must(
      'schema#discoverresult',
      'Discovery lists supportedVersions and capabilities.',
      'Return an array of version strings and a capabilities object.',
    ),
    // The schema lets the list be empty, but a client must then give up.
    'discover.versions-listed': should(
      'server/discover',
      'supportedVersions lists the version in which discovery was served.',
      'List every version that the server speaks.',
    ),
    'capability.server-shape': must(
      'schema#servercapabilities',
      'Capabilities are objects, and their flags booleans.',
      'Write "tools": {} rather than true or null.',
      { era: 'both' },
    ),
    'capability.extension-id': must(
      NEGOTIATION,
      'Extension names have a prefix.',
      'Name the extension like com.example/name.',
    ),
    'capability.extension-fallback': must(
      NEGOTIATION,
      'An extension the client did not declare is not used.',
      'Check clientCapabilities.extensions, then fall back or refuse.',
    ),
    'capability.unknown-tolerated': should(
      'schema#clientcapabilities',
      'Unknown capabilities and _meta keys are tolerated.',
      'Ignore members you do not know.',
      { era: 'both' },
    ),
    'capability.undeclared-method': should(
      'schema#methodnotfounderror',
      'A method of an unadvertised capability gets -32601.',
      'Advertise the capability, or answer -32601.',
    ),
    'capability.missing-error': must(
      'basic/index#meta',
      'A request that needs an undeclared capability gets -32021.',
      'Answer -32021 with data.requiredCapabilities.',
      { needs: 'a tool, prompt or resource that asks for input' },
    ),
    'capability.missing-data': must(
      'schema#missingrequiredclientcapabilityerror',
      '-32021 names what is missing in data.requiredCapabilities.',
      'Send an object such as {"elicitation": {}}.',
    ),
    'capability.missing-status': must(
      'basic/index#meta',
      '-32021 comes with HTTP 400.',
      'Check capabilities before the reply starts, and send status 400.',
      { transport: 'http' },
    ),
  },
);

export const capability: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { method, result } = view;
    if (result && traffic.capabilities && (isListMethod(method) || method === 'completion/complete')) {
      const name = isListMethod(method) ? LISTS[method].capability : 'completions';
      const offered = arrayOf(
        isListMethod(method) ? result[LISTS[method].member] : dig(result, 'completion', 'values'),
      );
      const rule = `${name === 'completions' ? 'completion' : name}.capability-declared`;
      if (offered.length > 0)
        check(rule, traffic.advertises(name) === true, `the server offers ${name} without advertising them`);
    }
    const [listed, served] = [result?.supportedVersions, view.meta[MetaKey.version]];
    if (method === 'server/discover' && Array.isArray(listed) && served === MODERN_REVISION)
      check('discover.versions-listed', listed.includes(served), {
        message: 'the list lacks the version of this very request',
        path: 'result.supportedVersions',
        expected: `a list with ${served}`,
        actual: listed,
      });
    if (view.code !== ErrorCode.missingCapability) return;
    const required = dig(view.error, 'data', 'requiredCapabilities');
    const named = isObject(required) && Object.keys(required).length > 0 && Object.values(required).every(isObject);
    check('capability.missing-data', named, {
      message: 'the error does not name the missing capabilities',
      path: 'error.data.requiredCapabilities',
      expected: 'an object of capabilities',
      actual: required,
    });
    check('capability.missing-status', view.status === 400, {
      message: '-32021 came under another status',
      expected: 'HTTP 400',
      actual: describeReply(view),
      severity: view.sse ? 'warning' : undefined,
    });
  },
};
