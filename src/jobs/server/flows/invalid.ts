import { entriesOf, type JsonObject, objectsOf } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { couldMatchTemplate } from '../../../protocol/uri-template.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { inOtherCase, nameIn, templatesOf } from '../../../replay/requests.ts';
import { notApplicable, type RunState, someOf } from '../../../replay/run-state.ts';
import { invalidArguments } from '../../../schema/sample.ts';

// Requests that are well-formed as messages, but wrong for what the server lists.

const { invalidParams } = ErrorCode;

/** URIs that the server cannot be serving: one in a scheme of ours, and one beside a listed resource. */
function missingResources(run: RunState): string[] {
  const listed = run.discovered.items('resources/list').map(({ uri }) => String(uri));
  const beside = listed
    .filter((uri) => /^(?!https?:)[\w+.-]+:[\w./:-]+$/.test(uri))
    .map((uri) => uri.replace(/[\w.-]*$/, `${INVENTED}missing`));
  const templates = templatesOf(run);
  return [`${INVENTED}missing://no/such/resource`, ...beside.slice(0, 1)].filter(
    (uri) => !templates.some((template) => couldMatchTemplate(template, uri)),
  );
}

function requiredArguments({ discovered }: RunState, { params }: Message): string[] {
  const declared = objectsOf(discovered.item('prompts/list', params.name)?.arguments);
  return declared.filter(({ required }) => required === true).map(({ name }) => String(name));
}

export const invalidFlows: Flow[] = [
  {
    name: 'negative-invalid-arguments',
    era: 'both',
    rule: 'tools.input-validated',
    async play(sender) {
      const { discovered, options } = sender.run;
      const variants = sender.run.variableCalls.flatMap(({ request: { method, params }, view: twin }) => {
        const schema = discovered.item('tools/list', params.name)?.inputSchema as JsonObject;
        return invalidArguments(schema, params.arguments as JsonObject, options.settings.limits.schemaMs).map(
          (variant) => ({
            request: { method, params: { ...params, arguments: variant.arguments } },
            label: `${params.name}: ${variant.label}`,
            twin,
          }),
        );
      });
      const expect = expecting(
        'tools.input-validated',
        { reply: 'tool-error' },
        { reply: 'refusal' },
        { reply: 'input-required', because: 'the server may ask for a missing value' },
      );
      for (const variant of someOf(variants, 'no read-only tool constrains its arguments')) {
        await sender.send({ ...variant, expect });
      }
    },
  },
  {
    name: 'negative-tool-name-case',
    era: 'both',
    rule: 'tools.name-case-sensitive',
    async play(sender) {
      const { discovered } = sender.run;
      const taken = discovered.items('tools/list').map(({ name }) => String(name).toLowerCase());
      const isUnique = (name: string): boolean => taken.filter((other) => other === name.toLowerCase()).length === 1;
      const served = sender.run.variableCalls.find(
        ({ request }) => inOtherCase(nameIn(request)) && isUnique(nameIn(request)),
      );
      if (!served) notApplicable('no read-only tool was served');
      await sender.send({
        request: served.request,
        set: { 'params.name': inOtherCase(nameIn(served.request)) },
        expect: expecting('tools.name-case-sensitive', { reply: 'refusal' }, { reply: 'tool-error' }),
        twin: served.view,
      });
    },
  },
  {
    name: 'negative-prompt-missing-argument',
    era: 'both',
    rule: 'prompts.missing-argument',
    async play(sender) {
      const { discovered } = sender.run;
      const demanding = discovered
        .servedBy('prompts/get')
        .filter(({ request }) => requiredArguments(sender.run, request).length > 0);
      // Only a modern server can ask for what is missing in its reply.
      const asking = [{ reply: 'input-required' as const }, { error: ErrorCode.missingCapability }];
      const otherwise = discovered.era === 'modern' ? asking : [];
      const expect = expecting('prompts.missing-argument', { error: invalidParams }, ...otherwise);
      for (const { request, view: twin } of someOf(demanding, 'no served prompt requires an argument')) {
        const required = requiredArguments(sender.run, request);
        // Leave out all the required arguments, then only the last one.
        for (const missing of required.length > 1 ? [required, required.slice(-1)] : [required]) {
          const kept = entriesOf(request.params.arguments).filter(([name]) => !missing.includes(name));
          const label = `${nameIn(request)} without ${missing.join(', ')}`;
          await sender.send({ request, set: { 'params.arguments': Object.fromEntries(kept) }, label, expect, twin });
        }
      }
    },
  },
  {
    name: 'negative-unknown-resource',
    era: 'both',
    selfContained: true,
    async play(sender) {
      const { discovered } = sender.run;
      if (!discovered.advertises('resources')) notApplicable('it requires: resources');
      const expect =
        discovered.era === 'modern'
          ? expecting('resources.not-found-code', { error: invalidParams })
          : expecting('legacy.resource-not-found', { error: [-32002, invalidParams] });
      const twin = discovered.servedBy('resources/read')[0]?.view ?? discovered.opening;
      for (const [index, uri] of someOf(missingResources(sender.run), 'a template may match any URI').entries()) {
        // The second URI is in the server's own scheme, where it may serve resources that it does not list.
        const anyOf = index === 0 ? expect.anyOf : [...expect.anyOf, { reply: 'result' as const }];
        await sender.send({
          request: { method: 'resources/read', params: { uri } },
          label: uri,
          expect: { ...expect, anyOf },
          twin,
        });
      }
    },
  },
  {
    name: 'negative-resource-not-a-uri',
    era: 'both',
    rule: 'resources.uri-checked',
    selfContained: true,
    async play(sender) {
      const { discovered } = sender.run;
      if (!discovered.advertises('resources')) notApplicable('it requires: resources');
      const text = `${INVENTED}is no uri`;
      const matchesAll = templatesOf(sender.run).some((template) => couldMatchTemplate(template, text));
      const expect = expecting('resources.uri-checked', { reply: 'refusal' });
      for (const uri of [undefined, 42, ...(matchesAll ? [] : [text])]) {
        await sender.send({
          request: { method: 'resources/read', params: { uri } },
          label: `uri ${uri ?? 'missing'}`,
          expect,
          twin: discovered.opening,
        });
      }
    },
  },
];
