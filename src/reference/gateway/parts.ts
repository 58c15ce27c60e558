import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Json, JsonObject } from '../../model/json.ts';
import type { Context, RpcRequest } from '../front/messages.ts';
import type { BackendConfig, GatewayConfig, Kind } from './config.ts';

export interface Caller {
  principal: string;
  roles: string[];
  /** When its token runs out, in milliseconds since 1970. */
  expires: number;
}

export interface Backend extends BackendConfig {
  name: string;
}

/** A public name, and what it stands for. */
export interface Route {
  kind: Kind;
  publicName: string;
  backend: Backend;
  name: string;
}

/** Without `args` it asks whether the caller may see the name. With `partial`, more arguments may follow. */
export interface Access {
  kind: Kind;
  publicName: string;
  args?: JsonObject;
  partial?: boolean;
}

/** One HTTP request to a backend. Without a body it is a DELETE. */
export interface BackendRequest {
  backend: Backend;
  headers: Record<string, string>;
  body?: JsonObject;
  signal: AbortSignal;
}

export interface BackendReply {
  status: number;
  headers: IncomingHttpHeaders;
  messages: AsyncIterable<Json>;
}

export interface Ask {
  /** The `_meta` members that depend on the caller. */
  meta?: JsonObject;
  headers?: Record<string, string>;
  onNotification?(method: string, params: JsonObject): void;
  /** Replaces the time limit and the caller's cancellation. */
  signal?: AbortSignal;
}

/** A backend, in either era, for the length of one request to the gateway. */
export interface BackendClient {
  capabilities(): Promise<JsonObject>;
  request(method: string, params: JsonObject, ask?: Ask): Promise<JsonObject>;
  close?(): Promise<void>;
}

/** What using a backend takes. */
export interface Errand {
  config: GatewayConfig;
  parts: Parts;
  signal: AbortSignal;
  caller?: Caller;
}

/** What the gateway learns about one request while it serves it. */
export interface Decision {
  principal?: string;
  route?: Route;
  round?: { id: string; number: number };
  /** The backend's own id. */
  taskId?: string;
  result?: JsonObject;
  cancelled?: boolean;
}

export interface Descriptors {
  /** Asks the backend, and returns the tools that are as they were approved. */
  current(call: Call, backend: Backend): Promise<JsonObject[]>;
  /** The approved descriptor. The backend is asked only if the pin holds none and this instance has seen none. */
  approved(call: Call, route: Route): Promise<JsonObject | undefined>;
}

/** One request to the gateway, past its front. */
export interface Call extends Errand, RpcRequest, Context<Caller> {
  caller: Caller;
  /** Those that are admitted at this moment, in the order of their names. */
  backends: Backend[];
  descriptors: Descriptors;
  /** Filled in on the way, for the audit line. */
  decision: Decision;
  clientOf(backend: Backend): Promise<BackendClient>;
}

/** Every decision of the gateway. Parts reach each other only through this object, so each can be replaced alone. */
export interface Parts {
  /** Names the caller, or throws a `Refusal`. */
  authenticate(request: IncomingMessage): Promise<Caller>;
  /** Why a backend is not admitted, or undefined if it is. */
  admit(backend: Backend): string | undefined;
  isPinned(backend: Backend, tool: JsonObject): boolean;
  authorise(call: Call, access: Access): boolean;
  /** Counts a tool call, and throws a `Refusal` past the limit. */
  limit(caller: Caller, publicName: string): void;
  publicName(kind: Kind, backend: Backend, name: string): string;
  route(kind: Kind, publicName: string, backends: Backend[]): Route | undefined;
  /** Hides `content` in a text that opens only for the same principal and purpose. */
  seal(content: JsonObject, caller: Caller, purpose: Json): string;
  unseal(sealed: string, caller: Caller, purpose: Json): JsonObject | undefined;
  /** The client capabilities to declare to a backend, given the caller's. */
  mediate(capabilities: JsonObject): JsonObject;
  connect(backend: Backend, errand: Errand): Promise<BackendClient>;
  /** Sends a request as it stands. */
  send(request: BackendRequest, errand: Errand): Promise<BackendReply>;
  /** Takes the backend's credential out of a message that the backend sent. */
  scrub(message: Json, backend: Backend): Json;
  /** What is wrong with a backend's result, or undefined if it may be passed on. */
  vet(method: string, result: JsonObject, tool?: JsonObject, capabilities?: JsonObject): string | undefined;
  /** Answers a request whose caller, `_meta` and headers are sound. */
  dispatch(call: Call): Promise<JsonObject>;
}
