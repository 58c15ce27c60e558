import { Document, Scalar, visit } from 'yaml';
import { jsonText } from '../model/json.ts';

/** Text that is safe as a block of lines: it starts and ends with a visible character, but for one last line end. */
const isBlock = (text: string): boolean => /^\S/.test(text) && /\S\n?$/.test(text) && !/[ \t]\n/.test(text);

/** Characters that an editor or another parser may drop, or take for a line end. */
const INVISIBLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export interface Style {
  /** Everything on one line, in brackets. */
  flow?: boolean;
  /** Text of several lines goes in quotes, not in a block. */
  quoted?: boolean;
}

/** A value as a YAML document that reads back as it was. Members that are undefined are left out. */
export function yamlText(value: unknown, { flow = false, quoted = flow }: Style = {}): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(key, node, ancestors) {
      const text = node.value;
      if (typeof text !== 'string') return;
      const mayBeBlock = !quoted && key !== 'key' && ancestors.length > 1 && isBlock(text);
      const needsQuotes =
        text === '<<' ||
        /^(%|---|\.\.\.)/.test(text) ||
        text.search(INVISIBLE) >= 0 ||
        (text.includes('\n') && !mayBeBlock);
      if (needsQuotes) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, collectionStyle: flow ? 'flow' : 'any' })
    .replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const isJsonFile = (file: string): boolean => /\.json$/i.test(file);

/** The text of a new file: JSON if its name says so, otherwise YAML under an optional comment. */
export function fileText(file: string, value: unknown, comment?: string): string {
  if (isJsonFile(file)) return `${jsonText(value, 2)}\n`;
  return `${comment ? `# ${comment}\n` : ''}${yamlText(value)}`;
}
