import { isDeepStrictEqual } from 'node:util';
import { matches } from '../../../cases/answers.ts';
import type { RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import type { JsonObject } from '../../../model/json.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { isToolError } from '../../../protocol/view.ts';
import { mayPassForLegacy, requestFaults } from './request-faults.ts';

// Where the rules and the cases must hold back, since the request leaves a server more than one right answer.

/** The label of the ping that is sent between `initialize` and `notifications/initialized`. */
export const EARLY_PING = 'ping before initialized';

/** Rules that say precisely what is wrong with a refusal whose code is right. */
const STATUS_RULES = ['meta.missing-status', 'version.unsupported-status', 'capability.missing-status'];
/** Rules that `refusal.ts` judges from the request alone, knowing every answer that it may get. */
const DERIVED_RULES = /^(header\.|meta\.missing|version\.unsupported|tasks\.name-mismatch|policy\.(?!tasks|content))/;

const inSameCase = ({ exchange }: View, { views }: Traffic): View[] =>
  views.filter((other) => other.exchange.case === exchange.case);

/** A missing capability gives the same error every time. If the answers vary, something else caused the error. */
function isAlwaysAnsweredAlike(view: View, traffic: Traffic): boolean {
  const gist = ({ method, params: { _meta, ...params }, meta }: View) => [method, params, meta[MetaKey.capabilities]];
  const isAlike = (other: View): boolean => other.code === view.code || !isDeepStrictEqual(gist(other), gist(view));
  return view.exchange.twin !== undefined || inSameCase(view, traffic).every(isAlike);
}

/** A server may ask who is calling, or for anything else, before it looks for what a request names. */
const isNotDeferred = ({ result, code }: View): boolean =>
  result?.resultType !== 'input_required' && code !== ErrorCode.missingCapability;

/** The arguments that were served break the tool's first inputSchema, but not one that it was listed with later. */
function fitsOtherVersion(view: View, traffic: Traffic): boolean {
  const fits = ({ inputSchema = false }: JsonObject): boolean =>
    traffic.validate(inputSchema, view.params.arguments ?? {}, view.revision).status === 'valid';
  return view.result !== undefined && traffic.otherVersionsOf(view).some(fits);
}

/** By rule: what the rest of a case must show before an expectation in it binds. */
const PRECONDITIONS: Record<string, (view: View, traffic: Traffic) => boolean> = {
  'resources.not-found-code': isNotDeferred,
  'resources.path-confined': isNotDeferred,
  'resources.uri-checked': isNotDeferred,
  'prompts.unknown-name': isNotDeferred,
  'tools.unknown-tool': isNotDeferred,
  'tools.name-case-sensitive': isNotDeferred,
  'tools.execution-error': isNotDeferred,
  'capability.missing-error': isAlwaysAnsweredAlike,
  'tasks.required-error': isAlwaysAnsweredAlike,
  // If the list is refused after discovery too, the missing handshake was not the cause.
  'stateless.no-handshake': (view, traffic) =>
    inSameCase(view, traffic).some(({ method, result }) => method === view.method && result),
  // Updating a task that has ended may fail for that reason alone.
  'tasks.update-stale-keys': (view, traffic) =>
    view.result !== undefined ||
    inSameCase(view, traffic).some(
      ({ exchange, result }) =>
        exchange.id > view.exchange.id && /^(working|input_required)$/.test(String(result?.status)),
    ),
  // A tool that fails with valid arguments too has shown no validation.
  'tools.input-validated': (view, traffic) =>
    isToolError(view)
      ? !traffic.all.some((twin) => twin.exchange.id === view.exchange.twin && isToolError(twin))
      : !fitsOtherVersion(view, traffic),
};

export const latitude: RuleSet = {
  rules: [],
  // A legacy server may hold back a ping until it is initialized, and a GET stream's headers until it has an event.
  setsAside: ({ modern, exchange: { end, request, response, label } }) =>
    !modern && end === 'cancelled' && (label === EARLY_PING || (request.method === 'GET' && !response)),
  onlyRules(view, traffic) {
    if (mayPassForLegacy(view, traffic)) return [];
    // A result for a version that the server lacks is in no known revision, so only the failure to refuse is judged.
    const broken = view.result ? requestFaults(view, traffic).flatMap(({ rule }) => rule ?? []) : [];
    return broken.includes('version.unsupported-error') ? broken : undefined;
  },
  demand(expect, view, traffic, reporter) {
    const { exchange, status } = view;
    if (PRECONDITIONS[expect.rule]?.(view, traffic) === false) return undefined;
    if (DERIVED_RULES.test(expect.rule) && requestFaults(view, traffic).length > 0 && expect.anyOf[0]?.error)
      return undefined;
    const statusReported = STATUS_RULES.some((rule) => reporter.reported(view, rule));
    const anyOf = statusReported ? expect.anyOf.map((answer) => ({ ...answer, status: undefined })) : expect.anyOf;
    const lacksAccess = (status === 401 || status === 403) && exchange.twin === undefined;
    if (!lacksAccess || expect.rule.startsWith('auth.') || anyOf.some((answer) => matches(answer, view)))
      return { ...expect, anyOf };
    reporter.stall(
      exchange.case,
      `the server answered HTTP ${status}: give credentials that allow this request with -H, oauth in the config or mcp-conform login`,
    );
    return undefined;
  },
};
