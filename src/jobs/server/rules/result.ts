import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig, entriesOf } from '../../../model/json.ts';
import { MetaKey, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { declares } from '../../../protocol/view.ts';

const rules = defineRules(
  { era: 'modern' },
  {
    'result.type-present': must(
      'basic/index#result-responses',
      'Every result has a string resultType.',
      'Add "resultType": "complete" to each ordinary result.',
    ),
    'result.type-known': must(
      'basic/index#resulttype',
      'resultType is a core value, or one from a negotiated extension.',
      'Use "complete" or "input_required".',
    ),
    'result.server-info': should(
      'basic/index#meta',
      'Each result names the server in _meta.',
      `Add _meta["${MetaKey.serverInfo}"] with a name and a version.`,
    ),
    'result.server-info-shape': must(
      'schema#implementation',
      'serverInfo has a string name and version.',
      'Give serverInfo both members as strings.',
    ),
  },
);

const CORE_TYPES = ['complete', 'input_required', 'task'];

export const result: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    if (!view.result || view.sent !== 'request') return;
    const type = view.result.resultType;
    const at = { path: 'result.resultType', actual: type };
    if (!view.modern) {
      const rule = type === 'task' ? 'tasks.not-in-legacy' : 'legacy.negotiated-only';
      check('tasks.not-in-legacy', true, '');
      check(rule, type === undefined || type === 'complete', {
        message: 'a legacy session got a kind of result that its revision lacks',
        ...at,
      });
      return;
    }
    check('result.server-info', dig(view.result, '_meta', MetaKey.serverInfo) !== undefined, {
      message: 'the result does not name the server',
      path: 'result._meta',
    });
    if (
      !check('result.type-present', typeof type === 'string', {
        message: 'the result has no string resultType',
        expected: '"complete"',
        ...at,
      })
    )
      return;

    const extensions = entriesOf(traffic.capabilities?.extensions)
      .map(([name]) => name)
      .filter((name) => name !== TASKS_EXTENSION);
    const known = CORE_TYPES.includes(type as string) || extensions.some((name) => declares(view, 'extensions', name));
    check('result.type-known', known, {
      message: 'no negotiated extension defines this resultType',
      expected: '"complete" or "input_required"',
      ...at,
    });
    if (extensions.length > 0 || traffic.hasTasks) {
      check('capability.extension-fallback', known || extensions.length === 0, {
        message: 'the server used an extension that the request did not declare',
        ...at,
      });
    }
  },
};
