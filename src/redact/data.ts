import { dig, mapScalars, splitPath } from '../model/json.ts';
import { scanJson } from '../model/json-text.ts';
import type { Exchange, Recording } from '../model/recording.ts';
import type { Header, Trip } from '../model/wire.ts';
import { isListMethod, NAME_SOURCE } from '../protocol/constants.ts';
import { isVocabulary } from '../protocol/credentials.ts';
import { decodeHeaderValue, trimmedValue } from '../protocol/headers.ts';
import { readRequest } from '../protocol/view.ts';
import { KnownValues } from './by-value.ts';
import { type Span, spansIn } from './data-spans.ts';
import { applyEdits, type Edit, type Withhold } from './edits.ts';
import { unescapedString } from './escapes.ts';
import { inFormOf } from './mirrors.ts';
import { echoEdits, quotesFinder } from './quotes.ts';
import { mapSame, patched } from './same.ts';

const DESCRIBING = new Set<unknown>(['server/discover', 'initialize']);
const FETCHING = new Set<unknown>([...NAME_SOURCE.keys(), 'completion/complete', 'tasks/get', 'tasks/result']);

const tripsOf = (exchange: Exchange): Trip[] => [exchange, ...(exchange.origin ?? [])];
const methodOf = ({ request }: Trip): unknown => dig(readRequest(request), 'method');
const replyTexts = ({ response }: Trip): string[] => [
  response?.body ?? '',
  ...(response?.events ?? []).map(({ data }) => data),
];

const nameIn = ([name, value]: Header) =>
  /^mcp-name$/i.test(name) ? decodeHeaderValue(trimmedValue(value)) : undefined;

function knowing(values: Iterable<string>): KnownValues {
  const known = new KnownValues();
  for (const value of values) known.add(value);
  return known;
}

function addStrings(text: string, strings: Set<string>): void {
  const skip = (): void => {};
  const string = (written: string) => strings.add(unescapedString(written));
  scanJson(text.trimStart(), 0, { open: skip, close: skip, comma: skip, literal: skip, string });
}

/** The arguments that replay marked as made from an earlier result. */
function markedArguments({ argumentSources = [], request }: Exchange): unknown[] {
  const marks = argumentSources.filter(({ source }) => source === 'server');
  const message = marks.length > 0 ? readRequest(request) : undefined;
  return marks.map(({ path }) => dig(message, ...splitPath(path)));
}

/** The text that a target's tools, resources and prompts returned in one recording, and the arguments taken from it. */
export class TargetData {
  readonly #recording: Recording;
  /** The strings to withhold, by exchange. An exchange that holds none is absent. */
  readonly #byExchange = new Map<Exchange, string[]>();
  readonly #values = new Set<string>();
  readonly #quotedIn: (text: string) => string[];

