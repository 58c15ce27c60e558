import { type Check, defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig } from '../../../model/json.ts';
import { headerValue } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { topicOf } from '../observed.ts';
import { checkClientRequest, requestRules } from './requests.ts';
import { after, before, definitionIn, type Trial, trialsOf } from './trials.ts';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'client.cancel-own-request': must(
        'basic/patterns/cancellation#behavior-requirements',
        'A cancellation names a request that the client sent.',
        "Send the request's id, with its JSON type, as requestId.",
      ),
      'client.token-in-header': must(
        'basic/authorization/index#token-requirements',
        'A client that has a bearer token sends it with every request.',
        'Add the Authorization header in one place that all requests pass.',
        { transport: 'http', needs: 'a probe that sends a token' },
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'client.request-id-unique': must(
        'basic/index#requests',
        'No two running requests share an id.',
        'Number the requests with a counter.',
      ),
      'client.server-capabilities-respected': should(
        'server/prompts#implementation-considerations',
        'A client does not use prompts on a server that has said it has none.',
        'Check the capabilities from discovery first.',
      ),
      'client.http-reissue': must(
        'changelog#major-changes',
        'A request whose stream broke is not resumed; if it is sent again, it has a new id.',
        'Send a new request, or fail the call.',
        { transport: 'http' },
      ),
    },
  ),
];

const hasBearer = ({ exchange }: View): boolean =>
  /^bearer /i.test(headerValue(exchange.request.headers, 'authorization') ?? '');

const resumes = ({ exchange }: View): boolean => headerValue(exchange.request.headers, 'last-event-id') !== undefined;

function checkAmongOthers(view: View, trial: Trial, check: Check): void {
  const { method, id, params, meta, exchange } = view;
  const earlier = before(trial, view);
  const running = earlier.filter((other) => other.sent === 'request' && other.exchange.endedAt > exchange.sentAt);
  if (view.sent === 'request') {
    const shared = running.some((other) => other.id === id);
    check('client.request-id-unique', !shared, { message: 'a running request has this id', path: 'id', actual: id });
  }
  if (meta.progressToken !== undefined) {
    const shared = running.some((other) => other.meta.progressToken === meta.progressToken);
    check('client.progress-token', !shared, 'a running request has this progressToken');
  }
  if (method === 'notifications/cancelled' && params.requestId !== undefined) {
    // A cancellation sent on another connection may arrive before its request, so later requests count too.
    const own = trial.views.some((other) => other.sent === 'request' && other.id === params.requestId);
    check('client.cancel-own-request', own, {
      message: 'no request had this id',
      path: 'params.requestId',
      actual: params.requestId,
    });
  }
  if (earlier.some(hasBearer))
    check('client.token-in-header', hasBearer(view), 'this request lacks the token that earlier ones had');
}

function checkAfterReply(view: View, trial: Trial, check: Check): void {
  const later = after(trial, view);
  const isPrompts = ({ method }: { method?: string }): boolean => method?.startsWith('prompts/') ?? false;
  // A request that the scenario told the probe to make is not blamed on the client.
  if (
    view.method === 'server/discover' &&
    view.result &&
    !dig(view.result, 'capabilities', 'prompts') &&
    !trial.calls.some(isPrompts)
  )
    check('client.server-capabilities-respected', !later.some(isPrompts), 'the client asked for prompts all the same');
  if (view.sse && !view.reply) {
    const resumed = later.some(resumes);
    const repeated = later.some((other) => topicOf(other) === topicOf(view) && other.id === view.id);
    check(
      'client.http-reissue',
      !resumed && !repeated,
      resumed ? 'the client tried to resume the stream' : 'the new request has the old id',
    );
  }
}

export const conduct: RuleSet = {
  readsCredentials: ['client.token-*'],
  rules: [...requestRules, ...rules],
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic)) {
      for (const view of trial.views) {
        const check = reporter.on(view);
        // A client that was refused may look for the old HTTP+SSE transport with a GET.
        const searching = view.sent === 'no-message' && !before(trial, view).some(({ result, sse }) => result || sse);
        if (searching && trial.views.indexOf(view) > 0) continue;
        // An attempt to resume is reported once, on the stream that broke.
        if (view.modern && view.sent === 'no-message' && resumes(view)) continue;
        checkClientRequest(view, check, (name) => definitionIn(before(trial, view), name)?.inputSchema);
        checkAmongOthers(view, trial, check);
        checkAfterReply(view, trial, check);
      }
    }
  },
};
