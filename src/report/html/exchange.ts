import { dig, parseJson } from '../../model/json.ts';
import type { Exchange } from '../../model/recording.ts';
import type { Header, StreamEvent, Trip } from '../../model/wire.ts';
import { type Content, lines, type Markup, markup } from '../markup.ts';
import { shortened } from '../terminal/text.ts';
import { body, differs } from './body.ts';
import type { Message, Offence } from './offence.ts';
import { brief, exchangeLink, leftOut } from './parts.ts';

const MOST_HEADERS = 40;
const MOST_EVENTS = 12;
const MOST_TRIPS = 3;
/** These differ from hop to hop as a matter of course. */
const PER_HOP = /^(connection|content-length|date|host|keep-alive|transfer-encoding)$/i;

const milliseconds = (span: number): string => `${span.toFixed(1)} ms`;
const headerKey = ([name, value]: Header): string => `${name.toLowerCase()}:${value}`;

/** The same trip on another hop. What it lacks is marked `del` on the side that sent it, and `ins` on the side that got it. */
interface Contrast {
  other: Trip;
  tag: 'ins' | 'del';
}

function head(
  first: Content,
  headers: Header[],
  other: Header[] | undefined,
  tag: string,
  { words }: Offence,
): Content {
  const elsewhere = other && new Set(other.map(headerKey));
  const shown = headers.slice(0, MOST_HEADERS).map((header) => {
    const line = shortened(header.join(': '), 300);
    const isChanged = elsewhere?.has(headerKey(header)) === false && !PER_HOP.test(header[0]);
    const marked = isChanged ? markup`<${tag}>${line}</${tag}>` : line;
    return words?.has(header[0].toLowerCase()) ? markup`<mark>${marked}</mark>` : marked;
  });
  const names = new Set(headers.map(([name]) => name.toLowerCase()));
  const dropped = (tag === 'ins' ? (other ?? []) : [])
    .filter(([name]) => !names.has(name.toLowerCase()) && !PER_HOP.test(name))
    .slice(0, MOST_HEADERS)
    .map(([name]) => markup`<del>${brief(name)}</del> <em>absent</em>`);
  return [
    markup`<pre class="head">${lines([first, ...shown, ...dropped])}</pre>`,
    leftOut(headers.length - shown.length, 'headers are'),
  ];
}

const textsOf = ({ response }: Trip): string[] =>
  response?.events?.map(({ data }) => data).filter(Boolean) ?? [response?.body ?? ''];

function eventName({ data, event }: StreamEvent): string {
  const message = parseJson(data);
  const kind = dig(message, 'method') ?? ['result', 'error'].find((key) => dig(message, key) !== undefined);
  return shortened(typeof kind === 'string' ? kind : (event ?? (data ? 'data' : 'no data')), 80);
}

function timeline(trip: Trip, events: StreamEvent[], offence: Offence, contrast?: Contrast): Markup {
  const duration = Math.max(trip.endedAt - trip.sentAt, 0.1);
  const theirs = contrast && textsOf(contrast.other);
  const others = new Map(
    events.filter(({ data }) => data).map((event, index) => [event, theirs && (theirs[index] ?? '')]),
  );
  const changed = new Set(
    events.filter((event) => differs(event.data, others.get(event) ?? event.data)).slice(0, MOST_EVENTS),
  );
  const shown = events.filter(
    (event, index) =>
      index < MOST_EVENTS - 1 || index === events.length - 1 || pathIn(event, offence) || changed.has(event),
  );
  const items = shown.map((event) => {
    const path = pathIn(event, offence);
    const elapsed = event.at - trip.sentAt;
    const x = `${Math.min(100, Math.max(0, (elapsed / duration) * 100)).toFixed(1)}%`;
    const id = event.id !== undefined && markup` <span class="muted">id ${shortened(event.id, 80)}</span>`;
    return markup`<li><details${(path || changed.has(event) || events.length === 1) && markup` open`}><summary><span class="when">+${milliseconds(elapsed)}</span><svg aria-hidden="true"><line x2="100%" y1="6" y2="6"/><circle cx="${x}" cy="6" r="4"/></svg><span>${eventName(event)}${id}</span></summary>${body(event.data, { path, other: others.get(event), tag: contrast?.tag })}</details></li>`;
  });
  if (events.length === 0) return markup`<p class="muted">Nothing arrived.</p>`;
  const several = shown.filter((event) => pathIn(event, offence)).length > 1;
  const doubt = several && markup`<p class="muted">More than one event fits the finding.</p>`;
  return markup`${doubt}<ol class="timeline" aria-label="Timeline">${items}</ol>${leftOut(events.length - shown.length, 'events are')}`;
}

