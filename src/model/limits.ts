/** Bounds on what a target may make us hold or do. Each can be changed under `limits` in the config. */
export interface Limits {
  responseBytes: number;
  /** All replies of one run together. */
  runBytes: number;
  streamEvents: number;
  pages: number;
  nesting: number;
  /** Work for one validation against a target's schema, counted in steps that take about this long. */
  schemaMs: number;
  /** Larger bodies are kept in the evidence as a prefix and a digest. */
  storedBodyBytes: number;
  /** How many tools, resources or prompts are called, read or fetched. */
  sample: number;
  transcriptBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  responseBytes: 32 * 2 ** 20,
  runBytes: 96 * 2 ** 20,
  streamEvents: 10_000,
  pages: 1_000,
  nesting: 200,
  schemaMs: 1_000,
  storedBodyBytes: 2 ** 20,
  sample: 50,
  transcriptBytes: 10 * 2 ** 20,
};

/** Timers fire at once beyond this. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;
