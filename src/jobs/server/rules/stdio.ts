import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { isObject, parseJson } from '../../../model/json.ts';
import type { Frame } from '../../../protocol/view.ts';

const STDIO = 'basic/transports/stdio';

const rules = defineRules(
  { era: 'both', transport: 'stdio' },
  {
    'stdio.stdout-only-messages': must(
      STDIO,
      'stdout carries nothing but MCP messages.',
      'Write logs and banners to stderr.',
    ),
    'stdio.one-message-per-line': must(
      STDIO,
      'Each message is one line.',
      'Serialise without indentation, and end each message with a newline.',
    ),
    'stdio.exit-on-eof': should(
      `${STDIO}#shutdown`,
      'The process exits when stdin closes.',
      'Exit at the end of input, even while a timer, a socket or a thread is pending.',
    ),
  },
);

function isMessage({ value }: Frame): boolean {
  const parts = Array.isArray(value) ? value : [value];
  return (
    parts.length > 0 &&
    parts.every((part) => isObject(part) && ['jsonrpc', 'result', 'error', 'params'].some((key) => key in part))
  );
}

export const stdio: RuleSet = {
  rules,
  exchange(view, check) {
    if (view.http || view.frames.length === 0) return;
    const strays = view.frames.filter((frame) => !isMessage(frame)).map(({ text }) => text);
    const joined = strays.join('');
    const misframed =
      joined.includes('"jsonrpc"') &&
      parseJson(`[${joined.replace(/}\s*{(?=\s*"(jsonrpc|id|method|result)")/g, '},{')}]`) !== undefined;
    check('stdio.one-message-per-line', !misframed, {
      message: 'a message spans several lines, or shares one',
      actual: strays[0],
    });
    check('stdio.stdout-only-messages', misframed || strays.length === 0, {
      message: 'stdout holds a line that is not an MCP message',
      actual: strays[0],
    });
  },
  traffic(traffic, reporter) {
    for (const [name, exited] of traffic.observations('exitedAtEof')) {
      reporter.on(name)(
        'stdio.exit-on-eof',
        exited === true,
        'the process kept running after stdin closed, and had to be ended by a signal',
      );
    }
  },
};
