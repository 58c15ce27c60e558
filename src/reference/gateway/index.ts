import type { RequestListener } from 'node:http';
import { descriptorDigest, type Pin } from '../../evidence/pins.ts';
import type { JsonObject } from '../../model/json.ts';
import { frontListener } from '../front/index.ts';
import type { Context, RpcRequest } from '../front/messages.ts';
import { backendsOf, isPinned, whyNotAdmitted } from './admit.ts';
import { startAuditLine } from './audit.ts';
import { authenticator, resourceMetadata } from './authenticate.ts';
import { authoriser } from './authorise.ts';
import { scrub, send } from './backend/http.ts';
import { legacyClient } from './backend/legacy.ts';
import { modernClient } from './backend/modern.ts';
import { listAll } from './backend/pages.ts';
import type { GatewayConfig } from './config.ts';
import { RememberedDescriptors } from './descriptors.ts';
import { dispatch } from './dispatch.ts';
import { limiter } from './limit.ts';
import { mediate } from './meta.ts';
import type { Backend, BackendClient, Call, Caller, Decision, Parts } from './parts.ts';
import { publicName, route, visibleRoute } from './route.ts';
import { sealer } from './seal.ts';
import { vet } from './vet.ts';

export interface GatewayOptions {
  /** Takes one line for each request that is answered or refused. */
  audit?(line: JsonObject): void;
  /** Given the standard parts, returns those to use instead. */
  replace?(standard: Parts): Partial<Parts>;
}

function standardParts(config: GatewayConfig): Parts {
  return {
    authenticate: authenticator(config.auth),
    admit: (backend) => whyNotAdmitted(backend, config),
    isPinned,
    authorise: authoriser(config.policy),
    limit: limiter(config.limits),
    publicName,
    route,
    ...sealer(config.sealKey),
    mediate,
    connect: async (backend, errand) => (backend.adapter === 'legacy' ? legacyClient : modernClient)(backend, errand),
    send,
    scrub,
    vet,
    dispatch,
  };
}

/** The reference gateway over HTTP, at `/mcp`. It contacts a backend only to serve a request. */
export function gatewayListener(config: GatewayConfig, { audit, replace }: GatewayOptions = {}): RequestListener {
  const standard = standardParts(config);
  const parts = { ...standard, ...replace?.(standard) };
  const listed = backendsOf(config);
  const descriptors = new RememberedDescriptors();
  const allowedHosts = [new URL(config.auth.audience).hostname, ...(config.allowedHosts ?? [])];

  return (request, response) => {
    const auditLine = startAuditLine(request, config.policy?.version);
    const decision: Decision = {};
    const clients = new Map<Backend, Promise<BackendClient>>();
    // Whatever is still under way at a backend ends with the caller's request.
    const over = new AbortController();
    response.on('close', () => over.abort());

    const callOf = (message: RpcRequest, { caller, emit }: Omit<Context<Caller>, 'signal'>): Call => {
      const backends = listed.filter((backend) => parts.admit(backend) === undefined);
      const clientOf = (backend: Backend): Promise<BackendClient> => {
        const opened = clients.get(backend) ?? parts.connect(backend, call);
        clients.set(backend, opened);
        return opened;
      };
      const call = {
        ...message,
        caller,
        emit,
        signal: over.signal,
        config,
        parts,
        backends,
        descriptors,
        decision,
        clientOf,
      };
      return call;
    };

    frontListener<Caller>({
      allowedHosts,
      document: (path) => resourceMetadata(config.auth, path),
      async authenticate() {
        const caller = await parts.authenticate(request);
        decision.principal = caller.principal;
        return caller;
      },
      async inputSchemaOf(name, caller, message) {
        const call = callOf(message, { caller, emit: async () => {} });
        const found = visibleRoute(call, 'tools', name);
        return found && (await descriptors.approved(call, found))?.inputSchema;
      },
      async dispatch(message, context) {
        decision.result = await parts.dispatch(callOf(message, context));
        return decision.result;
      },
      settled(body, error) {
        for (const client of clients.values())
          client.then(
            ({ close }) => close?.(),
            () => {},
          );
        audit?.(auditLine({ ...decision, cancelled: over.signal.aborted }, body, error));
      },
    })(request, response);
  };
}

/** The pins of all that a backend offers now, asked for as the gateway would ask. */
export async function currentPins(config: GatewayConfig, backend: Backend, signal: AbortSignal): Promise<Pin[]> {
  const parts = standardParts(config);
  const client = await parts.connect(backend, { config, parts, signal });
  const tools = await listAll(client, 'tools/list', backend, parts).finally(client.close);
  return tools.map((descriptor) => ({
    name: String(descriptor.name),
    digest: descriptorDigest(descriptor),
    descriptor,
  }));
}
