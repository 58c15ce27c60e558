import { dig, type Json, parseJson, splitPath } from '../model/json.ts';
import type { Header, Trip, WireRequest } from '../model/wire.ts';
import { NAME_SOURCE } from '../protocol/constants.ts';
import {
  isCredentialName,
  isPublicHeader,
  isSessionHeader,
  isVocabulary,
  namesSecret,
} from '../protocol/credentials.ts';
import { decodeHeaderValue, trimmedValue } from '../protocol/headers.ts';
import { isPlaceholder, Placeholders } from '../protocol/placeholders.ts';
import { readRequest } from '../protocol/view.ts';
import { credentialEdits } from './by-key.ts';
import { DISTINCTIVE_LENGTH, KnownValues } from './by-value.ts';
import { applyEdits } from './edits.ts';
import { PERCENT, unescaped } from './escapes.ts';
import { toJsonText } from './json-text.ts';
import { isCommonWord, isPlainWords } from './looks.ts';
import { inFormOf, isMirrorHeader, type Mirrors, ToolCatalogue } from './mirrors.ts';
import { mapSame, patched } from './same.ts';
import { findEdits, isRangeProbe, type Search } from './scan.ts';

/** Replaces secrets with numbered placeholders. Learn all texts first: an early one may hold a secret that a later one names. */
export class Redactor {
  readonly #known = new KnownValues();
  /** Secrets such as the password `search`. Removing one from a tool's name would change pins and baselines. */
  readonly #common = new KnownValues();
  /** Secrets wait here to be sorted into those two, since the tools may be learnt after them. */
  readonly #unsorted = new Set<string>();
  /** The headers that the user gave under names that mark no credential, in lower case. */
  readonly #givenHeaders = new Set<string>();
  readonly #placeholders = new Placeholders();
  readonly #tools = new ToolCatalogue();
  /** Calls wait here, since the listing that says what they mirror may be learnt after them. */
  readonly #unsettled: WireRequest[] = [];
  readonly #learning: Search;
  readonly #redacting: Search;

  /** `paths` name further secret arguments, such as `customer.ssn` or `items.*.card`. */
  constructor(options: { paths?: string[] } = {}) {
    const paths = (options.paths ?? []).map((path) => ({ steps: splitPath(path).map(String), mirrored: false }));
    const learn = (secret: string) => {
      this.addSecret(secret);
      return '';
    };
    this.#learning = { paths, withhold: learn };
    this.#redacting = {
      paths,
      withhold: (secret) => this.#placeholders.of(secret),
      known: this.#known,
      common: [this.#common],
    };
  }

