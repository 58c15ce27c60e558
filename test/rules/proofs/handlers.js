import { setTimeout as sleep } from 'node:timers/promises';
import { both, descriptor, EMPTY, failure, request, result, TOOL_ERROR } from '../mutations.js';
import { error, STDIO, warning } from '../proof.js';

const VARIED = 'golden-vary-calls';

const saying = (text) => ({ result: { ...TOOL_ERROR, content: [{ type: 'text', text }] } });
/** Answers in the server's place the calls of a tool whose arguments pass the test. */
const when = (tool, test, answer) => request(tool, (call) => test(call.params.arguments) && answer(call));
const says = (tool, test, text) => when(tool, test, (call) => call.answer(saying(text)));
const isZero = (given) => given?.a === 0;
const echoTaking = (properties) =>
  descriptor('echo', ({ inputSchema }) => Object.assign(inputSchema.properties, properties));

/** Every call of `echo` is answered with the text of the latest one. */
function sharesText() {
  let latest;
  return request('echo', (call) => {
    latest = call.params.arguments?.text;
    call.ignore();
    void sleep(5).then(() =>
      call.push({ jsonrpc: '2.0', id: call.id, result: { ...EMPTY, content: [{ type: 'text', text: latest }] } }),
    );
  });
}

export default {
  'handler.no-crash': [
    warning(VARIED, says('add', isZero, "Cannot read properties of undefined (reading 'sum')")),
    warning(VARIED, says('add', isZero, 'Error executing tool add')),
    warning(
      VARIED,
      request('prompts/get', (call) =>
        call.answer({ error: { ...failure(-32603).error, message: 'topic.trim is not a function' } }),
      ),
    ),
  ],
  'handler.output-conforms': [
    warning(VARIED, says('add', isZero, 'Output validation error: Invalid structured content for tool add')),
    warning(
      VARIED,
      both(
        descriptor('whoami', ({ outputSchema }) =>
          Object.assign(outputSchema.properties.principal, { format: 'email' }),
        ),
        result('whoami', {}),
      ),
    ),
  ],
  'handler.optional-arguments': [
    warning(
      VARIED,
      both(
        echoTaking({ tag: { type: 'string' } }),
        says('echo', (given) => !given?.tag, 'tag is required'),
      ),
    ),
    warning(
      VARIED,
      says('list_colors', (given) => !given, 'No.'),
    ),
  ],
  'handler.listed-values': warning(
    VARIED,
    both(
      echoTaking({ tone: { enum: ['calm', 'loud'] } }),
      says('echo', (given) => given?.tone === 'loud', 'Unknown tone: loud'),
    ),
  ),
  'handler.own-answer': warning(VARIED, sharesText, STDIO),
  'handler.answers': warning(
    VARIED,
    when('add', isZero, (call) => call.ignore()),
    { timeout: 700, verdict: 'inconclusive' },
  ),
  'handler.server-survives': warning(
    VARIED,
    when('add', isZero, (call) => {
      call.answer([]);
      call.reply.end = 'reset';
    }),
    { ...STDIO, verdict: 'fail' },
  ),
  'stdio.reads-utf8': error(
    'golden-non-ascii-input',
    request(
      ({ body }) => /[^\0-\x7f]/.test(body),
      (call) => call.answer({ id: null, ...failure(-32700) }),
    ),
    STDIO,
  ),
};
