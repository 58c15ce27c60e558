import type { EraPolicy, Settings } from '../model/recording.ts';
import type { Header } from '../model/wire.ts';
import type { Browse } from '../oauth/authorize.ts';
import type { Target } from '../transport/types.ts';
import type { Facts } from './facts.ts';

export const DEFAULT_TIMEOUT_MS = 15_000;
export const DEFAULT_CONCURRENCY = 8;

/** Everything a live run needs, with flags and config already merged. */
export interface RunOptions {
  target: Target;
  /** Sent with every HTTP request. */
  headers: Header[];
  timeoutMs: number;
  startTimeoutMs: number;
  era: EraPolicy;
  settings: Settings;
  facts: Facts;
  /** The user's own case files and folders. */
  cases: string[];
  /** Replays only the user's cases, and what is needed to establish the era and learn what the target offers. */
  onlyOwnCases?: boolean;
  /** Repeats the reads of recorded cases, to see what varies. */
  updatesCases?: boolean;
  /** Is told each value that a case takes from the environment, and each credential that the run obtains, so that it can be redacted. */
  onSecret?: (value: string) => void;
  /** Has a person answer the authorization requests of the cases. */
  browse?: Browse;
  concurrency: number;
  subject?: string;
  /** Ends the run early; the recording is then marked incomplete. */
  signal?: AbortSignal;
  onProgress?: (progress: { cases: number; exchanges: number; current: string }) => void;
}
