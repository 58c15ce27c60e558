import type { Answer } from '../../../model/case.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { ToolFacts } from '../../../replay/facts.ts';
import type { Flow } from '../../../replay/flow.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { nameIn } from '../../../replay/items.ts';
import { INVENTED } from '../../../replay/permits.ts';
import { notApplicable, someOf } from '../../../replay/run-state.ts';
import { expecting, type Outgoing, type Sender } from '../../../replay/sender.ts';
import { invalidArguments } from '../../../schema/sample.ts';
import { asksForInput, CAPABLE, finishRounds, retryOf } from './converse.ts';
import { secondIdentity } from './identity.ts';

// Input rounds. Each variant starts a round of its own, since state may be good for one use.

interface Round {
  sender: Sender;
  /** The well-formed retry, not yet sent. */
  retry: Message;
  requests: [key: string, request: Json][];
  state?: string;
  facts: ToolFacts;
}

/** Changes to the retry, or undefined where the variant does not apply. */
type Variant = (round: Round) => Promise<(Outgoing & { on?: Sender }) | undefined> | Outgoing | undefined;

const NOTHING_ASKED = 'no tool, prompt or resource asked for input';
const MAX_OPERATIONS = 4;
const REJECTED: Answer[] = [{ reply: 'refusal' }, { reply: 'tool-error' }, { reply: 'input-required' }];

function roundFlow(
  name: string,
  rule: string,
  anyOf: Answer[],
  variants: Variant[],
  otherwise = 'no input round lends itself to it',
): Flow {
  return {
    name,
    era: 'modern',
    rule,
    async play(sender) {
      const { run } = sender;
      const factsOf = ({ method, params }: Message): ToolFacts =>
        method === 'tools/call' ? run.permits.factsOf(params.name) : {};
      const asking = run.discovered.asking
        .map(({ request }) => request)
        .sort((a, b) => nameIn(a).localeCompare(nameIn(b)));
      if (asking.length === 0) notApplicable(NOTHING_ASKED);
      let tried = false;
      for (const request of asking.filter(
        (candidate, index) => index < MAX_OPERATIONS || Object.keys(factsOf(candidate)).length > 0,
      )) {
        const label = nameIn(request);
        for (const variant of variants) {
          const twin = await sender.send({ request, meta: CAPABLE, label });
          if (!asksForInput(twin)) break;
          const { inputRequests, requestState } = twin.result ?? {};
          const retry = retryOf(run, request, twin);
          const state = typeof requestState === 'string' && requestState ? requestState : undefined;
          const changes = await variant({
            sender,
            retry,
            requests: entriesOf(inputRequests),
            state,
            facts: factsOf(request),
          });
          if (!changes) continue;
          const { on = sender, ...outgoing }: Outgoing & { on?: Sender } = changes;
          await on.send({
            request: retry,
            meta: CAPABLE,
            twin,
            label: `${label}, retried`,
            expect: expecting(rule, ...anyOf),
            ...outgoing,
          });
          tried = true;
        }
      }
      if (!tried) notApplicable(otherwise);
    },
  };
}

/** Runs a flow only if the config gives what it needs, so that no round is started in vain. */
function given(needs: keyof ToolFacts | 'secondIdentity', flow: Flow): Flow {
  return {
    ...flow,
    play(sender) {
      const { tools = {}, secondIdentity: second } = sender.run.options.facts;
      const known = needs === 'secondIdentity' ? second : Object.values(tools).some((facts) => facts[needs]);
      return known
        ? flow.play(sender)
        : notApplicable(`it needs ${needs === 'secondIdentity' ? needs : `tools.<name>.${needs}`} in the config`);
    },
  };
}

const answering = (responses: Json): Outgoing => ({ set: { 'params.inputResponses': responses } });

/** The retry with one elicitation answered otherwise. */
function reanswer(
  { retry, requests }: Round,
  answerOf: (request: Json, usual: Json | undefined) => JsonObject | undefined,
): Outgoing | undefined {
  const [key, request] = requests.find((entry) => dig(entry[1], 'method') === 'elicitation/create') ?? [];
  const usual = retry.params.inputResponses as JsonObject;
  const answer = key === undefined ? undefined : answerOf(request ?? null, usual[key]);
  return answer && answering({ ...usual, [key as string]: answer });
}

