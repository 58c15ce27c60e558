import { anyMatches } from '../cases/selection.ts';
import type { Rule } from '../judge/define.ts';
import { groupBy } from '../model/collections.ts';
import { provedEras } from '../model/eras.ts';
import type { Evidence } from '../model/evidence.ts';
import { isAtLeast } from '../protocol/revisions.ts';
import type { Outline } from './outline.ts';
import { UNLOCKS, type Unlock } from './unlocks.ts';

/** Why a rule has no bearing on this target at all. */
export function whyForeign(rule: Rule, evidence: Evidence): string | undefined {
  const { target, settings } = evidence;
  const proved = provedEras(evidence);
  const era = proved.find(({ chosen }) => rule.era === 'both' || rule.era === chosen);
  if (proved.length > 0 && !era) return `for the ${rule.era} era`;
  if (era?.revision && !isAtLeast(era.revision, rule.since)) return 'for a later revision';
  if (era?.revision && rule.until && !isAtLeast(rule.until, era.revision)) return 'for an earlier revision';
  if (rule.transport && target.transport && (rule.transport === 'stdio') !== (target.transport === 'stdio'))
    return `for ${rule.transport} only`;
  if (rule.level === 'POLICY' && !rule.always && settings.profile !== 'hardened') return 'for --profile hardened';
  return rule.needs === '--hosts' ? 'for --hosts' : undefined;
}

/** Who can have a rule judged, in the order in which a reader can act on it. */
export const LEVERS = {
  run: 'This run left them out',
  user: 'A flag or the config unlocks them',
  target: 'They wait for the target to do something',
  nobody: 'They cannot be judged from outside',
};

export interface Waiting {
  lever: keyof typeof LEVERS;
  /** What would have the rules judged. */
  words: string;
  /** A line for the config, or a flag. */
  paste?: string;
  rules: Rule[];
}

function waitOf(
  rule: Rule,
  { evidence, unfinished, leavesServerToRun, reproducible }: Outline,
): [Waiting['lever'], ...Unlock] {
  const { only, skip, calls } = evidence.settings;
  const { id, needs, outOfReach } = rule;
  if (outOfReach) return ['nobody', outOfReach];
  if (leavesServerToRun && !id.startsWith(`${evidence.job}.`))
    return ['run', 'This command judges them only in passing. Test the server with mcp-conform run.'];
  if (anyMatches(skip, id)) return ['run', 'Run without --skip.'];
  if (only.length > 0 && !anyMatches(only, id)) return ['run', 'Run without --only.'];
  if (evidence.ownCases?.only) return ['run', 'Run without --only-cases.'];
  if (calls === 'none' && needs?.startsWith('a callable tool')) return ['run', 'Run without --calls none.'];
  if (needs) return UNLOCKS[needs] ? ['user', ...UNLOCKS[needs]] : ['target', `It takes ${needs}.`];
  if (unfinished) return ['run', 'Remove what kept the run from a verdict or from its end, and run again.'];
  if (!reproducible) return ['target', 'No message of their kind came.'];
  if (calls === 'none') return ['run', 'No message of their kind came. Some may without --calls none.'];
  return [
    'target',
    'No message of their kind came. If the target can send one, ask for it in a case of your own.',
    '--cases cases',
  ];
}

export const unexercised = ({ rules, evidence }: Outline): Rule[] => {
  const exercised = new Set(evidence.exercised);
  return [...rules.values()].filter(({ id }) => !exercised.has(id));
};

/** The rules that could apply to the target and were not judged, by what would unlock them. */
export function waitingRules(outline: Outline): Waiting[] {
  if (outline.decides) return [];
  const relevant = unexercised(outline).filter((rule) => !whyForeign(rule, outline.evidence));
  const groups = [...groupBy(relevant, (rule) => waitOf(rule, outline).join()).values()].map((rules): Waiting => {
    const [lever, words, paste] = waitOf(rules[0] as Rule, outline);
    return { lever, words, paste, rules };
  });
  const order = Object.keys(LEVERS);
  return groups.sort((a, b) => order.indexOf(a.lever) - order.indexOf(b.lever) || b.rules.length - a.rules.length);
}

export const rulesIn = (groups: Waiting[]): number => groups.reduce((sum, { rules }) => sum + rules.length, 0);

/** The sentence that stands beside the verdict. */
export function rulesLine(outline: Outline): string | undefined {
  if (outline.decides) return undefined;
  const waiting = waitingRules(outline);
  const unlockable = rulesIn(waiting.filter(({ lever }) => lever === 'user'));
  const rest = unlockable > 0 ? `, of which a flag or the config unlocks ${unlockable}` : '';
  return `Rules: ${outline.evidence.exercised.length} judged, ${rulesIn(waiting)} not judged${rest}`;
}
