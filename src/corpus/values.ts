import type { Entry } from './entry.ts';

/** Its `members` stand at the top of the arguments or the structured content, and once more further in. No two entries share a key. */
function entry(name: string, why: string, members: string): Entry {
  const object = `{${members},"in-${name}":[{${members}}]}`;
  const result = `{"content":[{"type":"text","text":"See the structured content."}],"structuredContent":${object}}`;
  return { name, why, parts: { arguments: () => object, result: () => result } };
}

const DEPTH = 40;

export const VALUES: Entry[] = [
  entry('integers-past-2-53', 'A double rounds them.', '"odd":9007199254740993,"least":-9223372036854775807'),
  entry('integers-past-64-bits', 'They overflow a 64-bit integer.', '"wide":18446744073709551617'),
  entry('integers-past-32-bits', 'They overflow a 32-bit integer.', '"over":4294967297,"safe":-9007199254740991'),
  entry(
    'exponents',
    'A number may have an exponent.',
    '"large":1e21,"upper":1E+2,"small":-1.5e-7,"huge":1.5e300,"tiny":2.5e-300',
  ),
  entry('fractions', 'They need every digit of a double.', '"sum":0.30000000000000004,"pi":3.141592653589793'),
  entry('null', 'A null member gets taken for an absent one.', '"none":null,"holes":[null,1,null]'),
  entry('false-and-zero', 'Encoders omit what they take for a default.', '"no":false,"zero":0,"falsy":[0,false,0]'),
  entry('empty', 'Empty values get omitted, or turn into null or each other.', '"text":"","list":[],"object":{}'),
  entry(
    'strings-like-values',
    'Strings get converted to what they look like.',
    '"a":"007","b":"1e3","c":"true","d":"null","e":"[1]","f":"2020-01-02T03:04:05.000+02:00"',
  ),
  entry('mixed-list', 'Lists get sorted, flattened or rid of repeats.', '"mixed":[3,1,1,"1",[2,[2]],true,{"a":1}]'),
  entry('proto-key', 'In JavaScript, assigning to it sets the prototype.', '"__proto__":{"kept":true}'),
  entry(
    'built-in-keys',
    'Objects have members of these names already.',
    '"constructor":{"prototype":1},"toString":2,"toJSON":3,"length":4,"stack":5,"__class__":6,"self":7',
  ),
  entry('keys-differing-in-case', 'Go and .NET match keys without regard to case.', '"item":1,"Item":2,"ITEM":3'),
  entry('key-styles', 'Keys get converted between naming styles.', '"a_b":1,"aB":2,"a-b":3,"_a":4'),
  entry(
    'odd-keys',
    'Keys get read as paths or positions.',
    '"":1,"a.b":2,"a/b":3,"a b":4,"$ref":5,"é":6,"map":{"0":7,"1":8}',
  ),
  entry(
    'protocol-keys',
    'Data may use the names of the envelope.',
    '"id":7,"jsonrpc":"1","method":"a","error":{"code":1},"result":2,"name":"b","_meta":{"c":3}',
  ),
  entry('deep', 'Encoders stop at a depth of 10, 20 or 32.', `"deep":${'{"a":'.repeat(DEPTH)}1${'}'.repeat(DEPTH)}`),
];
