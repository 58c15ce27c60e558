import { dig, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';
import type { ClientFeature } from './capabilities.ts';
import { type FlatSchema, readFields } from './fields.ts';

/** One entry of `inputRequests`, and how its answer is read. */
export interface Question<Answer> {
  needs: ClientFeature;
  request: JsonObject;
  /** Throws -32602 for a malformed answer. */
  read(response: Json): Answer;
}

/** Its answer is the submitted values, or null if the user declined or cancelled. */
export function form(message: string, requestedSchema: FlatSchema): Question<JsonObject | null> {
  return {
    needs: 'form',
    request: { method: 'elicitation/create', params: { mode: 'form', message, requestedSchema } },
    read(response) {
      const action = dig(response, 'action');
      if (action === 'decline' || action === 'cancel') return null;
      if (action !== 'accept') throw invalidParams('An elicitation answer needs action accept, decline or cancel');
      return readFields(requestedSchema, dig(response, 'content'));
    },
  };
}

export function confirmation(message: string): Question<boolean> {
  const question = form(message, {
    type: 'object',
    properties: { confirm: { type: 'boolean', description: 'Go ahead.', default: true } },
  });
  return { ...question, read: (response) => question.read(response)?.confirm === true };
}

/** Its answer is the text that the model wrote. */
export function sampling(text: string): Question<string> {
  const messages = [{ role: 'user', content: { type: 'text', text } }];
  return {
    needs: 'sampling',
    request: { method: 'sampling/createMessage', params: { messages, maxTokens: 100 } },
    read(response) {
      const blocks = [dig(response, 'content')].flat();
      const named = ['role', 'model'].every((key) => typeof dig(response, key) === 'string');
      if (!named || !blocks.every(isObject)) throw invalidParams('A sampling answer needs role, model and content');
      return blocks.map((block) => (typeof block.text === 'string' ? block.text : '')).join('');
    },
  };
}

/** Its answer is the URI of each root. */
export const roots: Question<string[]> = {
  needs: 'roots',
  request: { method: 'roots/list', params: {} },
  read(response) {
    const listed = dig(response, 'roots');
    const uris = Array.isArray(listed) ? listed.map((root) => dig(root, 'uri')) : undefined;
    if (!uris?.every((uri) => typeof uri === 'string')) throw invalidParams('A roots answer needs roots with a uri');
    return uris;
  },
};
