import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Json, JsonObject } from '../../model/json.ts';
import { MODERN_REVISION } from '../../protocol/constants.ts';
import { checkOriginAndHost, readJsonBody } from './admission.ts';
import { asRpcError, Refusal, type RpcError } from './errors.ts';
import {
  answer,
  checkMeta,
  checkVersion,
  type Dispatcher,
  failure,
  hasModernMeta,
  notification,
  type RpcRequest,
  readEnvelope,
} from './messages.ts';
import { checkParamHeaders, checkStandardHeaders } from './parity.ts';
import { Reply, type ReplyOptions, sendJson } from './reply.ts';

export const ENDPOINT = '/mcp';

/** What stands behind the front. */
export interface Service<Caller> {
  /** Names the caller, or throws a `Refusal`. Runs before the body is read. */
  authenticate(request: IncomingMessage): Caller | Promise<Caller>;
  /** The `inputSchema` of a tool, or undefined if this caller has no such tool. */
  inputSchemaOf(tool: string, caller: Caller, request: RpcRequest): Json | undefined | Promise<Json | undefined>;
  dispatch: Dispatcher<Caller>;
  /** A public JSON document at another path than the endpoint. */
  document?(path: string, request: IncomingMessage): JsonObject | undefined;
  /** Takes the traffic that shows no sign of the modern protocol. Only a POST has a body. */
  legacy?(request: IncomingMessage, response: ServerResponse, body: Json | undefined, caller: Caller): Promise<void>;
  /** Told of each response and refusal, just before the client is. `body` is absent if it was not read. */
  settled?(body: Json | undefined, error?: RpcError): void;
  pace?: ReplyOptions['pace'];
  /** Host names, besides loopback, that `Host` and `Origin` may name. */
  allowedHosts?: string[];
}

/** The Streamable HTTP transport of the modern era, with every check that does not depend on what is served. */
export function frontListener<Caller>(service: Service<Caller>): RequestListener {
  return async (request, response) => {
    let body: Json | undefined;
    try {
      checkOriginAndHost(request, service.allowedHosts);
      const [path = ''] = (request.url ?? '').split('?');
      if (path !== ENDPOINT) return serveDocument(service, path, request, response);
      const caller = await service.authenticate(request);
      if (request.method === 'POST') body = await readJsonBody(request);
      const modern = request.headers['mcp-protocol-version'] === MODERN_REVISION || hasModernMeta(body);
      if (service.legacy && !modern) return await service.legacy(request, response, body, caller);
      if (body === undefined) throw new Refusal(405, 'The endpoint takes POST only', { Allow: 'POST' });
      await serveMessage(service, request, response, body, caller);
    } catch (error) {
      service.settled?.(body, asRpcError(error));
      if (error instanceof Refusal && !response.headersSent) {
        response.writeHead(error.status, { ...error.headers, 'Content-Type': 'text/plain' }).end(`${error.message}\n`);
      } else await new Reply(response).finish(failure(body, error));
    }
  };
}

function serveDocument<Caller>(
  service: Service<Caller>,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const document = request.method === 'GET' ? service.document?.(path, request) : undefined;
  if (!document) throw new Refusal(404, `The MCP endpoint is ${ENDPOINT}`);
  sendJson(response, 200, document);
}

async function serveMessage<Caller>(
  service: Service<Caller>,
  { headersDistinct: headers }: IncomingMessage,
  response: ServerResponse,
  body: Json,
  caller: Caller,
): Promise<void> {
  const message = readEnvelope(body);
  // The modern protocol gives no client notification a meaning on HTTP.
  if (message.id === undefined) return void response.writeHead(202, { 'Content-Length': 0 }).end();

  const reply = new Reply(response, { pace: service.pace });
  const cancellation = new AbortController();
  response.on('close', () => response.writableEnded || cancellation.abort());
  const outcome = await answer(body, async () => {
    const version = checkMeta(message);
    checkStandardHeaders(headers, message, version);
    const { name, arguments: args } = message.params;
    if (message.method === 'tools/call' && typeof name === 'string') {
      checkParamHeaders(headers, await service.inputSchemaOf(name, caller, message), args);
    }
    checkVersion(version);
    return service.dispatch(message, {
      caller,
      signal: cancellation.signal,
      emit: (method, params) => reply.send(notification(method, params)),
    });
  });
  service.settled?.(body, outcome.error);
  await reply.finish(outcome);
}
