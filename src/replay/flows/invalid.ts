import { ErrorCode } from '../../protocol/constants.ts';
import { entriesOf, type JsonObject, objectsOf } from '../../protocol/json.ts';
import { invalidArguments } from '../../schema/sample.ts';
import { couldMatchTemplate } from '../../schema/uri-template.ts';
import type { Flow } from '../flow.ts';
import { inOtherCase, nameIn } from '../items.ts';
import { expecting } from '../lane.ts';
import type { Message } from '../offer.ts';
import { INVENTED } from '../permits.ts';
import { templatesOf } from '../requests.ts';
import { notApplicable, type Stage, someOf } from '../stage.ts';

// Requests that are well-formed as messages, but wrong for what the server lists.

const { invalidParams } = ErrorCode;

/** URIs that the server cannot be serving: one in a scheme of ours, and one beside a listed resource. */
function missingResources(stage: Stage): string[] {
  const listed = stage.offer.items('resources/list').map(({ uri }) => String(uri));
  const beside = listed
    .filter((uri) => /^(?!https?:)[\w+.-]+:[\w./:-]+$/.test(uri))
    .map((uri) => uri.replace(/[\w.-]*$/, `${INVENTED}missing`));
  const templates = templatesOf(stage);
  return [`${INVENTED}missing://no/such/resource`, ...beside.slice(0, 1)].filter(
    (uri) => !templates.some((template) => couldMatchTemplate(template, uri)),
  );
}

function requiredArguments({ offer }: Stage, { params }: Message): string[] {
  const declared = objectsOf(offer.item('prompts/list', params.name)?.arguments);
  return declared.filter(({ required }) => required === true).map(({ name }) => String(name));
}

export const invalidFlows: Flow[] = [
  {
    name: 'negative-invalid-arguments',
    era: 'both',
    rule: 'tools.input-validated',
    async play(lane) {
      const { offer, options } = lane.stage;
      const variants = lane.stage.variableCalls.flatMap(({ request: { method, params }, view: twin }) => {
        const schema = offer.item('tools/list', params.name)?.inputSchema as JsonObject;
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
        const { result, exchange } = await lane.send({ ...variant, expect });
        // A tool that fails with valid arguments too has shown no validation.
        if (result?.isError === true && variant.twin.result?.isError === true) exchange.expect = undefined;
      }
    },
  },
  {
    name: 'negative-tool-name-case',
    era: 'both',
    rule: 'tools.name-case-sensitive',
    async play(lane) {
      const { offer } = lane.stage;
      const taken = offer.items('tools/list').map(({ name }) => String(name).toLowerCase());
      const isUnique = (name: string): boolean => taken.filter((other) => other === name.toLowerCase()).length === 1;
      const served = lane.stage.variableCalls.find(
        ({ request }) => inOtherCase(nameIn(request)) && isUnique(nameIn(request)),
      );
      if (!served) notApplicable('no read-only tool was served');
      await lane.send({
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
    async play(lane) {
      const { offer } = lane.stage;
      const demanding = offer
        .servedBy('prompts/get')
        .filter(({ request }) => requiredArguments(lane.stage, request).length > 0);
      const expect = expecting(
        'prompts.missing-argument',
        { error: invalidParams },
        { reply: 'input-required' },
        { error: ErrorCode.missingCapability },
      );
      for (const { request, view: twin } of someOf(demanding, 'no served prompt requires an argument')) {
        const required = requiredArguments(lane.stage, request);
        // Without any of them, and without just the last.
        for (const missing of required.length > 1 ? [required, required.slice(-1)] : [required]) {
          const kept = entriesOf(request.params.arguments).filter(([name]) => !missing.includes(name));
          const label = `${nameIn(request)} without ${missing.join(', ')}`;
          await lane.send({ request, set: { 'params.arguments': Object.fromEntries(kept) }, label, expect, twin });
        }
      }
    },
  },
  {
    name: 'negative-unknown-resource',
    era: 'both',
    selfContained: true,
    async play(lane) {
      const { offer } = lane.stage;
      if (!offer.advertises('resources')) notApplicable('it requires: resources');
      const expect =
        offer.era === 'modern'
          ? expecting('resources.not-found-code', { error: invalidParams })
          : expecting('legacy.resource-not-found', { error: [-32002, invalidParams] });
      const twin = offer.servedBy('resources/read')[0]?.view ?? offer.opening;
      for (const [index, uri] of someOf(missingResources(lane.stage), 'a template may match any URI').entries()) {
        // A server may serve more in its own scheme than it lists.
        const anyOf = index === 0 ? expect.anyOf : [...expect.anyOf, { reply: 'result' as const }];
        await lane.send({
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
    async play(lane) {
      const { offer } = lane.stage;
      if (!offer.advertises('resources')) notApplicable('it requires: resources');
      const text = `${INVENTED}is no uri`;
      const matchesAll = templatesOf(lane.stage).some((template) => couldMatchTemplate(template, text));
      const expect = expecting('resources.uri-checked', { reply: 'refusal' });
      for (const uri of [undefined, 42, ...(matchesAll ? [] : [text])]) {
        await lane.send({
          request: { method: 'resources/read', params: { uri } },
          label: `uri ${uri ?? 'missing'}`,
          expect,
          twin: offer.opening,
        });
      }
    },
  },
];
