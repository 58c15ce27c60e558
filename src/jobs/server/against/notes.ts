import type { Summary } from '../../../model/evidence.ts';
import type { Change } from './change.ts';

/** With the row that counts the rest, as many as a Markdown report shows of a table. */
const MOST_ROWS = 49;
const EXAMPLE_LENGTH = 120;
const TITLES: Record<Change['effect'], string> = {
  breaking: 'Breaking changes',
  undecided: 'Changes that may break a caller',
  added: 'Added',
  changed: 'Changed, compatibly',
};

/** The changes under their headings, gravest first. */
export function sectionsOf(changes: Change[]): [title: string, changes: Change[]][] {
  return Object.entries(TITLES)
    .map(([effect, title]): [string, Change[]] => [title, changes.filter((change) => change.effect === effect)])
    .filter(([, some]) => some.length > 0);
}

export function cellsOf(change: Change): [what: string, how: string, example: string] {
  const { noun, name, path, message, example = '' } = change;
  const brief = example.length > EXAMPLE_LENGTH ? `${example.slice(0, EXAMPLE_LENGTH).toWellFormed()}…` : example;
  return [`${noun} ${name}${path ? ` at ${path}` : ''}`, message, brief];
}

/** The changes as release notes. `compared` names what both sides held. */
export function releaseNotes(
  changes: Change[],
  compared: string[],
  label = 'the earlier release',
  most = MOST_ROWS,
): Summary {
  const count = (effect: Change['effect']) => changes.filter((change) => change.effect === effect).length;
  const tables = sectionsOf(changes).map(([title, some]) => {
    const width = some.some(({ example }) => example) ? 3 : 2;
    const rest = some.length > most ? [[`and ${some.length - most} more`, '', '']] : [];
    const rows = [...some.slice(0, most).map(cellsOf), ...rest].map((row) => row.slice(0, width));
    return { title, columns: ['What', 'Change', 'Example'].slice(0, width), rows };
  });
  const counts = `${count('breaking')} breaking, ${count('undecided')} undecided, ${count('added') + count('changed')} compatible`;
  return { tables, lines: [`Changes since ${label}: ${counts}. Compared: ${compared.join(', ') || 'nothing'}.`] };
}
