import { defineRules, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import { dig, isObject, jsonText } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { isOperation, succeeded } from '../../../protocol/outcome.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { FAILURES_TO_BLAME } from '../../../replay/sender.ts';
import { crashFaults, lossFaults } from '../handlers/crashes.ts';
import { argumentsIn, askedIn, type Fault, type Handler, handlerName, overlap, schemaOf } from '../handlers/fault.ts';
import { overlapFaults } from '../handlers/overlaps.ts';
import { refusalFaults } from '../handlers/refusals.ts';
import { requestFaults } from './request-faults.ts';

const DOC = 'docs/fuzz.md#what-counts-as-a-failure';

const rules = defineRules(
  { era: 'both' },
  {
    'handler.no-crash': should(
      DOC,
      'A tool, prompt or resource does not crash on a valid request.',
      'Handle this input, or refuse it in words that the caller can act on.',
    ),
    'handler.output-conforms': should(
      DOC,
      "Every result passes the SDK's own check, and has the formats that its outputSchema declares.",
      'Correct the value, or let the schema allow it.',
    ),
    'handler.server-survives': should(
      DOC,
      'No call ends the server or makes it stop answering.',
      'Catch the failure, also in work that the call leaves running.',
    ),
    'handler.answers': should(
      DOC,
      'No call goes unanswered while others are served.',
      'Settle the call on every path.',
    ),
    'handler.optional-arguments': should(
      DOC,
      'What the schema or the protocol makes optional may be left out.',
      'Serve the call without it, or state in the schema what is needed.',
    ),
    'handler.listed-values': should(
      DOC,
      'A value that the schema lists is accepted.',
      'Support the value, or take it out of the schema.',
    ),
    'handler.own-answer': should(
      DOC,
      'Calls that overlap each get their own answer.',
      'Keep what belongs to one call out of shared variables.',
    ),
  },
);

/** A case that names one of these rules is there to catch a known bug: one failure is enough, and it is fatal. */
export const isNamed = ({ exchange }: View): boolean => exchange.expect?.rule.startsWith('handler.') ?? false;

function handlersIn(views: View[], traffic: Traffic): Handler[] {
  const isPlain = (view: View): boolean =>
    isOperation(view) && view.sent === 'request' && view.exchange.twin === undefined && !view.exchange.identity;
  return [...groupBy(views.filter(isPlain), (view) => `${view.method} ${handlerName(view)}`).values()].map((calls) => {
    const first = calls[0] as View;
    const list = first.method === 'prompts/get' ? 'prompts/list' : 'resources/list';
    const descriptor =
      first.method === 'tools/call' ? traffic.toolCalledIn(first) : traffic.listed(list)?.get(handlerName(first));
    return { descriptor, calls };
  });
}

function wasValid(view: View, handler: Handler, traffic: Traffic): boolean {
  const { arguments: given = {}, requestState, inputResponses } = view.params;
  if (requestState !== undefined || inputResponses !== undefined || !isObject(given)) return false;
  if (view.code === ErrorCode.missingCapability || requestFaults(view, traffic).length > 0) return false;
  if (view.method === 'resources/read') return typeof view.params.uri === 'string';
  const schema = schemaOf(handler);
  return schema !== undefined && traffic.validate(schema, argumentsIn(view), view.revision).status !== 'invalid';
}

function faultsOf(handler: Handler, views: View[], traffic: Traffic): Fault[] {
  const next = ({ exchange }: View): View | undefined =>
    views.find(
      (other) => other.exchange.id > exchange.id && other.exchange.case === exchange.case && other.sent === 'request',
    );
  return [
    ...crashFaults(handler),
    ...lossFaults(handler, next),
    ...refusalFaults(handler),
    ...overlapFaults(handler),
  ].filter(({ view }) => wasValid(view, handler, traffic));
}

/** What these exchanges show of the handlers that they call, whether or not it repeats. */
export const faultsAmong = (views: View[], traffic: Traffic): Fault[] =>
  handlersIn(views, traffic).flatMap((handler) => faultsOf(handler, views, traffic));

/** `alike` holds every showing of one fault. */
function repeats(fault: Fault, alike: Fault[], { calls, descriptor }: Handler, traffic: Traffic): boolean {
  if (traffic.recording.exchanges.some(({ repeats, end }) => repeats === fault.view.exchange.id && end === 'reset'))
    return true;
  const isOverlapped = (view: View): boolean => calls.some((other) => overlap(view, other));
  const failed = (view: View): boolean => alike.some((one) => one.view === view || overlap(one.view, view));
  const sentAgain = ({ view }: Fault): View[] =>
    calls.filter(
      (call) =>
        call.exchange.id > view.exchange.id &&
        askedIn(call) === askedIn(view) &&
        isOverlapped(call) === isOverlapped(view),
    );
  if (fault.chance && alike.some((one) => sentAgain(one).some((call) => succeeded(call) && !failed(call))))
    return false;
  const again = sentAgain(fault);
  const { id } = fault.view.exchange;
  const served = calls.filter(succeeded).map(({ exchange }) => exchange.id);
  // If the handler has served nothing since, its circumstances may have changed.
  if (fault.chance && again.length > 0 && served.length > 0 && served.every((other) => other < id)) return false;
  const mayWrite = fault.view.method === 'tools/call' && dig(descriptor, 'annotations', 'readOnlyHint') !== true;
  // A call that may write is not sent again just to be sure.
  if (again.length === 0) return fault.view.reply !== undefined && alike.length === 1 && (mayWrite || traffic.fromFile);
  return again.filter(failed).length >= (fault.chance ? FAILURES_TO_BLAME - 1 : 1);
}

/** The judgeable exchanges, and those that got no answer, which show whether the server was still there. */
function viewsWithLosses({ all, views, cases, recording }: Traffic): View[] {
  const [judgeable, read] = [new Set(views), new Set(all.map(({ exchange }) => exchange))];
  const names = new Set(cases.map(({ name }) => name));
  // The judge hides controls, and a death that the same request did not cause again without the steps before it.
  const hidden = recording.exchanges
    .filter((exchange) => !read.has(exchange) && names.has(exchange.case) && exchange.end !== 'complete')
    .map((exchange) => viewOf(exchange, recording.exchanges))
    .filter((view) => !isOperation(view) || isNamed(view));
  return [
    ...all.filter((view) => judgeable.has(view) || !view.reply || view.exchange.purpose === 'housekeeping'),
    ...hidden,
  ]
    .filter(({ exchange }) => !exchange.link)
    .sort((a, b) => a.exchange.id - b.exchange.id);
}

/** `isJudged` picks the calls that may be reported. */
export function judgeHandlers(
  traffic: Traffic,
  reporter: Reporter,
  isJudged: (view: View) => boolean = () => true,
): void {
  const views = viewsWithLosses(traffic);
  for (const handler of handlersIn(views, traffic)) {
    const faults = faultsOf(handler, views, traffic).filter(({ view }) => isJudged(view));
    const subject = handlerName(handler.calls[0] as View);
    for (const alike of groupBy(faults, ({ rule, words }) => `${rule} ${words}`).values()) {
      const named = alike.filter(({ view }) =>
        handler.calls.some((call) => isNamed(call) && (call === view || overlap(call, view))),
      );
      const shown = [...groupBy(named, ({ view }) => view.exchange.case).values()].map((some) => some[0] as Fault);
      const repeated = alike.find((one) => repeats(one, alike, handler, traffic));
      const latest = alike.filter(({ view }) => repeated && askedIn(view) === askedIn(repeated.view)).slice(-1);
      for (const fault of named.length > 0 ? shown : latest) {
        const { rule, view, message, path, actual } = fault;
        const severity = named.length > 0 ? 'policy' : undefined;
        const expected = view.params.arguments
          ? `an answer to ${jsonText(view.params.arguments).slice(0, 300).toWellFormed()}`
          : 'an answer';
        reporter.on(view)(rule, false, {
          message,
          subject,
          path,
          severity,
          expected,
          ...(actual !== undefined && { actual }),
        });
      }
    }
    const served = handler.calls.findLast((call) => call.reply && isJudged(call));
    if (served) for (const { id } of rules) reporter.on(served)(id, true, '');
  }
}

export const handlers: RuleSet = {
  rules,
  traffic: judgeHandlers,
  // The rules above say what went wrong, in place of "the reply is not an acceptable one".
  demand: (expect, view, _, reporter) =>
    isNamed(view) && rules.some(({ id }) => reporter.reported(view, id)) ? undefined : expect,
};
