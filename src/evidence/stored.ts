import type { Judge } from '../judge/judge.ts';
import type { CaseRecord, Exchange, Recording } from '../model/recording.ts';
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

/** The recording as it may be published, or the same object when nothing had to change. */
export function storedForm(raw: Recording, redactor: Redactor, judge: Judge): Recording {
  let changed = false;
  const noted = <T>(before: T, after: T): T => {
    changed ||= before !== after;
    return after;
  };
  const value = <T>(data: T): T => (data === undefined ? data : noted(data, redactor.value(data)));
  const text = <T extends string | undefined>(words: T) => (words && noted<string>(words, redactor.text(words))) as T;

  const storedExchange = (exchange: Exchange): Exchange => ({
    ...noted(exchange, redactor.trip(exchange)),
    case: text(exchange.case),
    label: text(exchange.label),
    identity: text(exchange.identity),
    revision: text(exchange.revision),
    origin: exchange.origin?.map((trip) => noted(trip, redactor.trip(trip))),
    expect: exchange.expect && {
      ...exchange.expect,
      anyOf: exchange.expect.anyOf.map((answer) => ({
        ...answer,
        body: value(answer.body),
        headers: value(answer.headers),
        events: value(answer.events),
        because: text(answer.because),
      })),
    },
  });
  const storedCase = (record: CaseRecord): CaseRecord => ({
    ...record,
    name: text(record.name),
    stopped: record.stopped && { ...record.stopped, reason: text(record.stopped.reason) },
    observed: value(record.observed),
  });

  const { target, settings, era } = raw;
  const exchanges = raw.exchanges.map(storedExchange);
  const stored: Recording = {
    ...raw,
    target: { ...target, name: text(target.name), subject: text(target.subject), command: value(target.command) },
    settings: { ...settings, only: settings.only.map(text), skip: settings.skip.map(text) },
    era: era && { ...era, revision: text(era.revision), reason: text(era.reason) },
    cases: raw.cases.map(storedCase),
    exchanges: clipExchanges(exchanges, raw, judge).map((clipped, index) =>
      noted(exchanges[index] as Exchange, clipped),
    ),
    incomplete: text(raw.incomplete),
    notes: raw.notes.map(text),
    targetLog: text(raw.targetLog),
    input: value(raw.input),
  };
  const repaired = noted(stored, wellFormed(stored));
  return changed ? repaired : raw;
}
