import type { Recording } from '../../model/recording.ts';
import { isCredentialName } from '../../protocol/credentials.ts';
import { ENDPOINT } from '../../reference/front/index.ts';
import type { Flow } from '../../replay/flow.ts';
import type { RunOptions } from '../../replay/options.ts';
import { describeTarget, replay } from '../../replay/run.ts';
import { endpointOf, notesOn } from '../../transport/http/endpoint.ts';
import { isAuthCase } from '../server/flows/auth.ts';
import { serverSuite } from '../server/suite.ts';
import type { ProxyConfig } from './config.ts';
import { Correlator } from './correlator.ts';
import { ANNOUNCER, proxyFlows } from './flows.ts';
import { DEFAULT_IDLE_MS, idleFlows } from './idle.ts';
import { referenceOrigin } from './origin.ts';
import { hopCourier } from './payloads/courier.ts';
import { familyOfCase } from './payloads/labels.ts';
import { payloadFlows } from './payloads/send.ts';
import { jobRules } from './rules/index.ts';
import { openTap } from './tap.ts';

const DEFAULT_STREAM_WAIT_MS = 3_000;

/** Replays the cases through a proxy, as the client in front of it and the origin behind it. */
export async function replayThroughProxy(
  options: RunOptions,
  config: ProxyConfig & { originPort: number },
): Promise<Recording> {
  const { originPort, originHost = '127.0.0.1', idle = DEFAULT_IDLE_MS, readsBody, routesOnHeaders } = config;
  const waitMs = config.streamWait ?? Math.min(DEFAULT_STREAM_WAIT_MS, Math.ceil(options.timeoutMs / 3));
  const url = config.upstream ? new URL(config.upstream) : undefined;
  const reference = url ? undefined : await referenceOrigin(new URL(describeTarget(options.target).name).hostname);
  const correlator = new Correlator({
    endpoint: url ?? { pathname: ENDPOINT, search: '' },
    waitMs,
    answersHealthChecks: !url,
  });
  const { settings, headers } = options;
  const { secondIdentity, secrets, forbiddenOrigin } = options.facts;
  // Most of what the config tells is about the user's server.
  const facts = reference
    ? {
        tools: { [ANNOUNCER]: { call: true } },
        secondIdentity: secondIdentity && { headers: secondIdentity.headers },
        secrets,
        forbiddenOrigin,
      }
    : options.facts;
  const proxyAuthenticates = reference && headers.some(([name]) => isCredentialName(name));
  const leaveOut = (flow: Flow): string | undefined => {
    if (!reference && familyOfCase('proxy', flow.name)) return 'it needs the reference origin';
    return proxyAuthenticates && isAuthCase(flow) ? 'the reference origin asks for no credentials' : undefined;
  };

  const upstream = await endpointOf(url ?? new URL(reference?.origin as string));
  const tap = await openTap({
    host: originHost,
    port: originPort,
    upstream,
    limits: settings.limits,
    receive: correlator.receive,
  }).catch(async (error) => {
    await reference?.close();
    throw error;
  });
  const proxy = { origin: `${originHost}:${tap.port}`, upstream: config.upstream, waitMs, readsBody, routesOnHeaders };
  const recording = await replay(
    { ...options, facts, settings: { ...settings, intermediary: true } },
    {
      ...(await serverSuite('proxy', jobRules)),
      further: [...proxyFlows(reference), ...payloadFlows(hopCourier(correlator)), ...idleFlows(idle, correlator)],
      leaveOut,
      whyGiveUp: correlator.whyGiveUp,
      wrap: correlator.wrap,
    },
  ).finally(() => Promise.all([tap.close(), reference?.close()]));
  recording.notes.push(...notesOn(upstream));
  return { ...recording, input: { ...recording.input, proxy } };
}
