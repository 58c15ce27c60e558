import { groupBy } from '../../../model/collections.ts';
import type { Finding, Summary } from '../../../model/evidence.ts';
import type { View } from '../../../protocol/view.ts';
import { PERCENTILES } from '../config.ts';
import type { Declared } from './declare.ts';
import { GUESSED, measure } from './samples.ts';
import type { Comparison, Health, Percentiles } from './window.ts';

interface Observation {
  health: Health;
  comparisons: Comparison[];
  samples: View[];
  /** The cases of the samples that count as errors. */
  failed: ReadonlySet<string>;
  faults: Finding[];
  declared: Declared;
}

const RANKS = [...PERCENTILES.map((share) => `p${share}` as const), 'max' as const];

const spread = (figure: string, values: Percentiles): string[] => [
  figure,
  ...RANKS.map((rank) => String(values[rank] ?? '')),
];

function requestRows({ samples, failed }: Observation): string[][] {
  return [...groupBy(samples, ({ exchange }) => exchange.label ?? '')].map(([label, views]) => {
    const { errors, latencyMs } = measure(views, failed);
    return [label.replace(GUESSED, ''), ...[views.length, errors, latencyMs.p50, latencyMs.max].map(String)];
  });
}

function remarks({ samples, failed, declared: { figures, admitted } }: Observation): string[] {
  const declined = samples.filter(
    ({ exchange, result }) =>
      !failed.has(exchange.case) && (result?.isError === true || !result) && !exchange.response?.clipped,
  );
  return [
    declined.length > 0 &&
      `Calls that declined generated arguments, and count as served: ${declined.length}. Give tools.<name>.arguments in the config to demand success.`,
    figures && `Monitoring: ${figures.source}, from ${figures.from} to ${figures.to}.`,
    admitted && `Admitted build: ${admitted.subject ?? 'unnamed'} (${admitted.digest}).`,
  ].filter((line) => typeof line === 'string');
}

export function summarise(observation: Observation): Summary {
  const { health, comparisons, faults } = observation;
  const { streams, latencyMs } = health;
  const outcome = (holds: boolean | undefined) => (holds === undefined ? 'no verdict' : holds ? 'met' : 'not met');
  const tables = [
    {
      title: 'Requests',
      columns: ['Request', 'Samples', 'Errors', 'p50 ms', 'max ms'],
      rows: requestRows(observation),
    },
    {
      title: 'Errors',
      columns: ['Rule', 'Samples'],
      rows: [...groupBy(faults, ({ rule }) => rule)].map(([rule, group]) => [
        rule,
        String(new Set(group.map((finding) => finding.case)).size),
      ]),
    },
    {
      title: 'Percentiles',
      columns: ['Figure', ...RANKS],
      rows: [
        spread('latency, ms', latencyMs),
        ...(streams
          ? [
              spread(`duration of ${streams.count} streams, ms`, streams.durationMs),
              spread('time to the first event, ms', streams.firstEventMs),
              spread('events in a stream', streams.events),
            ]
          : []),
      ],
    },
    {
      title: 'Window',
      columns: ['Figure', 'Seen', 'Declared', 'Result'],
      rows: comparisons.map(({ figure, seen, bound, holds }) => [figure, seen, bound, outcome(holds)]),
    },
  ];
  return { lines: remarks(observation), tables: tables.filter(({ rows }) => rows.length > 0) };
}
