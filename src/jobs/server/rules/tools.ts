import { isDeepStrictEqual } from 'node:util';
import { type Check, defineRules, must, type Rule, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, isObject, type Json, type JsonObject, objectsOf, parseJson } from '../../../model/json.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { completeResult, notificationsOf, type View } from '../../../protocol/view.ts';
import { formatBreach } from '../handlers/formats.ts';
import { isNamed } from './handlers.ts';
import { checkDescriptors } from './tool-descriptors.ts';

const TOOLS = 'server/tools';
const SECURITY = `${TOOLS}#security-considerations`;
const NAMES = `${TOOLS}#tool-names`;
const callable = { needs: 'a callable tool' };

/** The legacy revisions imply that an advertised list is served, but have no MUST for it. */
export const warningInLegacy: Rule['soften'] = (_, view) => (view?.modern ? undefined : 'warning');

const rules = defineRules(
  { era: 'both' },
  {
    'tools.capability-declared': must(
      `${TOOLS}#capabilities`,
      'A server with tools advertises them.',
      'Add "tools": {} to the capabilities.',
    ),
    'tools.list-answered': must(
      `${TOOLS}#capabilities`,
      'A server that advertises tools lists them.',
      'Implement tools/list, or drop the capability.',
      { soften: warningInLegacy },
    ),
    'tools.list-connection-independent': must(
      `${TOOLS}#capabilities`,
      'The tools do not depend on the connection.',
      'Build the list from the request alone.',
      { era: 'modern' },
    ),
    'tools.list-order': should(`${TOOLS}#capabilities`, 'The same tools come in the same order.', 'Sort the list.', {
      era: 'modern',
      hardened: true,
    }),
    'tools.list-shape': must(
      'schema#listtoolsresult',
      'tools is an array of tools, each with a name and an object inputSchema.',
      'Send [] for no tools, and {"type": "object"} for no arguments.',
    ),
    'tools.input-schema-valid': must(
      'basic/index#schema-validation',
      'An inputSchema is valid in its dialect.',
      'Correct the keyword, or name the dialect you use in $schema.',
    ),
    'tools.output-schema-valid': must(
      'basic/index#schema-validation',
      'An outputSchema is valid in its dialect.',
      'Correct the keyword, or name the dialect you use in $schema.',
      { since: firstWith('structuredContent') },
    ),
    'tools.annotations-shape': must(
      'schema#toolannotations',
      'Tool hints are booleans.',
      'Send true or false, or leave the hint out.',
    ),
    'tools.name-format': should(
      NAMES,
      'A tool name is 1 to 128 letters, digits, "_", "-" or ".".',
      'Rename the tool.',
      { since: firstWith('toolNameFormat') },
    ),
    'tools.name-unique': should(NAMES, 'Tool names do not repeat.', 'Rename one of the tools.', { hardened: true }),
    'tools.name-case-sensitive': should(
      NAMES,
      'A name in another letter case calls no tool.',
      'Look tools up by their exact name.',
      { since: firstWith('toolNameFormat'), ...callable },
    ),
    'tools.call-shape': must(
      'schema#calltoolresult',
      'A tool result has a content array.',
      'Always send content, and isError only as a boolean.',
      callable,
    ),
    'tools.structured-conforms': must(
      `${TOOLS}#output-schema`,
      'A successful result matches the outputSchema.',
      'Return structuredContent that validates against the outputSchema.',
      { since: firstWith('structuredContent'), ...callable },
    ),
    'tools.structured-text-copy': should(
      `${TOOLS}#structured-content`,
      'Structured content is also given as JSON text.',
      'Add a text block with the serialised value.',
      { since: firstWith('structuredContent'), ...callable },
    ),
    'tools.unknown-tool': should(
      `${TOOLS}#error-handling`,
      'An unknown tool gets a JSON-RPC error.',
      'Answer -32602, not a result with isError.',
      { hardened: true },
    ),
    'tools.malformed-call': should(
      `${TOOLS}#error-handling`,
      'A call without a name or with malformed arguments gets a JSON-RPC error.',
      'Validate params and answer -32602.',
    ),
    'tools.execution-error': should(
      'schema#calltoolresult',
      'A failure inside a tool is a result with isError.',
      'Catch the failure and return isError: true.',
      { needs: 'tools.<name>.failingArguments' },
    ),
    'tools.input-validated': must(
      SECURITY,
      'Arguments that break the inputSchema are not accepted.',
      'Validate arguments before running the tool.',
      callable,
    ),
    'tools.rate-limited': must(
      SECURITY,
      'Tool calls are rate limited.',
      'Refuse calls beyond the limit, for instance with HTTP 429.',
      { needs: 'tools.<name>.rateLimit' },
    ),
    'tools.access-controlled': must(
      SECURITY,
      'A caller cannot run a tool it is not entitled to.',
      'Authorise tools/call, not just tools/list.',
      { needs: 'secondIdentity.forbiddenTools' },
    ),
    'tools.list-changed': should(
      `${TOOLS}#list-changed-notification`,
      'Listeners hear when the tools change.',
      'Send notifications/tools/list_changed to subscribers.',
      { era: 'both', needs: 'tools.<name>.changes' },
    ),
    'schema.no-network-ref': must(
      'basic/index#ref-resolution',
      'A $ref to a network address is not fetched.',
      'Turn off remote references in your validator.',
      { era: 'modern', needs: 'tools.<name>.refPort' },
    ),
  },
);

