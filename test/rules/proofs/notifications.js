import { LOG_LEVELS, MetaKey } from '../../../src/protocol/constants.ts';
import { guarded, TOKEN } from '../credentials.js';
import {
  ACK,
  always,
  capabilities,
  drops,
  EMPTY,
  notice,
  notification,
  onSubscription,
  request,
  result,
  streams,
} from '../mutations.js';
import { error, LEGACY, STDIO, warning } from '../proof.js';

const CALLS = 'golden-call-tools';
const PROGRESS = 'notifications/progress';
const LOG = 'notifications/message';
const LISTEN = 'subscriptions/listen';
const ENDED = 'golden-listen-ended-by-server';
const CHANGES = { facts: { tools: { announce_change: { changes: ['tools'] } } } };
const ENDS = { facts: { tools: { close_subscriptions: { endsSubscriptions: true } } } };

const logsAt = (levelOf) =>
  request(always, ({ meta }) => Object.assign(meta, { [MetaKey.logLevel]: levelOf(meta[MetaKey.logLevel]) }));
const lateProgress = streams(
  ({ tool, meta }) => tool === 'count_up' && meta.progressToken,
  (message, { meta }) => [message, notice(PROGRESS, { progressToken: meta.progressToken, progress: 99 })],
);
const toolsChanged = (tags) => onSubscription('notifications/tools/list_changed', tags);
const endsSilently = { emit: (message, { method }) => (method === LISTEN && message.result ? [] : undefined) };
const updatesAtOnce = (params) => onSubscription('notifications/resources/updated', params);
const closesAtOnce = (tagOf) =>
  request(LISTEN, (call) => {
    const acknowledgment = notice(ACK, { _meta: { [MetaKey.subscriptionId]: call.id }, notifications: {} });
    call.answer([
      acknowledgment,
      { result: { ...EMPTY, _meta: { ...EMPTY._meta, [MetaKey.subscriptionId]: tagOf(call) } } },
    ]);
  });

export default {
  'progress.shape': error(CALLS, notification(PROGRESS, { total: '3' })),
  'progress.known-token': [
    error(CALLS, notification(PROGRESS, { progressToken: 'made-up' })),
    error(
      CALLS,
      request('count_up', ({ meta, id }) => Object.assign(meta, { progressToken: meta.progressToken ?? `own-${id}` })),
    ),
    error(
      [CALLS, 'golden-listen'],
      notification(PROGRESS, (params) => Object.assign(params, { progressToken: String(params.progressToken) })),
    ),
  ],
  'progress.increasing': error(
    CALLS,
    notification(PROGRESS, (params) => Object.assign(params, { progress: Math.min(params.progress, 2) })),
  ),
  'progress.stops': [error(CALLS, lateProgress), error(CALLS, lateProgress, STDIO)],

  'log.capability-declared': [
    error(CALLS, capabilities({ logging: undefined })),
    error(
      'golden-legacy-capabilities',
      {
        ...capabilities({ logging: undefined }),
        ...streams('add', (message) => [notice(LOG, { level: 'info', data: 1 }), message]),
      },
      LEGACY,
    ),
  ],
  'log.opt-in': [
    error(
      CALLS,
      logsAt((level = 'info') => level),
    ),
    error(
      CALLS,
      logsAt((level = 'info') => level),
      STDIO,
    ),
  ],
  'log.own-stream': error('golden-listen', onSubscription(LOG, { level: 'info', data: 'Listening' })),
  'log.threshold': warning(
    CALLS,
    logsAt((level) => (LOG_LEVELS.includes(level) ? 'debug' : level)),
  ),
  'log.shape': [
    error(CALLS, notification(LOG, { level: 'warn' })),
    error(CALLS, notification(LOG, { data: undefined })),
  ],
  'log.invalid-level': warning(
    'negative-invalid-log-level',
    logsAt((level) => (LOG_LEVELS.includes(level) ? level : undefined)),
  ),
  'log.no-secrets': error(CALLS, notification(LOG, { data: { caller: TOKEN.admin } }), guarded()),

  'subscribe.listen-served': warning(
    'golden-listen-one-kind',
    request(LISTEN, (call) => {
      call.message.method = 'unknown';
      call.headers['mcp-method'] = 'unknown';
    }),
  ),
  'subscribe.ack-first': [
    error('golden-listen-one-kind', { emit: (message) => toolsChanged().emit(message)?.reverse() }),
    error('golden-listen-one-kind', drops(ACK), { timeout: 3000 }),
  ],
  'subscribe.ack-shape': error('golden-listen-one-kind', notification(ACK, { notifications: undefined })),
  'subscribe.ack-subset': warning(
    'golden-listen-one-kind',
    notification(ACK, ({ notifications }) => Object.assign(notifications, { resourcesListChanged: true })),
  ),
  'subscribe.id-tagged': [
    error('golden-listen-one-kind', notification(ACK, { _meta: undefined })),
    error('golden-listen-one-kind', notification(ACK, { _meta: undefined }), STDIO),
    error(
      'golden-listen-to-nothing',
      notification(ACK, ({ _meta }, { id }) => Object.assign(_meta, { [MetaKey.subscriptionId]: String(id) })),
    ),
    error('golden-listen-to-changes', notification('notifications/tools/list_changed', { _meta: undefined }), CHANGES),
  ],
  'subscribe.only-requested': [
    error('golden-listen-one-kind', onSubscription('notifications/resources/list_changed')),
    error('golden-listen-to-nothing', toolsChanged(), STDIO),
    warning('golden-listen-one-kind', {
      ...notification(ACK, { notifications: {} }),
      emit: (message, { params }) =>
        params.notifications?.toolsListChanged ? toolsChanged().emit(message) : undefined,
    }),
  ],
  'subscribe.known-kinds': error('golden-listen-one-kind', onSubscription('notifications/vendor/news')),
  'subscribe.no-request-scoped': error(
    'golden-listen-one-kind',
    onSubscription(PROGRESS, { progressToken: 1, progress: 1 }),
  ),
  'subscribe.updated-shape': error('golden-listen', updatesAtOnce({}), {
    lawful: updatesAtOnce({ uri: 'reference://readme' }),
  }),
  'subscribe.graceful-close': warning(ENDED, endsSilently, ENDS),
  'subscribe.close-shape': [
    error(
      ENDED,
      result(LISTEN, ({ _meta }) => delete _meta[MetaKey.subscriptionId]),
      ENDS,
    ),
    error(
      'golden-listen-one-kind',
      closesAtOnce(() => 'another'),
      { lawful: closesAtOnce(({ id }) => id) },
    ),
  ],
  'subscribe.close-cancelled': warning(ENDED, endsSilently, { ...ENDS, ...STDIO }),
};
