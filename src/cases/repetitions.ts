import type { Repetition } from '../model/case.ts';
import { LEGACY_REVISIONS } from '../protocol/constants.ts';

const REQUEST = ['method', 'params', 'otherMethod', 'otherCaseMethod'];

/** What `{{item}}` offers under each kind of `each`. docs/transcripts.md explains the members. */
export const ITEM_MEMBERS: Record<Repetition, string[]> = {
  request: REQUEST,
  'simplest-request': REQUEST,
  'read-only-call': REQUEST,
  'named-request': [...REQUEST, 'name', 'header', 'base64', 'unpadded', 'otherCase', 'shorter', 'nonAscii', 'sibling'],
  'foreign-origin': [...REQUEST, 'origin'],
  tool: ['name', 'arguments'],
  prompt: ['name', 'arguments'],
  resource: ['uri'],
};

const CAPABILITIES = ['tools', 'prompts', 'resources', 'completions', 'logging', 'tasks'];
const TRAITS: string[] = [...CAPABILITIES, 'calls', 'modern-only', 'session', ...LEGACY_REVISIONS];

export function isRequirement(text: string): boolean {
  return TRAITS.includes(text.replace(/^no /, ''));
}
