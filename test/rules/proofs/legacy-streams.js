import { agreesTo, answers, both, head, notice, precedes, request, streams } from '../mutations.js';
import { error, info, LEGACY, WITNESSED, warning } from '../proof.js';

const CALLS = 'golden-call-tools';
const GET_STREAM = 'golden-legacy-get-stream';

const isResumption = ({ headers }) => headers['last-event-id'];
const isProgress = ({ method }) => method === 'notifications/progress';
const replay = (call, messages) => {
  call.reply.stream = true;
  call.answer(messages);
};

/** Closes the stream of `count_up` before its response, which comes on the resumed stream. */
function closesEarly(fields, ...others) {
  return () => {
    const held = new Map();
    return both(
      streams('count_up', (message, { id, reply }) => {
        held.set(`resume-${id}`, message);
        reply.frame = () => `id: resume-${id}\n${fields}data:\n\n`;
        return [''];
      }),
      request(
        (call) => held.has(isResumption(call)),
        (call) => replay(call, held.get(isResumption(call))),
      ),
      ...others,
    );
  };
}

/** Copies some messages of a call to the GET streams of its session; with `moves`, they go nowhere else. */
function toGetStreams(test, { copies = 1, moves = false } = {}) {
  return () => {
    const opened = [];
    return {
      before: (call) => call.httpMethod === 'GET' && !isResumption(call) && opened.push(call),
      emit(message, call) {
        const own = opened.filter(({ headers }) => headers['mcp-session-id'] === call.headers['mcp-session-id']);
        if (!call.tool || !test(message) || own.length === 0) return undefined;
        for (const stream of own.slice(0, copies)) stream.push(message);
        return moves ? [] : undefined;
      },
    };
  };
}

function replaysEverything() {
  const sent = [];
  return {
    edit: (message, { headers }) => message.result && sent.push([headers['mcp-session-id'], message]),
    ...request(isResumption, (call) =>
      replay(
        call,
        sent.flatMap(([session, message]) => (session === call.headers['mcp-session-id'] ? message : [])),
      ),
    ),
  };
}

const idsWithoutPriming = {
  priming: () => '',
  ...request('tools/call', ({ reply }) =>
    Object.assign(reply, { frame: (text) => `id: ${crypto.randomUUID()}\ndata: ${text}\n\n` }),
  ),
};

/** Stops a call when its client goes away. */
function cancelsOnDisconnect() {
  const calls = new Map();
  const wrap = (core) => (message, context) => {
    const gone = new AbortController();
    calls.get(message.id)?.closed.then((finished) => finished || gone.abort());
    return core(message, { ...context, signal: gone.signal });
  };
  return { options: { wrap }, before: (call) => calls.set(call.id, call) };
}

export default {
  'legacy.sse-response-arrives': warning(CALLS, closesEarly('retry: 1\n', answers(isResumption, [], 405)), LEGACY),
  'legacy.sse-no-early-close': warning(CALLS, closesEarly('', agreesTo('2025-06-18')), {
    ...LEGACY,
    lawful: agreesTo('2025-06-18'),
  }),
  'legacy.sse-ends-after-response': warning(CALLS, head('count_up', { end: 'hold' }), LEGACY),
  'legacy.sse-related': warning(
    [CALLS, 'golden-list-prompts'],
    precedes('prompts/list', notice('notifications/tools/list_changed')),
    LEGACY,
  ),
  'legacy.sse-priming': [warning(CALLS, idsWithoutPriming, LEGACY), info(CALLS, { priming: () => '' }, LEGACY)],
  'legacy.sse-retry': warning(CALLS, closesEarly(''), { ...LEGACY, lawful: closesEarly('retry: 1\n') }),
  'legacy.disconnect-not-cancel': warning('golden-cancel-by-disconnect', cancelsOnDisconnect, {
    ...LEGACY,
    facts: WITNESSED,
  }),
  'legacy.get-stream-or-405': error(
    GET_STREAM,
    answers(({ httpMethod }) => httpMethod === 'GET', [], 404),
    LEGACY,
  ),
  'legacy.get-no-responses': error(
    GET_STREAM,
    toGetStreams(({ result }) => result),
    LEGACY,
  ),
  'legacy.get-unrelated': warning(GET_STREAM, toGetStreams(isProgress, { moves: true }), LEGACY),
  'legacy.no-broadcast': error(GET_STREAM, toGetStreams(isProgress, { copies: 2, moves: true }), LEGACY),
  'legacy.event-id-unique': error(GET_STREAM, { priming: () => 'id: 1\ndata:\n\n' }, LEGACY),
  'legacy.replay-same-stream': error('golden-legacy-resume', replaysEverything, LEGACY),
};