  constructor(recording: Recording) {
    this.#recording = recording;
    const own = new Set(recording.cases.filter(({ own }) => own).map(({ name }) => name));
    // What the evidence shows anyway: descriptors, the replies of our scripted backends, and arguments that we made up.
    const shown = new Set(['']);
    for (const exchange of recording.exchanges) {
      const method = methodOf(exchange);
      if (exchange.link || isListMethod(method) || DESCRIBING.has(method))
        for (const text of replyTexts(exchange)) addStrings(text, shown);
    }
    const published = new Set(shown);
    const errors: [Exchange, string][] = [];
    for (const exchange of recording.exchanges.filter((exchange) => !own.has(exchange.case))) {
      const found = new Set<string>();
      const marked = markedArguments(exchange);
      for (const trip of tripsOf(exchange)) {
        for (const { value } of spansIn(trip.request.body, 'request', true)) {
          if (published.has(value) || isVocabulary(value)) continue;
          if (marked.includes(value) || this.#values.has(value)) found.add(value);
          else shown.add(value);
        }
        // A list of tasks may hold those of other callers. Ours stay.
        shown.add(String(dig(readRequest(trip.request), 'params', 'taskId') ?? ''));
        for (const name of trip.request.headers.map(nameIn))
          if (name && this.#values.has(name.text)) found.add(name.text);
        for (const value of found) shown.delete(value);
        const isCall = FETCHING.has(methodOf(trip));
        const spans = replyTexts(trip).flatMap((text) => spansIn(text, 'reply', isCall));
        for (const { value, inError } of spans.flatMap((span) => span.inner ?? span)) {
          if (inError) errors.push([exchange, value]);
          else if (!shown.has(value) && !isVocabulary(value)) found.add(value);
        }
      }
      for (const value of found) this.#values.add(value);
      if (found.size > 0) this.#byExchange.set(exchange, [...found]);
    }
    this.#quotedIn = quotesFinder(this.#values);
    for (const [exchange, error] of errors) {
      const quoted = this.#quotedIn(error);
      if (quoted.length > 0) this.#byExchange.set(exchange, [...new Set([...this.in(exchange), ...quoted])]);
    }
  }

  in(exchange: Exchange): string[] {
    return this.#byExchange.get(exchange) ?? [];
  }

  /** The recording with a placeholder for each of those strings but the `kept` ones. */
  withheld(withhold: Withhold, kept: ReadonlySet<string>): Recording {
    const recording = this.#recording;
    const hides = (value: unknown): value is string => this.#values.has(value as string) && !kept.has(value as string);
    const within = <T>(data: T): T => mapScalars(data, (value) => (hides(value) ? withhold(value) : value));
    // The target may also have logged what it returned, or quoted it in the error that stopped a case.
    const quoteEdits = (text: string) => knowing(this.#quotedIn(text).filter(hides)).edits(text, withhold);
    const unquoted = <T extends string | undefined>(text: T): T => {
      if (!text) return text;
      return applyEdits(text, quoteEdits(text)) as T;
    };
    return patched(recording, {
      exchanges: mapSame(recording.exchanges, (exchange) => {
        const values = new Set(this.in(exchange).filter(hides));
        if (values.size === 0) return exchange;
        const { expect } = exchange;
        const anyOf = expect?.anyOf.map((answer) => patched(answer, { body: within(answer.body) }));
        return {
          ...withheldExchange(exchange, values, withhold, quoteEdits),
          expect: expect && anyOf && { ...expect, anyOf },
        };
      }),
      cases: mapSame(recording.cases, (record) => patched(record, { observed: within(record.observed) })),
      targetLog: unquoted(recording.targetLog),
      incomplete: unquoted(recording.incomplete),
    });
  }
}

function withheldExchange(
  exchange: Exchange,
  values: ReadonlySet<string>,
  withhold: Withhold,
  quoteEdits: (text: string) => Edit[],
): Exchange {
  const sent = spansIn(exchange.request.body, 'request', true).map(({ value }) => value);
  const asked = knowing(sent.filter((value) => values.has(value)));
  // An error stays, less the withheld arguments that it repeats and the data that it quotes.
  const errorEdits = (error: string): Edit[] => [
    ...asked.edits(error, withhold),
    ...quoteEdits(error),
    ...echoEdits(error, asked.values, withhold),
  ];
  const editsOf = ({ value, inError, inner, place }: Span): Edit[] => {
    if (inner) return place(inner.flatMap(editsOf));
    if (inError) return place(errorEdits(value));
    return values.has(value) ? place([{ start: 0, end: value.length, text: withhold(value) }]) : [];
  };
  const clean = (text: string, root: 'request' | 'reply') =>
    applyEdits(text, spansIn(text, root, true).flatMap(editsOf));
  const cleanTrip = <T extends Trip>(trip: T): T => {
    const { request, response } = trip;
    const params = dig(readRequest(request), 'params');
    // A faulty request may name a withheld URI in an altered form.
    const isData = (name: string) =>
      values.has(name) || (values.has(dig(params, 'uri') as string) && name !== dig(params, 'name'));
    const cleanName = (header: Header): Header => {
      const name = nameIn(header);
      return name && isData(name.text) ? [header[0], inFormOf(name, withhold(name.text))] : header;
    };
    return {
      ...trip,
      request: {
        ...request,
        headers: request.headers.map(cleanName),
        body: clean(request.body, 'request'),
      },
      response: response && {
        ...response,
        body: clean(response.body, 'reply'),
        events: response.events?.map((event) => ({ ...event, data: clean(event.data, 'reply') })),
      },
    };
  };
  const { label, origin } = exchange;
  return {
    ...cleanTrip(exchange),
    label: label && applyEdits(label, asked.edits(label, withhold)),
    origin: origin?.map(cleanTrip),
  };
}
