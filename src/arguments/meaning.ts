import type { Json } from '../model/json.ts';
import type { Slot } from './slots.ts';
import { keyKind, wordsOf } from './words.ts';

// What an argument's name, format or description says that it is. Every address here is reserved, and reaches nobody.

/** An argument with which a made-up value could do harm. Hosts and e-mail addresses count as URLs, code as a command. */
export type Hazard = 'path' | 'url' | 'command';

interface Meaning {
  /** Tested on the words of the name, and on the format. */
  name: RegExp;
  /** Tested on the description, and on a refusal. */
  text?: RegExp;
  /** The name means this only if the description of the argument or the tool agrees. */
  given?: RegExp;
  hazard?: Hazard;
  values: Json[];
}

const TABLE = 'mcp_conform_sample';
const SQL = [
  'SELECT 1',
  `CREATE TABLE IF NOT EXISTS ${TABLE} (id INTEGER, name TEXT)`,
  `INSERT INTO ${TABLE} (id, name) VALUES (1, 'sample')`,
];
const URLS = ['https://sample.invalid/sample', 'https://example.com/'];
const CODE = ['1 + 1', 'print(1)'];
const FILES = /\b(files?|director(y|ies)|folders?|paths?)\b/i;

const MEANINGS: Meaning[] = [
  { name: /\b(sql|ddl)\b/, hazard: 'command', values: SQL },
  { name: /\b(query|statement)$/, given: /\b(sql\w*|SELECT)\b/i, hazard: 'command', values: SQL },
  { name: /\bquery$/, given: /graphql/i, hazard: 'command', values: ['{ __typename }'] },
  {
    name: /\b(command|cmd|shell|bash|executable|program)( line)?$/,
    text: /\b(shell command|command line|command to (run|execute))/i,
    hazard: 'command',
    values: ['echo sample', 'echo'],
  },
  {
    name: /\b(script|snippet|expression|expr|formula)$/,
    hazard: 'command',
    values: [...CODE, '=1+1', 'x', 'echo sample'],
  },
  {
    name: /^(source )?code$|^source$/,
    given: /\b(execut|evaluat|runs?\b|python|javascript|source code)/i,
    hazard: 'command',
    values: CODE,
  },
  // No process has this number.
  { name: /\b(pid|process id)$/, hazard: 'command', values: [2_147_483_646, '2147483646'] },
  {
    name: /\b(e ?mail( address)?|recipient|cc|bcc)$/,
    text: /\be-?mail address/i,
    hazard: 'url',
    values: ['sample@example.com'],
  },
  { name: /^data ur[li]$/, text: /\bdata:? ?UR[IL]/i, hazard: 'url', values: ['data:text/plain;base64,c2FtcGxl'] },
  {
    name: /\b(ur[li]|iri|link|href|webhook|website|endpoint)( reference)?$/,
    text: /^(?:\W*\w+){0,3}?\W*\bURL\b/,
    hazard: 'url',
    values: URLS,
  },
  { name: /\b(host|hostname|host name|domain)$/, hazard: 'url', values: ['sample.invalid', 'example.com'] },
  { name: /\b(ip|ip address|ipv)$/, hazard: 'url', values: ['192.0.2.1', '2001:db8::1'] },
  {
    name: /\b(path|file|filename|filepath|file name|dir|directory|folder|cwd|workdir|root)$/,
    text: /\b(path (to|of) |(file|directory|absolute|relative) path)/i,
    hazard: 'path',
    values: [],
  },
  {
    name: /^(source|src|destination|dest|dst|target|from|to|input|output|location)$/,
    given: FILES,
    hazard: 'path',
    values: [],
  },
  {
    name: /\b(time ?zone|tz)( name| id)?$/,
    text: /\bIANA\b|\b(invalid|unknown) time ?zone/i,
    values: ['UTC', 'Europe/London'],
  },
  { name: /^date$/, text: /YYYY-MM-DD(?![T ]H)/i, values: ['2024-01-01', '2024-01-01T00:00:00Z', '2099-01-01'] },
  { name: /^time$/, text: /(?<![T\w] ?-DD[T ])\bHH:MM/i, values: ['12:00', '12:00:00', '2024-01-01T12:00:00Z'] },
  {
    name: /\b(date ?time|time|timestamp|at|since|until)$/,
    text: /\b(ISO.?8601|RFC.?3339|ISO (date|format)|isoformat)/i,
    values: ['2024-01-01T00:00:00Z', '2024-01-01', '2099-01-01T00:00:00Z', 1_704_067_200],
  },
  {
    name: /\b(date|day|deadline|due|birthday)( from| to)?$/,
    text: /\binvalid date/i,
    values: ['2024-01-01', '2024-01-01T00:00:00Z', '2099-01-01'],
  },
  { name: /\byear$/, values: [2024, '2024'] },
  { name: /\bmonth$/, values: [1, '2024-01'] },
  { name: /\b(phone|telephone|mobile)( number)?$/, values: ['+12025550100'] },
  { name: /\b(city|location|place)$/, values: ['London'] },
  { name: /\bcountry( code)?$/, values: ['US', 'United States'] },
  { name: /\bcurrency( code)?$/, values: ['USD', 'EUR'] },
  { name: /\b(language|lang|locale)( code)?$/, values: ['en', 'en-US', 'python'] },
  { name: /\bcolou?r$/, values: ['#336699', '336699', 'red'] },
  { name: /\b(version|semver)$/, values: ['1.0.0'] },
  { name: /\b(cron|schedule)$/, text: /\bcron\b/i, values: ['0 0 1 1 *'] },
  {
    name: /\b(revision|rev|ref|commit|branch|target|base)$/,
    given: /\b(git|commits?|branch(es)?)\b/i,
    values: ['HEAD', 'main'],
  },
  { name: /\bcell$/, values: ['A1', 'B2'] },
  { name: /\brange$/, given: /sheet|\bcells?\b/i, values: ['A1:B2'] },
  { name: /\bglob$/, text: /\bglob\b/i, values: ['*'] },
  { name: /\b(uuid|guid)$/, text: /\b(UUID|GUID)\b/i, values: ['00000000-0000-4000-8000-000000000000'] },
  { name: /\bbase$/, text: /\bbase.?64\b/i, values: ['c2FtcGxl'] },
  { name: /\bjson$/, text: /\b(valid JSON|JSON (string|text|object|document))/i, values: ['{"name":"sample"}'] },
  { name: /^end (row|col|column|line|pos|position|index)$/, values: [2] },
  { name: /\b(offset|skip|index)$/, values: [0] },
  { name: /\b(limit|page size|per page|max result)$/, values: [5] },
];

