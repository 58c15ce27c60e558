import { BATCHES } from '../../../corpus/batches.ts';
import { FAMILIES, type Family, KIB } from '../../../corpus/entry.ts';
import { PLAIN_PAYLOADS } from '../../../corpus/index.ts';
import { type Detail, defineRules, policy, type Reporter, type Rule } from '../../../judge/define.ts';
import { excerptOf } from '../../../model/changes.ts';
import { groupBy } from '../../../model/collections.ts';
import type { Summary } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import { isBreakdown } from '../../../protocol/refusal.ts';
import { describeReply, saysTooSoon, type View } from '../../../protocol/view.ts';
import { type Delivery, type Fate, fateOf, isStep } from './fate.ts';
import { type Carrying, controlLabel, familyOfCase, payloadLabelled, ruleOf } from './labels.ts';

const STATEMENTS: Record<Family, [summary: string, fix: string]> = {
  size: [
    'A large request, result or list arrives whole, or is refused with 413 or an error.',
    'Read to the end of the body or event, with no fixed buffer. Past a limit, answer with an error that names it.',
  ],
  text: [
    'Every character of a string arrives as it was sent.',
    'Decode UTF-8 as a stream or once the body is whole, end lines only at CR and LF, and leave strings alone.',
  ],
  values: [
    'Numbers, empty values and keys arrive as they were sent.',
    'Pass arguments and structured content on as raw JSON, or parse them with exact numbers into plain maps.',
  ],
  schemas: [
    "A tool's schemas arrive meaning the same, with their annotations, and every reference resolves.",
    'Pass schemas on as raw JSON, instead of copying the keywords that you know.',
  ],
  results: [
    'Every form of result and descriptor arrives with all its blocks and members.',
    'Pass the result on as raw JSON, instead of building a new one.',
  ],
  framing: [
    'A reply is read in every legal spelling of SSE, JSON and the content type.',
    'Use a complete SSE parser, and compare the media type without its parameters or letter case.',
  ],
};

export function payloadRules(job: Carrying): Rule[] {
  const statements = FAMILIES.map((family) => [
    ruleOf(job, family),
    policy('docs/payloads.md#the-corpus', ...STATEMENTS[family]),
  ]);
  return defineRules({ era: 'both', transport: 'http', always: true }, Object.fromEntries(statements));
}

/** What a job's rules need to know of its recording. */
export interface Crossing {
  job: Carrying;
  front: View[];
  /** The other side of the caller's last exchange with a label. */
  behind(view: View): View | undefined;
  boundaryOf(delivery: Delivery): string;
}

/** The last try under each label: a call, or one pass through a list. */
export function lastTries(views: View[]): Map<string | undefined, View[]> {
  const requests = views.filter(({ sent, exchange }) => sent === 'request' && !exchange.retried);
  const tries = [...groupBy(requests, ({ exchange }) => exchange.label)];
  const firstPage = (pages: View[]): number =>
    Math.max(
      pages.findLastIndex(({ params }) => params.cursor === undefined),
      0,
    );
  return new Map(tries.map(([label, pages]) => [label, pages.slice(firstPage(pages))]));
}

type Outcome = Delivery & { fate: Fate };

function describe({ payload, fate, isGateway }: Outcome): Detail {
  const { name: subject, why, additive } = payload;
  const size = isStep(payload) ? `, the smallest size that failed being ${payload.bytes / KIB} KiB` : '';
  if (fate.is !== 'changed')
    return {
      message: `a legal payload was lost${size}. ${why}`,
      subject,
      actual: 'how' in fate ? fate.how : undefined,
    };
  const { path, before } = excerptOf({ ...fate.change, after: undefined });
  return {
    message: `a legal payload was changed${size}. ${why}`,
    subject,
    path,
    expected: before,
    actual: fate.change.after,
    severity: additive && isGateway ? 'warning' : undefined,
  };
}

function summaryOf(outcomes: Outcome[]): Summary {
  const count = ({ payload }: Outcome): number => BATCHES.find((batch) => batch === payload)?.members.length ?? 1;
  const intact = outcomes.filter(({ payload, fate }) => payload.family !== 'plain' && fate.is === 'intact');
  const closed = PLAIN_PAYLOADS.filter(
    (plain) => !outcomes.some(({ payload, fate }) => payload === plain && fate.is === 'intact'),
  );
  const rows = outcomes.flatMap(({ payload, fate }) =>
    fate.is === 'over-limit' ? [[payload.route, payload.entry, fate.how]] : [],
  );
  const untried = closed.length > 0 ? ` None was tried in ${closed.map(({ route }) => route).join(', or ')}.` : '';
  return {
    lines: [`${intact.reduce((sum, outcome) => sum + count(outcome), 0)} awkward payloads arrived intact.${untried}`],
    tables: rows.length > 0 ? [{ title: 'Size limits', columns: ['In', 'Smallest refused', 'With'], rows }] : [],
  };
}

export function judgePayloads({ job, front, behind, boundaryOf }: Crossing, reporter: Reporter): void {
  const outcomes = new Map<string | undefined, Outcome>();
  for (const [label, pages] of lastTries(front.filter(({ exchange }) => familyOfCase(job, exchange.case)))) {
    const payload = payloadLabelled(label);
    const delivery = payload && {
      payload,
      front: pages,
      back: behind(pages.at(-1) as View),
      isGateway: job === 'gateway',
    };
    if (delivery) outcomes.set(label, { ...delivery, fate: fateOf(delivery) });
  }
  // Of the sizes that did not get through on a route, only the smallest is news.
  const stopped = [...outcomes.values()].filter(({ payload, fate }) => isStep(payload) && fate.is !== 'intact');
  for (const { payload } of stopped) {
    const isBelow = (other: Outcome): boolean =>
      other.payload.route === payload.route && Number(other.payload.bytes) < Number(payload.bytes);
    if (stopped.some(isBelow)) outcomes.delete(payload.name);
  }
  const isJudged = ({ payload, fate, front: [first] }: Outcome): boolean => {
    if (fate.is === 'untried' || first?.exchange.label !== payload.name) return false;
    // Refusing a plain payload only closes its route: the intermediary may not know the tool.
    if (payload.family === 'plain') return fate.is === 'changed' || isBreakdown(first);
    // The members of a batch that failed were then sent one by one.
    if ('members' in payload) return fate.is === 'intact';
    return fate.is !== 'lost' || outcomes.get(controlLabel(payload))?.fate.is === 'intact';
  };
  for (const outcome of outcomes.values()) {
    const { fate } = outcome;
    const view = outcome.front.at(-1) as View;
    const { case: caseName } = view.exchange;
    if (saysTooSoon(view)) reporter.stall(caseName, `the ${job} limits our requests (${describeReply(view)})`);
    if (!isJudged(outcome)) continue;
    const rule = ruleOf(job, familyOfCase(job, caseName) as Family);
    reporter.on(view)(rule, fate.is === 'intact' || fate.is === 'over-limit', () => ({
      ...describe(outcome),
      boundary: boundaryOf(outcome),
    }));
  }
  if (outcomes.size > 0) reporter.derive('summary', summaryOf([...outcomes.values()]) as Json);
}
