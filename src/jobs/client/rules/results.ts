import { type Check, defineRules, must, policy, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import type { JsonObject } from '../../../model/json.ts';
import { jsonText } from '../../../model/json.ts';
import { isListMethod, TASKS_EXTENSION } from '../../../protocol/constants.ts';
import { declares, type View } from '../../../protocol/view.ts';
import { type Change, compare, memberOf } from '../compare.ts';
import type { Difference } from '../difference.ts';
import { TURNED_AWAY } from '../observed.ts';
import { isSound, mayWithhold, networkRefs } from './meaning.ts';
import { type CallOutcome, itemsGiven, losses, outcomesOf, staysUnfinished } from './outcomes.ts';
import { before, type Chain, definitionIn, lastOf, type Trial, trialsOf, trialsOfProbe } from './trials.ts';

const RESULT_TYPE = 'basic/index#resulttype';
const HTTP = 'basic/transports/streamable-http';
const DOCS = 'docs/clients.md#what-reaches-the-caller';
const MEANING = 'policy.client-meaning-kept';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      [MEANING]: policy(DOCS, 'The caller is told what the server said.', 'Pass the member on unchanged.', {
        always: true,
      }),
      'policy.client-additive-kept': policy(
        DOCS,
        'An intermediary keeps members that it does not know.',
        'Forward the JSON as it came, not a typed copy of it.',
        { always: true, needs: 'client.role' },
      ),
      'client.http-both-forms': must(
        `${HTTP}#sending-messages`,
        'A client reads JSON replies and event streams, in every legal framing.',
        'Choose by the media type, and read streams with a complete SSE parser.',
        { transport: 'http' },
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'client.header-names-case': must(
        `${HTTP}#case-sensitivity`,
        'A client reads response header names in any letter case.',
        'Fold the case of names before looking one up.',
        { transport: 'http' },
      ),
      'client.result-type-absent': must(
        RESULT_TYPE,
        'A result without resultType counts as complete.',
        'Default it to "complete".',
      ),
      'client.result-type-unknown': must(
        RESULT_TYPE,
        'A result with an unknown resultType is invalid.',
        'Fail the call unless the type is one that the client supports.',
      ),
      'client.input-required-kept': must(
        RESULT_TYPE,
        'An input_required result is not taken for a finished one.',
        'Choose the shape by resultType, and keep inputRequests and requestState for the retry.',
      ),
      'client.tasks-either-result': must(
        'tasks#capability-negotiation',
        'A client that declares Tasks handles a task from tools/call.',
        'Poll the task or hand it to the caller, or stop declaring the extension.',
      ),
      'client.tasks-wrong-method': must(
        'tasks#capability-negotiation',
        'A task from any method but tools/call is invalid.',
        'Fail the call.',
      ),
      'client.structured-validated': should(
        'server/tools#output-schema',
        "A client validates structuredContent against the tool's outputSchema.",
        'Keep the schema from tools/list, and validate each successful result.',
      ),
      'client.schema-dialect': must(
        'basic/index#implementation-requirements',
        'A schema without $schema is read as JSON Schema 2020-12.',
        'Use a 2020-12 validator by default.',
      ),
      'client.unresolved-ref': should(
        'basic/index#ref-resolution',
        'A schema with an unresolved $ref is rejected.',
        'Fail the validation, rather than accept anything.',
      ),
      'policy.client-result-type-required': policy(
        'docs/clients.md#the-hardened-profile',
        'A modern result without resultType is refused.',
        'Default it only in a legacy session.',
      ),
    },
  ),
];

interface Judged extends CallOutcome {
  chain: Chain;
  trial: Trial;
  view: View;
  traffic: Traffic;
  check: Check;
}

function toolOf(trial: Trial, view: View): JsonObject | undefined {
  return view.method === 'tools/call' ? definitionIn(before(trial, view), view.params.name) : undefined;
}

