import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { RpcError } from '../../front/errors.ts';
import { declares, requireFeatures } from '../capabilities.ts';
import { confirmation } from '../questions.ts';
import { DELAY, READ_ONLY, type Tool, text, toolError, WRITES } from './tool.ts';

async function writeReport({ outcome, delayMs }: JsonObject, timer: { signal: AbortSignal; ref?: boolean }) {
  if (delayMs) await sleep(Number(delayMs), undefined, timer);
  if (outcome === 'failure') throw new RpcError(ErrorCode.internal, 'The report failed, as asked');
  return outcome === 'tool_error' ? toolError('There is nothing to report on.') : text('All is well.');
}

export const backgroundTools: Tool[] = [
  {
    name: 'report',
    description: 'Writes a short report, as a task if the client supports tasks.',
    annotations: READ_ONLY,
    properties: {
      outcome: {
        type: 'string',
        description: 'How the work ends.',
        enum: ['success', 'tool_error', 'failure'],
        default: 'success',
      },
      delayMs: DELAY,
    },
    run({ args, params, caller, tasks, signal }) {
      if (!declares(params, 'tasks')) return writeReport(args, { signal });
      // A task must not keep a stdio server alive once its input has closed.
      return tasks.start(caller, (task) => writeReport(args, { signal: task.signal, ref: false }));
    },
  },
  {
    name: 'batch_job',
    description: 'Starts a task that waits until the user confirms it or it is cancelled.',
    annotations: WRITES,
    run({ params, caller, tasks }) {
      requireFeatures(params, 'tasks', 'form');
      return tasks.start(caller, async ({ ask }) =>
        (await ask('confirmed', confirmation('Run the batch?'))) ? text('The batch ran.') : toolError('Not confirmed.'),
      );
    },
  },
];
