import { createHmac, randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';
import type { Json } from '../../model/json.ts';
import { jsonText } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';

/** Issues and checks `requestState`. The binding is signed but not sent, so a state reveals nothing about its call. */
export class RequestStates {
  readonly #key: string | Buffer;
  readonly #lifetimeMs: number;
  readonly #spent = new Set<string>();

  constructor(lifetimeMs = 300_000, key: string | Buffer = randomBytes(32)) {
    this.#lifetimeMs = lifetimeMs;
    this.#key = key;
  }

  issue(binding: Json): string {
    return this.#seal(`${Date.now() + this.#lifetimeMs}.${randomUUID()}`, binding);
  }

  verify(state: Json, binding: Json): void {
    if (typeof state !== 'string') throw invalidParams('requestState must be a string');
    const given = Buffer.from(state);
    const expected = Buffer.from(this.#seal(state.slice(0, state.lastIndexOf('.')), binding));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw invalidParams('requestState was not issued for this request');
    }
    if (hasExpired(state)) throw invalidParams('requestState has expired');
    if (this.#spent.has(state)) throw invalidParams('requestState was already used');
  }

  /** Makes a verified state unusable from now on. */
  spend(state: string): void {
    for (const old of this.#spent) if (hasExpired(old)) this.#spent.delete(old);
    this.#spent.add(state);
  }

  #seal(claims: string, binding: Json): string {
    const signed = jsonText([claims, binding]);
    return `${claims}.${createHmac('sha256', this.#key).update(signed).digest('base64url')}`;
  }
}

function hasExpired(state: string): boolean {
  return Number.parseInt(state, 10) <= Date.now();
}
