import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { isNumber } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';

const CODES = 'basic/index#error-codes';

const rules = defineRules(
  { era: 'modern' },
  {
    'error.reserved-range': must(
      CODES,
      'From -32099 to -32020, only the three codes MCP defines are used.',
      'Move your own codes outside -32768 to -32000.',
    ),
    'error.defined-meaning': must(
      CODES,
      '-32020, -32021 and -32022 are used only for the faults they name.',
      'Refuse with these codes only when the request has that fault.',
    ),
    'error.retired-codes': must(
      CODES,
      '-32002 and -32042 are no longer sent.',
      'Use -32602 for a missing resource, and input_required for URL elicitation.',
    ),
    'error.legacy-range': should(
      CODES,
      'New servers avoid -32019 to -32000.',
      'Use a standard code, or one outside -32768 to -32000.',
      { severity: 'info' },
    ),
    'error.application-range': should(
      CODES,
      "An application's codes are outside the range JSON-RPC reserves.",
      'Move your own codes outside -32768 to -32000.',
    ),
    'error.message-brief': should(
      'schema#error',
      'An error message is a short sentence.',
      'Move detail into error.data.',
      { era: 'both', severity: 'info' },
    ),
    'error.internal-code': should(
      'server/resources#error-handling',
      'An internal failure is reported as -32603.',
      'Map unexpected exceptions to -32603.',
      { era: 'both', needs: 'internalErrors' },
    ),
  },
);

const KNOWN: number[] = Object.values(ErrorCode);
const RETIRED = [-32002, -32042];
const LONGEST_BRIEF_MESSAGE = 300;

const isBrief = (text: string): boolean => text.length <= LONGEST_BRIEF_MESSAGE && !text.trim().includes('\n');

export const error: RuleSet = {
  rules,
  exchange({ code: given, error: failure }, check) {
    if (typeof failure?.message === 'string')
      check('error.message-brief', isBrief(failure.message), {
        message: 'the error message is long or has several lines',
        path: 'error.message',
      });
    if (!isNumber(given)) return;
    const code = Number(given);
    const ownWithin = (low: number, high: number): boolean =>
      code >= low && code <= high && !KNOWN.includes(code) && !RETIRED.includes(code);
    const at = { path: 'error.code', actual: code };
    check('error.retired-codes', !RETIRED.includes(code), {
      message: 'the code belongs to an earlier revision',
      ...at,
    });
    check('error.reserved-range', !ownWithin(-32099, -32020), {
      message: 'the code is reserved for the specification',
      ...at,
    });
    check('error.legacy-range', !ownWithin(-32019, -32000), { message: 'the code is in the legacy range', ...at });
    check('error.application-range', !ownWithin(-32768, -32100), {
      message: 'the code is reserved by JSON-RPC',
      ...at,
    });
  },
};
