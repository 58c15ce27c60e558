import type { Judgement, Summary } from '../../../model/evidence.ts';
import { dig, isObject } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { readTrip } from '../../../protocol/view.ts';
import type { Difference } from '../difference.ts';
import type { Observed } from '../observed.ts';

type Table = NonNullable<Summary['tables']>[number];
type Case = Observed & { name: string };

function casesOf({ cases }: Recording): Case[] {
  return cases.flatMap(({ name, observed }) => (observed ? [{ ...(observed as Observed), name }] : []));
}

function exchangesOf(recording: Recording, probe: string): Recording['exchanges'] {
  const names = new Set(casesOf(recording).flatMap((each) => (each.probe === probe ? [each.name] : [])));
  return recording.exchanges.filter((exchange) => names.has(exchange.case) && !exchange.link);
}

const probesOf = (recording: Recording): string[] => [...new Set(casesOf(recording).map(({ probe }) => probe))];

/** The probes that were served, but never made a modern request. */
export function legacyOnlyProbes(recording: Recording): string[] {
  return probesOf(recording).filter((probe) => {
    const exchanges = exchangesOf(recording, probe);
    return exchanges.length > 0 && exchanges.every(({ era }) => era === 'legacy');
  });
}

function describeProbe(recording: Recording, probe: string): string[] {
  const sent = exchangesOf(recording, probe).map((exchange) => readTrip(exchange));
  if (sent.length === 0) return [];
  const info = sent.map(({ meta, params }) => meta[MetaKey.clientInfo] ?? params.clientInfo).find(isObject);
  const asked = casesOf(recording).flatMap(({ probe: owner, calls, era, name }) => {
    const spoken =
      owner === probe && recording.exchanges.some((exchange) => exchange.case === name && exchange.era === era);
    return spoken ? calls.map(({ method }) => method) : [];
  });
  const unsent = [...new Set(asked)].filter((method) => !sent.some((reading) => reading.method === method));
  return [
    `${probe}: ${info ? `${dig(info, 'name')} ${dig(info, 'version')}` : 'the client does not name itself'}`,
    ...(unsent.length > 0 ? [`${probe} never sent ${unsent.join(', ')}, so those calls were not judged.`] : []),
  ];
}

function differenceTable(differences: Difference[]): Table {
  return {
    title: 'What changed between the wire and the caller',
    columns: ['Scenario', 'Path', 'Change', 'Meaning'],
    rows: differences.map(({ case: name, path, kind, meaning }) => [name, path, kind, meaning]),
  };
}

/** One row for each rule or path on which the probes that finished a scenario differ. */
function disagreementTable(recording: Recording, { findings, results }: Judgement, differences: Difference[]): Table {
  const cases = casesOf(recording);
  const probes = probesOf(recording);
  const rows = [...new Set(cases.map(({ scenario }) => scenario))].flatMap((scenario) => {
    const names = probes.map((probe) => cases.find((each) => each.scenario === scenario && each.probe === probe)?.name);
    const outcomes = names.map((name) => results.find((result) => result.name === name)?.outcome ?? 'not-applicable');
    const unjudged = outcomes.map((outcome) =>
      ['passed', 'warned', 'failed'].includes(outcome) ? undefined : outcome,
    );
    const remarks = [
      ...findings.map((finding) => ({
        name: finding.case,
        about: finding.rule,
        says: finding.severity,
        otherwise: 'ok',
      })),
      ...differences.map(({ case: name, path, kind }) => ({ name, about: path, says: kind, otherwise: 'kept' })),
    ].filter(({ name }) => names.includes(name));
    const compared = [...new Map(remarks.map(({ about, otherwise }) => [about, otherwise]))].map(
      ([about, otherwise]) => [
        about,
        ...names.map((name, index) => {
          const remark = remarks.find((candidate) => candidate.name === name && candidate.about === about);
          return remark?.says ?? unjudged[index] ?? otherwise;
        }),
      ],
    );
    const lines = compared.length === 0 && unjudged.some(Boolean) ? [['outcome', ...outcomes]] : compared;
    return lines.filter(([, ...cells]) => new Set(cells).size > 1).map((line) => [scenario, ...line]);
  });
  return { title: 'Where the clients disagree', columns: ['Scenario', 'Rule or path', ...probes], rows };
}

export function summarise(recording: Recording, judgement: Judgement): Summary {
  const all = (judgement.derived.differences ?? []) as Difference[];
  const telling = all.filter(({ meaning }) => meaning !== 'bookkeeping');
  const count = (meaning: string): string =>
    `${all.filter((difference) => difference.meaning === meaning).length} ${meaning}`;
  const probes = probesOf(recording);
  const table = probes.length > 1 ? disagreementTable(recording, judgement, telling) : differenceTable(telling);
  return {
    lines: [
      ...probes.flatMap((probe) => describeProbe(recording, probe)),
      ...legacyOnlyProbes(recording).map(
        (probe) => `${probe} spoke only the legacy protocol, so no modern rule was judged.`,
      ),
      `Differences, as an ${recording.input?.role}: ${['semantic', 'additive', 'bookkeeping'].map(count).join(', ')}.`,
    ],
    tables: table.rows.length > 0 ? [table] : [],
  };
}