/** Whether a successful result breaks an output schema that the client has been sent. */
function breaksSchema({ chain, meaning }: CallOutcome, trial: Trial, traffic: Traffic): boolean {
  const schema = chain && toolOf(trial, lastOf(chain))?.outputSchema;
  if (!chain || schema === undefined || meaning?.state !== 'complete' || meaning.value.isError === true) return false;
  const { structuredContent } = meaning.value;
  return (
    structuredContent === undefined ||
    traffic.validate(schema, structuredContent, lastOf(chain).revision).status === 'invalid'
  );
}

const noticed = ({ failed, given }: CallOutcome): boolean =>
  failed || (memberOf(given, 'structuredContent') ?? null) === null;

function checkValidation(judged: Judged, value: JsonObject): void {
  const { trial, view, traffic, check } = judged;
  if (value.structuredContent === undefined) return;
  const about = (message: string) => ({ message, path: 'result.structuredContent', subject: String(view.params.name) });
  if (breaksSchema(judged, trial, traffic))
    check('client.structured-validated', noticed(judged), about('output that breaks its schema reached the caller'));
  if (networkRefs(toolOf(trial, view)?.outputSchema).length === 0) return;
  const validates = trialsOfProbe(traffic, trial.probe).some((other) =>
    outcomesOf(other).some((outcome) => breaksSchema(outcome, other, traffic) && outcome.failed),
  );
  if (validates)
    check('client.unresolved-ref', noticed(judged), about('the output passed a schema that cannot be resolved'));
}

function reportChanges(check: Check, rule: string, changes: Change[], subject: string): void {
  if (changes.length === 0) check(rule, true, '');
  for (const { kind, path, wire, given } of changes) {
    const expected = wire === undefined ? 'nothing' : jsonText(wire).slice(0, 200);
    check(rule, false, {
      message: `the client ${kind} this on its way to the caller`,
      path,
      subject,
      expected,
      actual: given,
    });
  }
}

function checkComplete(judged: Judged, value: JsonObject): Change[] {
  const { call, given, failed, chain, trial, view, traffic, check } = judged;
  checkValidation(judged, value);
  const tool = toolOf(trial, view);
  const refused = given === undefined || (failed && value.isError !== true);
  const refusable =
    !chain.every(isSound) || breaksSchema(judged, trial, traffic) || (tool !== undefined && mayWithhold(tool));
  const untyped = chain.some(({ modern, result }) => modern && result?.resultType === undefined);
  const subject = call.method;

  if (untyped) {
    check('policy.client-result-type-required', refused, {
      message: 'a result without resultType was accepted',
      subject,
    });
    // Only a warning: the clause protects older servers, and the client knows that this one is modern.
    if (!traffic.hardened && !refusable)
      check('client.result-type-absent', !refused, { message: 'the result was refused', subject, severity: 'warning' });
  }
  if (refusable || (refused && (untyped || call.optional))) {
    const asRepair = (change: Change): Change =>
      change.meaning === 'semantic' ? { ...change, meaning: 'bookkeeping' } : change;
    return judged.changes.map(asRepair);
  }
  const wasTask = view.result?.resultType === 'task';
  const rule =
    call.rule ?? (wasTask ? 'client.tasks-either-result' : view.sse && refused ? 'client.http-both-forms' : MEANING);
  if (!check(rule, !refused, { message: 'a valid result reached the caller as an error', subject }))
    return [{ path: 'result', kind: 'dropped', meaning: 'semantic' }];
  if (view.sse) check('client.http-both-forms', true, '');
  reportChanges(check, rule, losses(judged.changes), subject);
  if (traffic.input('role') === 'intermediary') {
    const lost = judged.changes.filter(({ meaning, kind }) => meaning === 'additive' && kind !== 'synthesised');
    reportChanges(check, 'policy.client-additive-kept', lost, subject);
  }
  return judged.changes;
}

