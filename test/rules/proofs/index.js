import auth from './auth.js';
import clients from './clients.js';
import handlers from './handlers.js';
import headers from './headers.js';
import legacy from './legacy.js';
import legacyMessages from './legacy-messages.js';
import legacyStreams from './legacy-streams.js';
import legacyTasks from './legacy-tasks.js';
import lists from './lists.js';
import messages from './messages.js';
import metadata from './metadata.js';
import notifications from './notifications.js';
import offers from './offers.js';
import policy from './policy.js';
import resources from './resources.js';
import rounds from './rounds.js';
import tasks from './tasks.js';
import tools from './tools.js';
import transports from './transports.js';

const areas = {
  messages,
  metadata,
  transports,
  headers,
  notifications,
  lists,
  tools,
  handlers,
  resources,
  rounds,
  tasks,
  auth,
  legacy,
  legacyStreams,
  legacyMessages,
  legacyTasks,
  offers,
  clients,
  policy,
};

/** Each table maps a rule's id to one proof or several. */
export const proofs = Object.entries(areas).flatMap(([area, table]) =>
  Object.entries(table).flatMap(([id, entry]) =>
    [entry].flat().map((proof, index) => ({ area, id, number: index + 1, ...proof })),
  ),
);
