import type { Answer } from '../../../model/case.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import type { Round } from '../../../replay/converse.ts';
import { eachRound, finishRounds, NOTHING_ASKED } from '../../../replay/converse.ts';
import type { ToolFacts } from '../../../replay/facts.ts';
import type { Flow } from '../../../replay/flow.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import { nameIn } from '../../../replay/requests.ts';
import { notApplicable, someOf } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { invalidArguments } from '../../../schema/sample.ts';

// The cases on input rounds whose retry must be computed. The others are in the files named rounds.yaml.

/** Changes to the retry, or undefined where the variant does not apply. */
type Variant = (round: Round, sender: Sender) => Promise<Outgoing | undefined> | Outgoing | undefined;

const REJECTED: Answer[] = [{ reply: 'refusal' }, { reply: 'tool-error' }, { reply: 'input-required' }];

/** `needs` is what the config must say of some tool. Without it no round is started. */
function roundFlow(name: string, rule: string, anyOf: Answer[], variants: Variant[], needs?: keyof ToolFacts): Flow {
  return {
    name,
    era: 'modern',
    rule,
    async play(sender) {
      if (needs && !Object.values(sender.run.options.facts.tools ?? {}).some((facts) => facts[needs]))
        notApplicable(`it needs tools.<name>.${needs} in the config`);
      await eachRound(sender, variants, async (round, variant) => {
        const changes = await variant(round, sender);
        if (changes) await sender.send({ ...round.retry, expect: expecting(rule, ...anyOf), ...changes });
        return changes !== undefined;
      });
    },
  };
}

const answering = (responses: Json): Outgoing => ({ set: { 'params.inputResponses': responses } });

function invalidForm({ retry, elicitation }: Round, { run }: Sender): Outgoing | undefined {
  if (!elicitation) return undefined;
  const schema = dig(elicitation.request, 'params', 'requestedSchema');
  const valid = dig(retry.request.params, 'inputResponses', elicitation.key, 'content');
  const [wrong] =
    isObject(schema) && isObject(valid) ? invalidArguments(schema, valid, run.options.settings.limits.schemaMs) : [];
  return wrong && { set: { [elicitation.path]: { action: 'accept', content: wrong.arguments } } };
}

const otherArguments: Variant = ({ state, facts }) =>
  state && facts.otherArguments ? { set: { 'params.arguments': facts.otherArguments } } : undefined;

const afterExpiry: Variant = async ({ state, facts: { stateLifetimeMs } }, { run }) => {
  if (!state || !stateLifetimeMs) return undefined;
  // Expiry is often kept in whole seconds.
  await run.pause(stateLifetimeMs + 1_000);
  return {};
};

const secondUse: Variant = async ({ retry: { request, meta }, state, facts }, sender) =>
  state && facts.singleUse ? { twin: await sender.send({ request, meta, label: 'first use' }) } : undefined;

/** Changes one letter or digit well inside the text, so that any decoding of it changes too. */
function tampered(state: string): string {
  const middle = Math.floor(state.length / 2);
  return `${state.slice(0, middle)}${state[middle] === 'A' ? 'Q' : 'A'}${state.slice(middle + 1)}`;
}

/**
 * Incomplete sets of capabilities, chosen by what the server asked for when all were declared. They catch a server that
 * takes any capability for the one it needs, ignores modes such as `elicitation.form`, or checks only the first round.
 */
function partialCapabilities({ result }: View): JsonObject[] {
  const asked = entriesOf(result?.inputRequests).map(([, request]) => String(dig(request, 'method')).split('/')[0]);
  const kinds = ['elicitation', 'sampling', 'roots'].filter((kind) => asked.includes(kind));
  const bare = Object.fromEntries(kinds.map((kind) => [kind, {}]));
  return [
    bare,
    ...kinds.map((kind) => ({ ...FULL_CAPABILITIES, [kind]: undefined })),
    ...(kinds.includes('elicitation') ? [{ ...bare, elicitation: { url: {} } }] : []),
  ];
}

export const roundFlows: Flow[] = [
  {
    name: 'golden-round-partial-capabilities',
    era: 'modern',
    async play(sender) {
      for (const { request, view } of someOf(sender.run.discovered.asking, NOTHING_ASKED)) {
        for (const capabilities of partialCapabilities(view)) {
          const label = `${nameIn(request)} with ${JSON.stringify(capabilities)}`;
          const outgoing = { meta: { [MetaKey.capabilities]: capabilities }, label };
          await finishRounds(sender, request, await sender.send({ request, ...outgoing }), outgoing);
        }
      }
    },
  },
  roundFlow(
    'negative-round-malformed-answers',
    'mrtr.responses-validated',
    [{ reply: 'refusal' }, { reply: 'input-required' }],
    [
      ({ requests }) => requests[0] && answering('not an object'),
      ({ requests }) => requests[0] && answering(Object.fromEntries(requests.map(([key]) => [key, 42]))),
    ],
  ),
  roundFlow('negative-round-invalid-form', 'elicit.content-validated', REJECTED, [invalidForm]),
  roundFlow('negative-round-altered-state', 'mrtr.state-tamper', REJECTED, [
    ({ state, facts }) =>
      state === undefined
        ? undefined
        : {
            set: { 'params.requestState': tampered(state) },
            // State needs protection only if it bears on authorization or business logic, which only the config can say.
            expect: {
              ...expecting('mrtr.state-tamper', ...REJECTED),
              severity: facts.protectedState ? undefined : 'info',
            },
          },
  ]),
  roundFlow('negative-round-other-request', 'mrtr.state-request-bound', REJECTED, [otherArguments], 'otherArguments'),
  roundFlow('negative-round-expired-state', 'mrtr.state-expiry', REJECTED, [afterExpiry], 'stateLifetimeMs'),
  roundFlow('negative-round-state-reused', 'mrtr.state-single-use', REJECTED, [secondUse], 'singleUse'),
];
