// What a run has to tell a CI system: its findings, and what is wrong with the run as a whole.
import type { Entry } from './entries.ts';
import { byReason, type Outline, particularsOf, stuckCases } from './outline.ts';
import { verdictLines } from './plain.ts';
import { someOf } from './terminal/text.ts';

type Level = 'error' | 'warning' | 'note';

export interface Alert {
  rule: string;
  level: Level;
  lines: string[];
  /** What stays the same about it from run to run. */
  identity: (string | undefined)[];
  entry?: Entry;
}

const LEVELS: Record<Entry['bearing'], Level> = {
  failure: 'error',
  known: 'error',
  warning: 'warning',
  info: 'note',
  anticipated: 'note',
};

function findingAlert(entry: Entry): Alert {
  return {
    rule: entry.rule,
    level: LEVELS[entry.bearing],
    lines: [
      `${entry.message} (${entry.case}).`,
      ...particularsOf(entry).map((field) => field.join(': ')),
      ...(entry.diff ?? []),
    ],
    identity: [entry.case, entry.subject, entry.path, entry.boundary],
    entry,
  };
}

/** Gravest first. */
export function alertsOf(outline: Outline): Alert[] {
  const { evidence, entries, outdated, unfinished, afterBaseline } = outline;
  const about = (rule: string, lines: string[], name?: string): Alert => ({
    rule,
    level: 'error',
    lines,
    identity: [name],
  });
  const stuck = byReason(stuckCases(evidence)).map(([reason, names]) => `${someOf(names, 5)}: ${reason}`);
  const obstacles = [...(unfinished === undefined ? [] : [unfinished]), ...stuck];
  const unexplained = afterBaseline === 'fail' && outdated.length === 0 && entries[0]?.bearing !== 'failure';
  return [
    ...(obstacles.length > 0
      ? [
          about('run.could-not-run', [
            outline.decides ? 'There is no decision.' : 'The run could not finish.',
            ...obstacles,
          ]),
        ]
      : []),
    ...(unexplained ? [about('run.verdict', verdictLines(outline))] : []),
    ...outdated.map(({ name, problem }) => about('run.baseline', [`The entry ${name} ${problem}.`], name)),
    ...entries.filter(({ anticipated }) => !anticipated).map(findingAlert),
  ];
}
