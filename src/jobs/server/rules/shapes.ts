import type { Check, RuleSet } from '../../../judge/define.ts';
import { dig, entriesOf, isObject, type Json } from '../../../model/json.ts';
import { type Shape, walkShape } from '../../../protocol/shape.ts';
import { inputRequiredResult } from '../../../protocol/shapes/input.ts';
import { notificationParams } from '../../../protocol/shapes/notifications.ts';
import { completeResults, plainResult } from '../../../protocol/shapes/results.ts';
import {
  builtInTaskHandle,
  builtInTaskResults,
  createTaskResult,
  getTaskResult,
} from '../../../protocol/shapes/tasks.ts';
import { notificationsOf, type View } from '../../../protocol/view.ts';

export function resultShape({
  method = '',
  result,
  params,
  modern,
}: Pick<View, 'method' | 'result' | 'params' | 'modern'>): Shape {
  const type = result?.resultType;
  if (modern && method === 'tasks/get') return getTaskResult;
  if (modern && type === 'task') return createTaskResult;
  if (modern && type === 'input_required') return inputRequiredResult;
  // With the legacy era's built-in tasks, a call that asks for a task is answered with the task's handle.
  if (!modern && params.task !== undefined && isObject(result?.task)) return builtInTaskHandle;
  if (typeof type === 'string' && type !== 'complete') return plainResult;
  return completeResults.get(method) ?? (modern ? undefined : builtInTaskResults.get(method)) ?? plainResult;
}

/** The listed item that a path such as `result.tools[3].name` lies in, or else what the request named. */
function subjectAt(path: string, view: View): string | undefined {
  const [, member = '', index] = /^result\.(tools|prompts|resources|resourceTemplates)\[(\d+)\]/.exec(path) ?? [];
  const name = dig(view.result, member, Number(index), 'name') ?? view.params.name ?? view.params.uri;
  return typeof name === 'string' ? name : undefined;
}

/** Reports each departure from a shape under the rule that its place belongs to. */
export function checkShape(shape: Shape, value: Json | undefined, root: string, view: View, check: Check): void {
  const { departures, reached } = walkShape(shape, value, view.revision, [root]);
  for (const rule of reached) check(rule, true, '');
  for (const { rule, path, expected, actual, tolerated, inText } of departures) {
    // A malformed URI or Base64 text may be only an echo of an argument that we made up.
    const isEcho =
      inText && entriesOf(view.params.arguments).some(([, given]) => [given].flat().includes(actual as string));
    const fault = actual === undefined ? 'a required member is missing' : 'a member has the wrong type or form';
    const message = isEcho ? 'an argument is passed on unchecked, where its form is not allowed' : fault;
    check(rule, false, () => ({
      message,
      path,
      expected,
      actual,
      subject: subjectAt(path, view),
      severity: tolerated || isEcho ? 'warning' : undefined,
    }));
  }
}

/** The logic of every shape rule. Each is stated in the file of its area. */
export const shapes: RuleSet = {
  rules: [],
  exchange(view, check) {
    if (view.result && view.sent === 'request') checkShape(resultShape(view), view.result, 'result', view, check);
    for (const { method, params } of notificationsOf(view)) {
      if (typeof method === 'string') checkShape(notificationParams(method), params, 'params', view, check);
    }
  },
};
