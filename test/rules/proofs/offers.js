import { agreesTo, answers, both, failure, result } from '../mutations.js';
import { error, LEGACY, STDIO, warning } from '../proof.js';

const lacks = (method) => answers(method, failure(-32601));
const lists = (...more) => result('server/discover', { supportedVersions: ['2026-07-28', ...more] });
const VERSIONS = ['golden-listed-versions', 'negative-legacy-opening'];
const DUAL = { options: { legacy: true }, lawful: lists('2025-11-25', '2025-06-18') };
const ignores = (test) => ({ before: (call) => test(call) && call.ignore() });
const TIMES_OUT = { timeout: 1000, verdict: 'inconclusive' };

export default {
  'capability.served': [
    warning('golden-legacy-subscribe', lacks('resources/unsubscribe'), LEGACY),
    warning('golden-legacy-capabilities', lacks('logging/setLevel'), LEGACY),
    warning('golden-complete', answers('completion/complete', failure(-32601), 404)),
  ],
  'version.listed-served': [
    warning(VERSIONS, lists('2031-03-03'), DUAL),
    warning(VERSIONS, both(lists('2025-06-18'), agreesTo('2025-11-25')), DUAL),
  ],
  'legacy.version-served': error(
    'golden-legacy-older-revision',
    answers(({ headers }) => headers['mcp-protocol-version'] === '2025-06-18', [], 400),
    LEGACY,
  ),
  'rpc.not-withheld': [
    warning(
      ['golden-discover', 'golden-list-prompts'],
      ignores(({ method }) => method === 'prompts/list'),
      { ...STDIO, ...TIMES_OUT },
    ),
    warning(
      ['golden-initialize', 'golden-cancellation-late'],
      ignores(({ method }) => method === 'notifications/cancelled'),
      { ...LEGACY, ...TIMES_OUT },
    ),
  ],
  'sse.headers-at-once': warning(
    'golden-legacy-get-stream',
    ignores(({ httpMethod }) => httpMethod === 'GET'),
    LEGACY,
  ),
};
