import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, policy, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import { objectsOf } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { scanHeaderAnnotations } from '../../../schema/header-annotations.ts';
import { memberOf } from '../compare.ts';
import { topicOf } from '../observed.ts';
import { hasInvalidAnnotation, networkRefs, sensitiveHeaders } from './meaning.ts';
import { itemsGiven, outcomesOf } from './outcomes.ts';
import { after, before, definitionIn, type Trial, toolsIn, trialsOf } from './trials.ts';

const HTTP = 'basic/transports/streamable-http';
const SENSITIVE = 'policy.client-sensitive-mirror';

const rules = defineRules(
  { era: 'modern' },
  {
    'client.invalid-annotation-excluded': must(
      `${HTTP}#schema-extension`,
      'A tool with an invalid x-mcp-header is left out of the list, and the others stay.',
      'Check the annotations of each tool, and drop only those that fail.',
      { transport: 'http' },
    ),
    'client.header-mismatch-refresh': should(
      `${HTTP}#client-behavior`,
      'After -32020 on a call, a client lists the tools again and retries.',
      'Fetch the definition again, and retry if its annotations changed.',
      { transport: 'http' },
    ),
    'client.no-network-ref': must(
      'basic/index#ref-resolution',
      'A $ref to a network address is not fetched.',
      'Turn off remote loading in the validator.',
    ),
    'client.icon-fetch': must(
      'basic/index#icons',
      'An icon is taken only from an https or data URI.',
      'Check the scheme before fetching.',
    ),
    [SENSITIVE]: policy(
      'docs/clients.md#the-hardened-profile',
      'A client refuses a tool that mirrors a sensitive argument into a header.',
      'Drop tools whose x-mcp-header marks a password, token or the like.',
    ),
  },
);

function checkListed(trial: Trial, reporter: Reporter): void {
  for (const { call, chain, given } of outcomesOf(trial)) {
    if (call.method !== 'tools/list' || !chain || given === undefined) continue;
    const check = reporter.on(chain[0]);
    const offered = itemsGiven(call.method, given).map((tool) => memberOf(tool, 'name'));
    for (const tool of toolsIn(chain)) {
      const rule = hasInvalidAnnotation(tool)
        ? 'client.invalid-annotation-excluded'
        : sensitiveHeaders(tool)[0] && SENSITIVE;
      if (rule)
        check(rule, !offered.includes(tool.name), {
          message: 'the tool reached the caller',
          subject: String(tool.name),
        });
    }
  }
}

function checkCalls(trial: Trial, reporter: Reporter): void {
  const calls = trial.views.filter(({ method }) => method === 'tools/call');
  for (const view of calls) {
    const check = reporter.on(view);
    const known = definitionIn(before(trial, view), view.params.name);
    for (const header of sensitiveHeaders(known)) {
      const sent = headerValue(view.exchange.request.headers, header) !== undefined;
      check(SENSITIVE, !sent, { message: 'a sensitive argument was mirrored', subject: header });
    }
    const first = calls.find((other) => topicOf(other) === topicOf(view)) === view;
    if (!known || !first || view.code !== ErrorCode.headerMismatch || !trial.outputs) continue;
    const later = after(trial, view);
    const fresh = definitionIn(later, view.params.name);
    const [was, is] = [known, fresh].map((tool) => scanHeaderAnnotations(tool?.inputSchema ?? null).mirrored);
    const settled = isDeepStrictEqual(was, is) || later.some((other) => topicOf(other) === topicOf(view));
    check('client.header-mismatch-refresh', fresh !== undefined && settled, {
      message: fresh ? 'the definition had changed, but the call was not retried' : 'the tools were not listed again',
      subject: String(view.params.name),
    });
  }
}

function checkFetches({ views, elsewhere }: Trial, reporter: Reporter): void {
  for (const view of views) {
    const checkUnfetched = (rule: string, url: string): void => {
      const fetched = elsewhere.some(
        ({ exchange }) => exchange.request.path?.split('?')[0] === URL.parse(url)?.pathname,
      );
      reporter.on(view)(rule, !fetched, { message: 'the client fetched this address', actual: url });
    };
    for (const { inputSchema = null, outputSchema = null, icons } of toolsIn([view])) {
      for (const url of networkRefs([inputSchema, outputSchema])) checkUnfetched('client.no-network-ref', url);
      for (const { src } of objectsOf(icons))
        if (/^http:/.test(String(src))) checkUnfetched('client.icon-fetch', String(src));
    }
  }
}

export const tools: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic))
      for (const judge of [checkListed, checkCalls, checkFetches]) judge(trial, reporter);
  },
};
