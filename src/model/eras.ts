import type { CaseRecord, EraDecision, Exchange, Recording } from './recording.ts';

// `--era all` records one run for each era and stores them as one recording. They are taken apart to be judged.

/** Ends the name of a legacy case that was played in the modern era too. No case's own name may hold an `@`. */
const SUFFIX = '@legacy';

/** The name by which flags and baselines know a case, whatever its era. */
export const plainName = (name: string, { secondEra }: Pick<Recording, 'secondEra'>): string =>
  secondEra && name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : name;

/** One era's run, as it would have been recorded by itself. */
export interface EraRun {
  recording: Recording;
  /** What to add to the id of one of its exchanges, to get the id in the whole recording. */
  offset: number;
  /** The name of one of its cases in the whole recording. */
  storedName(name: string): string;
}

const moved = (id: number | undefined, by: number): number | undefined => (id === undefined ? id : id + by);

function movedExchange(exchange: Exchange, by: number, name: string): Exchange {
  const { id, twin, control, repeats, resumed, argumentSources } = exchange;
  return {
    ...exchange,
    id: id + by,
    case: name,
    twin: moved(twin, by),
    control: control === 'unsent' ? control : moved(control, by),
    repeats: moved(repeats, by),
    resumed: resumed?.map((other) => other + by),
    argumentSources: argumentSources?.map((origin) => ({ ...origin, exchange: moved(origin.exchange, by) })),
  };
}

const movedDecision = (era: EraDecision, by: number): EraDecision => ({
  ...era,
  legacyProof: moved(era.legacyProof, by),
});

/** Appends a run of the legacy era to one of the modern era. */
export function joinEras(modern: Recording, legacy: Recording): Recording {
  const offset = modern.exchanges.length;
  const taken = new Set(modern.cases.map(({ name }) => name));
  const storedName = (name: string): string => (taken.has(name) ? name + SUFFIX : name);
  const highest = (key: 'connection' | 'session'): number =>
    modern.exchanges.reduce((most, exchange) => Math.max(most, exchange[key] ?? 0), 0);
  const [connections, sessions] = [highest('connection') + 1, highest('session')];
  return {
    ...modern,
    durationMs: modern.durationMs + legacy.durationMs,
    secondEra: legacy.era && { ...movedDecision(legacy.era, offset), policy: 'all' },
    cases: [
      ...modern.cases,
      ...legacy.cases.map((record): CaseRecord => ({ ...record, name: storedName(record.name), second: true })),
    ],
    exchanges: [
      ...modern.exchanges,
      ...legacy.exchanges.map((exchange) => ({
        ...movedExchange(exchange, offset, storedName(exchange.case)),
        connection: exchange.connection + connections,
        session: moved(exchange.session, sessions),
      })),
    ],
    incomplete: modern.incomplete ?? legacy.incomplete,
    notes: [...new Set([...modern.notes, ...legacy.notes])],
    targetLog: [modern.targetLog, legacy.targetLog].filter(Boolean).join('\n') || undefined,
  };
}

/** The runs in a recording: two if `joinEras` made it, and otherwise itself. */
export function runsIn(whole: Recording): [EraRun, ...EraRun[]] {
  const { secondEra, ...shared } = whole;
  const first = { recording: whole, offset: 0, storedName: (name: string) => name };
  if (!secondEra) return [first];
  const later = whole.cases.filter(({ second }) => second);
  const stored = new Map(later.map(({ name }) => [plainName(name, whole), name]));
  const start = whole.exchanges.findIndex(({ case: name }) => stored.get(plainName(name, whole)) === name);
  const offset = start < 0 ? whole.exchanges.length : start;
  const modern = { cases: whole.cases.filter(({ second }) => !second), exchanges: whole.exchanges.slice(0, offset) };
  const legacy = {
    era: movedDecision(secondEra, -offset),
    cases: later.map((record) => ({ ...record, name: plainName(record.name, whole) })),
    exchanges: whole.exchanges
      .slice(offset)
      .map((exchange) => movedExchange(exchange, -offset, plainName(exchange.case, whole))),
  };
  return [
    { ...first, recording: { ...shared, ...modern } },
    { recording: { ...shared, ...legacy }, offset, storedName: (name) => stored.get(name) ?? name },
  ];
}

/** Whether this is the later of two runs that `runsIn` gave. */
export const isSecondRun = ({ cases }: Recording): boolean => cases[0]?.second === true;

/** The decisions that established an era, modern first. */
export const provedEras = ({ era, secondEra }: Recording): EraDecision[] =>
  [era, secondEra].filter((decision): decision is EraDecision => decision?.chosen !== undefined);
