import { randomBytes, randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { sha256 } from '../../evidence/digest.ts';
import { dig, isNumber, type Json, type JsonObject } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';
import type { RpcError } from '../front/errors.ts';
import { pinOf } from './admit.ts';
import { BackendError, BackendFailure, Denial } from './errors.ts';
import { traceparentOf } from './meta.ts';
import type { Decision } from './parts.ts';

/** Text that the caller chose is cut short, so that it cannot flood the log. */
const brief = (value: Json | undefined) => (typeof value === 'string' ? value.slice(0, 200) : undefined);

/** Starts the clock, and returns the function that words the line. No header value, argument, URI or result is in it. */
export function startAuditLine(request: IncomingMessage, policyVersion: string | undefined) {
  const started = performance.now();
  return (decision: Decision, body: Json | undefined, error?: RpcError): JsonObject => {
    const { principal, route, round, taskId } = decision;
    const [id, method] = [dig(body, 'id'), dig(body, 'method')];
    const tool = route?.kind === 'tools' ? route : undefined;
    const denied = error !== undefined && !(error instanceof BackendError) && error.code !== ErrorCode.internal;
    return {
      version: 1,
      time: new Date().toISOString(),
      requestId: randomUUID(),
      rpcId: isNumber(id) ? id : brief(id),
      traceId: traceparentOf(dig(body, 'params'))?.slice(3, 35) ?? randomBytes(16).toString('hex'),
      principal,
      method: brief(method),
      tool: brief(method === 'tools/call' ? dig(body, 'params', 'name') : tool?.publicName),
      route: route && { backend: route.backend.name, name: route.kind === 'resources' ? undefined : brief(route.name) },
      pin: tool && pinOf(tool.backend, tool.name)?.digest,
      policyVersion: policyVersion ?? null,
      decision: denied ? 'deny' : 'allow',
      reason: reasonOf(error),
      outcome: denied ? 'refused' : outcomeOf(decision, error),
      errorCode: error?.code,
      latencyMs: Math.round(performance.now() - started),
      round,
      // A backend may take its task id for a credential.
      task: taskId && sha256(taskId),
      headerNames: Object.keys(request.headers).sort(),
    };
  };
}

function reasonOf(error: RpcError | undefined): string {
  if (error instanceof Denial) return error.reason;
  // A backend's message may quote an argument.
  return !error || error instanceof BackendError ? 'permitted' : error.message;
}

function outcomeOf({ result, cancelled }: Decision, error: RpcError | undefined): Json | undefined {
  if (cancelled) return 'cancelled';
  if (error instanceof BackendError) return 'backend_error';
  if (error) return error instanceof BackendFailure ? 'backend_failure' : 'internal_error';
  return result?.isError === true ? 'tool_error' : result?.resultType;
}
