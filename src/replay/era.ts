import { arrayOf, dig, isObject } from '../model/json.ts';
import type { EraDecision, Expectation } from '../model/recording.ts';
import { ErrorCode, LEGACY_REVISIONS, MetaKey, MODERN_REVISION } from '../protocol/constants.ts';
import { headerValue } from '../protocol/headers.ts';
import { describeReply, isThrottled, type View } from '../protocol/view.ts';
import { adviceOnSilence, whyItCannotStart } from './no-reply.ts';
import type { Outgoing } from './outgoing.ts';
import type { RunState } from './run-state.ts';
import { Sender } from './sender.ts';
import { confirm, initialize } from './session.ts';

export const DISCOVER_CASE = 'golden-discover';
export const INITIALIZE_CASE = 'golden-initialize';

const { headerMismatch, missingCapability, unsupportedVersion } = ErrorCode;
const MODERN_MEMBERS = ['supportedVersions', 'resultType', 'ttlMs', 'cacheScope'];

/** A legacy server may answer with these bare statuses too, but they mostly mean something else. */
const USUAL_CAUSES: Record<number, string> = {
  404: "check the URL's path",
  405: "check the URL's path; the old HTTP+SSE transport is not tested",
  500: "look at the server's log",
};

/** Only a modern server says any of this, however faulty the rest of its reply. */
function isRecognisablyModern({ result, code, frames, status = 200 }: View): boolean {
  if ([headerMismatch, missingCapability, unsupportedVersion].includes(code as never)) return true;
  if (result)
    return MODERN_MEMBERS.some((key) => key in result) || dig(result, '_meta', MetaKey.serverInfo) !== undefined;
  const text = status < 300 && code === undefined ? frames.map((frame) => frame.text).join('') : '';
  return text.includes('"jsonrpc"') && text.includes('"supportedVersions"');
}

function whatWasSeen(view: View): string {
  const { end, endDetail } = view.exchange;
  if (!view.reply && end !== 'complete') return `no reply (${endDetail ?? end})`;
  const cause = view.reply ? undefined : USUAL_CAUSES[view.status ?? 0];
  return describeReply(view) + (cause ? ` (${cause})` : '');
}

function wayToGetIn({ access, options }: RunState): string {
  if (access) {
    const { issuer, wanted } = access;
    return `it refuses the token that ${issuer} gave for ${wanted.resource}; check the resource and the scope`;
  }
  const others = ', set oauth in the config for client credentials, or sign in with mcp-conform login <url>';
  return `give valid credentials with -H${options.settings.intermediary ? '' : others}`;
}

/** Why a reply says nothing about the era and would not if we tried the other one. */
function obstacle(run: RunState, view: View): string | undefined {
  const { status = 0, exchange } = view;
  if (exchange.end === 'unreachable') return `the target is unreachable: ${exchange.endDetail}`;
  if (exchange.end === 'interrupted') return 'the run was interrupted';
  if (isThrottled(view)) return `the server limits our requests (${describeReply(view)})`;
  if (status === 401 || status === 403) return `the server answered HTTP ${status}: ${wayToGetIn(run)}`;
  const location = headerValue(exchange.response?.headers, 'location');
  return status >= 300 && status < 400 && location
    ? `the server redirects to ${location}; give that URL as the target`
    : undefined;
}

async function discover(run: RunState, expect: Expectation): Promise<View> {
  const sender = new Sender(run, DISCOVER_CASE, run.main);
  run.caseRecord(DISCOVER_CASE);
  const outgoing: Outgoing = { request: run.discovered.simplest, expect, purpose: 'era' };
  const view = await sender.send(outgoing);
  const demanded = dig(view.error, 'data', 'requiredCapabilities');
  if (view.code !== missingCapability || !isObject(demanded)) return view;
  view.exchange.retried = true;
  run.discovered.demanded = demanded;
  return sender.send(outgoing);
}

function adopt(run: RunState, view: View): void {
  const { discovered } = run;
  discovered.opening = view;
  discovered.era = view.exchange.era;
  const capabilities = view.result?.capabilities;
  if (isObject(capabilities)) discovered.capabilities = capabilities;
  if (view.modern && view.result) discovered.served.push({ request: discovered.simplest, view });
}

async function tryLegacy(run: RunState, decision: EraDecision): Promise<EraDecision> {
  const sender = new Sender(run, INITIALIZE_CASE, run.main);
  run.caseRecord(INITIALIZE_CASE);
  const view = await initialize(sender, { purpose: 'era' });
  const revision = run.main.session?.revision;
  const undecided = (cause: string): EraDecision => ({
    ...decision,
    reason: [decision.reason, cause].filter(Boolean).join('; '),
  });
  if (!revision)
    return undecided(obstacle(run, view) ?? `initialize got ${whatWasSeen(view)}, which is no valid result`);
  if (!LEGACY_REVISIONS.includes(revision as never)) {
    return undecided(`initialize agreed to ${revision}, but only ${LEGACY_REVISIONS.join(', ')} are tested`);
  }
  adopt(run, view);
  await confirm(sender);
  const reason = `initialize got a valid result at ${revision}`;
  return { ...decision, chosen: 'legacy', revision, legacyProof: view.exchange.id, reason };
}

/** Establishes the era by the policy of the run. No case is replayed without one. */
export async function selectEra(run: RunState, expect: Expectation): Promise<EraDecision> {
  const { era: policy } = run.options;
  if (policy === 'legacy') return tryLegacy(run, { policy, reason: '' });

  const view = await discover(run, expect);
  const decision = { policy, probe: view.exchange.id, reason: `server/discover got ${whatWasSeen(view)}` };
  const supported = arrayOf(dig(view.error, 'data', 'supported'));
  if (view.code === unsupportedVersion && supported.length > 0 && !supported.includes(MODERN_REVISION)) {
    const hasLegacy = LEGACY_REVISIONS.some((revision) => supported.includes(revision));
    if (hasLegacy && policy === 'all') return tryLegacy(run, decision);
    const hint = hasLegacy ? '; --era legacy tests its legacy side' : '';
    return { ...decision, reason: `the server is modern, but does not support ${MODERN_REVISION}${hint}` };
  }
  if (isRecognisablyModern(view)) {
    adopt(run, view);
    if (!view.reply) run.halt('the reply to server/discover cannot be read as one message');
    return { ...decision, chosen: 'modern', revision: MODERN_REVISION };
  }

  const cause = obstacle(run, view) ?? (await whyItCannotStart(run, view));
  if (cause) return { ...decision, reason: cause };
  if (policy === 'strict') {
    const advice = await adviceOnSilence(new Sender(run, DISCOVER_CASE, run.main), view);
    if (advice) return { ...decision, reason: `${decision.reason}; ${advice}` };
    return {
      ...decision,
      reason: `${decision.reason}, which does not prove a modern server; --era fallback tests a legacy one`,
    };
  }
  await run.main.connection.close(0);
  run.main = run.connect();
  return tryLegacy(run, decision);
}
