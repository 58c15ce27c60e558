import { PERIOD } from './abridge.ts';
import { type Entry, inEveryPart, KIB } from './entry.ts';
import { ORDINARY } from './framing.ts';

/** `written` is the text of a JSON string, less its quotes. */
function entry(name: string, why: string, written: string): Entry {
  return { name, why, parts: inEveryPart(name, () => `"${written}"`) };
}

const FOUR_BYTES_EACH = String.fromCodePoint(...Array.from({ length: PERIOD }, (_, index) => 0x1f600 + index));

/** Wherever the text starts, each boundary falls inside a character in one of the two, which lie two bytes apart. */
function acrossBlocks(kib: number): Entry[] {
  const repeats = Math.ceil((kib * KIB) / (4 * PERIOD));
  return ['', '..'].map((shift, index) => {
    const name = `across-blocks-${kib}-kib-${'ab'[index]}`;
    return {
      name,
      why: 'A block of bytes that is decoded by itself may end inside a character.',
      bytes: kib * KIB,
      parts: inEveryPart(name, () => `"${shift}${FOUR_BYTES_EACH.repeat(repeats)}"`),
    };
  });
}

const insideCharacters = (bytes: Buffer): number[] =>
  [...bytes.keys()].filter((at) => (bytes[at] as number) >> 6 === 2);

export const TEXT: Entry[] = [
  entry('multi-byte', 'UTF-8 gets read as Latin-1, and a length gets counted in characters.', 'é ß Ж ع 世界 €'),
  entry('astral', 'A character past U+FFFF takes two UTF-16 units.', '😀 𝒳 𠮷 \u{10fffd}'),
  entry(
    'unicode-escapes',
    'Any character may be escaped, and an astral one as a pair.',
    '\\u0041 \\u00E9 \\ud83d\\ude00',
  ),
  entry('backslashes', 'Escapes get undone twice, or not at all.', String.raw`\"a\" \/ C:\\new\\u0041 \\\" }] \\`),
  entry('control-characters', 'NUL ends a C string, and filters strip the others.', 'a\\u0000b\\u001b[0m\\b\\t\u007fz'),
  entry('line-breaks', 'Escaped line breaks get normalised, or read as framing.', 'a\\nb\\r\\nc\\rd\\n\\ndata: e\\n'),
  entry(
    'unicode-line-ends',
    'Python, Java and JavaScript take some of these for the end of a line; SSE and JSON do not.',
    'a\u2028b\u2029c\u0085d\\u000be\\ff\\u001cg',
  ),
  entry('outer-space', 'Text gets trimmed.', ' \u00a0 a  b \u3000 '),
  entry('invisible', 'Byte order marks and joiners get stripped.', '\ufeffa\u200bb\u200dc\u200fd\ufffde'),
  entry('not-normalised', 'Unicode normalisation makes other characters of these.', 'e\u0301 \u00e9 \u212b \ufb01'),
  entry('markup', 'Text gets escaped for HTML, or decoded as a URL.', "<b>a</b> & &amp; 'c' %20 %zz a+b"),
  entry('placeholders', 'Text gets used as a template or as a replacement pattern.', '$& $1 $$ {0} {{a}} %s %d'),
  entry(
    'json-in-text',
    'Text that looks like JSON gets parsed and written anew.',
    '{ \\"id\\": 1.0, \\"error\\": null }',
  ),
  {
    name: 'split-characters',
    why: 'A write, and so a read, may end inside a character.',
    parts: { ...inEveryPart('split-characters', () => '"é世😀"'), arguments: undefined },
    framings: { json: { ...ORDINARY.json, cuts: insideCharacters }, sse: { ...ORDINARY.sse, cuts: insideCharacters } },
  },
  ...acrossBlocks(16),
  ...acrossBlocks(132),
];
