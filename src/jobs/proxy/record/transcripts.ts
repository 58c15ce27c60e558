import { createHash } from 'node:crypto';
import { callersOf, readOnlyHints, wasRefused } from '../../../cases/callers.ts';
import { withCaptures } from '../../../cases/captures.ts';
import { handlesIn, type Use, usesIn } from '../../../cases/follow.ts';
import { Clock, type Moment, timesIn } from '../../../cases/marks.ts';
import { stepOf } from '../../../cases/recorded.ts';
import { outcomeOf } from '../../../cases/select.ts';
import type { Era, RecordedStep } from '../../../model/case.ts';
import { remembered } from '../../../model/collections.ts';
import { dig, type JsonObject, jsonText, mapScalars } from '../../../model/json.ts';
import type { Header } from '../../../model/wire.ts';
import { decodeHeaderValue } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { inFormOf } from '../../../redact/mirrors.ts';
import { arranged } from './arrange.ts';

/** A transcript goes on in another file after this many steps, or this many bytes of JSON. */
const PART_STEPS = 50;
const PART_BYTES = 128 * 1024;
/** How a tool that was never listed is taken for one that only reads. It decides marks and file names, never a permit. */
const READING_NAME = /^(\w+[._-])?(get|list|search|find|read|fetch|show|query|describe|look_?up|count)(?![a-z])/;

/** One recorded exchange, as it came and redacted. */
export interface Heard {
  raw: View;
  view: View;
  moment: Moment;
}

export interface Document {
  version: 1;
  name: string;
  continues?: string;
  era: Era;
  transport?: 'stdio';
  recordedValues?: JsonObject;
  steps: RecordedStep[];
}

/** Every save goes through all that was heard, so what depends on one exchange alone is worked out once. */
const readingOf = remembered((view: View) => {
  const step = stepOf(view.exchange);
  return { step, bytes: jsonText(step).length, asked: timesIn(view.params), answered: timesIn(outcomeOf(view)) };
});

/** Numbers the placeholders of one transcript from 1, so that they do not depend on the other traffic. */
function renumbered<T>(value: T): T {
  const numbers = new Map<string, number>();
  const inText = (text: string) =>
    text.replace(
      /\[redacted-\d+\]/g,
      (old) => `[redacted-${numbers.get(old) ?? numbers.set(old, numbers.size + 1).size}]`,
    );
  return mapScalars(value, (text, path) => {
    if (typeof text !== 'string') return text;
    const decoded = path[1] === 'headers' && text.startsWith('=?') ? decodeHeaderValue(text) : undefined;
    return decoded?.text.includes('[redacted-') ? inFormOf(decoded, inText(decoded.text)) : inText(text);
  });
}

function labelOf({ method, params, sent, exchange }: View): string {
  const about = params.name ?? params.uri;
  if (method === undefined) return sent === 'response' ? 'response to the server' : exchange.request.method;
  return typeof about === 'string' ? `${method} ${about}` : method;
}

/** `read-` sorts before `write-`, so that on replay the reads come first, as they did. */
function nameOf(steps: RecordedStep[], views: View[], isWrite: (view: View) => boolean): string {
  const isAsked = ({ method, sent }: View) => sent === 'request' && method !== 'initialize';
  const first = views.find(isWrite) ?? views.find(isAsked) ?? (views[0] as View);
  const telling = isWrite(first)
    ? steps.filter((_, index) => isAsked(views[index] as View))
    : [steps[views.indexOf(first)]];
  const asked = telling.slice(0, PART_STEPS).map((step) => {
    const { _meta, cursor, requestState, taskId, ...params } = (dig(step?.request, 'params') ?? {}) as JsonObject;
    return [step?.identity, dig(step?.request, 'method'), params];
  });
  const hash = createHash('sha256')
    .update(jsonText([first.exchange.era, renumbered(asked)]))
    .digest('hex');
  const subject = typeof first.params.name === 'string' ? first.params.name : (first.method ?? 'other');
  return `${isWrite(first) ? 'write' : 'read'}-${subject.replace(/[^\w.-]+/g, '-').slice(0, 60)}-${hash.slice(0, 8)}`;
}

