import { refusalText } from '../../../arguments/results.ts';
import { isSelected } from '../../../cases/selection.ts';
import { defineRules, policy, type Reporter, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import type { Coverage, NotCalled, ToolCoverage } from '../../../model/evidence.ts';
import { arrayOf, dig, entriesOf, isObject, type Json, jsonText } from '../../../model/json.ts';
import { completeResult, describeReply, type View } from '../../../protocol/view.ts';
import { finalResults } from './tools.ts';

export const TOOLS_CASE = 'golden-call-tools';
/** What a case that calls tools observes: the names of those that it leaves out, by reason. */
export const NOT_CALLED = 'notCalled';

const FLOOR = 'coverage.min-tools';
const LONGEST_REFUSAL = 300;

const rules = defineRules(
  { era: 'both', always: true, needs: '--min-tools' },
  {
    [FLOOR]: policy(
      'docs/tools.md#demanding-a-share',
      'At least the demanded share of the listed tools gives a real result.',
      'Give arguments to the tools that refused, or permit more tools; the report says how for each.',
    ),
  },
);

const key = (name: string): string => (/^[a-z_][\w-]*$/i.test(name) ? name : jsonText(name));
const configLine = (name: string, fact: string): string => `tools: { ${key(name)}: { ${fact} } }`;

function withArguments(name: string, traffic: Traffic): string {
  const required = arrayOf(dig(traffic.tool(name), 'inputSchema', 'required')).slice(0, 10);
  return configLine(name, `arguments: { ${required.map((member) => `${key(String(member))}: …`).join(', ') || '…'} }`);
}

const permit = (name: string): string => `${configLine(name, 'call: true')}, or --calls all on a disposable server`;

const withCalls = (name: string, traffic: Traffic): string =>
  dig(traffic.tool(name), 'annotations', 'readOnlyHint') === true
    ? '--calls read-only'
    : `--calls read-only with ${permit(name)}`;

const OBSTACLES: Record<NotCalled, [reason: string, remedy: (name: string, traffic: Traffic) => string]> = {
  'calls-none': ['no tool may be called', withCalls],
  forbidden: ['the config forbids it', (name) => `remove ${configLine(name, 'call: false')}`],
  'not-read-only': ['it is not marked readOnlyHint', permit],
  'says-both': ['it is marked both readOnlyHint and destructiveHint', permit],
  'bad-annotation': ['a client must drop it for its invalid x-mcp-header', () => 'correct the annotation'],
  sampled: ['it was not in the sample', (_, traffic) => `limits: { sample: ${traffic.listed('tools/list')?.size} }`],
  'not-chosen': ['health.tools does not name it', (name) => `health: { tools: [${key(name)}] }`],
  'no-arguments': ['no valid and harmless arguments were found', withArguments],
  'no-case': ['no case that ran calls it', () => `run ${TOOLS_CASE} to its end, or call it in a case of your own`],
};

/** The tools whose task ended with a real result. */
function doneAsTasks(views: View[]): Set<Json | undefined> {
  const done = views
    .flatMap((view) => finalResults(view))
    .filter(([, , result]) => isObject(result) && result.isError !== true)
    .map(([, taskId]) => taskId);
  const makesDone = ({ result }: View): boolean =>
    done.includes(result?.taskId ?? dig(result, 'task', 'taskId') ?? null);
  return new Set(views.filter(makesDone).map(({ params }) => params.name));
}

function gaveResult(view: View): boolean {
  const { response, end, readsAsError } = view.exchange;
  // Only a reply too large to be stored is clipped, and no refusal is that large.
  if (response?.clipped) return end === 'complete' && (response.status ?? 200) < 400;
  const result = completeResult(view);
  return result !== undefined && result.isError !== true && result.task === undefined && !readsAsError;
}

/** The refusal of the call whose arguments had the most behind them. */
function refusalAmong(calls: View[]): string {
  const grounds = ({ exchange }: View): number =>
    (exchange.argumentSources ?? []).filter(({ source }) => source === 'config' || source === 'server').length;
  const view = calls.reduce((best, call) => (grounds(call) > grounds(best) ? call : best));
  const { exchange, error, result, reply } = view;
  if (exchange.readsAsError) return `its result reads as an error, without isError (in ${exchange.case})`;
  if (!error && result && result.isError !== true) return 'it asked for input or made a task, and did not finish';
  const text =
    refusalText(view).trim().replace(/\s+/g, ' ') ||
    (reply || !exchange.endDetail ? describeReply(view) : exchange.endDetail);
  return text.length > LONGEST_REFUSAL ? `${text.slice(0, LONGEST_REFUSAL).toWellFormed()}…` : text;
}

/** The well-formed calls of each tool. A request with a twin is faulty on purpose. */
function callsIn({ all }: Traffic): Map<string, View[]> {
  const calls = all.filter(
    ({ method, sent, exchange }) =>
      method === 'tools/call' &&
      sent === 'request' &&
      !exchange.link &&
      (exchange.twin === undefined || exchange.expect?.anyOf[0]?.reply === 'result'),
  );
  return groupBy(calls, ({ params }) => String(params.name));
}

function coverageOf(traffic: Traffic, calls: Map<string, View[]>): Coverage {
  const done = doneAsTasks(traffic.all);
  const obstacles = new Map(
    traffic
      .observations(NOT_CALLED)
      .flatMap(([, groups]) => entriesOf(groups))
      .flatMap(([obstacle, names]) => arrayOf(names).map((name) => [name, obstacle] as const)),
  );
  const names = [...(traffic.listed('tools/list')?.keys() ?? [])].filter((name) => typeof name === 'string');
  const tools = names.map((name): ToolCoverage => {
    const own = calls.get(name);
    if (own?.some(gaveResult) || done.has(name)) return { name, outcome: 'succeeded' };
    if (own) return { name, outcome: 'refused', detail: refusalAmong(own), remedy: withArguments(name, traffic) };
    const obstacle = traffic.recording.settings.calls === 'none' ? 'calls-none' : obstacles.get(name);
    const [detail, remedy] = OBSTACLES[obstacle as NotCalled] ?? OBSTACLES['no-case'];
    return { name, outcome: 'not-called', detail, remedy: remedy(name, traffic) };
  });
  return { succeeded: tools.filter(({ outcome }) => outcome === 'succeeded').length, tools };
}

function checkFloor(
  { succeeded, tools }: Coverage,
  calls: Map<string, View[]>,
  traffic: Traffic,
  reporter: Reporter,
): void {
  const { settings, incomplete } = traffic.recording;
  const { minTools = 0 } = settings;
  const record = traffic.cases.find(({ name }) => name === TOOLS_CASE);
  if (minTools === 0 || !record || incomplete || !isSelected({ ...settings, only: [] }, '', FLOOR)) return;
  const reaches = (count: number): boolean => count > 0 && count * 100 >= minTools * tools.length;
  // A tool that we could not hear from, as after a timeout, is no reason to fail.
  const judged = new Set(traffic.views);
  const unheard = tools.filter(
    ({ name, outcome }) => outcome === 'refused' && !judged.has(calls.get(name)?.at(-1) as View),
  );
  const wasCutShort = record.stopped !== undefined && record.stopped.outcome !== 'not-applicable';
  if (!isSelected(settings, TOOLS_CASE, FLOOR))
    reporter.stall(
      (traffic.opening as View).exchange.case,
      `--min-tools was not judged, since ${TOOLS_CASE} is left out`,
    );
  else if (!reaches(succeeded) && (wasCutShort || reaches(succeeded + unheard.length)))
    reporter.stall(TOOLS_CASE, '--min-tools was not judged, since some tools gave no answer');
  else
    reporter.on(TOOLS_CASE)(FLOOR, reaches(succeeded), {
      message: 'too few tools gave a real result',
      expected: `at least ${minTools}%`,
      actual: `${succeeded} of ${tools.length}`,
    });
}

/** Derives which tools gave a real result, and holds their share to the floor. */
export const coverageRules: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    // Evidence of version 0.1.0 has no such setting, and states no coverage.
    if (traffic.recording.settings.minTools === undefined || !traffic.opening) return;
    const calls = callsIn(traffic);
    const coverage = coverageOf(traffic, calls);
    reporter.derive('coverage', coverage);
    checkFloor(coverage, calls, traffic, reporter);
  },
};
