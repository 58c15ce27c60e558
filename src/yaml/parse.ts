import { Composer, type Document, Parser, type YAMLError } from 'yaml';
import { UsageError } from '../model/errors.ts';
import { type FailAt, TOO_DEEP } from './values.ts';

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
  // Places are mostly asked for in the order of the text, so counting goes on from the last one.
  let [line, lineStart] = [1, 0];
  const placeAt = (offset: number): string => {
    if (offset < lineStart) [line, lineStart] = [1, 0];
    for (let end = text.indexOf('\n', lineStart); end >= 0 && end < offset; end = text.indexOf('\n', lineStart))
      [line, lineStart] = [line + 1, end + 1];
    return `${file}:${line}:${offset - lineStart + 1}`;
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
  if (line.startsWith('```')) return 'this line is a Markdown fence; remove it';
  return /^ *\u00a0|:\u00a0/.test(line) ? 'this line has a no-break space where YAML needs a plain one' : message;
}

// Only JSON's types are known, so a tag such as !!set or !!binary is refused. `Values` checks that keys are unique.
const OPTIONS = { schema: 'core', resolveKnownTags: false, merge: true, intAsBigInt: true, uniqueKeys: false };

/** The documents of a file, one at a time. A syntax error is a UsageError. */
export function* documentsOf({ text, failAt }: Source, keepSourceTokens = false): Generator<Document.Parsed> {
  for (const document of new Composer({ ...OPTIONS, keepSourceTokens }).compose(new Parser().parse(text))) {
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) failAt(problem.pos[0], syntaxCause(problem, text));
    yield document;
  }
}
