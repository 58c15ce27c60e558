import type { Header } from '../model/wire.ts';

/** Times are in milliseconds since 1970. */
export interface Token {
  accessToken: string;
  refreshToken?: string;
  issuedAt: number;
  expiresAt?: number;
}

/** A token is renewed this long before it expires, or for the last half of a shorter life. */
const MARGIN_MS = 10_000;

export function isDue({ issuedAt, expiresAt }: Token): boolean {
  return expiresAt !== undefined && Date.now() > expiresAt - Math.min(MARGIN_MS, (expiresAt - issuedAt) / 2);
}

/** The token that a caller sends, kept valid for as long as a run lasts. */
export class Bearer {
  #renewal?: Promise<void>;

  constructor(
    public token: Token,
    readonly obtain: (old: Token) => Promise<Token>,
  ) {}

  get header(): Header {
    return ['Authorization', `Bearer ${this.token.accessToken}`];
  }

  /** Waits for a renewal that is under way or due. */
  async ready(): Promise<void> {
    await (isDue(this.token) ? this.renew() : this.#renewal);
  }

  /** All who ask while a renewal is under way share it. */
  renew(): Promise<void> {
    this.#renewal ??= this.obtain(this.token).then((token) => {
      this.token = token;
      this.#renewal = undefined;
    });
    return this.#renewal;
  }
}
