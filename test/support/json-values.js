import fc from 'fast-check';

const PIECES = [...' \n\t\r#:-"\'\\|>&*!%[]{},?a1é\0\u0085\u00a0\u2028\ufeff\ud83d', '<<', '---', '...', '  \n'];
const WORDS = ['__proto__', 'null', '~', 'true', '1.10', '02134', '1e3', '0x1F', '.inf', 'k'.repeat(1100)];

/** Text made of all that means something in YAML. */
export const awkwardText = fc.oneof(
  fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join('')),
  fc.constantFrom(...WORDS, 'a', 'b', 'c', 'two\nlines', 'two\nlines\n'),
);

const number = fc.oneof(
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0),
  fc.constant(12345678901234567891n),
);

export const objectOf = (values) => fc.array(fc.tuple(awkwardText, values), { maxLength: 4 }).map(Object.fromEntries);

export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkwardText, number, fc.constantFrom(null, true, false)),
    fc.array(tie('json'), { maxLength: 4 }),
    objectOf(tie('json')),
  ),
}));
