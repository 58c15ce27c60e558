import { type Operation, requestOf } from '../../../arguments/operation.ts';
import type { Attempt } from '../../../arguments/seeker.ts';
import { groupBy } from '../../../model/collections.ts';
import type { NotCalled } from '../../../model/evidence.ts';
import type { JsonObject } from '../../../model/json.ts';
import type { View } from '../../../protocol/view.ts';
import { isLight, isQuick, type Served } from '../../../replay/discovered.ts';
import { givenArguments, whyNotCalled } from '../../../replay/requests.ts';
import type { Sender } from '../../../replay/sender.ts';
import { NOT_CALLED } from '../rules/coverage.ts';

export const isCheap = (view: View): boolean => isQuick(view) && isLight(view);

/** For a job that needs good arguments but does not test with them yet: no rule judges these calls. */
export async function findArguments(sender: Sender, operations: Operation[]): Promise<Served[]> {
  const { run } = sender;
  const answered: Served[] = [];
  for (const page of run.discovered.listings.get('resources/list')?.pages ?? []) run.arguments.learnFrom(page);
  const send = async (attempts: Attempt[]): Promise<View[]> => {
    const views: View[] = [];
    for (const { operation, values } of attempts) {
      const request = requestOf(operation, values);
      const view = await sender.send({ request, label: operation.name, purpose: 'probe', once: true });
      views.push(view);
      answered.push({ request, view });
      // What to make of a server that does not answer is for the job to say.
      if (!view.reply) break;
    }
    return views;
  };
  await run.seeker.seek(operations, { given: (operation) => givenArguments(run, operation), isCheap, send });
  return answered;
}

/** Notes for the judge why each tool would go uncalled. It believes that only of a tool that no exchange calls. */
export function noteObstacles(sender: Sender, callable: Operation[], otherwise: NotCalled = 'sampled'): void {
  const { run } = sender;
  const chosen = new Map(callable.map((operation) => [operation.name, operation]));
  const obstacleTo = (tool: JsonObject): NotCalled | undefined => {
    const operation = chosen.get(tool.name as string);
    if (!operation) return whyNotCalled(run, tool) ?? otherwise;
    return givenArguments(run, operation) || run.arguments.best(operation) ? undefined : 'no-arguments';
  };
  const groups = groupBy(run.discovered.items('tools/list'), (tool) => obstacleTo(tool) ?? '');
  groups.delete('');
  const names = [...groups].map(([obstacle, tools]) => [obstacle, tools.map(({ name }) => name)]);
  if (names.length > 0) sender.observe(NOT_CALLED, Object.fromEntries(names));
}
