import { isSuccess, refusalText } from '../../arguments/results.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Recording } from '../../model/recording.ts';
import type { Flow } from '../../replay/flow.ts';
import type { RunOptions } from '../../replay/options.ts';
import { callableTools, promptsOf } from '../../replay/requests.ts';
import { replay } from '../../replay/run.ts';
import type { Sender } from '../../replay/sender.ts';
import { findArguments } from './flows/find-arguments.ts';
import { jobRules } from './rules/index.ts';
import { serverSuite } from './suite.ts';

/** The best arguments that were found for a tool or a prompt. */
export interface Derived {
  method: string;
  name: string;
  values?: JsonObject;
  /** What the server answered, unless they gave a real result. */
  refusal?: string;
}

async function derive(sender: Sender): Promise<Derived[]> {
  const { run } = sender;
  const operations = [...callableTools(run), ...promptsOf(run)];
  const answered = await findArguments(sender, operations);
  return operations.map((operation) => {
    const { method, name } = operation;
    const views = answered
      .map(({ view }) => view)
      .filter((view) => view.method === method && view.params.name === name);
    const refusal = views.some(isSuccess) ? undefined : (views[0] && refusalText(views[0])) || 'no result';
    return { method, name, values: run.arguments.best(operation), refusal };
  });
}

/** For `init`: lists what a server offers, and finds arguments for its read-only tools and its prompts. */
export async function surveyServer(options: RunOptions): Promise<{ recording: Recording; derived: Derived[] }> {
  const derived: Derived[] = [];
  const finding: Flow = {
    name: 'init-arguments',
    era: 'both',
    play: async (sender) => derived.push(...(await derive(sender))),
  };
  const isWanted = (flow: Flow): boolean =>
    flow === finding || flow.phase === 'survey' || flow.name === 'golden-complete';
  const recording = await replay(options, {
    ...(await serverSuite('run', jobRules)),
    further: [finding],
    leaveOut: (flow) => (isWanted(flow) ? undefined : 'init only learns what is offered'),
  });
  return { recording, derived };
}
