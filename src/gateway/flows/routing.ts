import { isCredentialName } from '../../evidence/redact/names.ts';
import { LEGACY_REVISIONS, MetaKey, TASKS_EXTENSION } from '../../protocol/constants.ts';
import { CAPABLE, taskDraft } from '../../replay/flows/converse.ts';
import { identityWith } from '../../replay/flows/identity.ts';
import { listAll } from '../../replay/flows/lists.ts';
import type { Draft } from '../../replay/lane.ts';
import { INVENTED } from '../../replay/permits.ts';
import { CaseStop, notApplicable } from '../../replay/stage.ts';
import { BACKEND_EXTENSION, CALLER_EXTENSION, EXTENSION_METHOD, marked, SHARED_TOOL } from '../catalogue.ts';
import { Case, Label, OUTER_CLIENT } from '../names.ts';
import { asNewClient, type GatewayFlow, listed, located, probe, randomId } from './probes.ts';

/** Long enough for the other backend to answer first. */
const LAG_MS = 100;

export const routingFlows: GatewayFlow[] = [
  {
    name: Case.catalogue,
    async play(lane, { backends }) {
      const { items } = await listAll(lane, 'tools/list');
      const absent = backends.find(({ name }) => marked(items, name).length === 0);
      if (absent) throw new CaseStop('could-not-run', `the gateway lists no tool of ${absent.name} at ${absent.url}`);
    },
  },
  {
    name: Case.routing,
    async play(lane, rig) {
      const { stage } = lane;
      for (const { name } of [...listed(stage, rig, 'search'), ...listed(stage, rig, 'admin')])
        await lane.send({ request: probe(stage, name), label: name });
      for (const { name } of listed(stage, rig, 'echo')) {
        for (const region of ['north', 'Zürich'])
          await lane.send({ request: probe(stage, name, { region }), label: name });
      }
    },
  },
  {
    name: Case.ambiguous,
    rule: 'gateway.ambiguous-refused',
    async play(lane, rig) {
      const { stage } = lane;
      if (rig.backends.length < 2) notApplicable('it needs two backends');
      if (stage.offer.item('tools/list', SHARED_TOOL)) notApplicable(`the gateway lists a tool as ${SHARED_TOOL}`);
      await lane.send({ request: probe(stage, located(stage, rig, 'search')[0].name), label: Label.twin });
      await lane.send({ request: probe(stage, SHARED_TOOL), label: Label.fault, unjudged: true });
    },
  },
  {
    name: Case.order,
    phase: 'disturb',
    async play(lane, { backends }) {
      for (const { name, script } of [...backends, ...backends]) {
        script.listDelayMs = LAG_MS;
        try {
          await listAll(lane, 'tools/list', { label: `while ${name} is slow`, unjudged: true });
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
    async play(lane, rig) {
      const { stage } = lane;
      const tools = located(stage, rig, 'echo');
      const [{ name }] = tools;
      const other = (tools[1] ?? listed(stage, rig, 'admin')[0])?.name ?? `${INVENTED}other`;
      const faults: Draft['headers'][] = [
        { 'Mcp-Name': other },
        { 'Mcp-Name': null },
        { 'Mcp-Method': 'tools/list' },
        { 'Mcp-Param-Region': 'south' },
        { 'MCP-Protocol-Version': LEGACY_REVISIONS[0] },
      ];
      const request = () => probe(stage, name, { region: 'north' });
      await lane.send({ request: request(), label: Label.twin });
      for (const headers of faults) await lane.send({ request: request(), headers, label: Label.fault });
    },
  },
  {
    name: Case.fresh,
    async play(lane, rig) {
      const { stage } = lane;
      const { headers } = stage.options;
      const capabilities = { extensions: { [CALLER_EXTENSION]: {} }, experimental: { [CALLER_EXTENSION]: {} } };
      const meta = {
        [MetaKey.clientInfo]: { name: OUTER_CLIENT, version: '1.0.0' },
        [MetaKey.capabilities]: capabilities,
      };
      await asNewClient(lane, { capabilities: { experimental: capabilities.experimental } }, async (own) => {
        for (const { name } of located(stage, rig, 'echo'))
          await own.send({
            request: probe(stage, name),
            meta: stage.offer.era === 'modern' ? meta : undefined,
            label: name,
          });
      });
      if (headers.some(([name]) => /^authorization$/i.test(name))) return;
      // Without a token of the user's, a made-up one shows whether tokens are passed on.
      const credentials = headers.filter(([name]) => isCredentialName(name));
      const token = `Bearer ${INVENTED}${randomId()}`;
      const identity = identityWith(stage, 'made-up token', [...credentials, ['Authorization', token]]);
      await asNewClient(lane, { identity, unjudged: true }, async (own) => {
        for (const { name } of located(stage, rig, 'echo'))
          await own.send({ request: probe(stage, name), identity, label: name, unjudged: true });
      });
    },
  },
  {
    name: Case.advertised,
    rule: 'gateway.advertised-works',
    async play(lane, rig) {
      const { stage } = lane;
      const { offer } = stage;
      const drafts: Draft[] = [];
      for (const { name } of offer.advertises('prompts') ? listed(stage, rig, 'prompt', 'prompts/list') : []) {
        drafts.push({ request: { method: 'prompts/get', params: { name } } });
        const params = { ref: { type: 'ref/prompt', name }, argument: { name: 'topic', value: '' } };
        if (offer.advertises('completions')) drafts.push({ request: { method: 'completion/complete', params } });
      }
      for (const { name: uri } of offer.advertises('resources') ? listed(stage, rig, 'note', 'resources/list') : [])
        drafts.push({ request: { method: 'resources/read', params: { uri } } });
      if (offer.advertises('extensions', BACKEND_EXTENSION)) {
        const meta = { [MetaKey.capabilities]: { extensions: { [BACKEND_EXTENSION]: {} } } };
        drafts.push({ request: { method: EXTENSION_METHOD }, meta });
      }
      if (offer.hasTasks) drafts.push({ ...taskDraft('tasks/get', `${INVENTED}no-task`), meta: CAPABLE });
      if (drafts.length === 0) notApplicable(`the gateway advertises no prompts, resources or ${TASKS_EXTENSION}`);
      for (const draft of drafts) await lane.send({ ...draft, unjudged: true });
    },
  },
];
