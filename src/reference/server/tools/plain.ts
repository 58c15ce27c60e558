import { setTimeout as sleep } from 'node:timers/promises';
import { dig, jsonText } from '../../../model/json.ts';
import { LOG_LEVELS, MetaKey } from '../../../protocol/constants.ts';
import { isId } from '../../front/messages.ts';
import type { Field } from '../fields.ts';
import { PNG, WAV } from '../media.ts';
import { README } from '../resources.ts';
import { type Call, DELAY, objectSchema, READ_ONLY, structured, type Tool, text } from './tool.ts';

/** Bounded, so that a sum is always a JSON number. */
function operand(description: string, example: number): Field {
  return { type: 'number', description, minimum: -1e300, maximum: 1e300, examples: [example] };
}

async function log({ params, emit }: Call, level: string, data: string): Promise<void> {
  const threshold = LOG_LEVELS.indexOf(dig(params, '_meta', MetaKey.logLevel) as string);
  if (threshold >= 0 && LOG_LEVELS.indexOf(level) >= threshold) await emit('notifications/message', { level, data });
}

export const plainTools: Tool[] = [
  {
    name: 'echo',
    description: 'Returns the text it is given. Its optional arguments are mirrored into headers.',
    annotations: READ_ONLY,
    properties: {
      text: { type: 'string', description: 'What to return.' },
      region: { type: 'string', description: 'A region to route by.', 'x-mcp-header': 'Region' },
      tenant: { type: 'string', description: 'A tenant to route by.', 'x-mcp-header': 'Tenant_Id' },
      count: { type: 'integer', description: 'A number to route by.', 'x-mcp-header': 'Count' },
      verbose: { type: 'boolean', description: 'Return every argument, as JSON.', 'x-mcp-header': 'Verbose' },
    },
    required: ['text'],
    run: ({ args }) => text(args.verbose ? jsonText(args) : String(args.text)),
  },
  {
    name: 'add',
    description: 'Adds two numbers.',
    annotations: READ_ONLY,
    properties: { a: operand('The first number.', 2), b: operand('The second number.', 3) },
    required: ['a', 'b'],
    outputSchema: objectSchema({ sum: { type: 'number' } }),
    run: ({ args }) => structured({ sum: Number(args.a) + Number(args.b) }),
  },
  {
    name: 'list_colors',
    description: 'Lists the primary colors of light.',
    annotations: READ_ONLY,
    outputSchema: { type: 'array', items: { type: 'string' } },
    run: () => structured(['red', 'green', 'blue']),
  },
  {
    name: 'show_content',
    description: 'Returns one content block of each type.',
    annotations: READ_ONLY,
    run: () => ({
      content: [
        { type: 'text', text: 'One of each.', annotations: { audience: ['user'], priority: 0.5 } },
        { type: 'image', data: PNG, mimeType: 'image/png' },
        { type: 'audio', data: WAV, mimeType: 'audio/wav' },
        { type: 'resource_link', uri: README.uri, name: 'readme', mimeType: README.mimeType },
        { type: 'resource', resource: README },
      ],
    }),
  },
  {
    name: 'count_up',
    description: 'Counts, reporting progress and logging when asked to.',
    annotations: READ_ONLY,
    properties: {
      to: { type: 'integer', description: 'Where to stop.', minimum: 1, maximum: 1000, default: 3 },
      delayMs: DELAY,
    },
    async run(call) {
      const { args, params, signal, emit } = call;
      const progressToken = dig(params, '_meta', 'progressToken');
      const total = Number(args.to);
      await log(call, 'debug', 'Starting to count');
      for (let progress = 1; progress <= total; progress++) {
        if (isId(progressToken)) await emit('notifications/progress', { progressToken, progress, total });
        await log(call, 'info', `Counted ${progress}`);
        if (args.delayMs) await sleep(Number(args.delayMs), undefined, { signal });
        signal.throwIfAborted();
      }
      await log(call, 'notice', 'Finished counting');
      return text(`Counted to ${total}.`);
    },
  },
  {
    name: 'divide',
    description: 'Divides a by b. Dividing by zero is a tool error.',
    annotations: READ_ONLY,
    properties: { a: operand('The dividend.', 6), b: operand('The divisor.', 3) },
    required: ['a', 'b'],
    outputSchema: {
      type: 'object',
      properties: { quotient: { type: 'number' }, problem: { type: 'string' } },
      additionalProperties: false,
    },
    run({ args }) {
      const quotient = Number(args.a) / Number(args.b);
      if (Number.isFinite(quotient)) return structured({ quotient });
      return { ...structured({ problem: 'b is zero, or too close to it.' }), isError: true };
    },
  },
  {
    name: 'whoami',
    description: 'Names the caller and its scopes.',
    annotations: READ_ONLY,
    outputSchema: objectSchema({ principal: { type: 'string' }, scopes: { type: 'array', items: { type: 'string' } } }),
    run: ({ caller: { principal, scopes } }) => structured({ principal, scopes }),
  },
];

export function generatedTool(number: number): Tool {
  return {
    name: `extra_${number}`,
    description: `Returns its text, marked with the number ${number}.`,
    annotations: READ_ONLY,
    properties: { text: { type: 'string', description: `What tool ${number} returns.` } },
    required: ['text'],
    run: ({ args }) => text(`${number}: ${args.text}`),
  };
}
