import { defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { describeReply, isThrottled, refusesEra, type View } from '../../../protocol/view.ts';
import { taskSupportOf } from './legacy-tasks.ts';
import { checkOnce } from './once.ts';

// What a server advertises or offers, it then serves. The lists have rules of their own.

export const [IN_AGREED, IN_PREFERRED] = ['in the revision that was agreed', 'in the revision that the server prefers'];

const rules = defineRules(
  { era: 'both' },
  {
    'capability.served': should(
      'schema#servercapabilities',
      'The methods of an advertised capability exist.',
      'Implement the method, or stop advertising the capability.',
    ),
    'version.listed-served': should(
      'server/discover',
      'Each version in supportedVersions is served.',
      'List only the versions that this endpoint speaks.',
      { era: 'modern' },
    ),
    'legacy.version-served': must(
      `${NEWEST_LEGACY}/basic/lifecycle#version-negotiation`,
      'A version that initialize agreed to is then served.',
      'Agree only to the versions that the rest of the server accepts.',
      { era: 'legacy' },
    ),
  },
);

/** The capability that promises each method. */
const SHARED: [string, string][] = [
  ['tools/call', 'tools'],
  ['prompts/get', 'prompts'],
  ['resources/read', 'resources'],
  ['completion/complete', 'completions'],
];
const PROMISED_BY = {
  modern: new Map<unknown, string>(SHARED),
  legacy: new Map<unknown, string>([
    ...SHARED,
    ['logging/setLevel', 'logging'],
    ['resources/subscribe', 'resources.subscribe'],
    ['resources/unsubscribe', 'resources.subscribe'],
    ['tasks/get', 'tasks.requests.tools.call'],
    ['tasks/result', 'tasks.requests.tools.call'],
    ['tasks/list', 'tasks.list'],
    ['tasks/cancel', 'tasks.cancel'],
  ]),
};

/** Servers also say "method not found" of a tool, prompt or resource that they lack, and of a wrong use of tasks. */
function namesWhatExists({ method, params }: View, traffic: Traffic): boolean {
  if (method === 'prompts/get') return traffic.listed('prompts/list')?.has(params.name) === true;
  if (method === 'resources/read') return traffic.listed('resources/list')?.has(params.uri) === true;
  if (method !== 'tools/call') return true;
  const tool = traffic.tool(params.name);
  return tool !== undefined && params.task === undefined && taskSupportOf(tool) !== 'required';
}

function checkCapabilities(traffic: Traffic, reporter: Reporter): void {
  const answered = traffic.views.filter(({ sent, reply }) => sent === 'request' && reply);
  for (const [method, views] of groupBy(answered, ({ method }) => method)) {
    const capability = PROMISED_BY[(views[0] as View).exchange.era].get(method);
    if (!capability || !traffic.advertises(...capability.split('.'))) continue;
    const asked = views.filter((view) => namesWhatExists(view, traffic));
    const isMissing =
      !views.some(({ result }) => result) && asked.some(({ code }) => code === ErrorCode.methodNotFound);
    checkOnce(reporter, 'capability.served', asked, ({ code }) => !isMissing || code !== ErrorCode.methodNotFound, {
      message: `the server advertises ${capability}, but does not know ${method}`,
      actual: `error ${ErrorCode.methodNotFound}`,
    });
  }
}

function checkListedVersions({ all, opening, supportedVersions = [] }: Traffic, reporter: Reporter): void {
  if (!opening?.modern) return;
  for (const view of all) {
    const { purpose, link, retried } = view.exchange;
    const isHandshake = view.method === 'initialize';
    const version = isHandshake ? view.params.protocolVersion : view.meta[MetaKey.version];
    if (link || retried || (purpose !== 'probe' && purpose !== 'era') || !supportedVersions.includes(version ?? null))
      continue;
    const isOther = view.result !== undefined && view.result.protocolVersion !== version;
    const isRefused = isHandshake ? isOther || refusesEra(view) : view.code === ErrorCode.unsupportedVersion;
    // The rule is of the modern era, and a handshake is not.
    reporter.on(view.modern ? view : view.exchange.case)('version.listed-served', !isRefused, {
      message: 'supportedVersions lists a version that the server then refuses',
      subject: String(version),
      actual: isHandshake && isOther ? 'a result for another version' : describeReply(view),
    });
  }
}

function checkAgreedVersions({ all }: Traffic, reporter: Reporter): void {
  const probes = all.filter(
    ({ exchange: { label, retried } }) => !retried && (label === IN_AGREED || label === IN_PREFERRED),
  );
  for (const views of groupBy(probes, ({ exchange }) => exchange.case).values()) {
    const [first, second, control] = views as [View, View?, View?];
    if (first.result || second?.result) reporter.on(first)('legacy.version-served', true, '');
    else if (!second || !control?.result || isThrottled(second) || second.exchange.end === 'timeout')
      reporter.stall(first.exchange.case, `${first.method} got ${describeReply(first)}, for no clear cause`);
    else
      reporter.on(second)('legacy.version-served', false, {
        message: 'the server agrees to a version, and then does not serve it',
        subject: second.revision,
        expected: `a result, as under ${control.revision}`,
        actual: describeReply(second),
      });
  }
}

export const offers: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    checkCapabilities(traffic, reporter);
    checkListedVersions(traffic, reporter);
    checkAgreedVersions(traffic, reporter);
  },
  // A method that does not exist has no way of treating faulty parameters.
  demand: (expect, { code }) =>
    code === ErrorCode.methodNotFound && expect.rule === 'completion.invalid-params' && !expect.place
      ? undefined
      : expect,
};
