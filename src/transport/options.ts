import type { Limits } from '../model/limits.ts';

export interface OpenOptions {
  limits: Limits;
  /** How long a program may take to listen or to answer, or a module to load. */
  startTimeoutMs: number;
  signal?: AbortSignal;
}
