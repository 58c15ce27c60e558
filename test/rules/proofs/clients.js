import { failure } from '../mutations.js';
import { error, LEGACY, warning } from '../proof.js';

const SECOND = 'golden-legacy-second-client';

const refusesSecond = (status) => () => {
  let sessions = 0;
  return { before: (call) => call.method === 'initialize' && ++sessions > 1 && call.answer([], status) };
};

/** Holds only the newest session, and answers the others with this status. */
const keepsNewest = (status) => () => {
  let newest;
  return {
    head({ reply }) {
      newest = reply.headers['mcp-session-id'] ?? newest;
    },
    before: (call) => ![undefined, newest].includes(call.headers['mcp-session-id']) && call.answer([], status),
  };
};

/** Takes a request for a duplicate if any client has just used its id. */
function refusesDuplicates() {
  const seen = new Set();
  return {
    before(call) {
      if (call.tool && seen.size === seen.add(call.id).size) call.answer(failure(-32600));
    },
  };
}

export default {
  'legacy.second-client': [
    error(SECOND, refusesSecond(500), LEGACY),
    warning(SECOND, refusesSecond(409), LEGACY),
    error(SECOND, keepsNewest(400), LEGACY),
    warning(SECOND, keepsNewest(404), LEGACY),
  ],
  'rpc.own-reply': error('golden-same-id', refusesDuplicates),
};
