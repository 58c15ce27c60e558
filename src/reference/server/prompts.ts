import type { JsonObject } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';
import { type FlatSchema, readFields } from './fields.ts';
import { PNG } from './media.ts';
import { README } from './resources.ts';

interface Prompt extends FlatSchema {
  name: string;
  description: string;
  blocks(args: JsonObject): JsonObject[];
}

const prompts: Prompt[] = [
  {
    name: 'explain',
    description: 'Asks for an explanation of a topic.',
    type: 'object',
    properties: {
      topic: { type: 'string', description: 'What to explain.' },
      tone: { type: 'string', description: 'How it should sound.', default: 'plain' },
    },
    required: ['topic'],
    blocks: ({ topic, tone }) => [{ type: 'text', text: `Explain ${topic} in a ${tone} tone.` }],
  },
  {
    name: 'describe_media',
    description: 'Asks for a description of a picture and a file.',
    type: 'object',
    properties: {},
    blocks: () => [
      { type: 'text', text: 'Describe this picture and this file.' },
      { type: 'image', data: PNG, mimeType: 'image/png' },
      { type: 'resource', resource: README },
    ],
  },
];

export const PROMPTS = prompts.map(({ name, description, properties, required = [] }) => ({
  name,
  description,
  arguments: Object.entries(properties).map(([key, field]) => ({
    name: key,
    description: field.description,
    required: required.includes(key),
  })),
}));

export function getPrompt({ name, arguments: args = {} }: JsonObject): JsonObject {
  const prompt = prompts.find((candidate) => candidate.name === name);
  if (!prompt) throw invalidParams('Unknown prompt');
  const messages = prompt.blocks(readFields(prompt, args)).map((content) => ({ role: 'user', content }));
  return { description: prompt.description, messages };
}
