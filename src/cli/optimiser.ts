import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 spends about a fifth of a short run's CPU time on optimising functions that the run is soon done with.
 * This makes it wait about seven times as long before it optimises one. Later versions of Node lack the flag.
 */
export function deferOptimising(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');
}