function invalidForm(request: Json, usual: Json | undefined, budgetMs: number): JsonObject | undefined {
  const [schema, valid] = [dig(request, 'params', 'requestedSchema'), dig(usual, 'content')];
  const [wrong] = isObject(schema) && isObject(valid) ? invalidArguments(schema, valid, budgetMs) : [];
  return wrong && { action: 'accept', content: wrong.arguments };
}

/** Changes one letter or digit well inside the text, so that any decoding of it changes too. */
function tampered(state: string): string {
  const middle = Math.floor(state.length / 2);
  return `${state.slice(0, middle)}${state[middle] === 'A' ? 'Q' : 'A'}${state.slice(middle + 1)}`;
}

/**
 * Capabilities between none and all, chosen by what the server asked for when it had all. They catch a server that
 * checks only for some capability, only for its kind, or only in the first round.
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
    'golden-round-abandoned',
    'mrtr.abandon-tolerated',
    [{ reply: 'result' }],
    [() => ({ omit: ['params.inputResponses', 'params.requestState'] })],
  ),
  roundFlow(
    'golden-round-extra-answer',
    'mrtr.extra-responses-ignored',
    [{ reply: 'result' }],
    [
      ({ retry }) =>
        answering({ ...(retry.params.inputResponses as JsonObject), [`${INVENTED}unasked`]: { action: 'decline' } }),
    ],
  ),
  roundFlow(
    'golden-round-missing-answer',
    'mrtr.missing-response-reasked',
    [{ reply: 'success' }],
    [({ requests }) => requests[0] && answering({})],
  ),
  roundFlow(
    'golden-round-refused',
    'elicit.refusal-handled',
    [{ reply: 'any' }],
    ['decline', 'cancel'].map((action) => (round) => reanswer(round, () => ({ action }))),
  ),
  roundFlow(
    'golden-round-any-connection',
    'stateless.any-connection',
    [{ reply: 'result' }],
    [async ({ sender, state }) => (state ? { on: sender.fork() } : undefined)],
  ),
  roundFlow(
    'negative-round-malformed-answers',
    'mrtr.responses-validated',
    [{ reply: 'refusal' }, { reply: 'input-required' }],
    [
      ({ requests }) => requests[0] && answering('not an object'),
      ({ requests }) => requests[0] && answering(Object.fromEntries(requests.map(([key]) => [key, 42]))),
    ],
  ),
  roundFlow('negative-round-invalid-form', 'elicit.content-validated', REJECTED, [
    (round) =>
      reanswer(round, (request, usual) =>
        invalidForm(request, usual, round.sender.run.options.settings.limits.schemaMs),
      ),
  ]),
  roundFlow('negative-round-altered-state', 'mrtr.state-tamper', REJECTED, [
    ({ state, facts }) =>
      state === undefined
        ? undefined
        : {
            set: { 'params.requestState': tampered(state) },
            // State that can only make the request fail need not be protected, and only the user knows.
            expect: {
              ...expecting('mrtr.state-tamper', ...REJECTED),
              severity: facts.protectedState ? undefined : 'info',
            },
          },
  ]),
  given(
    'secondIdentity',
    roundFlow('negative-round-other-caller', 'mrtr.state-principal', REJECTED, [
      ({ sender, state }) => (state ? { identity: secondIdentity(sender.run) } : undefined),
    ]),
  ),
  given(
    'otherArguments',
    roundFlow('negative-round-other-request', 'mrtr.state-request-bound', REJECTED, [
      ({ state, facts }) =>
        state && facts.otherArguments ? { set: { 'params.arguments': facts.otherArguments } } : undefined,
    ]),
  ),
  given(
    'stateLifetimeMs',
    roundFlow('negative-round-expired-state', 'mrtr.state-expiry', REJECTED, [
      async ({ sender, state, facts: { stateLifetimeMs } }) => {
        if (!state || !stateLifetimeMs) return undefined;
        // Expiry is often kept in whole seconds.
        await sender.run.pause(stateLifetimeMs + 1_000);
        return {};
      },
    ]),
  ),
  given(
    'singleUse',
    roundFlow('negative-round-state-reused', 'mrtr.state-single-use', REJECTED, [
      async ({ sender, retry, state, facts }) =>
        state && facts.singleUse
          ? { twin: await sender.send({ request: retry, meta: CAPABLE, label: 'first use' }) }
          : undefined,
    ]),
  ),
];
