import {
  agreesTo,
  answers,
  both,
  capabilities,
  drops,
  failure,
  notice,
  precedes,
  recodes,
  request,
  result,
  streams,
} from '../mutations.js';
import { error, LEGACY, STDIO, warning } from '../proof.js';

const CAPABLE = 'golden-legacy-capabilities';
const CHANGES = 'golden-legacy-changes';
const KINDS = ['tools', 'prompts', 'resources'];
const announcing = (changes, setting) => ({
  ...LEGACY,
  ...setting,
  facts: { tools: { announce_change: { changes } } },
});

const LINK = { mode: 'url', message: 'Sign in.', url: 'https://example.com/in', elicitationId: 'e1' };
const SEVERAL = { type: 'array', items: { type: 'string', enum: ['a', 'b'] } };
const TEXT = { type: 'text', text: 'Hello.' };

/** Changes the parameters of the server's own requests, for the clients whose capabilities pass the test. */
const asks = (method, change, wants = () => true) =>
  function fresh() {
    const declared = new Map();
    return {
      head: ({ method: asked, params, reply }) =>
        asked === 'initialize' && declared.set(reply.headers['mcp-session-id'], params.capabilities),
      edit(message, { headers }) {
        if (message.method === method && wants(declared.get(headers['mcp-session-id'])))
          message.params = change(message.params);
      },
    };
  };
const elicits = (change, wants) => asks('elicitation/create', change, wants);
const samples = (members, wants) => asks('sampling/createMessage', (params) => ({ ...params, ...members }), wants);
const asksFor = (field) =>
  elicits((params) => ({ ...params, requestedSchema: { type: 'object', properties: { field } } }));
const links = (members) =>
  elicits(
    () => ({ ...LINK, ...members }),
    ({ elicitation }) => elicitation.url,
  );
const under = (revision, fresh) => () => both(agreesTo(revision), fresh());
const needsSignIn = (elicitations) => answers('add', failure(-32042, { elicitations }));
const cancels = (idOf) =>
  streams('count_up', (message, call) => [notice('notifications/cancelled', { requestId: idOf(call) }), message]);
const withMeta = (key) => result('prompts/list', { _meta: { [key]: 1 } });

export default {
  'elicit.form-shape': [
    error(CAPABLE, asksFor({ type: 'object' }), { ...LEGACY, lawful: asksFor(SEVERAL) }),
    error(CAPABLE, under('2025-06-18', asksFor(SEVERAL)), { ...LEGACY, lawful: agreesTo('2025-06-18') }),
  ],
  'elicit.url-shape': [
    error(CAPABLE, links({ elicitationId: undefined }), { ...LEGACY, lawful: links() }),
    error('golden-call-tools', needsSignIn([{ ...LINK, mode: 'form' }]), { ...LEGACY, lawful: needsSignIn([LINK]) }),
  ],
  'elicit.mode-supported': error(
    CAPABLE,
    elicits(() => LINK),
    LEGACY,
  ),
  'sampling.request-shape': [
    error(CAPABLE, samples({ maxTokens: undefined }), LEGACY),
    error(CAPABLE, under('2025-03-26', samples({ messages: [{ role: 'user', content: [TEXT] }] })), LEGACY),
  ],
  'sampling.tools-declared': error(CAPABLE, samples({ tools: [] }), {
    ...LEGACY,
    lawful: samples({ tools: [] }, ({ sampling }) => sampling.tools),
  }),
  'capability.unknown-tolerated': warning(
    CAPABLE,
    answers(({ params }) => params.capabilities?.extensions, failure(-32602)),
    LEGACY,
  ),
  'meta.key-format': error('golden-list-prompts', withMeta('_own'), { ...LEGACY, lawful: withMeta('own') }),
  'log.threshold': warning(
    CAPABLE,
    request(
      'logging/setLevel',
      ({ params }) => params.level === 'emergency' && Object.assign(params, { level: 'debug' }),
    ),
    LEGACY,
  ),
  'log.invalid-level': warning(CAPABLE, recodes('logging/setLevel', -32603), LEGACY),
  'tools.list-changed': warning(CHANGES, drops('notifications/tools/list_changed'), announcing(KINDS)),
  'legacy.change-advertised': warning(CHANGES, capabilities({ prompts: {} }), announcing(KINDS, STDIO)),
  'legacy.update-subscribed': warning(
    CHANGES,
    both(
      capabilities({ resources: { listChanged: true } }),
      precedes('announce_change', notice('notifications/resources/updated', { uri: 'reference://readme' })),
    ),
    announcing(KINDS, STDIO),
  ),
  'legacy.cancels-own': error(
    'golden-call-tools',
    cancels(({ id }) => id),
    { ...LEGACY, lawful: cancels(() => 'its own') },
  ),
};
