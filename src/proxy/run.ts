import { isCredentialName } from '../evidence/redact/index.ts';
import type { Exchange, Recording } from '../evidence/types.ts';
import { ENDPOINT } from '../reference/front/index.ts';
import type { Flow } from '../replay/flow.ts';
import { authFlows } from '../replay/flows/auth.ts';
import type { RunOptions } from '../replay/options.ts';
import { replay, targetName } from '../replay/run.ts';
import type { ProxyConfig } from './config.ts';
import { ANNOUNCER, hopFlows } from './flows.ts';
import { Hop } from './hop.ts';
import { DEFAULT_IDLE_MS, idleFlows } from './idle.ts';
import { referenceOrigin } from './origin.ts';
import { isNegative } from './rules/views.ts';
import { openTap } from './tap.ts';
import { remoteUpstream } from './upstream.ts';

const DEFAULT_STREAM_WAIT_MS = 3_000;

/** Adjusts what a case demands to what happened at the hop. */
function withLatitude(exchange: Exchange): Exchange {
  const { origin = [], expect } = exchange;
  // It was we who ended the stream, which says nothing about the server.
  if (origin.some(({ end }) => end === 'interrupted')) return { ...exchange, unjudged: true };
  if (!expect || !isNegative(exchange) || origin.length > 0) return exchange;
  const bare = { status: '4xx', because: 'an intermediary may refuse with a bare HTTP error' };
  return { ...exchange, expect: { ...expect, anyOf: [...expect.anyOf, bare] } };
}

/**
 * Replays the cases through a proxy, as the client in front of it and the origin behind it.
 * While only the idle stream is awaited, `onForecast` gets the recording as it will be if nothing more happens.
 */
export async function replayThroughProxy(
  options: RunOptions,
  config: ProxyConfig & { originPort: number },
  onForecast?: (forecast: Recording) => Promise<unknown>,
): Promise<Recording> {
  const { originPort, originHost = '127.0.0.1', idle = DEFAULT_IDLE_MS, readsBody, routesOnHeaders } = config;
  const waitMs = config.streamWait ?? Math.min(DEFAULT_STREAM_WAIT_MS, Math.ceil(options.timeoutMs / 3));
  const url = config.upstream ? new URL(config.upstream) : undefined;
  const reference = url ? undefined : referenceOrigin(new URL(targetName(options.target)).hostname);
  const hop = new Hop({ endpoint: url ?? { pathname: ENDPOINT, search: '' }, waitMs, answersHealthChecks: !url });
  const { settings, headers } = options;
  const { secondIdentity, secrets, forbiddenOrigin } = options.facts;
  // Most of what the config tells is about the user's server.
  const facts = reference
    ? {
        tools: { [ANNOUNCER]: {} },
        secondIdentity: secondIdentity && { headers: secondIdentity.headers },
        secrets,
        forbiddenOrigin,
      }
    : options.facts;
  const proxyAuthenticates = reference && headers.some(([name]) => isCredentialName(name));
  const leaveOut = (flow: Flow): string | undefined =>
    proxyAuthenticates && authFlows.includes(flow) ? 'the reference origin asks for no credentials' : undefined;

  const upstream = reference?.upstream ?? (await remoteUpstream(url as URL));
  const tap = await openTap({
    host: originHost,
    port: originPort,
    upstream,
    limits: settings.limits,
    receive: hop.receive,
  });
  const proxy = { origin: `${originHost}:${tap.port}`, upstream: config.upstream, waitMs, readsBody, routesOnHeaders };
  const completed = (recording: Recording): Recording => ({
    ...recording,
    exchanges: recording.exchanges.map(withLatitude),
    input: { ...recording.input, proxy },
  });
  let soFar: () => Recording;
  const forecast = async (expected: Exchange): Promise<unknown> => {
    const { cases, exchanges, ...rest } = soFar();
    // Copies, so that what still happens shows as a difference.
    const copied = exchanges
      .with(expected.id, expected)
      .map((one) => ({ ...one, ...(one.origin && { origin: [...one.origin] }) }));
    return onForecast?.(completed({ ...rest, cases: structuredClone(cases), exchanges: copied }));
  };
  const recording = await replay(
    { ...options, facts, settings: { ...settings, intermediary: true } },
    {
      job: 'proxy',
      flows: [...hopFlows(reference), ...idleFlows(idle, hop, forecast)],
      leaveOut,
      whyGiveUp: hop.whyGiveUp,
      wrap: hop.wrap,
      follow(read) {
        soFar = read;
      },
    },
  ).finally(tap.close);
  return completed(recording);
}
