import Ajv from 'ajv';
import Ajv2019 from 'ajv/dist/2019.js';
import Ajv2020 from 'ajv/dist/2020.js';
import fc from 'fast-check';

export const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
export const DRAFT_2019 = 'https://json-schema.org/draft/2019-09/schema';
export const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';
export const DIALECTS = [
  [DRAFT_2020, Ajv2020],
  [DRAFT_2019, Ajv2019],
  [DRAFT_07, Ajv],
];

/** Long enough for a busy machine. */
export const BUDGET = 30_000;

const plain = { noNullPrototype: true };
const name = fc.constantFrom('a', 'b', 'c');
const small = fc.integer({ min: 0, max: 3 });
const scalar = fc.constantFrom(null, true, false, -1, 0, 1, 1.5, 2, 6, '', 'a', 'ab', 'null', '1', '😀');

export const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(name, tie('value'), plain),
  ),
}));

/** Schemas that are valid in every dialect, over the same few names and values as `values`. */
export const { schema: schemas } = fc.letrec((tie) => {
  const inner = tie('schema');
  const branches = fc.array(inner, { minLength: 1, maxLength: 3 });
  const type = fc.constantFrom('string', 'integer', 'number', 'boolean', 'object', 'array', 'null');
  const some = (keywords) =>
    fc
      .array(fc.oneof(...Object.entries(keywords).map(([key, value]) => fc.tuple(fc.constant(key), value))), {
        maxLength: 4,
      })
      .map(Object.fromEntries);
  const assertions = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
    const: values,
    default: values,
    enum: fc.uniqueArray(scalar, { minLength: 1, maxLength: 4 }),
    multipleOf: fc.constantFrom(0.5, 2, 3),
    pattern: fc.constantFrom('^a', '^\\d+$', '^.$'),
    required: fc.uniqueArray(name),
    uniqueItems: fc.boolean(),
    ...Object.fromEntries(
      ['imum', 'Length', 'Items', 'Properties'].flatMap((end) => [`min${end}`, `max${end}`]).map((key) => [key, small]),
    ),
    exclusiveMinimum: small,
    exclusiveMaximum: small,
  };
  const single = ['items', 'additionalProperties', 'propertyNames', 'not', 'if', 'then', 'else'];
  const applicators = {
    ...Object.fromEntries(single.map((key) => [key, inner])),
    properties: fc.dictionary(name, inner, plain),
    patternProperties: fc.dictionary(name, inner, plain),
    allOf: branches,
    anyOf: branches,
    oneOf: branches,
  };
  const composed = fc.tuple(some(assertions), some(applicators)).map(([own, nested]) => ({ ...own, ...nested }));
  return { schema: fc.oneof({ maxDepth: 2 }, some(assertions), fc.boolean(), { arbitrary: composed, weight: 3 }) };
});

/** A schema whose validation takes 2^levels steps. */
export function exponential(levels, keyword, leaf) {
  const next = (level) => ({ $ref: `#/$defs/d${level + 1}` });
  const steps = Array.from({ length: levels }, (_, level) => [`d${level}`, { [keyword]: [next(level), next(level)] }]);
  return { $ref: '#/$defs/d0', $defs: { ...Object.fromEntries(steps), [`d${levels}`]: leaf } };
}