function pathIn(message: Message, offence: Offence): Offence['path'] {
  return offence.messages?.includes(message) ? offence.path : undefined;
}

function requestOf({ request }: Trip, offence: Offence, contrast?: Contrast, compareBody = true): Content {
  const { other, tag = 'ins' } = contrast ?? {};
  const weight = other && other.request.method !== request.method ? tag : 'b';
  const first = markup`<${weight}>${brief(`${request.method} ${request.path ?? ''}`.trim())}</${weight}>`;
  return [
    request.headers.length > 0 && head(first, request.headers, other?.request.headers, tag, offence),
    body(request.body, { path: pathIn(request, offence), other: compareBody ? other?.request.body : undefined, tag }),
  ];
}

function responseOf(trip: Trip, offence: Offence, contrast?: Contrast): Content {
  const { other, tag = 'ins' } = contrast ?? {};
  const { response, end, endDetail } = trip;
  const ending =
    end !== 'complete' && markup`<p class="ending">Ended: ${end}${endDetail && ` (${brief(endDetail)})`}</p>`;
  if (!response) return ending || markup`<p class="muted">Nothing came back.</p>`;
  const { status, headers, events, clipped, invalidUtf8 } = response;
  const weight = offence.status ? 'mark' : other && other.response?.status !== status ? tag : 'b';
  return [
    status !== undefined &&
      head(markup`<${weight}>HTTP ${status}</${weight}>`, headers, other?.response?.headers, tag, offence),
    events
      ? timeline(trip, events, offence, contrast)
      : body(response.body, { path: pathIn(response, offence), other: other && (textsOf(other).at(-1) ?? ''), tag }),
    invalidUtf8 && markup`<p class="ending">The bytes were not UTF-8.</p>`,
    clipped && markup`<p class="muted">The start of ${clipped.bytes} bytes, ${clipped.digest}</p>`,
    ending,
  ];
}

const pane = (title: string, hint: Content, content: Content): Markup =>
  markup`<div class="pane"><p class="title"><b>${title}</b> ${hint}</p>${content}</div>`;

function proxyPanes(exchange: Exchange, origin: Trip[], offence: Offence): Markup[] {
  const { status: _, ...atOrigin } = offence;
  const against = (other: Trip | undefined, tag: Contrast['tag']) => other && { other, tag };
  const trips = origin
    .slice(0, MOST_TRIPS)
    .map((trip) => [
      requestOf(trip, offence, against(exchange, 'ins')),
      markup`<p class="title">and answered</p>`,
      responseOf(trip, atOrigin, against(exchange, 'del')),
    ]);
  return [
    pane('Ingress', 'what was sent', requestOf(exchange, offence, against(origin[0], 'del'))),
    pane('Origin', 'what it received', [
      origin.length === 0 && markup`<p class="muted">Nothing reached the origin.</p>`,
      trips,
      leftOut(origin.length - trips.length, 'trips are'),
    ]),
    pane('Egress', 'what came back', responseOf(exchange, offence, against(origin.at(-1), 'ins'))),
  ];
}

export function exchangeTitle(exchange: Exchange): string {
  const { id, label, link, identity, request, response, sentAt, endedAt } = exchange;
  const method = dig(parseJson(request.body), 'method');
  const parts = [
    `Exchange ${id}`,
    typeof method === 'string' ? method : request.method,
    label,
    link && `on ${link}`,
    identity && `as ${identity}`,
    response?.status && `HTTP ${response.status}`,
    milliseconds(endedAt - sentAt),
  ];
  return parts.flatMap((part) => (part ? shortened(part, 120) : [])).join(' · ');
}

/** Both sides of an exchange, or its three views when an origin was watched. `twin` is its well-formed twin. */
export function exchangePanes(exchange: Exchange, offence: Offence = {}, twin?: Exchange): Markup {
  if (exchange.origin) return markup`<div class="panes three">${proxyPanes(exchange, exchange.origin, offence)}</div>`;
  return markup`<div class="panes">${[
    pane(
      'Request',
      twin && ['against its well-formed twin, ', exchangeLink(twin.id)],
      requestOf(exchange, offence, twin && { other: twin, tag: 'ins' }, false),
    ),
    pane('Response', '', responseOf(exchange, offence)),
  ]}</div>`;
}
