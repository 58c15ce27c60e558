import { inert } from './terminal/text.ts';

/** Text that is already HTML or XML. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | Content[];

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  // XML has no way to write these two.
  '\ufffe': '\\ufffe',
  '\uffff': '\\uffff',
};

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(textOf).join('');
  if (content === undefined || content === false) return '';
  return inert(content).replace(/[&<>"\ufffe\uffff]/g, (character) => ENTITIES[character] as string);
}

/** A template whose values stay text, in elements and in double-quoted attributes, unless they are `Markup`. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + textOf(values[index])).join(''));
}

export function lines(items: Content[]): Markup {
  return new Markup(items.map(textOf).join('\n'));
}
