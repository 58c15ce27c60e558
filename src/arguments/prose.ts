// Finds values in text that was written for a person or a model.

/** A value, and the word or label that stands before it, if any. */
export interface Mention {
  name: string;
  value: string;
  /** It looks like an id, whatever it is called. */
  isId?: boolean;
}

const LONGEST_LINE = 2_000;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/.source;
/** Such as T-12, ord_8f3k, 9fceb02 or #42. */
const ID = new RegExp(
  `(?<![\\w./-])(?:${UUID}|[a-z]{1,12}(?:[-_][a-z]{1,12}){0,2}[-_]?\\d[\\w-]{0,60}|[a-z]{2,6}_[a-z]{0,30}\\d\\w{0,40}|\\d[\\da-f]{6,63})(?![\\w-]|\\.\\w)|(?<=#)\\d{1,18}\\b`,
  'gi',
);
const URI = /\b[a-z][a-z\d+.-]{1,20}:\/\/[^\s"'`<>)\]]*[\w/]/gi;
const PATH = /(?<![\w:/.<])(?:\/[\w.@+-]*[\w@+-])+|\b[A-Z]:(?:\\[\w.@+-]+)+/g;
const QUOTED = /(?<!\w)(?:'([^'\n]{1,120})'|"([^"\n]{1,120})"|`([^`\n]{1,120})`|\*\*([^*\n:]{1,120})\*\*)(?!\w)/g;
const LABELLED =
  /([A-Za-z][\w-]{0,40}(?: [\w-]{1,20}){0,2})["'*]{0,2} ?[:=]\*{0,2} *(?!\/\/)("[^"]*"|'[^']*'|[^,;|()[\]{}=]+?(?= +\w+=| [-–—] |\. |[,;|()[\]{}]|$))/g;
const AFTER_KEY_WORD =
  /\b((?:[a-z]{1,20}[ _])?(?:id|key|cursor|token|code|number|slug))(?: is| of)? +#?([\w=+/-]*[\d_=-][\w=+/-]*)/gi;
const NUMBERED = /\b([a-z]{3,20}) (\d{1,18})\b(?![.:-]\d)/gi;
const BULLET = /^(?:[-*•+]|\d{1,4}[.)]|\[([A-Za-z]{1,12})\]) +/;

const unquoted = (text: string): string => text.trim().replace(/^["'`*]+|["'`*.]+$/g, '');
const quotedIn = (text: string): RegExpExecArray[] => [...text.matchAll(QUOTED)];
const inside = (match: RegExpExecArray): string => match.slice(1).find((part) => part !== undefined) ?? '';

export const pathsIn = (text: string): string[] => text.replace(URI, ' ').match(PATH) ?? [];

/** The values in one line. `heading` is the last line that ended in a colon, which names the items under it. */
export function mentionsIn(whole: string, heading: string): Mention[] {
  const line = whole.slice(0, LONGEST_LINE).trim();
  const wordBefore = (index: number): string =>
    /([A-Za-z_]+)\W{1,3}$/.exec(line.slice(Math.max(0, index - 40), index))?.[1] ?? '';
  const pairs = (pattern: RegExp): Mention[] =>
    [...line.matchAll(pattern)].map(([, name = '', value = '']) => ({ name, value: unquoted(value) }));
  const [bullet, tag] = BULLET.exec(line) ?? [];
  const [first = ''] = line.slice(bullet?.length).split(/: | [-–—(] ?|\t| {2}/);
  const isItem = !line.endsWith(':') && (bullet !== undefined || !line.includes(' '));
  const [, label = heading, listed = ''] = /^(?:([^:]{1,60}): )?((?:[\w./-]+, )+(?:and )?[\w./-]+)$/.exec(line) ?? [];
  return [
    ...pairs(AFTER_KEY_WORD),
    ...[...line.matchAll(ID)].map(({ 0: value, index }) => ({ name: wordBefore(index), value, isId: true })),
    ...listed.split(/, (?:and )?/).map((value) => ({ name: label, value: unquoted(value) })),
    ...(listed ? [] : pairs(LABELLED)),
    ...(line.match(URI) ?? []).map((value) => ({ name: 'uri', value })),
    ...pathsIn(line).map((value) => ({ name: `${heading || line.slice(0, line.indexOf(value))} path`, value })),
    ...(isItem ? [{ name: tag ?? heading, value: unquoted(first) }] : []),
    ...quotedIn(line).map((match) => ({ name: wordBefore(match.index), value: inside(match) })),
    ...pairs(NUMBERED),
  ].filter(({ value }) => value !== '');
}

const LEAD_IN =
  /\b(?:e\.g\.?|for example|examples?|such as|like|one of|either|did you mean|defaults?(?: is| to)?|(?:valid|allowed|available|supported|possible|accepted|known)[\w ]{0,24}(?::| are)|options|choices|must be|expected)[:,]? +([^\n]{1,400})/gi;
const CHOICES = /(?:^|[:(] ?)((?:[\w./+-]{1,40}(?:,? or |, | ?\| ?)){1,20}[\w/+-]{1,40})(?=[).;]|$)/gm;

/** The examples and choices that a description or a refusal offers. */
export function examplesIn(whole: string): string[] {
  const text = whole.slice(0, LONGEST_LINE);
  const lists = [...text.matchAll(LEAD_IN), ...text.matchAll(CHOICES)].flatMap(([, rest = '']) => {
    const [sentence = ''] = rest.split(/\)|\.(?: |$)|;/);
    const quoted = quotedIn(sentence).map(inside);
    if (quoted.length > 0) return quoted;
    const parts = sentence.split(/,? (?:or|and) |[,|]/).map((part) => unquoted(part.replace(/[[\]{}]/g, '')));
    return parts.filter((part) => /^\S+(?: [A-Z]\S*)?$/.test(part) && part !== 'etc');
  });
  // A pattern such as YYYY-MM-DD or <name> is no example.
  return [...new Set([...lists, ...quotedIn(text).map(inside)])].filter(
    (one) => /\w/.test(one) && !/YYYY|HH:|^<.*>$|\.\.\./i.test(one),
  );
}
