import { run } from '../../src/index.ts';
import { mutantHandler } from '../support/mutant.js';

export const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
export const object = (properties, more) => ({ type: 'object', properties, ...more });

/** A tool that every host accepts, strict modes included, unless `more` says otherwise. */
export const tool = (name, properties = { query: string }, more = {}) => ({
  name,
  description: 'Finds things.',
  inputSchema: object(properties, { required: Object.keys(properties), additionalProperties: false }),
  ...more,
});

/** The reference server in both eras, listing these tools. */
export const listing = (tools, mutation = {}) => ({
  ...mutation,
  options: { legacy: true, ...mutation.options },
  results: {
    'tools/list': (result) => Object.assign(result, { tools, nextCursor: undefined }),
    ...mutation.results,
  },
});

export const LISTS_ONLY = [
  'golden-discover',
  'golden-initialize',
  'golden-list-tools',
  'golden-list-prompts',
  'golden-list-resource*',
  'negative-no-credentials',
];

/** The evidence of a run that only lists what a mutant offers. */
export const surveyed = (mutation, options) => run(mutantHandler(mutation), { only: LISTS_ONLY, ...options });