function checkStructured(
  result: JsonObject,
  path: string,
  call: View | undefined,
  view: View,
  check: Check,
  traffic: Traffic,
): void {
  const { structuredContent: value, isError } = result;
  const name = call?.params.name;
  const at = { path: `${path}.structuredContent`, subject: typeof name === 'string' ? name : undefined };
  if (value !== undefined && isError !== true) {
    const isCopy = ({ text }: JsonObject): boolean =>
      typeof text === 'string' && (text === value || isDeepStrictEqual(parseJson(text), value));
    check('tools.structured-text-copy', objectsOf(result.content).some(isCopy), {
      message: 'no text block holds the structured content',
      ...at,
    });
  }
  const schema = call && traffic.toolCalledIn(call)?.outputSchema;
  if (!call || !isObject(schema)) return;
  const otherSchemas = () => traffic.otherVersionsOf(call).map(({ outputSchema }) => outputSchema);
  check(
    isError === true ? 'policy.structured-on-error' : 'tools.structured-conforms',
    value !== undefined || !otherSchemas().every(isObject),
    { message: 'the tool has an outputSchema but returned no structuredContent', ...at },
  );
  if (value === undefined) return;
  const verdict = traffic.validate(schema, value as Json, view.revision);
  if (verdict.status === 'unknown')
    check('schema.judgeable', false, {
      message: 'structuredContent could not be validated',
      ...at,
      actual: verdict.reason,
    });
  const breach = verdict.status === 'valid' && isError !== true && formatBreach(schema, value as Json, at.path);
  if (breach)
    check('handler.output-conforms', false, {
      message: "a string lacks its declared format, so the TypeScript SDK's client rejects the result",
      ...at,
      path: breach.path,
      expected: breach.format,
      severity: isNamed(view) ? 'policy' : undefined,
    });
  if (verdict.status !== 'invalid') return;
  const others = otherSchemas().map((other) => traffic.validate(other ?? true, value, view.revision));
  if (others.some(({ status }) => status === 'valid')) return;
  // Unless each version finds the same fault, the result may fit one that was never listed to us.
  const isProved = isError !== true && others.every((other) => isDeepStrictEqual(other, verdict));
  const inner = verdict.path === '' || verdict.path.startsWith('[') ? verdict.path : `.${verdict.path}`;
  const detail = {
    message: 'structuredContent does not match the outputSchema',
    ...at,
    path: at.path + inner,
    actual: verdict.message,
  };
  if (isError === true && traffic.hardened) check('policy.structured-on-error', false, detail);
  else check('tools.structured-conforms', false, { ...detail, severity: isProved ? undefined : 'warning' });
}

/** The results of finished tasks in an exchange: polled, notified, or fetched as the legacy revisions do. */
export function finalResults(view: View): [path: string, taskId: Json | undefined, result: Json | undefined][] {
  const { method, params, modern, result } = view;
  if (method === 'tasks/result' && !modern) return [['result', params.taskId, result]];
  const tasks = notificationsOf(view, 'notifications/tasks').map(({ params }) => ['params', params] as const);
  const polled = method === 'tasks/get' || result?.resultType === 'task' ? [['result', result] as const] : [];
  return [...polled, ...tasks]
    .filter(([, task]) => dig(task, 'status') === 'completed')
    .map(([path, task]) => [`${path}.result`, params.taskId ?? dig(task, 'taskId'), dig(task, 'result')]);
}

export const tools: RuleSet = {
  rules: [
    ...rules,
    ...defineRules(
      { era: 'both' },
      {
        'schema.judgeable': should(
          'basic/index#composition-keyword-resource-use',
          'Schemas can be judged: a known dialect, no external $ref, and within the time budget.',
          'Inline the reference or simplify the schema; it was not checked.',
          { severity: 'info' },
        ),
      },
    ),
  ],
  exchange(view, check, traffic) {
    const result = completeResult(view);
    if (result && view.method === 'tools/call' && (view.modern || result.task === undefined))
      checkStructured(result, 'result', view, view, check, traffic);
    for (const [path, taskId, final] of finalResults(view)) {
      const call = traffic.all.find(
        ({ method, result }) => method === 'tools/call' && (result?.taskId ?? dig(result, 'task', 'taskId')) === taskId,
      );
      if (taskId !== undefined && isObject(final)) checkStructured(final, path, call, view, check, traffic);
    }
  },
  traffic(traffic, reporter) {
    checkDescriptors(traffic, reporter);
    for (const [name, seen] of traffic.observations('rateLimit')) {
      reporter.on(name)(
        'tools.rate-limited',
        dig(seen, 'refused') === true,
        `${dig(seen, 'calls')} calls in a row were all served`,
      );
    }
    for (const [name, fetched] of traffic.observations('refFetched')) {
      reporter.on(name)('schema.no-network-ref', fetched === false, 'the server fetched a $ref from the network');
    }
  },
};
