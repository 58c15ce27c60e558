import { dig, parseJson } from '../../model/json.ts';
import type { Exchange } from '../../model/recording.ts';
import type { Header, StreamEvent, Trip } from '../../model/wire.ts';
import { type Content, lines, type Markup, markup } from '../markup.ts';
import { shortened } from '../terminal/text.ts';
import { body } from './body.ts';
import type { Message, Offence } from './offence.ts';
import { brief, leftOut } from './parts.ts';

const MOST_HEADERS = 40;
const MOST_EVENTS = 12;
const MOST_TRIPS = 3;
/** These differ from hop to hop as a matter of course. */
const PER_HOP = /^(connection|content-length|date|host|keep-alive|transfer-encoding)$/i;

const milliseconds = (span: number): string => `${span.toFixed(1)} ms`;
const headerKey = ([name, value]: Header): string => `${name.toLowerCase()}:${value}`;

function head(first: Content, headers: Header[], other: Header[] | undefined, { words }: Offence): Content {
  const elsewhere = other && new Set(other.map(headerKey));
  const shown = headers.slice(0, MOST_HEADERS).map((header) => {
    const line = shortened(header.join(': '), 300);
    if (words?.has(header[0].toLowerCase())) return markup`<mark>${line}</mark>`;
    const isChanged = elsewhere?.has(headerKey(header)) === false && !PER_HOP.test(header[0]);
    return isChanged ? markup`<ins>${line}</ins>` : line;
  });
  const names = new Set(headers.map(([name]) => name.toLowerCase()));
  const dropped = (other ?? [])
    .filter(([name]) => !names.has(name.toLowerCase()) && !PER_HOP.test(name))
    .slice(0, MOST_HEADERS)
    .map(([name]) => markup`<del>${brief(name)}</del> <em>absent</em>`);
  return [
    markup`<pre class="head">${lines([first, ...shown, ...dropped])}</pre>`,
    leftOut(headers.length - shown.length, 'headers are'),
  ];
}

function eventName({ data, event }: StreamEvent): string {
  const message = parseJson(data);
  const kind = dig(message, 'method') ?? ['result', 'error'].find((key) => dig(message, key) !== undefined);
  return shortened(typeof kind === 'string' ? kind : (event ?? (data ? 'data' : 'no data')), 80);
}

function timeline(trip: Trip, events: StreamEvent[], offence: Offence): Markup {
  const duration = Math.max(trip.endedAt - trip.sentAt, 0.1);
  const shown = events.filter(
    (event, index) => index < MOST_EVENTS - 1 || index === events.length - 1 || pathIn(event, offence),
  );
  const items = shown.map((event) => {
    const path = pathIn(event, offence);
    const elapsed = event.at - trip.sentAt;
    const x = `${Math.min(100, Math.max(0, (elapsed / duration) * 100)).toFixed(1)}%`;
    const id = event.id !== undefined && markup` <span class="muted">id ${shortened(event.id, 80)}</span>`;
    return markup`<li><details${(path || events.length === 1) && markup` open`}><summary><span class="when">+${milliseconds(elapsed)}</span><svg aria-hidden="true"><line x2="100%" y1="6" y2="6"/><circle cx="${x}" cy="6" r="4"/></svg><span>${eventName(event)}${id}</span></summary>${body(event.data, { path })}</details></li>`;
  });
  if (events.length === 0) return markup`<p class="muted">Nothing arrived.</p>`;
  const several = shown.filter((event) => pathIn(event, offence)).length > 1;
  const doubt = several && markup`<p class="muted">More than one event fits the finding.</p>`;
  return markup`${doubt}<ol class="timeline" aria-label="Timeline">${items}</ol>${leftOut(events.length - shown.length, 'events are')}`;
}

function pathIn(message: Message, offence: Offence): Offence['path'] {
  return offence.messages?.includes(message) ? offence.path : undefined;
}

function requestOf({ request }: Trip, offence: Offence, before?: Trip, compareBody = true): Content {
  const first = markup`<b>${brief(`${request.method} ${request.path ?? ''}`.trim())}</b>`;
  return [
    request.headers.length > 0 && head(first, request.headers, before?.request.headers, offence),
    body(request.body, {
      path: pathIn(request, offence),
      other: before && compareBody ? before.request.body : undefined,
    }),
  ];
}

function responseOf(trip: Trip, offence: Offence, before?: Trip): Content {
  const { response, end, endDetail } = trip;
  const ending =
    end !== 'complete' && markup`<p class="ending">Ended: ${end}${endDetail && ` (${brief(endDetail)})`}</p>`;
  if (!response) return ending || markup`<p class="muted">Nothing came back.</p>`;
  const { status, headers, events, clipped, invalidUtf8 } = response;
  const isChanged = before?.response && before.response.status !== status;
  const tag = offence.status ? 'mark' : isChanged ? 'ins' : 'b';
  return [
    status !== undefined && head(markup`<${tag}>HTTP ${status}</${tag}>`, headers, before?.response?.headers, offence),
    events
      ? timeline(trip, events, offence)
      : body(response.body, { path: pathIn(response, offence), other: before?.response?.body || undefined }),
    invalidUtf8 && markup`<p class="ending">The bytes were not UTF-8.</p>`,
    clipped && markup`<p class="muted">The start of ${clipped.bytes} bytes, ${clipped.digest}</p>`,
    ending,
  ];
}

const pane = (title: string, hint: string, content: Content): Markup =>
  markup`<div class="pane"><p class="title"><b>${title}</b> ${hint}</p>${content}</div>`;

function proxyPanes(exchange: Exchange, origin: Trip[], offence: Offence): Markup[] {
  const { status: _, ...atOrigin } = offence;
  const trips = origin
    .slice(0, MOST_TRIPS)
    .map((trip) => [
      requestOf(trip, offence, exchange),
      markup`<p class="title">and answered</p>`,
      responseOf(trip, atOrigin),
    ]);
  return [
    pane('Ingress', 'what was sent', requestOf(exchange, offence)),
    pane('Origin', 'what it received', [
      origin.length === 0 && markup`<p class="muted">Nothing reached the origin.</p>`,
      trips,
      leftOut(origin.length - trips.length, 'trips are'),
    ]),
    pane('Egress', 'what came back', responseOf(exchange, offence, origin.at(-1))),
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
      twin ? `against its well-formed twin, exchange ${twin.id}` : '',
      requestOf(exchange, offence, twin, false),
    ),
    pane('Response', '', responseOf(exchange, offence)),
  ]}</div>`;
}
