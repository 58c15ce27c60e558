import type { Judge } from '../judge/judge.ts';
import { mapScalars } from '../model/json.ts';
import type { CaseRecord, EraDecision, Exchange, Recording } from '../model/recording.ts';
import type { Redactor } from '../redact/index.ts';
import { clipExchanges } from './clip.ts';
import { wellFormed } from './digest.ts';

export function teach(redactor: Redactor, recording: Recording): void {
  for (const exchange of recording.exchanges) {
    for (const trip of [exchange, ...(exchange.origin ?? [])]) redactor.learnTrip(trip);
    for (const { body, headers, events } of exchange.expect?.anyOf ?? []) {
      if (body || headers || events) redactor.learnValue([body, headers, events]);
    }
  }
  redactor.learnText(recording.target.name);
  redactor.learnText(recording.targetLog ?? '');
  redactor.learnValue(recording.input);
}

/** The recording as it may be published, or the same object if nothing had to change. `given` are the config's secrets. */
export function storedForm(raw: Recording, redactor: Redactor, judge: Judge, given: unknown[] = []): Recording {
  let changed = false;
  const noted = <T>(before: T, after: T): T => {
    changed ||= before !== after;
    return after;
  };
  const value = <T>(data: T, as?: 'name'): T => (data === undefined ? data : noted(data, redactor.value(data, as)));
  const name = <T extends string | undefined>(words: T) => (words && noted<string>(words, redactor.name(words))) as T;
  const text = <T extends string | undefined>(words: T) => (words && noted<string>(words, redactor.text(words))) as T;

  const storedExchange = (exchange: Exchange): Exchange => ({
    ...noted(exchange, redactor.trip(exchange)),
    case: name(exchange.case),
    label: name(exchange.label),
    identity: name(exchange.identity),
    revision: name(exchange.revision),
    origin: exchange.origin?.map((trip) => noted(trip, redactor.trip(trip))),
    expect: exchange.expect && {
      ...exchange.expect,
      anyOf: exchange.expect.anyOf.map((answer) => ({
        ...answer,
        body: value(answer.body),
        capture: value(answer.capture),
        mayDiffer: value(answer.mayDiffer),
        checks: value(answer.checks),
        headers: value(answer.headers, 'name'),
        events: value(answer.events),
        because: name(answer.because),
      })),
    },
  });
  const storedCase = (record: CaseRecord): CaseRecord => ({
    ...record,
    name: name(record.name),
    stopped: record.stopped && {
      ...record.stopped,
      reason: (record.stopped.outcome === 'not-applicable' ? name : text)(record.stopped.reason),
    },
    observed: value(record.observed),
  });

  const { target, settings } = raw;
  const decision = (era?: EraDecision) => era && { ...era, revision: name(era.revision), reason: text(era.reason) };
  const exchanges = raw.exchanges.map(storedExchange);
  const stored: Recording = {
    ...raw,
    target: {
      ...target,
      name: text(target.name),
      subject: name(target.subject),
      command: value(target.command),
      server: name(target.server),
    },
    settings: { ...settings, only: settings.only.map(name), skip: settings.skip.map(name) },
    era: decision(raw.era),
    secondEra: decision(raw.secondEra),
    cases: raw.cases.map(storedCase),
    exchanges: clipExchanges(exchanges, raw, judge).map((clipped, index) =>
      noted(exchanges[index] as Exchange, clipped),
    ),
    incomplete: text(raw.incomplete),
    ownCases: value(raw.ownCases),
    notes: raw.notes.map(text),
    targetLog: text(raw.targetLog),
    // The config's own secrets are input too, for the rules that look for them.
    input: mapScalars(value(raw.input, 'name'), (item, path) =>
      path.length === 2 && given.includes(item) ? text(item as string) : item,
    ),
  };
  const repaired = noted(stored, wellFormed(stored));
  return changed ? repaired : raw;
}
