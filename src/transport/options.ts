import type { Limits } from '../model/limits.ts';

export interface OpenOptions {
  limits: Limits;
  /** How long a `start` command may take to listen, or a module to load. */
  startTimeoutMs: number;
  signal?: AbortSignal;
}
