import type { JsonObject } from '../../model/json.ts';
import { described, listOf, mapOf, oneOf, record, text } from '../../yaml/schema.ts';

export const ROLES = ['endpoint', 'intermediary'] as const;
export type Role = (typeof ROLES)[number];

export interface ClientSection {
  role?: Role;
  probes?: Record<string, string[]>;
  cases?: string[];
}

export const configSection: JsonObject = record({
  role: described('An endpoint may ignore additive fields; an intermediary must keep them.', oneOf(...ROLES)),
  probes: described('Probes by name, each a command and its arguments.', mapOf({ ...listOf(text), minItems: 1 })),
  cases: described('Your own scenario files and folders.', listOf(text)),
});
