import { LOG_LEVELS } from '../constants.ts';
import {
  all,
  anything,
  array,
  boolean,
  identifier,
  ifObject,
  number,
  object,
  oneOf,
  optional,
  type Shape,
  string,
  under,
} from '../shape.ts';
import { messageMeta, uri } from './common.ts';
import { builtInTask, taskNotification } from './tasks.ts';

const filter = object(
  {},
  {
    toolsListChanged: boolean,
    promptsListChanged: boolean,
    resourcesListChanged: boolean,
    resourceSubscriptions: array(string),
  },
);

const paramsByMethod = new Map<unknown, Shape>(
  Object.entries({
    'notifications/progress': under(
      'progress.shape',
      object({ progressToken: identifier, progress: number }, { total: number, message: string }),
    ),
    'notifications/message': under(
      'log.shape',
      object({ level: oneOf(...LOG_LEVELS), data: anything }, { logger: string }),
    ),
    'notifications/subscriptions/acknowledged': under('subscribe.ack-shape', object({ notifications: filter })),
    'notifications/resources/updated': under('subscribe.updated-shape', object({ uri })),
    'notifications/tasks': taskNotification,
    'notifications/tasks/status': builtInTask,
  }),
);

const anyParams = under('rpc.notification-no-id', optional(object({})));
const paramsMeta = under('rpc.notification-no-id', ifObject(object({}, { _meta: messageMeta })));

/** The shape of a server notification's `params`. */
export function notificationParams(method: unknown): Shape {
  return all(paramsByMethod.get(method) ?? anyParams, paramsMeta);
}
