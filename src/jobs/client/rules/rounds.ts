import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, entriesOf, isObject, type Json, jsonText } from '../../../model/json.ts';
import { array, is, object, oneOf, record, type Shape, string, text } from '../../../protocol/shape.ts';
import { role } from '../../../protocol/shapes/common.ts';
import { declares, type View } from '../../../protocol/view.ts';
import { validateValue } from '../../../schema/validate.ts';
import { isRetry } from '../observed.ts';
import { checkShape } from './requests.ts';
import { type Chain, type Trial, trialsOf } from './trials.ts';

const WORKFLOW = 'basic/patterns/mrtr#client-requirements-basic-workflow';

const rules = defineRules(
  { era: 'modern' },
  {
    'client.mrtr-inputs': must(
      WORKFLOW,
      'A retry answers each input request under its key.',
      'Build inputResponses from the keys of inputRequests.',
    ),
    'client.mrtr-state-echo': must(
      WORKFLOW,
      'A retry carries requestState unchanged.',
      'Copy the latest one without parsing it.',
    ),
    'client.mrtr-no-invented-state': must(
      WORKFLOW,
      'A retry has no requestState if the last result had none.',
      'Build each retry from the original request and the latest result alone.',
    ),
    'client.mrtr-new-id': must(WORKFLOW, 'A retry has a new id.', 'Send it as a new request.'),
    'client.mrtr-isolated': must(
      WORKFLOW,
      'Answers and state stay with the call that they belong to.',
      'Keep them with the call, not on the client.',
    ),
    'client.capabilities-declared': must(
      'client/elicitation#capabilities',
      'A client that answers elicitation, sampling or roots declares it.',
      'Add the capability to clientCapabilities on each request.',
    ),
    'client.elicit-result-shape': must(
      'schema#elicitresult',
      'An elicitation answer has an action, and flat content.',
      'Answer accept, decline or cancel, with strings, numbers, booleans or string lists.',
    ),
    'client.elicit-default-mode': must(
      'client/elicitation#elicitation-requests',
      'An elicitation without a mode is a form.',
      'Default mode to "form".',
    ),
    'client.elicit-content-valid': should(
      'client/elicitation#form-mode-security',
      'Accepted form content satisfies the requested schema.',
      'Validate the answer before sending it.',
    ),
    'client.sampling-result-shape': must(
      'schema#createmessageresult',
      'A sampling answer has role, content and model.',
      'Add the missing member.',
    ),
    'client.roots-shape': must('client/roots#root', 'Every root is a file:// URI.', 'Convert paths to file:// URIs.'),
  },
);

const formValue = is('a string, a number, a boolean or a list of strings', (value) =>
  Array.isArray(value) ? value.every((item) => typeof item === 'string') : typeof value !== 'object',
);
const blocks = is('a content block, or a list of them', (value) =>
  [value].flat().every((block) => typeof dig(block, 'type') === 'string'),
);
const fileUri = text('a file:// URI', (uri) => uri.startsWith('file://'));
const root: Shape = (value, walk) => {
  object({ uri: string })(value, walk);
  if (isObject(value)) object({ uri: fileUri })(value, walk);
};

const KINDS = new Map<Json | undefined, { capability: string; rule: string; shape: Shape }>(
  Object.entries({
    'elicitation/create': {
      capability: 'elicitation',
      rule: 'client.elicit-result-shape',
      shape: object({ action: oneOf('accept', 'decline', 'cancel') }, { content: record(() => formValue) }),
    },
    'sampling/createMessage': {
      capability: 'sampling',
      rule: 'client.sampling-result-shape',
      shape: object({ role, content: blocks, model: string }),
    },
    'roots/list': { capability: 'roots', rule: 'client.roots-shape', shape: object({ roots: array(root) }) },
  }),
);

/** Judges the answers that a retry or a task update gives to these input requests. */
export function checkAnswers(view: View, inputRequests: Json | undefined, traffic: Traffic, check: Check): void {
  for (const [key, answer] of entriesOf(view.params.inputResponses)) {
    const kind = KINDS.get(dig(inputRequests, key, 'method'));
    // A client may decline a kind of input request without having declared the capability for it.
    const turnedDown =
      ['decline', 'cancel'].includes(dig(answer, 'action') as string) || dig(answer, 'error') !== undefined;
    if (!kind || (turnedDown && !declares(view, kind.capability))) continue;
    check('client.capabilities-declared', declares(view, kind.capability), {
      message: 'the client gave input of a kind that it does not declare',
      subject: kind.capability,
    });
    checkShape(check, kind.rule, kind.shape, answer, view, ['params', 'inputResponses', key]);
    const schema = dig(inputRequests, key, 'params', 'requestedSchema');
    if (schema === undefined || dig(answer, 'action') !== 'accept') continue;
    const { status } = validateValue(schema, dig(answer, 'content') ?? {}, traffic.recording.settings.limits.schemaMs);
    check('client.elicit-content-valid', status !== 'invalid', {
      message: 'the content breaks the requested schema',
      subject: key,
    });
  }
}

function checkRetry(retry: View, earlier: View[], traffic: Traffic, check: Check): void {
  const { requestState, inputRequests } = earlier.at(-1)?.result ?? {};
  const state = { path: 'params.requestState', actual: retry.params.requestState };
  if (requestState === undefined) {
    check('client.mrtr-no-invented-state', state.actual === undefined, {
      message: 'the server sent no state',
      ...state,
    });
  } else {
    const expected = jsonText(requestState);
    check('client.mrtr-state-echo', state.actual === requestState, {
      message: 'the state is not the one sent',
      expected,
      ...state,
    });
  }
  check('client.mrtr-new-id', retry.id !== earlier.at(-1)?.id, {
    message: 'the retry reuses the id',
    path: 'id',
    actual: retry.id,
  });
  for (const [key, request] of entriesOf(inputRequests)) {
    const capability = KINDS.get(dig(request, 'method'))?.capability;
    if (!capability || !declares(retry, capability)) continue;
    const answered = dig(retry.params.inputResponses, key) !== undefined;
    check('client.mrtr-inputs', answered, { message: 'the retry does not answer this input request', subject: key });
  }
  checkAnswers(retry, inputRequests, traffic, check);
}

function checkChain(chain: Chain, traffic: Traffic, reporter: Reporter): void {
  const [first] = chain;
  if (first.method !== 'tasks/update')
    reporter.on(first)(
      'client.mrtr-isolated',
      !isRetry(first.params),
      'a new call carries the state or answers of another',
    );
  for (const [index, view] of chain.entries()) {
    if (chain[index - 1]?.result?.resultType === 'input_required')
      checkRetry(view, chain.slice(0, index), traffic, reporter.on(view));
  }
}

/** An elicitation without `mode` is a form. Answering is optional, so only a client that answers forms is judged. */
function checkDefaultMode({ chains, outputs }: Trial, reporter: Reporter): void {
  const asking = (mode: string | undefined): Chain[] =>
    chains.filter(([first]) =>
      entriesOf(first.result?.inputRequests).some(
        ([, request]) => dig(request, 'method') === 'elicitation/create' && dig(request, 'params', 'mode') === mode,
      ),
    );
  if (!outputs || !asking('form').some((chain) => chain.length > 1)) return;
  for (const chain of asking(undefined))
    reporter.on(chain[0])(
      'client.elicit-default-mode',
      chain.length > 1,
      'the form was answered only when it named its mode',
    );
}

export const rounds: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic)) {
      for (const chain of trial.chains) checkChain(chain, traffic, reporter);
      checkDefaultMode(trial, reporter);
    }
  },
};
