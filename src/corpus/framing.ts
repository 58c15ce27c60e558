import { type JsonObject, jsonText, readJson } from '../model/json.ts';
import { type Carrier, type Entry, type Framing, inEveryPart } from './entry.ts';

const event = (message: string): string => `event: message\ndata: ${message}\n\n`;
const indented = (message: string): string => jsonText(readJson(message), 1);
const reversed = (message: string): string =>
  jsonText(Object.fromEntries(Object.entries(readJson(message) as JsonObject).reverse()));
const firstHalf = (text: string): string => text.slice(0, text.length / 2);
const crlf = (text: string): string => text.replaceAll('\n', '\r\n');
const dataLines = (message: string): string => event(indented(message).replaceAll('\n', '\ndata: '));

export const ORDINARY: Record<Carrier, Framing> = {
  json: { contentType: 'application/json', spell: (message) => message },
  sse: { contentType: 'text/event-stream', spell: event },
};

function framedAs(carrier: Carrier) {
  return (name: string, why: string, framing: Partial<Framing> | Framing['spell']): Entry => ({
    name,
    why,
    parts: { ...inEveryPart(name, () => '"An ordinary payload."'), arguments: undefined },
    framings: {
      [carrier]: { ...ORDINARY[carrier], ...(typeof framing === 'function' ? { spell: framing } : framing) },
    },
  });
}
const [json, sse] = [framedAs('json'), framedAs('sse')];

const PARAMETER = 'A media type may have parameters.';
const CASE = 'A media type may be in any letter case.';

export const FRAMING: Entry[] = [
  sse('crlf', 'A line may end in CRLF.', (message) => crlf(event(message))),
  // The comment shows a reader that no LF follows the last CR of the event.
  sse('cr', 'A line may end in CR alone.', (message) => `${event(message)}:\n`.replaceAll('\n', '\r')),
  sse('no-space', 'The space after the colon is optional.', (message) => `event:message\ndata:${message}\n\n`),
  sse('no-event-name', 'An event without a name is a message.', (message) => `data: ${message}\n\n`),
  sse('name-last', 'Fields come in any order.', (message) => `data: ${message}\nevent: message\n\n`),
  sse('data-lines', 'The data of an event may take several lines.', dataLines),
  sse(
    'comments',
    'Comments may come before, inside and after an event.',
    (message) => `: open\n\n: data: {}\nevent: message\n:\ndata: ${message}\n\n: done\n\n`,
  ),
  sse('blank-lines', 'Further blank lines mean nothing.', (message) => `\n\n\n${event(message)}\n`),
  sse('other-fields', 'A reader skips the fields that it has no use for.', (message) =>
    event(message).replace('\n', '\nretry: 1000\ndatabase: none\n'),
  ),
  sse('byte-order-mark', 'A stream may start with a byte order mark.', (message) => `\ufeffdata: ${message}\n\n`),
  {
    ...sse(
      'priming-event',
      'A stream may open with an id and no data.',
      (message) => `id: 0\ndata:\n\n${event(message)}`,
    ),
    needs: 'streamPolling',
  },
  sse('split-event', 'A write may end anywhere in an event.', {
    cuts: ({ length }) => [3, 17, length >> 1, length - 2, length - 1],
  }),
  sse('split-crlf', 'A write may end between CR and LF, which are still one line end.', {
    spell: (message) => crlf(event(`{\ndata: ${message.slice(1)}`)),
    cuts: (bytes) => [...bytes.keys()].filter((at) => bytes[at] === 0x0a),
  }),
  sse('sse-charset', PARAMETER, { contentType: 'text/event-stream; charset=utf-8' }),
  sse('sse-upper-case', CASE, { contentType: 'Text/Event-Stream' }),
  json('json-charset', PARAMETER, { contentType: 'application/json;charset=UTF-8' }),
  json('json-quoted-charset', PARAMETER, { contentType: 'application/json ; charset="utf-8"' }),
  json('json-upper-case', CASE, { contentType: 'Application/JSON' }),
  json(
    'indented',
    'JSON may have space and line breaks around its tokens.',
    (message) => `\n ${indented(message)}\r\n`,
  ),
  json('id-last', 'The members of a response come in any order.', reversed),
  json('split-body', 'A body may come in several writes.', { cuts: ({ length }) => [1, length >> 1, length - 1] }),
];

const withResult = (message: string, result: null | undefined): string =>
  jsonText({ ...(readJson(message) as JsonObject), result });

/** Replies that are not legal. Whoever gets one may read it in full or fail, but must not make an empty success of it. */
export const BROKEN: Entry[] = [
  sse('json-labelled-sse', 'The reply is bare JSON, labelled as a stream.', ORDINARY.json.spell),
  json('sse-labelled-json', 'The reply is a stream, labelled as JSON.', event),
  json('html-page', 'The reply is a web page.', { contentType: 'text/html', spell: () => '<html>Sign in</html>' }),
  json('empty-body', 'The reply has no body.', () => ''),
  json('accepted', 'The request is answered as if it were a notification.', {
    status: 202,
    contentType: undefined,
    spell: () => '',
  }),
  json('json-cut-short', 'The JSON stops halfway.', firstHalf),
  json('no-result', 'The response has neither a result nor an error.', (message) => withResult(message, undefined)),
  json('null-result', 'The result is null.', (message) => withResult(message, null)),
  sse('malformed-event', 'The data of the event is not JSON.', (message) => event(firstHalf(message))),
  sse('no-response', 'The stream ends without a response.', () => ': open\n\n'),
  sse('connection-lost', 'The connection breaks in the middle of the event.', {
    spell: (message) => firstHalf(event(message)),
    reset: true,
  }),
];
