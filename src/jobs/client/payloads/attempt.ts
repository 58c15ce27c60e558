import { abridge } from '../../../corpus/abridge.ts';
import { ORDINARY } from '../../../corpus/framing.ts';
import { isLegalIn, type Payload } from '../../../corpus/index.ts';
import { responseText, writeReply } from '../../../corpus/reply.ts';
import type { Era } from '../../../model/case.ts';
import { dig } from '../../../model/json.ts';
import { MODERN_REVISION } from '../../../protocol/constants.ts';
import { readTrip } from '../../../protocol/view.ts';
import { ALLOWLISTED_PATH, type Call, TURNED_AWAY } from '../observed.ts';
import { callText, type Probe, type ProbeOptions, type ProbeRun, runProbe } from '../probe.ts';
import { Script } from '../scripted/script.ts';
import { openServer, type Played, perform } from '../scripted/server.ts';

/** Its argument names a payload. It returns that one, or makes it the tool list from then on. */
const FETCH = 'fetch_payload';
const FETCH_TOOL = `{"name":"${FETCH}","inputSchema":{"type":"object"}}`;
const ACKNOWLEDGMENT = { part: 'arguments', json: () => '' } as const;

/** One payload in one process. */
export interface Passage {
  payload: Payload;
  exchanges: Played[];
  /** What the probe printed for it. */
  line?: string;
  /** The revision that the client chose does not allow it. */
  illegal?: boolean;
}

export interface Attempt {
  run: ProbeRun;
  /** The exchanges that carried no payload and chose none. */
  others: Played[];
  passages: Passage[];
}

const toolFor = ({ part, entry }: Payload): string =>
  part === 'arguments' ? `take_${entry.replaceAll('-', '_')}` : FETCH;

function callsFor(payload: Payload): string[] {
  const name = toolFor(payload);
  if (payload.part === 'arguments')
    return [`{"method":"tools/call","params":{"name":"${name}","arguments":${payload.json()}}}`];
  const fetch = callText({ method: 'tools/call', params: { name, arguments: { payload: payload.name } } });
  return payload.part === 'result' ? [fetch] : [fetch, callText({ method: 'tools/list' })];
}

/** A client may refuse to call a tool that the latest list lacks. */
const withFetchTool = ({ part, json }: Payload): Pick<Payload, 'part' | 'json'> => ({
  part,
  json: () => (part === 'tools' ? `${json().slice(0, -1)},${FETCH_TOOL}]` : json()),
});

/** Plays payloads to one process of a probe. The lists must come last, since they replace the tools. */
export async function attempt(probe: Probe, era: Era, payloads: Payload[], options: ProbeOptions): Promise<Attempt> {
  const passages = payloads.map((payload): Passage => ({ payload, exchanges: [] }));
  const byKey = new Map(
    passages.map((passage) => {
      const { payload } = passage;
      return [payload.part === 'arguments' ? toolFor(payload) : payload.name, passage];
    }),
  );
  const endpoint = era === 'legacy' ? ALLOWLISTED_PATH : '/mcp';
  const tools = payloads.map((payload): Call => ({ method: 'tools/call', params: { name: toolFor(payload) } }));
  const script = new Script({ name: 'payloads', era, endpoint, calls: tools, steps: [] });
  const calls = payloads.map(callsFor);
  const others: Played[] = [];
  // A list that is played alone is there from the start, for a client that lists once as it connects.
  let listed = payloads.length === 1 && payloads[0]?.part === 'tools' ? passages[0] : undefined;

  const server = await openServer({
    endpoint,
    requests: 3 * payloads.length,
    // An encoder may write six bytes for one.
    bytes: 3 * Math.max(...calls.flat().map(({ length }) => length)),
    async answer(arrival, origin) {
      const { trip, connection, response } = arrival;
      trip.request.body = abridge(trip.request.body);
      const cue = script.cue(trip.request, origin);
      const { id, method, params } = readTrip(trip);
      const key = params.name === FETCH ? dig(params, 'arguments', 'payload') : params.name;
      const passage = method === 'tools/list' ? listed : byKey.get(String(key));
      if (!passage || cue.link || cue.label === TURNED_AWAY) return perform(cue, arrival, others);

      const { payload } = passage;
      passage.illegal = !isLegalIn(payload, cue.revision ?? MODERN_REVISION);
      if (passage.illegal || (payload.part === 'tools' && method !== 'tools/list')) {
        listed = passage.illegal ? undefined : passage;
        return writeReply(response, trip, ORDINARY.json, responseText(ACKNOWLEDGMENT, id, era));
      }
      const played: Played = {
        ...trip,
        era,
        revision: cue.revision,
        label: payload.name,
        transport: 'http',
        connection,
      };
      passage.exchanges.push(played);
      return writeReply(response, played, payload.framing, responseText(withFetchTool(payload), id, era));
    },
  });
  const run = await runProbe(probe, { calls: calls.flat() }, server, { ...options, shorten: abridge }).finally(
    server.close,
  );
  let read = 0;
  for (const [index, passage] of passages.entries()) {
    read += calls[index]?.length ?? 0;
    passage.line = run.lines[read - 1];
  }
  return { run, others, passages };
}
