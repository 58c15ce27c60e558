import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 spends about a fifth of a short run's CPU time on optimising functions that the run is soon done with.
 * This makes it wait about seven times as long before it optimises one. Later versions of Node lack the flag.
 */
export function deferOptimising(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');
}

/** Where memory is plentiful, V8 lets the heap grow to four times what is in use before it collects the rest. */
export function collectSooner(): void {
  setFlagsFromString('--heap-growing-percent=30');
}
