import { MetaKey, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { CAPABLE, taskRequest } from '../../../replay/converse.ts';
import { identityWith } from '../../../replay/identities.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { CaseStop, notApplicable } from '../../../replay/run-state.ts';
import { listAll } from '../../server/flows/lists.ts';
import { BACKEND_EXTENSION, CALLER_EXTENSION, EXTENSION_METHOD, marked, SHARED_TOOL } from '../catalogue.ts';
import { Case, Label, OUTER_CLIENT } from '../names.ts';
import { asNewClient, type GatewayFlow, listed, located, probe, randomId } from './probes.ts';

/** Long enough for the other backend to answer first. */
const LAG_MS = 100;

export const routingFlows: GatewayFlow[] = [
  {
    name: Case.catalogue,
    async play(sender, { backends }) {
      const { items } = await listAll(sender, 'tools/list');
      const absent = backends.find(({ name }) => marked(items, name).length === 0);
      if (absent) throw new CaseStop('could-not-run', `the gateway lists no tool of ${absent.name} at ${absent.url}`);
    },
  },
  {
    name: Case.routing,
    async play(sender, rig) {
      const { run } = sender;
      for (const { name } of [...listed(run, rig, 'search'), ...listed(run, rig, 'admin')])
        await sender.send({ request: probe(run, name), label: name });
      for (const { name } of listed(run, rig, 'echo')) {
        for (const region of ['north', 'Zürich'])
          await sender.send({ request: probe(run, name, { region }), label: name });
      }
    },
  },
  {
    name: Case.ambiguous,
    rule: 'gateway.ambiguous-refused',
    async play(sender, rig) {
      const { run } = sender;
      if (rig.backends.length < 2) notApplicable('it needs two backends');
      if (run.discovered.item('tools/list', SHARED_TOOL)) notApplicable(`the gateway lists a tool as ${SHARED_TOOL}`);
      await sender.send({ request: probe(run, located(run, rig, 'search')[0].name), label: Label.twin });
      await sender.send({ request: probe(run, SHARED_TOOL), label: Label.fault, purpose: 'probe' });
    },
  },
  {
    name: Case.order,
    phase: 'disturb',
    async play(sender, { backends }) {
      for (const { name, script } of [...backends, ...backends]) {
        script.listDelayMs = LAG_MS;
        try {
          await listAll(sender, 'tools/list', { label: `while ${name} is slow`, purpose: 'probe' });
        } finally {
          script.listDelayMs = 0;
        }
      }
    },
  },
  {
    name: Case.mismatch,
    era: 'modern',
    rule: 'gateway.mismatch-stopped',
    async play(sender, rig) {
      const { run } = sender;
      const tools = located(run, rig, 'echo');
      const [{ name }] = tools;
      const other = (tools[1] ?? listed(run, rig, 'admin')[0])?.name ?? `${INVENTED}other`;
      const faults: Outgoing['headers'][] = [
        { 'Mcp-Name': other },
        { 'Mcp-Name': null },
        { 'Mcp-Method': 'tools/list' },
        { 'Mcp-Param-Region': 'south' },
        { 'MCP-Protocol-Version': NEWEST_LEGACY },
      ];
      const request = () => probe(run, name, { region: 'north' });
      await sender.send({ request: request(), label: Label.twin });
      for (const headers of faults) await sender.send({ request: request(), headers, label: Label.fault });
    },
  },
  {
    name: Case.fresh,
    async play(sender, rig) {
      const { run } = sender;
      const { headers } = run.options;
      const capabilities = { extensions: { [CALLER_EXTENSION]: {} }, experimental: { [CALLER_EXTENSION]: {} } };
      const meta = {
        [MetaKey.clientInfo]: { name: OUTER_CLIENT, version: '1.0.0' },
        [MetaKey.capabilities]: capabilities,
      };
      await asNewClient(sender, { capabilities: { experimental: capabilities.experimental } }, async (own) => {
        for (const { name } of located(run, rig, 'echo'))
          await own.send({
            request: probe(run, name),
            meta: run.discovered.era === 'modern' ? meta : undefined,
            label: name,
          });
      });
      if (headers.some(([name]) => /^authorization$/i.test(name))) return;
      // Without a token of the user's, a made-up one shows whether tokens are passed on.
      const credentials = headers.filter(([name]) => isCredentialName(name));
      const token = `Bearer ${INVENTED}${randomId()}`;
      const identity = identityWith(run, 'made-up token', [...credentials, ['Authorization', token]]);
      await asNewClient(sender, { identity, purpose: 'probe' }, async (own) => {
        for (const { name } of located(run, rig, 'echo'))
          await own.send({ request: probe(run, name), identity, label: name, purpose: 'probe' });
      });
    },
  },
  {
    name: Case.advertised,
    rule: 'gateway.advertised-works',
    async play(sender, rig) {
      const { run } = sender;
      const { discovered } = run;
      const requests: Outgoing[] = [];
      for (const { name } of discovered.advertises('prompts') ? listed(run, rig, 'prompt', 'prompts/list') : []) {
        requests.push({ request: { method: 'prompts/get', params: { name } } });
        const params = { ref: { type: 'ref/prompt', name }, argument: { name: 'topic', value: '' } };
        if (discovered.advertises('completions')) requests.push({ request: { method: 'completion/complete', params } });
      }
      for (const { name: uri } of discovered.advertises('resources') ? listed(run, rig, 'note', 'resources/list') : [])
        requests.push({ request: { method: 'resources/read', params: { uri } } });
      if (discovered.advertises('extensions', BACKEND_EXTENSION)) {
        const meta = { [MetaKey.capabilities]: { extensions: { [BACKEND_EXTENSION]: {} } } };
        requests.push({ request: { method: EXTENSION_METHOD }, meta });
      }
      if (discovered.hasTasks) requests.push({ ...taskRequest('tasks/get', `${INVENTED}no-task`), meta: CAPABLE });
      if (requests.length === 0) notApplicable(`the gateway advertises no prompts, resources or ${TASKS_EXTENSION}`);
      for (const outgoing of requests) await sender.send({ ...outgoing, purpose: 'probe' });
    },
  },
];
