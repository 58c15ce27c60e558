import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 optimises dozens of functions that a short run is soon done with, on a core that the target needs.
 * This leaves that to code which runs about seven times as long. Later versions of Node lack the flag.
 */
export function deferOptimising(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');
}
