import type { Json } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';
import { RpcError } from '../front/errors.ts';

/** A refusal that tells the caller less than the audit line. */
export class Denial extends RpcError {
  readonly reason: string;

  constructor(message: string, reason: string, data?: Json) {
    super(ErrorCode.invalidParams, message, data);
    this.reason = reason;
  }
}

/** An error that a backend answered with, in the backend's words. */
export class BackendError extends RpcError {}

/** A backend gave no usable answer. `problem` is in our words, never the backend's. */
export class BackendFailure extends RpcError {
  constructor({ name }: { name: string }, problem: string) {
    super(ErrorCode.internal, `The backend ${name} ${problem}`);
  }
}

export function isUnknownMethod(error: unknown): boolean {
  return error instanceof BackendError && error.code === ErrorCode.methodNotFound;
}

export function unknownMethod(): RpcError {
  return new RpcError(ErrorCode.methodNotFound, 'This gateway does not serve that method');
}
