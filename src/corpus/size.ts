import { PERIOD } from './abridge.ts';
import { type Entry, inEveryPart, KIB, tool } from './entry.ts';

/** No step ends in the space, which would be a second awkward feature. */
const PATTERN = 'abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ.,;!?-_+'.slice(0, PERIOD);
/** In KiB. Each but the first is just over a usual limit, and under the next. */
const STEPS = [3, 5, 9, 17, 33, 65, 257, 1025, 4097];
const MANY = 300;

function step(kib: number): Entry {
  const [name, bytes] = [`${kib}-kib`, kib * KIB];
  return {
    name,
    why: 'Buffers, line readers and body limits end at 4, 8, 16, 32 or 64 KiB, or at a few MiB.',
    bytes,
    parts: inEveryPart(name, () => `"${''.padEnd(bytes, PATTERN)}"`),
  };
}

const many = (item: (index: number) => string): string => `[${Array.from({ length: MANY }, (_, at) => item(at))}]`;

/** The steps come smallest first. */
export const SIZE: Entry[] = [
  ...STEPS.map(step),
  {
    name: 'many-items',
    why: 'Lists get cut at 100, 128 or 256 items.',
    bytes: 32 * KIB,
    parts: {
      arguments: () => `{"items":${many(String)}}`,
      result: () => `{"content":${many((index) => `{"type":"text","text":"${index}"}`)}}`,
      tools: () => many((index) => tool(`item-${index}`)),
    },
  },
];
