import { dig, type Json, mapScalars } from '../../../model/json.ts';
import { crashIn, errorText, succeeded } from '../../../protocol/outcome.ts';
import { notificationsOf, type View } from '../../../protocol/view.ts';
import { argumentsIn, askedIn, type Fault, type Handler } from './fault.ts';

const QUICK_MS = 2_000;
const hasNonAscii = (view: View): boolean => /[^\0-\x7f]/.test(askedIn(view));

/** Names the cause, where it is the plain difference from the calls that went well. */
function withCause(message: string, view: View, { calls }: Handler): string {
  const served = calls.filter((call) => call.reply && !crashIn(call));
  const isCause = hasNonAscii(view) && served.length > 0 && !served.some(hasNonAscii);
  return isCause ? `${message}, on text that is not ASCII` : message;
}

/**
 * The arguments of a prompt or a template are text that states no type. An SDK that cannot convert what we made up
 * fails in the same words as for a crash, so those count only if we made up nothing new.
 */
function mayBeMistyped(view: View, { descriptor, calls }: Handler): boolean {
  if (view.method === 'tools/call' || (view.method === 'resources/read' && descriptor)) return false;
  const served = calls.filter(succeeded);
  const marks = view.exchange.argumentSources ?? [];
  if (served.length > 0 && marks.length > 0 && marks.every(({ source }) => source === 'server' || source === 'config'))
    return false;
  const isKnown = ([name, value]: [string, unknown]) => served.some((call) => argumentsIn(call)[name] === value);
  return view.method === 'resources/read' || !Object.entries(argumentsIn(view)).every(isKnown);
}

export function crashFaults(handler: Handler): Fault[] {
  return handler.calls.flatMap((view) => {
    const crash = crashIn(view, handler.descriptor);
    if (!crash || (crash.opaque && mayBeMistyped(view, handler))) return [];
    const { words, output, opaque } = crash;
    const cause = opaque ? 'it threw an exception, which the SDK does not show' : 'it threw an exception';
    const message = withCause(
      output ? "the SDK found that the handler's result breaks its schema" : cause,
      view,
      handler,
    );
    const rule = output ? 'handler.output-conforms' : 'handler.no-crash';
    return [{ rule, view, words, message, actual: errorText(view), chance: opaque }];
  });
}

/** Whether a number in the request may ask for much more work than one that was answered. */
export function asksForMore(given: Json | undefined, answered: Json | undefined): boolean {
  let more = false;
  mapScalars(given, (scalar, path) => {
    more ||= Math.abs(Number(scalar)) > Math.max(10, Number(dig(answered, ...path)) || 0);
    return scalar;
  });
  return more;
}

const isSilent = ({ reply, exchange }: View): boolean =>
  !reply && exchange.response?.status === undefined && ['reset', 'unreachable', 'timeout'].includes(exchange.end);

/** `next` gives the request that followed a call in its case, which shows whether the server was still there. */
export function lossFaults(handler: Handler, next: (view: View) => View | undefined): Fault[] {
  const quick = handler.calls.filter(({ reply, exchange }) => reply && exchange.endedAt - exchange.sentAt < QUICK_MS);
  return handler.calls.flatMap((view) => {
    const { end, endDetail } = view.exchange;
    const after = next(view);
    const isGone = after !== undefined && /^(ping|server\/discover)$/.test(after.method ?? '') && isSilent(after);
    const fault = (rule: string, message: string, actual = endDetail): Fault[] => [
      { rule, view, words: '', message: withCause(message, view, handler), actual },
    ];
    if (view.reply) {
      const message = 'the server stopped soon after it had answered this call';
      return isGone ? fault('handler.server-survives', message, after.exchange.endDetail) : [];
    }
    if (end === 'reset' && (isGone || !view.http))
      return fault('handler.server-survives', 'the server died during this call');
    if (end !== 'timeout' || notificationsOf(view, 'notifications/progress').length > 0) return [];
    const isMore = (call?: View) => asksForMore(view.params.arguments, call?.params.arguments);
    if (isMore() && quick.every(isMore)) return [];
    if (isGone) return fault('handler.server-survives', 'the server stopped answering during this call');
    return quick.length > 0 ? fault('handler.answers', 'this call gets no answer, though others get one at once') : [];
  });
}
