// The page that says, for each revision, which of the rules for servers are judged, and why the others are not.

import { globMatches } from '../src/cases/selection.ts';
import { serverRules } from '../src/jobs/server/rules/index.ts';
import { holdsIn } from '../src/judge/define.ts';
import { has, isAtLeast, OLDEST_TESTED, REVISIONS } from '../src/protocol/revisions.ts';
import { table } from './markdown.js';

/** Why a rule of the modern era is not judged in the legacy era. The first row that names it counts. */
const MODERN_ONLY = [
  ['cache.*', 'There are no cache hints.'],
  [
    'header.* policy.annotation-* policy.base64-utf8 policy.duplicate-header policy.unexpected-param policy.unsafe-integer policy.validation-order',
    'Nothing is mirrored into headers. `legacy.version-header-*` judge the version header.',
  ],
  [
    'discover.* version.* result.server-info* capability.extension-*',
    '`initialize` takes the place of discovery, and `legacy.initialize-shape` and `legacy.version-*` judge it. There are no extensions.',
  ],
  [
    'meta.* policy.meta-types stateless.* *.list-connection-independent',
    'A session holds the version and the capabilities, so what is served may depend on it. Trace context has no keys of its own.',
  ],
  [
    'mrtr.* rpc.no-server-requests result.type-* capability.missing-*',
    'A server sends requests of its own. `legacy.negotiated-only` and `legacy.server-request-id` judge them, and `elicit.*` and `sampling.*` their contents.',
  ],
  [
    'elicit.*',
    'We decline what a legacy server elicits, since it may come from any call. How it takes other answers is not seen.',
  ],
  [
    'subscribe.* log.opt-in log.own-stream',
    'There is no `subscriptions/listen`, and logs need no request. `capability.served`, `legacy.change-advertised`, `legacy.update-subscribed` and `log.threshold` judge what there is instead.',
  ],
  ['tasks.* policy.task*', 'The Tasks extension does not exist. `legacy.task-*` judge the tasks of 2025-11-25.'],
  [
    'cancel.*',
    'Cancelling has other rules: `cancel.no-response`, `legacy.disconnect-not-cancel` and `legacy.cancels-own`.',
  ],
  [
    'http.origin-refused http.get-405 http.delete-405 http.session-* http.last-event-* http.json-single-object sse.ends-* sse.notifications-*',
    'The transport has sessions, GET streams and resumption, which `legacy.*` judge.',
  ],
  ['resources.not-found-*', 'The code is another, and only recommended: `legacy.resource-not-found`.'],
  [
    'error.* http.unknown-method capability.undeclared-method policy.error-status policy.notification-202 policy.content-type',
    'These revisions do not fix this code or status.',
  ],
  [
    'auth.no-offline-access auth.scope-hierarchy schema.no-network-ref sse.no-buffering-header tools.list-order',
    'These revisions have no such clause.',
  ],
];

/** What the legacy revisions ask of a server, and no rule judges. */
const UNJUDGED = [
  ['all', 'Logs and progress are rate-limited; pings are not excessive', 'No rate is stated.'],
  ['all', 'A stream that is resumed replays what was missed', 'Replaying is optional. What is replayed is judged.'],
  ['all', 'A subscriber hears when its resource changes', 'We cannot know that it changed.'],
  [
    'all',
    'Logs on the GET stream respect the level',
    'They cannot be told from logs that were sent before the level was set.',
  ],
  ['all', 'The server gives up on its own requests after a timeout', 'No time is stated, and we answer each request.'],
  [
    'since 2025-06-18',
    'An elicitation is tied to its user, and its state is protected',
    'It happens inside the server, or in a browser.',
  ],
  ['2025-11-25', 'The end of a URL elicitation is announced only to its client', 'We open no URL.'],
  [
    '2025-11-25',
    'A task begins as `working`, and `tasks/result` returns exactly what the call would have',
    'A task may end before it is first seen, and two calls may differ.',
  ],
  [
    '2025-11-25',
    "A task is closed to other callers; its requests for input name it; the server's own requests as tasks",
    'Not tested yet: tasks are followed in one session, which declares no capabilities.',
  ],
];

const TESTED = REVISIONS.filter((revision) => isAtLeast(revision, OLDEST_TESTED));
const holds = (rule, revision) => holdsIn(rule, has(revision, 'stateless') ? 'modern' : 'legacy', revision);
const names = (rules) => rules.map(({ id }) => `\`${id}\``).join(', ');

function whyModernOnly({ id }) {
  const row = MODERN_ONLY.find(([patterns]) => patterns.split(' ').some((pattern) => globMatches(pattern, id)));
  if (!row) throw new Error(`scripts/coverage.js does not say why ${id} is not judged in the legacy era`);
  return row[1];
}

function whyNotEverywhere(rule) {
  if (rule.era === 'modern') return whyModernOnly(rule);
  if (rule.since) return `It came with ${rule.since}${rule.era === 'legacy' ? ', and ended with the legacy era' : ''}.`;
  return rule.until
    ? `It ended with ${rule.until}.`
    : 'It is about sessions, streams or messages that the modern era dropped.';
}

export function coveragePage() {
  const rules = serverRules
    .flatMap((set) => set.rules)
    .filter(({ id }) => !id.startsWith('case.'))
    .sort((one, other) => (one.id < other.id ? -1 : 1));
  const counts = (some) => TESTED.map((revision) => some.filter((rule) => holds(rule, revision)).length);
  const areaOf = ({ id }) => id.split('.')[0];
  const areas = [...new Set(rules.map(areaOf))].map((area) => [
    `[${area}](rules.md#${area})`,
    ...counts(rules.filter((rule) => areaOf(rule) === area)),
  ]);
  const gaps = new Map();
  for (const rule of rules) {
    const missing = TESTED.filter((revision) => !holds(rule, revision));
    const key = missing.length > 0 && `${missing.join(', ')}\n${whyNotEverywhere(rule)}`;
    if (key) gaps.set(key, [...(gaps.get(key) ?? []), rule]);
  }
  return `${[
    '# Coverage by revision',
    '<!-- Made by "npm run generate". Edit the rules or scripts/coverage.js, not this page. -->',
    'A server is judged by the text and the schema of the revision that it agreed to. A legacy run offers the newest; of each older one that the server also agrees to, it checks that a list is served, and under 2025-03-26 a batch.',
    '## Rules that are judged',
    'The number of rules for servers that hold in each revision. One run uses fewer: those of its transport and profile, for the features that the server has.',
    table(['Area', ...TESTED], [...areas, ['all', ...counts(rules)]]),
    '## Rules that a revision lacks',
    table(
      ['Not judged in', 'Why', 'Rules'],
      [...gaps].sort().map(([key, some]) => [...key.split('\n'), names(some)]),
    ),
    '## Legacy requirements without a rule',
    table(['Revisions', 'Requirement', 'Why it is not judged'], UNJUDGED),
  ].join('\n\n')}\n`;
}
