import { dig, isObject, type JsonObject } from '../../../model/json.ts';
import { expandTemplate, isUriTemplate } from '../../../protocol/uri-template.ts';
import { invalidParams } from '../../front/errors.ts';
import type { Access, Call } from '../parts.ts';
import { permittedRoute } from '../route.ts';
import { forward } from './forward.ts';
import { offerOf } from './lists.ts';

/** Suggests only values that the policy would let this caller use. */
export async function complete(call: Call): Promise<JsonObject> {
  const { ref, argument, context } = call.params;
  const [type, name, value] = [dig(ref, 'type'), dig(argument, 'name'), dig(argument, 'value')];
  if (type !== 'ref/prompt' && type !== 'ref/resource') throw invalidParams('ref names no prompt or resource template');
  if (typeof name !== 'string' || typeof value !== 'string') throw invalidParams('argument needs a name and a value');
  const [kind, key] = type === 'ref/prompt' ? (['prompts', 'name'] as const) : (['resources', 'uri'] as const);
  const chosen = dig(context, 'arguments') as Record<string, string> | undefined;
  const route = permittedRoute(call, kind, dig(ref, key), chosen, true);
  if (!isObject((await offerOf(call, route.backend)).completions)) return { completion: { values: [] } };

  const params = {
    ref: { type, [key]: route.name },
    argument: { name, value },
    context: chosen && { arguments: chosen },
  };
  const result = await forward(call, route.backend, params);
  const accessWith = (suggestion: string): Access => {
    const args = { ...chosen, [name]: suggestion };
    if (kind === 'prompts' || !isUriTemplate(route.publicName)) return { ...route, args, partial: true };
    return { kind, publicName: expandTemplate(route.publicName, args) };
  };
  const { values: suggested, hasMore } = result.completion as { values: string[]; hasMore?: boolean };
  const values = suggested.filter((suggestion) => call.parts.authorise(call, accessWith(suggestion)));
  // The backend's total would count the hidden values.
  return { ...result, completion: { values, total: hasMore ? undefined : values.length, hasMore } };
}
