import { onTestFinished } from 'vitest';
import { startMutant } from '../support/mutant.js';

/** The URL of a mutated reference server, which lives as long as the test. */
export async function canary(mutation) {
  const server = await startMutant(mutation);
  onTestFinished(() => server.close());
  return server.url;
}

/** Applies a mutation to the samples with these numbers, which follow the last list of the opening survey. */
export function inSamples(numbers, { before, edit, head }) {
  let count;
  const hit = new WeakSet();
  return {
    before(call) {
      if (call.method === 'resources/templates/list') count = 0;
      // The first sample is a listing. Calls before it look for arguments.
      else if (count === 0 && call.tool) return;
      else if (count !== undefined && numbers.includes(++count)) hit.add(call);
      if (hit.has(call)) before?.(call);
    },
    edit: (message, call) => hit.has(call) && edit?.(message, call),
    head: (call) => hit.has(call) && head?.(call),
  };
}
