import { Composer, CST, type Document, Lexer, LineCounter, Parser, type YAMLError } from 'yaml';
import { UsageError } from '../model/errors.ts';
import { parseJson } from '../model/json.ts';
import { type FailAt, TOO_DEEP, type Values } from './values.ts';

/** A file's text, with every line end as LF, and the means to point into it. */
export interface Source {
  text: string;
  /** `file:line:column`. */
  placeAt(offset: number): string;
  failAt: FailAt;
}

export function sourceOf(file: string, written: string): Source {
  // YAML ends a line at a lone CR too, but the parser does not.
  const text = written.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  for (let start = 0; start >= 0; start = text.indexOf('\n', start) + 1 || -1) lines.addNewLine(start);
  const placeAt = (offset: number): string => {
    const { line, col } = lines.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const failAt: FailAt = (offset, cause) => {
    throw new UsageError(`${placeAt(offset)}: ${cause}`);
  };
  return { text, placeAt, failAt };
}

/** The parser's own words, unless the line shows a slip of copy and paste that they would not explain. */
function syntaxCause({ code, message, pos: [offset] }: YAMLError, text: string): string {
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (/^<{7} /m.test(text)) return 'the file holds an unresolved merge conflict; look for <<<<<<<';
  if (line.startsWith('```')) return 'this line is a Markdown fence; remove it';
  if (/^\s*\/[/*]/.test(line)) return 'this line is a JavaScript comment; remove it, or start it with #';
  return /^ *\u00a0|:\u00a0/.test(line) ? 'this line has a no-break space where YAML needs a plain one' : message;
}

// Only JSON's types are known, so a tag such as !!set or !!binary is refused. `Values` checks that keys are unique.
const OPTIONS = { schema: 'core', resolveKnownTags: false, merge: true, intAsBigInt: true, uniqueKeys: false };

const composed = (tokens: Iterable<CST.Token>) => new Composer({ ...OPTIONS, keepSourceTokens: true }).compose(tokens);

/** The documents of a file, one at a time. A syntax error is a UsageError. */
export function* documentsOf({ text, failAt }: Source, tokens = new Parser().parse(text)): Generator<Document.Parsed> {
  for (const document of composed(tokens)) {
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) failAt(problem.pos[0], syntaxCause(problem, text));
    yield document;
  }
}

/** A collection or a quoted text of this many characters is worth converting by itself. */
const LONG = 200;

/**
 * The parser's tokens, for a reader that needs only the values. A document's tokens take a hundred times the memory of
 * its text, so each long collection is converted and emptied as soon as it ends. One that holds an anchor or an alias
 * waits for its document, since those depend on order.
 */
export function* leanTokens(text: string, values: Values): Generator<CST.Token, void> {
  const parser = new Parser();
  const open: CST.Token[] = [];
  let waitsUpTo = -1;
  let isScalarText = false;
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    // The parser decodes text in double quotes a character at a time, so it is given a blank of the same length.
    const decoded = !isScalarText && lexeme.length > LONG && lexeme[0] === '"' ? parseJson(lexeme) : undefined;
    if (typeof decoded === 'string') values.decoded.set(offset, decoded);
    yield* parser.next(decoded === undefined ? lexeme : `'${'_'.repeat(lexeme.length - 2)}'`);

    while (open.length > 0 && open.at(-1) !== parser.stack[open.length - 1]) {
      const token = open.pop() as CST.Token;
      if (!('items' in token) || offset - token.offset < LONG || token.offset <= waitsUpTo) continue;
      const [part] = composed([{ type: 'document', offset: token.offset, start: [], value: token }]);
      if (part && part.errors.length + part.warnings.length === 0) {
        values.convertEarly(token, part.contents);
        token.items = [];
      } else {
        // The whole document reports the mistake.
        waitsUpTo = offset;
      }
    }
    while (open.length < parser.stack.length) open.push(parser.stack[open.length] as CST.Token);
    if (!isScalarText && (lexeme[0] === '&' || lexeme[0] === '*')) waitsUpTo = offset;
    isScalarText = !isScalarText && lexeme === CST.SCALAR;
  }
  yield* parser.end();
}
