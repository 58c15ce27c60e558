import type { Era } from '../model/case.ts';
import type { Sender } from './sender.ts';

/**
 * Each phase builds on what the ones before it found. The user's `own` cases come first, on untouched data.
 * The cases of `exercise` give each other values, and those of the
 * last two would disturb other cases, so they run one by one.
 */
export const PHASES = ['survey', 'own', 'exercise', 'probe', 'disturb', 'finish'] as const;

/** A case. Those in YAML become one when loaded; those that need logic to choose their requests are written as one. */
export interface Flow {
  name: string;
  era: Era | 'both';
  transport?: 'http' | 'stdio';
  /** The rule it is about, if just one: `--skip` of the rule skips the case, as does a profile without it. */
  rule?: string;
  /** `probe` unless stated. */
  phase?: (typeof PHASES)[number];
  /** On stdio it gets a process of its own, with no handshake made. */
  ownProcess?: boolean;
  /** On stdio it usually needs this many further processes, which are therefore started ahead. */
  forks?: number;
  /** On stdio it needs what the cases with a process of their own leave or find out. */
  late?: boolean;
  /** It needs nothing from the `exercise` phase. */
  selfContained?: boolean;
  play(sender: Sender): Promise<unknown>;
}

/**
 * The order on stdio. The cases that share a process come first, so that the other processes start meanwhile.
 * For that, one of `survey` with a process of its own waits until `probe`.
 */
export function sharedProcessFirst(flows: Flow[]): Flow[] {
  const turn = ({ phase = 'probe', ownProcess, late }: Flow) => (phase !== 'probe' ? 0 : late ? 2 : ownProcess ? 1 : 0);
  return flows
    .map((flow): Flow => (flow.ownProcess && flow.phase === 'survey' ? { ...flow, phase: 'probe' } : flow))
    .sort((one, other) => turn(one) - turn(other));
}
