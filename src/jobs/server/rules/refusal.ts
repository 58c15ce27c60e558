import type { Check, RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { ErrorCode, isListMethod, LISTS, type ListMethod, MetaKey, NAME_SOURCE } from '../../../protocol/constants.ts';
import { decodeHeaderValue } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { describeReply } from '../../../protocol/view.ts';
import { type Fault, refusedByLegacySide, requestFaults } from './request-faults.ts';

const { headerMismatch, invalidParams, methodNotFound, missingCapability, unsupportedVersion } = ErrorCode;

const LIST_BEHIND = new Map<unknown, ListMethod>([
  ['tools/call', 'tools/list'],
  ['prompts/get', 'prompts/list'],
  ['resources/read', 'resources/list'],
]);

/** Errors for a request's content. A server may give one instead of the error we expect, since no order of checks is specified. */
function codesThatMayComeFirst({ method = '', params }: View, traffic: Traffic): number[] {
  if (method === 'server/discover') return [];
  if (method.startsWith('tasks/'))
    return [invalidParams, missingCapability, ...(traffic.hasTasks ? [] : [methodNotFound])];
  const list = isListMethod(method) ? method : LIST_BEHIND.get(method);
  if (!list) return [methodNotFound];
  if (traffic.advertises(LISTS[list].capability) === false || method === 'resources/templates/list')
    return [methodNotFound];
  const source = NAME_SOURCE.get(method);
  return source && traffic.listed(list)?.has(params[source]) === false ? [invalidParams] : [];
}

function checkRefused(view: View, binding: Fault[], faults: Fault[], check: Check, traffic: Traffic): void {
  const { status, code, http, exchange } = view;
  const [first] = binding as [Fault];
  if (status === 401 || (status === 403 && exchange.twin === undefined)) return;
  const refusedInFront =
    (faults.some(({ rawBytes }) => rawBytes) && (status === 400 || exchange.end === 'reset')) ||
    (traffic.recording.settings.intermediary === true && String(status)[0] === '4' && !view.result);
  const codes = faults.flatMap((fault) => fault.codes);
  const rightCode = [...codes, ...codesThatMayComeFirst(view, traffic)].includes(code as number);
  const refused = refusedInFront || (rightCode && (code !== headerMismatch || !http || status === 400));

  check(first.rule as string, refused, () => ({
    message: `${first.what}, and the request was not refused for it`,
    expected: `${http ? 'HTTP 400 with ' : ''}error ${first.codes[0]}`,
    actual: describeReply(view),
    severity: binding.every(({ severity }) => severity) || refusedByLegacySide(view, traffic) ? 'warning' : undefined,
  }));
  if (code === invalidParams && binding.some(({ rule }) => rule?.startsWith('meta.'))) {
    check('meta.missing-status', status === 400, {
      message: 'a request without required _meta was refused under another status',
      expected: 'HTTP 400',
      actual: describeReply(view),
    });
  }
  if (binding.length > 1 && codes.includes(code as number)) {
    check('policy.validation-order', code === first.codes[0], {
      message: `${first.what}, which is to be checked first`,
      expected: `error ${first.codes[0]}`,
      actual: describeReply(view),
    });
  }
}

/** The rule to blame if these valid headers are refused: the one about their most unusual feature. */
function acceptanceRule({ exchange }: View): string {
  if (exchange.expect?.rule.startsWith('header.')) return exchange.expect.rule;
  const mirrored = exchange.request.headers.filter(([name]) => /^mcp-/i.test(name));
  const some = (name: RegExp, test: (value: string) => boolean): boolean =>
    mirrored.some((header) => name.test(header[0]) && test(header[1]));
  if (some(/./, (value) => value !== value.trim())) return 'header.outer-whitespace';
  if (some(/^mcp-name$/i, (value) => decodeHeaderValue(value).encoded)) return 'header.name-base64';
  if (some(/^mcp-param-/i, (value) => /^-?\d+\.0+$/.test(value))) return 'header.param-integer-numeric';
  return some(/^mcp-param-/i, () => true) ? 'header.param-match-accepted' : 'error.defined-meaning';
}

function covers(declared: Json | undefined, required: Json): boolean {
  return (
    isObject(declared) && entriesOf(required).every(([key, inner]) => isObject(inner) && covers(declared[key], inner))
  );
}

/** A capability that is named without its parts, as in `{"elicitation": {}}`, may stand for any of them. */
const PARTS: JsonObject = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };

const withParts = (required: JsonObject): JsonObject =>
  Object.fromEntries(
    entriesOf(required).map(([name, parts]) => [name, (entriesOf(parts).length === 0 && dig(PARTS, name)) || parts]),
  );

function checkEarned(view: View, faults: Fault[], check: Check): void {
  const { code, error, meta } = view;
  const actual = describeReply(view);
  if (code === headerMismatch || code === unsupportedVersion) {
    const earned = faults.some(({ codes }) => codes.includes(code));
    const rule =
      code === headerMismatch && faults.length === 0 && view.http ? acceptanceRule(view) : 'error.defined-meaning';
    check('error.defined-meaning', true, '');
    const message = `the request was refused for a ${code === headerMismatch ? 'header' : 'version'} fault that it does not have`;
    if (!earned) check(rule, false, { message, actual });
  }
  const required = dig(error, 'data', 'requiredCapabilities');
  if (code === missingCapability && isObject(required) && Object.keys(required).length > 0) {
    check('error.defined-meaning', !covers(meta[MetaKey.capabilities], withParts(required)), {
      message: 'the request declared every capability that the error says is missing',
      actual,
    });
  }
}

/**
 * The logic of the meta, version and header rules. What a request deserves is derived from the request
 * itself, so no case or transcript can opt out.
 */
export const refusal: RuleSet = {
  rules: [],
  exchange(view, check, traffic) {
    if (!view.modern || view.sent !== 'request' || (view.exchange.end === 'cancelled' && !view.exchange.response))
      return;
    const faults = requestFaults(view, traffic);
    const binding = faults.filter(({ rule }) => rule && (traffic.hardened || !rule.startsWith('policy.')));
    if (binding.length > 0) checkRefused(view, binding, faults, check, traffic);
    checkEarned(view, faults, check);
  },
};
