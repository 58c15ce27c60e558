import type { Evidence } from '../model/evidence.ts';
import { type Json, mapScalars } from '../model/json.ts';
import type { Exchange } from '../model/recording.ts';
import { type View, viewOf } from '../protocol/view.ts';

const HANDSHAKE = /"method":\s*"(initialize|notifications\/initialized)"/;
/** A longer script is no help to a reader. */
const MOST_REQUESTS = 12;

const subjectOf = ({ params }: View): Json | undefined => params.name ?? params.uri;

/** Whether a request repeats a value that one of the earlier replies made up, such as the id of a task. */
function followsReply({ params }: View, earlier: View[]): boolean {
  const { _meta, name: _, cursor: __, ...given } = params;
  let follows = false;
  mapScalars(given, (value) => {
    if (typeof value !== 'string' || value.length < 2) return value;
    const written = JSON.stringify(value).slice(1, -1);
    const first = earlier.find(({ exchange, frames }) =>
      [exchange.request.body, ...frames.map(({ text }) => text)].some((text) => text.includes(written)),
    );
    follows ||= first?.method === 'tools/call' && !first.exchange.request.body.includes(written);
    return value;
  });
  return follows || given.requestState !== undefined;
}

/**
 * The requests that lead to an exchange, ending with its own: the handshake, its well-formed twin and the earlier
 * steps of its case. Undefined if sending them again as they were would not do, or they are too many.
 */
export function requestsLeadingTo(last: Exchange, { exchanges, cases, job }: Evidence): Exchange[] | undefined {
  const isStdio = last.transport === 'stdio';
  const before = exchanges
    .slice(0, last.id)
    .filter(
      ({ link, retried, connection }) => link === last.link && !retried && (!isStdio || connection === last.connection),
    );
  const opens = ({ request, session }: Exchange): boolean =>
    last.era === 'legacy' &&
    (isStdio || (session !== undefined && session === last.session)) &&
    HANDSHAKE.test(request.body);
  const view = viewOf(last);
  // Our own cases repeat over the tools, and one tool's call does not lead to another's.
  const isSequence = job === 'fuzz' || cases.some(({ name, own }) => own && name === last.case);
  const isStep = (exchange: Exchange): boolean =>
    exchange.case === last.case &&
    exchange.session === last.session &&
    exchange.purpose !== 'control' &&
    (isSequence || [undefined, subjectOf(view)].includes(subjectOf(viewOf(exchange))) || subjectOf(view) === undefined);
  const chain = [...before.filter((one) => opens(one) || one.id === last.twin || isStep(one)), last];
  if (chain.length > MOST_REQUESTS) return undefined;
  const views = chain.map((exchange) => viewOf(exchange));
  return views.some((one, index) => followsReply(one, views.slice(0, index))) ? undefined : chain;
}
