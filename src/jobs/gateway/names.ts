// The names by which rules find what the cases recorded.

/** Holds every request that a backend received. */
export const TRAFFIC_CASE = 'gateway-backend-traffic';

export const Case = {
  catalogue: 'gateway-catalogue',
  routing: 'gateway-routing',
  ambiguous: 'gateway-ambiguous-name',
  order: 'gateway-list-order',
  mismatch: 'gateway-header-mismatch',
  fresh: 'gateway-fresh-request',
  advertised: 'gateway-advertised',
  invalid: 'gateway-invalid-result',
  outage: 'gateway-backend-outage',
  broken: 'gateway-broken-reply',
  hidden: 'gateway-hidden-items',
  session: 'gateway-session-id',
  limit: 'gateway-rate-limit',
  change: 'gateway-descriptor-change',
  stream: 'gateway-streams',
  cancel: 'gateway-cancellation',
  subscription: 'gateway-subscription',
  round: 'gateway-input-round',
  retry: 'gateway-retry-by-outsider',
  task: 'gateway-tasks',
  foreignTask: 'gateway-task-other-caller',
} as const;

export const Label = {
  twin: 'a call that is allowed',
  fault: 'a call that must be stopped',
  control: 'a call by the outsider',
  retry: 'a retry by the outsider',
  borrowed: "a call with another caller's session id",
  inSession: 'a modern call with a session id',
  before: 'before',
  after: 'after',
  sameConnection: 'on the same connection',
  newConnection: 'on a new connection',
  badShape: 'a result whose content is no list',
  badOutput: 'a result that breaks its outputSchema',
  oneDown: 'while one backend is down',
  finishing: 'a task to finish',
  cancelling: 'a task to cancel',
} as const;

/** The `clientInfo` that no backend should get to see. */
export const OUTER_CLIENT = 'mcp-conform-outer-client';
