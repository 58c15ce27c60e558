import { dig, type Json, type JsonObject } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';
import { type Caller, isAdmin } from './auth.ts';
import { PROMPTS } from './prompts.ts';
import { NOTE_TEMPLATE } from './resources.ts';

const ADMIN_ONLY = 'classified';
const SUGGESTIONS = new Map([
  ['topic', ['caching', 'cancellation', ADMIN_ONLY, 'headers', 'streams']],
  ['tone', ['formal', 'friendly', 'plain']],
]);

export function complete({ ref, argument }: JsonObject, caller: Caller): JsonObject {
  const [name, typed] = [dig(argument, 'name'), dig(argument, 'value')];
  if (typeof name !== 'string' || typeof typed !== 'string') throw invalidParams('argument needs a name and a value');
  const candidates = argumentsOf(ref).includes(name) ? (SUGGESTIONS.get(name) ?? []) : [];
  const values = candidates.filter((value) => value.startsWith(typed) && (value !== ADMIN_ONLY || isAdmin(caller)));
  return { completion: { values, total: values.length, hasMore: false } };
}

function argumentsOf(ref: Json | undefined): string[] {
  const type = dig(ref, 'type');
  if (type === 'ref/resource' && dig(ref, 'uri') === NOTE_TEMPLATE.uriTemplate) return ['topic'];
  const prompt = PROMPTS.find(({ name }) => type === 'ref/prompt' && name === dig(ref, 'name'));
  if (!prompt) throw invalidParams('ref names no prompt or resource template');
  return prompt.arguments.map(({ name }) => name);
}
