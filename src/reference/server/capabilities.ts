import { dig, isObject, type JsonObject } from '../../model/json.ts';
import { MetaKey, TASKS_EXTENSION } from '../../protocol/constants.ts';
import { missingCapability } from '../front/errors.ts';

export const SERVER_INFO = { name: 'mcp-conform-reference', version: '1.0.0' };
export const INSTRUCTIONS = 'A small server that shows each feature of the protocol once.';

/** What is offered in both eras. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

const NEEDS = {
  form: { elicitation: { form: {} } },
  sampling: { sampling: {} },
  roots: { roots: {} },
  tasks: { extensions: { [TASKS_EXTENSION]: {} } },
};
export type ClientFeature = keyof typeof NEEDS;

export function declares(params: JsonObject, feature: ClientFeature): boolean {
  const declared = dig(params, '_meta', MetaKey.capabilities);
  if (feature === 'tasks') return isObject(dig(declared, 'extensions', TASKS_EXTENSION));
  if (feature !== 'form') return isObject(dig(declared, feature));
  // An elicitation capability that names no mode means form mode.
  const modes = dig(declared, 'elicitation');
  return isObject(modes) && (isObject(modes.form) || modes.url === undefined);
}

export function requireFeatures(params: JsonObject, ...features: ClientFeature[]): void {
  const missing = features.filter((feature) => !declares(params, feature));
  if (missing.length > 0) throw missingCapability(Object.assign({}, ...missing.map((feature) => NEEDS[feature])));
}
