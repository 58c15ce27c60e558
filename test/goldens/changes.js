import { cpSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { scratch } from '../support/cli.js';
import { replay } from './loop.js';

export function copyOf(folder) {
  const copy = scratch();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

export const changing = (wanted, change) => ({ alter: (tool, data) => tool === wanted && change(data) });

/** A change of one unmarked value in a recorded morning fails and is shown, can be accepted, and hides no further one. */
export function anyChangeIsCaught(golden) {
  const stored = ['title', 'priority', 'customer', 'status', 'createdAt', 'due'];
  const places = fc.oneof(
    fc.tuple(fc.constant('get_ticket'), fc.constant('tk_200b'), fc.constantFrom('id', ...stored)),
    fc.tuple(fc.constant('list_tickets'), fc.constantFrom('tk_100a', 'tk_200b', 'tk_300c'), fc.constantFrom(...stored)),
    fc.tuple(
      fc.constantFrom('close_ticket', 'list_tickets'),
      fc.constant('Door stuck'),
      fc.constantFrom('priority', 'status', 'title'),
    ),
  );
  // Each new value has the shape of the old one, so that no shape can excuse it.
  const shifted = (value, by) => {
    if (typeof value === 'number') return value + by;
    return /\d/.test(value)
      ? value.replace(/\d(?=\D*$)/, (digit) => (Number(digit) + by) % 10)
      : `${value}${'!'.repeat(by)}`;
  };
  return fc.asyncProperty(places, fc.integer({ min: 1, max: 4 }), async ([tool, which, member], by) => {
    const shown = [];
    const build = (step) =>
      changing(tool, (data) => {
        const ticket = (data.tickets ?? [data]).find(({ id, title }) => id === which || title === which);
        if (ticket) ticket[member] = shifted(ticket[member], step);
        if (ticket) shown.push(JSON.stringify(ticket[member]));
      });
    const folder = copyOf(golden);
    const red = await replay(folder, { build: build(by) });
    expect(red.verdict).toBe('fail');
    expect(red.failures[0].diff).toEqual([expect.stringContaining(member), expect.any(String), `+ ${shown[0]}`]);
    await replay(folder, { build: build(by), update: true });
    expect((await replay(folder, { build: build(by) })).failures).toEqual([]);
    expect((await replay(folder, { build: build(by + 1) })).verdict).toBe('fail');
  });
}
