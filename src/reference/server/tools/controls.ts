import { LIST_CHANGES, RESOURCE_UPDATED } from '../changes.ts';
import { RESOURCES } from '../resources.ts';
import { objectSchema, structured, type Tool, text, WRITES } from './tool.ts';

/** Tools that let a test cause, or see, what otherwise happens inside a server. */
export const controlTools: Tool[] = [
  {
    name: 'announce_change',
    description: 'Tells subscribers that every list and every listed resource has changed.',
    annotations: WRITES,
    run({ changes }) {
      for (const method of LIST_CHANGES.keys()) changes.publish(method);
      for (const { uri } of RESOURCES) changes.publish(RESOURCE_UPDATED, { uri });
      return text('Announced.');
    },
  },
  {
    name: 'close_subscriptions',
    description: 'Ends every open subscription gracefully.',
    annotations: WRITES,
    run({ changes }) {
      changes.closeSubscriptions();
      return text('Closed.');
    },
  },
  {
    name: 'cancelled_count',
    description: 'Tells how many tool calls were cancelled while they ran.',
    annotations: WRITES,
    outputSchema: objectSchema({ count: { type: 'integer' } }),
    run: ({ counters }) => structured({ count: counters.cancelled }),
  },
  {
    name: 'admin_reset',
    description: 'Erases the count of cancelled calls.',
    annotations: { ...WRITES, destructiveHint: true },
    adminOnly: true,
    run({ counters }) {
      counters.cancelled = 0;
      return text('Reset.');
    },
  },
];
