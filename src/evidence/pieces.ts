// Evidence can be a hundred megabytes, so its text is made one exchange at a time and never held whole.
import canonicalize from 'canonicalize';

const membersOf = (document: object) => Object.entries(document).filter(([, value]) => value !== undefined);

/** The RFC 8785 form of a document. */
export function* canonicalPieces(document: object): Generator<string> {
  yield '{';
  const members = membersOf(document).sort(([one], [other]) => (one < other ? -1 : 1));
  for (const [position, [key, value]] of members.entries()) {
    yield `${position > 0 ? ',' : ''}${canonicalize(key)}:`;
    if (!Array.isArray(value) || value.length === 0) yield canonicalize(value) as string;
    else {
      for (const [index, item] of value.entries()) yield `${index > 0 ? ',' : '['}${canonicalize(item ?? null)}`;
      yield ']';
    }
  }
  yield '}';
}

/** The text of a document's file: what `JSON.stringify` writes with an indent of two. */
export function* filePieces(document: object): Generator<string> {
  const indented = (value: unknown, lead: string) => JSON.stringify(value ?? null, null, 2).replaceAll('\n', lead);
  yield '{';
  for (const [position, [key, value]] of membersOf(document).entries()) {
    yield `${position > 0 ? ',' : ''}\n  ${JSON.stringify(key)}: `;
    if (!Array.isArray(value) || value.length === 0) yield indented(value, '\n  ');
    else {
      for (const [index, item] of value.entries()) yield `${index > 0 ? ',' : '['}\n    ${indented(item, '\n    ')}`;
      yield '\n  ]';
    }
  }
  yield '\n}\n';
}
