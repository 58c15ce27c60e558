import { isObject, jsonText } from '../model/json.ts';

/** `JSON.stringify` for data of any depth. */
export function toJsonText(data: unknown): string {
  const pending = (value: unknown) => (typeof value === 'object' && value ? value : (jsonText(value) ?? 'null'));
  const stack = [pending(data)];
  let text = '';
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next === 'string') {
      text += next;
      continue;
    }
    const keyed = isObject(next);
    const members = Object.entries(next).filter(([, value]) => !keyed || value !== undefined);
    text += keyed ? '{' : '[';
    stack.push(keyed ? '}' : ']');
    for (const [index, [key, value]] of [...members.entries()].reverse()) {
      stack.push(pending(value), `${index > 0 ? ',' : ''}${keyed ? `${jsonText(key)}:` : ''}`);
    }
  }
  return text;
}
