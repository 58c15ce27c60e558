import { groupBy } from '../../../model/collections.ts';
import { dig, entriesOf, type JsonObject, jsonText } from '../../../model/json.ts';
import { toolNotes, type Version } from './descriptors.ts';

/** How many new tools are ranked, and then compared, for each one that is gone. It keeps the work linear. */
const MOST_RANKED = 20;
const MOST_COMPARED = 3;

const argumentsOf = (tool: JsonObject): string =>
  jsonText(
    entriesOf(dig(tool, 'inputSchema', 'properties'))
      .map(([name]) => name)
      .sort(),
  );
const describedAs = (tool: JsonObject): string => jsonText([argumentsOf(tool), tool.description]);
const wordsOf = ({ name }: JsonObject): string[] =>
  String(name)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/);

/** Returns a function that names the new tool, if any, that has the shape of one that is gone. */
export function renameFinder(added: Version[]): (gone: Version) => string | undefined {
  const indexes = [describedAs, argumentsOf].map((keyOf) => ({
    keyOf,
    groups: groupBy(added, ({ item }) => keyOf(item)),
  }));
  return (gone) => {
    const words = wordsOf(gone.item);
    const likeness = ({ item }: Version): number =>
      wordsOf(item).filter((word) => words.includes(word)).length +
      Number(item.description !== undefined && item.description === gone.item.description);
    // Any two tools without arguments have the same shape, so those need something else in common.
    const least = argumentsOf(gone.item) === '[]' ? 1 : 0;
    const alike = indexes.flatMap(({ keyOf, groups }) => groups.get(keyOf(gone.item))?.slice(0, MOST_RANKED) ?? []);
    const found = [...new Set(alike)]
      .map((one) => ({ one, rank: likeness(one) }))
      .filter(({ rank }) => rank >= least)
      .sort((first, second) => second.rank - first.rank)
      .slice(0, MOST_COMPARED)
      .find(({ one }) => !toolNotes(gone, one).some(({ rule }) => rule === 'against.input-narrowed'));
    return found && String(found.one.item.name);
  };
}