function meaningsOf({ words, reading, description, operation }: Slot, said = ''): Meaning[] {
  const formats = reading.flatMap(({ format }) => (typeof format === 'string' ? [wordsOf(format).join(' ')] : []));
  const around = `${description} ${wordsOf(operation.name).join(' ')} ${operation.description.slice(0, 400)}`;
  const called = (label: string) =>
    MEANINGS.filter(({ name, given }) => name.test(label) && (given?.test(around) ?? true));
  const told = (text: string) => MEANINGS.filter((meaning) => meaning.text?.test(text));
  // The description of `file_id` may speak of a path, but its name says what it is.
  const described = keyKind(words) === 'id' ? told(description).filter(({ hazard }) => !hazard) : told(description);
  const named = called(words.join(' '));
  // The `input` of `parse_date` is a date.
  const byTool = /^(input|value|expression|string|data)$/.test(words.join(' ')) ? operation.topic.flatMap(called) : [];
  return [
    ...described.filter(({ hazard }) => hazard === 'url'),
    ...formats.flatMap(called),
    ...described,
    ...byTool.filter(({ hazard }) => !hazard),
    ...named,
    ...told(said).filter(({ hazard }) => !hazard),
  ];
}

const hazards = new WeakMap<Slot, Hazard | undefined>();

/** The gravest harm that a made-up value could do. It is asked for often, and so is remembered. */
export function hazardOf(slot: Slot): Hazard | undefined {
  if (!hazards.has(slot)) {
    const found = meaningsOf(slot).map(({ hazard }) => hazard);
    hazards.set(
      slot,
      (['command', 'url', 'path'] as const).find((hazard) => found.includes(hazard)),
    );
  }
  return hazards.get(slot);
}

/** Values that mean what the slot asks for. `said` is what refusals have said about it. */
export function meaningfulValues(slot: Slot, said: string): Json[] {
  const values = meaningsOf(slot, said).flatMap((meaning) => meaning.values);
  // The end of a range lies after its start.
  const isEnd = slot.words.some((word) => /^(end|to|until|before|max)$/.test(word));
  const moved = values.map((value) =>
    isEnd && typeof value === 'string' ? value.replace(/^(20\d\d-01)-01/, '$1-31') : value,
  );
  if (slot.operation.effect === 'read') return moved.filter((value) => !SQL.slice(1).includes(value as string));
  // A tool whose description speaks of CREATE or INSERT gets that statement first.
  const asked = (value: Json): number =>
    Number(
      SQL.includes(value as string) &&
        `${slot.description} ${slot.operation.description}`.includes(String(value).slice(0, 6)),
    );
  return moved.filter((value) => value !== '*').sort((a, b) => asked(b) - asked(a));
}