  /** The values that are removed wherever they appear. */
  get secrets(): ReadonlySet<string> {
    this.#settle();
    return new Set([...this.#known.values, ...this.#common.values]);
  }

  addSecret(value: string): void {
    this.#unsorted.add(value);
    // Basic credentials are Base64 of `user:password`; a key is often sent as the user, with no password.
    if (!/^[A-Za-z0-9+/]{4,4096}={0,2}$/.test(value)) return;
    const basic = /^([^:\p{C}\ufffd]*):([^\p{C}\ufffd]*)$/u.exec(Buffer.from(value, 'base64').toString());
    if (basic) this.#unsorted.add(basic[2] || (basic[1] as string));
  }

  /** For what the user gave and may be no secret at all. After one of `labels`, it goes however short it is. */
  addGiven(value: string, labels: string[] = [], written = value): void {
    if (isPlainWords(value)) this.#common.add(value);
    else this.addSecret(value);
    for (const label of labels) this.#known.addAfter(label, written, value);
  }

  /** For what may also name a build or a tool. It stays in names and descriptors, and goes everywhere else. */
  addDoubtful(value: string): void {
    this.#common.add(value);
  }

  addGivenHeader([name, value]: Header): void {
    if (namesSecret(name) || isMirrorHeader(name) || isVocabulary(value)) return;
    this.#givenHeaders.add(name.toLowerCase());
    credentialEdits(name, value, (secret) => {
      this.addGiven(Buffer.from(secret, 'latin1').toString());
      return '';
    });
  }

  learnHeaders(headers: Header[]): void {
    for (const [name, sent] of headers) {
      const value = trimmedValue(sent);
      if (isMirrorHeader(name) || /^mcp-name$/i.test(name)) {
        const { text, flaw } = decodeHeaderValue(value);
        if (flaw === 'unpadded' && isMirrorHeader(name)) this.#placeholders.reservePadded(text);
        if (isCredentialName(name)) this.addSecret(text);
        else this.learnText(text);
      } else if (namesSecret(name)) {
        credentialEdits(name, value, (secret) => {
          // A server echoes what it decoded: the bytes as UTF-8, a cookie without its escapes.
          this.addSecret(unescaped(Buffer.from(secret, 'latin1').toString(), PERCENT));
          return this.#learning.withhold(secret);
        });
      } else if (!isChallenge(name)) this.learnText(value);
    }
  }

  learnText(text: string): void {
    findEdits(text, this.#learning);
  }

  learnValue(value: unknown): void {
    this.learnText(toJsonText(value));
  }

  learnTrip({ request, response, endDetail }: Trip): void {
    this.#unsettled.push(request);
    this.learnHeaders([...request.headers, ...(response?.headers ?? [])]);
    for (const text of [request.path, request.body, endDetail]) this.learnText(text ?? '');
    for (const text of [response?.body ?? '', ...(response?.events ?? []).map(({ data }) => data)]) {
      this.learnText(text);
      if (text.includes('"inputSchema"')) this.#tools.learn(parseJson(text));
    }
  }

  /** For a name or for our own words, where a secret that is a common word is only a coincidence. */
  name(text: string): string {
    this.#settle();
    return redact(text, { ...this.#redacting, common: undefined });
  }

  placeholderOf(value: string): string {
    return this.#placeholders.of(value);
  }

  text(text: string): string {
    this.#settle();
    return redact(text, this.#redacting);
  }

  /** `as` says which of the two methods above redacts its strings. */
  value<T>(value: T, as: 'text' | 'name' = 'text'): T {
    const text = toJsonText(value);
    const redacted = this[as](text);
    return redacted === text ? value : ((parseJson(redacted) ?? redacted) as T);
  }

  /** Whatever holds no secret is returned as the same object. */
  trip<T extends Trip>(trip: T): T {
    this.#settle();
    const { request, response } = trip;
    const mirrors = this.#tools.mirrorsOf(request);
    const search = mirrors ? this.#searchWith(mirrors) : this.#redacting;
    const clean = <Text extends string | undefined>(text: Text) => (text && redact(text, search)) as Text;
    const cleanHeaders = (headers: Header[]) =>
      mapSame(headers, (header): Header => {
        const value = trimmedValue(header[1]);
        const redacted = this.#headerValue(header[0], value, request, search, mirrors);
        return redacted === value ? header : [header[0], header[1].replace(value, () => redacted)];
      });
    return patched<Trip>(trip, {
      request: patched(request, {
        path: clean(request.path),
        headers: cleanHeaders(request.headers),
        body: clean(request.body),
      }),
      response:
        response &&
        patched(response, {
          headers: cleanHeaders(response.headers),
          body: clean(response.body),
          events:
            response.events &&
            mapSame(response.events, (event) =>
              patched(event, { data: clean(event.data), event: clean(event.event), id: clean(event.id) }),
            ),
        }),
      endDetail: clean(trip.endDetail),
    }) as T;
  }

  #settle(): void {
    for (const value of this.#unsorted) {
      const isCommon = isCommonWord(value) || (isPlainWords(value.toLowerCase()) && this.#tools.names(value));
      (isCommon ? this.#common : this.#known).add(value);
    }
    this.#unsorted.clear();
    for (const request of this.#unsettled.splice(0)) {
      for (const value of this.#tools.mirrorsOf(request)?.unpublished ?? []) {
        if (value.length >= DISTINCTIVE_LENGTH) (isPlainWords(value) ? this.#common : this.#known).add(value);
      }
    }
  }

  #searchWith(mirrors: Mirrors): Search {
    const echoes = new KnownValues();
    for (const value of mirrors.echoes) if (!this.#known.values.has(value)) echoes.add(value);
    const paths = [...this.#redacting.paths, ...mirrors.paths.map((steps) => ({ steps, mirrored: true }))];
    return { ...this.#redacting, paths, common: [this.#common, echoes], mirrored: mirrors.values };
  }

  #headerValue(name: string, value: string, request: WireRequest, search: Search, mirrors?: Mirrors): string {
    const { withhold } = search;
    if (isMirrorHeader(name)) {
      const decoded = decodeHeaderValue(value);
      if (decoded.text === '' || isPlaceholder(decoded.text) || isRangeProbe(decoded.text)) return value;
      return inFormOf(decoded, withhold(mirrors?.comparable(decoded.text) ?? decoded.text));
    }
    const asName = { ...search, common: undefined };
    if (/^mcp-name$/i.test(name)) return redactName(value, request, asName);
    // If the id has a forbidden character, so does its placeholder, and the rule about it still fails.
    if (isSessionHeader(name)) return withhold(value) + (/[^!-~]/.test(value) && !isPlaceholder(value) ? '\xff' : '');
    if (isCredentialName(name) || this.#givenHeaders.has(name.toLowerCase()))
      return applyEdits(value, credentialEdits(name, value, withhold));
    if (isChallenge(name))
      return applyEdits(
        value,
        [this.#known, this.#common].flatMap((values) => values.edits(value, withhold)),
      );
    return redact(value, isPublicHeader(name) ? asName : search);
  }
}

function redact(text: string, search: Search): string {
  return applyEdits(text, findEdits(text, search));
}

/** `Mcp-Name` is redacted as the body's string is, so the two are equal afterwards only if they were before. */
function redactName(value: string, request: WireRequest, search: Search): string {
  const decoded = decodeHeaderValue(value);
  const redacted = redact(decoded.text, search);
  if (redacted === decoded.text) return decoded.flaw && decoded.encoded ? redact(value, search) : value;
  const message = readRequest(request);
  const source: Json | undefined = dig(message, 'params', NAME_SOURCE.get(dig(message, 'method') as string) ?? 'name');
  const collides = typeof source === 'string' && source !== decoded.text && redact(source, search) === redacted;
  return inFormOf(decoded, collides ? search.withhold(`Mcp-Name: ${decoded.text}`) : redacted);
}

function isChallenge(name: string): boolean {
  return /^(?:www|proxy)-authenticate$/i.test(name);
}