function inParts(whole: Document, sizes: number[], mostBytes: number): Document[] {
  const parts: Document[] = [];
  let bytes = 0;
  for (const [index, step] of whole.steps.entries()) {
    const size = sizes[index] ?? 0;
    let part = parts.at(-1);
    if (!part || part.steps.length >= PART_STEPS || bytes + size > mostBytes) {
      const name = part ? `${whole.name}_${String(parts.length + 1).padStart(4, '0')}` : whole.name;
      part = { ...whole, name, continues: part?.name, recordedValues: undefined, steps: [] };
      parts.push(part);
      bytes = 0;
    }
    bytes += size;
    part.steps.push(step);
    for (const name of Object.keys(step.capture ?? {}))
      part.recordedValues = { ...part.recordedValues, [name]: whole.recordedValues?.[name] };
  }
  return parts;
}

function documentsOfEra(heard: Heard[], callers: string[], isNamed: boolean, mostBytes: number): Document[] {
  const views = heard.map(({ view }) => view);
  const hint = readOnlyHints(views);
  const isWrite = (view: View) => !(hint(view) ?? READING_NAME.test(String(view.params.name)));
  const uses = usesIn(views, isWrite);
  const clock = new Clock();
  const steps = heard.map(({ view, moment }, position) => {
    const { step, asked, answered } = readingOf(view);
    const mayDiffer = clock.marks(asked, answered, moment, isWrite(view));
    const identity = isNamed || view.status === 401 ? callers[position] : undefined;
    const isMarked = mayDiffer.length > 0 && view.method !== 'initialize';
    return { label: labelOf(view), identity, capture: undefined, mayDiffer: isMarked ? mayDiffer : undefined, ...step };
  });
  const isMade = ({ from }: Use) => isWrite(views[from] as View) && !wasRefused(views[from] as View);

  return arranged({ views, callers, links: [...uses, ...handlesIn(views)], isWrite }).flatMap((positions) => {
    const places = new Map(positions.map((position, index) => [position, index]));
    const links = uses.filter((use) => places.has(use.by) && isMade(use));
    const own = positions.map((position) => steps[position] as RecordedStep);
    const marked = withCaptures<Pick<Document, 'steps' | 'recordedValues'>>(
      { steps: renumbered(own) },
      links.map((use) => ({ ...use, from: places.get(use.from) as number })),
    );
    const ownViews = positions.map((position) => views[position] as View);
    const { era, transport } = (ownViews[0] as View).exchange;
    const name = nameOf(marked.steps, ownViews, isWrite);
    const head = {
      version: 1,
      name,
      continues: undefined,
      era,
      transport: transport === 'stdio' ? transport : undefined,
    } as const;
    return inParts(
      { ...head, recordedValues: marked.recordedValues, steps: marked.steps },
      ownViews.map((view) => readingOf(view).bytes),
      mostBytes,
    );
  });
}

/** The files for all that was heard. `known` holds the headers of the callers that the config names. */
export function documentsOf(all: Heard[], known: [string, Header[]][], fileBytes: number): Document[] {
  const isProbe = ({ view }: Heard) =>
    view.modern && view.method === 'server/discover' && !view.result && view.status !== 401;
  // A legacy server's refusal of the client's probe is not modern traffic.
  const heard = all.some(({ view }) => view.method === 'initialize') ? all.filter((each) => !isProbe(each)) : all;
  if (!heard.some(({ view }) => view.sent !== 'no-message')) return [];
  const raws = heard.map(({ raw }) => raw);
  const hint = readOnlyHints(raws);
  const callers = callersOf(raws, known, (view) => hint(view) ?? false);
  const isNamed = callers.some((caller) => caller !== 'anonymous');
  const documents = [true, false].flatMap((modern) => {
    const inEra = (_: unknown, position: number) => raws[position]?.modern === modern;
    return documentsOfEra(heard.filter(inEra), callers.filter(inEra), isNamed, Math.min(PART_BYTES, fileBytes / 4));
  });
  // Two transcripts may start alike, if only a redacted value or a cursor told their requests apart.
  const taken = new Map<string, number>();
  let suffix = '';
  return documents.map((document) => {
    if (!document.continues) {
      const count = (taken.get(document.name) ?? 0) + 1;
      taken.set(document.name, count);
      suffix = count > 1 ? `-${count}` : '';
    }
    const renamed = (name: string) => name.replace(/(_\d{4,})?$/, `${suffix}$&`);
    return { ...document, name: renamed(document.name), continues: document.continues && renamed(document.continues) };
  });
}
