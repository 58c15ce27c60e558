import type { Json, JsonObject } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';

const STATUS_BY_CODE = new Map<unknown, number>([
  [ErrorCode.parse, 400],
  [ErrorCode.invalidRequest, 400],
  [ErrorCode.headerMismatch, 400],
  [ErrorCode.missingCapability, 400],
  [ErrorCode.unsupportedVersion, 400],
  [ErrorCode.methodNotFound, 404],
]);

export class RpcError extends Error {
  constructor(code: number | bigint, message: string, data?: Json, status = STATUS_BY_CODE.get(code) ?? 200) {
    super(message);
    this.code = code;
    this.data = data;
    this.status = status;
  }

  readonly code: number | bigint;
  readonly data: Json | undefined;
  /** The HTTP status, unless a stream has already begun. */
  readonly status: number;

  toJSON(): JsonObject {
    return { code: this.code, message: this.message, data: this.data };
  }
}

/** An HTTP-level refusal. Where it answers a request, its status doubles as the application error code. */
export class Refusal extends RpcError {
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(status, message, undefined, status);
    this.headers = headers;
  }
}

export function invalidParams(message: string, data?: Json): RpcError {
  return new RpcError(ErrorCode.invalidParams, message, data);
}

export function missingCapability(requiredCapabilities: JsonObject): RpcError {
  return new RpcError(ErrorCode.missingCapability, 'The request needs a client capability', { requiredCapabilities });
}

/** Hides the text of an unexpected failure, which may hold internals. */
export function asRpcError(error: unknown): RpcError {
  return error instanceof RpcError ? error : new RpcError(ErrorCode.internal, 'Internal error');
}
