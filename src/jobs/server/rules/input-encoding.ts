import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, type RuleSet } from '../../../judge/define.ts';
import { describeReply, type View } from '../../../protocol/view.ts';

export const NON_ASCII_CASE = 'golden-non-ascii-input';

const rules = defineRules(
  { era: 'both', transport: 'stdio' },
  {
    'stdio.reads-utf8': must(
      'basic/transports/index',
      'Input is read as UTF-8.',
      'Decode stdin as UTF-8, whatever the locale.',
    ),
  },
);

export const inputEncoding: RuleSet = {
  rules,
  // The case sends text that is not ASCII. If that gets no result, it sends the same message with JSON's escapes.
  traffic({ all }, reporter) {
    const [raw, ...later] = all.filter(
      ({ exchange }) => exchange.case === NON_ASCII_CASE && exchange.purpose === 'probe',
    );
    if (!raw) return;
    const isServed = ({ result, params }: View): boolean =>
      result !== undefined && isDeepStrictEqual(params, raw.params);
    const failures = [raw, ...later].filter((view) => !view.result && /[^\0-\x7f]/.test(view.exchange.request.body));
    reporter.on(raw)('stdio.reads-utf8', failures.length < 2 || !later.some(isServed), {
      message: 'a message with text that is not ASCII fails, though it is served when that text is escaped',
      actual: describeReply(raw),
    });
  },
};