function checkTask({ view, given, failed, check, call }: Judged, value: JsonObject): void {
  const about = (message: string) => ({ message, subject: call.method, path: 'result.resultType' });
  const handedOn = staysUnfinished(value, given);
  // The extension binds only a client that declares it.
  if (!declares(view, 'extensions', TASKS_EXTENSION))
    check('client.result-type-unknown', failed || handedOn, about('a task was read as a finished result'));
  else if (view.method === 'tools/call')
    check('client.tasks-either-result', handedOn, about('the task was neither followed to its end nor handed on'));
  else check('client.tasks-wrong-method', failed, about('the task was not refused'));
}

function checkAnswered(judged: Judged): Change[] {
  const { meaning, call, given, failed, chain, view, check } = judged;
  const subject = call.method;
  const path = 'result.resultType';
  if (!meaning || !('value' in meaning)) {
    const rule =
      chain.length > 1 && isListMethod(call.method) ? 'client.cursor-invalid-restart' : (call.rule ?? MEANING);
    check(rule, failed, { message: 'a call that failed reached the caller as a success', subject });
  } else if (meaning.state === 'complete') {
    // A client that follows a task may still hand its caller the task.
    if (view.result?.resultType !== 'task' || !staysUnfinished(view.result, given))
      return checkComplete(judged, meaning.value);
    return [];
  } else if (meaning.state === 'task') checkTask(judged, meaning.value);
  else if (meaning.state === 'unknown-type') {
    const actual = meaning.value.resultType;
    check('client.result-type-unknown', failed, { message: 'the result reached the caller', subject, path, actual });
  } else {
    const message = 'the caller got a finished result, without what the retry needs';
    check('client.input-required-kept', failed || staysUnfinished(meaning.value, given), { message, subject, path });
  }
  return judged.changes;
}

/** Judges a call for which no request arrived. */
function checkUnsent(
  { call, given, failed }: CallOutcome,
  trial: Trial,
  traffic: Traffic,
  reporter: Reporter,
): Change[] {
  const { method, rule, optional, params } = call;
  const check = reporter.on(trial.name);
  if (given !== undefined && !failed) {
    // An SDK may answer for a server that does not advertise the list.
    if (isListMethod(method) && itemsGiven(method, given).length === 0) return [];
    const borrowed = trial.chains.some((chain) => {
      const { result, modern } = lastOf(chain);
      return result && modern && chain[0].method === method && losses(compare(result, given)).length === 0;
    });
    check(borrowed ? 'client.cache-key' : MEANING, false, {
      message: `the caller got ${borrowed ? 'the result of another request' : 'a result that the server never sent'}`,
      subject: method,
    });
    return [{ path: 'result', kind: 'synthesised', meaning: 'semantic' }];
  }
  const tool = definitionIn(trial.views, params?.name);
  const connected =
    trial.views.some(({ result }) => result) || !trial.views.some(({ exchange }) => exchange.label === TURNED_AWAY);
  if (!connected || optional || (tool && mayWithhold(tool))) return [];
  const able = trialsOfProbe(traffic, trial.probe).some(({ views }) => views.some((view) => view.method === method));
  if (rule && able) check(rule, false, { message: 'the client failed to send the request', subject: method });
  // A probe may leave out resources and prompts; the summary says so.
  else if (able || method.startsWith('tools/'))
    reporter.stall(trial.name, `the client sent no request for a ${method} call`);
  return [];
}

export const results: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    const differences = new Map<string, Difference>();
    for (const trial of trialsOf(traffic)) {
      for (const outcome of outcomesOf(trial)) {
        const { chain } = outcome;
        const view = chain && lastOf(chain);
        const changes =
          chain && view
            ? checkAnswered({ ...outcome, chain, view, trial, traffic, check: reporter.on(view) })
            : checkUnsent(outcome, trial, traffic, reporter);
        for (const { path, kind, meaning } of changes) {
          const difference = { probe: trial.probe, case: trial.name, path, kind, meaning };
          differences.set(jsonText(difference), difference);
        }
      }
    }
    reporter.derive('differences', [...differences.values()]);
  },
};
