import { defineRules, policy as houseRule, type RuleSet } from '../../../judge/define.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { describeReply } from '../../../protocol/view.ts';

const PAGE = 'docs/profiles.md';
const REFUSE = 'Answer HTTP 400 with -32020.';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'policy.tool-described': houseRule(PAGE, 'Every tool has a name and a description.', 'Describe the tool.'),
      'policy.closed-empty-schema': houseRule(
        PAGE,
        'A tool without arguments accepts none.',
        'Add "additionalProperties": false.',
      ),
      'policy.structured-on-error': houseRule(
        PAGE,
        'An isError result matches the outputSchema too.',
        'Return conforming structuredContent with errors.',
        { since: firstWith('structuredContent') },
      ),
      'policy.completion-total': houseRule(
        PAGE,
        "A completion's total is at least the number of values.",
        'Count the matches before cutting the list.',
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'policy.annotation-top-level': houseRule(
        PAGE,
        'Only top-level arguments are mirrored.',
        'Move the property to the top level.',
      ),
      'policy.annotation-in-output': houseRule(PAGE, 'An outputSchema has no x-mcp-header.', 'Remove the annotation.'),
      'policy.meta-types': houseRule(
        PAGE,
        'Required _meta fields of the wrong type are refused.',
        'Check their types and answer -32602.',
      ),
      'policy.tasks-list': houseRule(PAGE, 'tasks/list is not offered.', 'Answer -32601.'),
      'policy.task-ownership': houseRule(
        PAGE,
        'A task is closed to other principals.',
        'Bind each task to its principal.',
        { needs: 'secondIdentity' },
      ),
    },
  ),
  ...defineRules(
    { era: 'modern', transport: 'http' },
    {
      'policy.validation-order': houseRule(
        PAGE,
        '_meta is checked first, then the headers, then version support.',
        'Reorder the checks.',
      ),
      'policy.duplicate-header': houseRule(
        PAGE,
        'Conflicting standard headers and repeated Mcp-Param headers are refused.',
        REFUSE,
      ),
      'policy.unexpected-param': houseRule(PAGE, 'An Mcp-Param header without its argument is refused.', REFUSE),
      'policy.base64-utf8': houseRule(PAGE, 'Base64 that decodes to invalid UTF-8 is refused.', REFUSE),
      'policy.unsafe-integer': houseRule(PAGE, 'A mirrored integer outside the safe range is refused.', REFUSE),
      'policy.content-type': houseRule(PAGE, 'A request that is not application/json is refused.', 'Answer HTTP 415.'),
      'policy.notification-202': houseRule(
        PAGE,
        'A notification gets 202, never an error.',
        'Accept and drop notifications you do not know.',
      ),
      'policy.error-status': houseRule(PAGE, '-32700 and -32600 come with HTTP 400.', 'Send both with status 400.'),
    },
  ),
];

/** Most policies share the logic of the specification rule they tighten, and are checked beside it. */
export const policy: RuleSet = {
  rules,
  exchange(view, check) {
    const { status = 0, code } = view;
    if (view.sent === 'notification' && status !== 401 && status !== 403) {
      check('policy.notification-202', status === 202, {
        message: 'a notification was not accepted',
        expected: 'HTTP 202',
        actual: describeReply(view),
      });
    }
    if (
      (code === ErrorCode.parse || code === ErrorCode.invalidRequest) &&
      (view.sent === 'invalid' || view.sent === 'not-json')
    ) {
      check('policy.error-status', status === 400, {
        message: 'a malformed request was refused under another status',
        expected: 'HTTP 400',
        actual: describeReply(view),
      });
    }
  },
};
