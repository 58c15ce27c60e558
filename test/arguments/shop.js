// Servers made of a few plain functions, behind the reference server's envelope.
import { judged } from '../support/judged.js';

const COMMON = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
export const text = { type: 'string' };

/** A member whose name ends in `?` is optional. A handler returns text or data, and refuses by throwing. */
const toolWith =
  (annotations) =>
  (members, handler = () => 'done', description = '') => ({ annotations, members, handler, description });
export const reads = toolWith({ readOnlyHint: true });
export const writes = toolWith(undefined);

export function refuse(message) {
  throw new Error(message);
}

/** A handler that serves exactly these arguments. */
export const only =
  (wanted, answer = 'found', refusal = 'not found') =>
  (given) =>
    Object.entries(wanted).every(([name, value]) => given[name] === value) ? answer : refuse(refusal);

function descriptor([name, { annotations, members, description }]) {
  const properties = Object.fromEntries(Object.entries(members).map(([key, schema]) => [key.replace('?', ''), schema]));
  const required = Object.keys(members).filter((key) => !key.endsWith('?'));
  return { name, description, annotations, inputSchema: { type: 'object', properties, required } };
}

async function resultOf({ handler }, values) {
  try {
    const answer = await handler(values);
    return { content: [{ type: 'text', text: typeof answer === 'string' ? answer : JSON.stringify(answer) }] };
  } catch ({ message }) {
    return { content: [{ type: 'text', text: message }], isError: true };
  }
}

/** A mutation that serves `tools`, and `results` by method. It adds each call that it runs to `ran`. */
export function shop(tools, results = {}, ran = []) {
  const answers = {
    'tools/list': () => ({ tools: Object.entries(tools).map(descriptor) }),
    'prompts/list': () => ({ prompts: [] }),
    'resources/list': () => ({ resources: [] }),
    'resources/templates/list': () => ({ resourceTemplates: [] }),
    ...results,
  };
  return {
    async before(call) {
      const { method, params, tool } = call;
      if (Object.hasOwn(tools, tool)) {
        ran.push([tool, params.arguments]);
        call.answer({ result: { resultType: 'complete', ...(await resultOf(tools[tool], params.arguments ?? {})) } });
      } else if (Object.hasOwn(answers, method)) {
        const result = answers[method](params);
        call.answer(result ? { result: { ...COMMON, ...result } } : { error: { code: -32602, message: 'not found' } });
      }
    },
  };
}

const EXERCISE = ['golden-call-*', 'golden-get-prompts', 'golden-read-resources'];

/** Runs the cases that exercise a shop. `ran` holds its calls, and `lacking` the tools that gave no real result. */
export async function exercised(tools, { results, ...choices } = {}) {
  const ran = [];
  const run = await judged(shop(tools, results, ran), { only: EXERCISE, ...choices });
  const lacking = run.derived.coverage.tools.filter(({ outcome }) => outcome !== 'succeeded').map(({ name }) => name);
  return { ...run, ran, lacking };
}
