import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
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

const failsOnNonAscii = ({ result, exchange }: View): boolean => !result && /[^\0-\x7f]/.test(exchange.request.body);

const probesIn = ({ all }: Traffic): View[] =>
  all.filter(({ exchange }) => exchange.case === NON_ASCII_CASE && exchange.purpose === 'probe');

/** The case sends text that is not ASCII. If that gets no result, it sends the same message with JSON's escapes. */
function readsOnlyAscii(probes: View[]): boolean {
  const isServed = ({ result, params }: View): boolean =>
    result !== undefined && isDeepStrictEqual(params, probes[0]?.params);
  return probes.filter(failsOnNonAscii).length >= 2 && probes.some(isServed);
}

/** Any other message with such text fails for the same cause, which says nothing about the rule that it was sent for. */
const isExplained = (view: View, traffic: Traffic): boolean =>
  !view.http && view.sent === 'request' && failsOnNonAscii(view) && readsOnlyAscii(probesIn(traffic));

export const inputEncoding: RuleSet = {
  rules,
  onlyRules: (view, traffic) => (isExplained(view, traffic) ? [] : undefined),
  demand: (expect, view, traffic) =>
    isExplained(view, traffic) && !traffic.cases.some(({ name, own }) => own && name === view.exchange.case)
      ? undefined
      : expect,
  traffic(traffic, reporter) {
    const probes = probesIn(traffic);
    const [raw] = probes;
    if (!raw) return;
    reporter.on(raw)('stdio.reads-utf8', !readsOnlyAscii(probes), {
      message: 'a message with text that is not ASCII fails, though it is served when that text is escaped',
      actual: describeReply(raw),
    });
  },
};
