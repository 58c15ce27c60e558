import { readOneYaml } from '../../../yaml/read.ts';
import { count, described, mapOf, record } from '../../../yaml/schema.ts';
import { PERCENTILES } from '../config.ts';
import { amount, fileSchema, instant, words } from '../fields.ts';
import type { Percentiles, Resources } from './window.ts';

/** What the user's own monitoring saw of the target. */
export type Figures = {
  version: 1;
  source: string;
  subject?: string;
  from: string;
  to: string;
  traffic?: { samples: number; errors: number; latencyMs?: Percentiles };
  resources?: Resources;
};

export const figuresSchema = fileSchema(
  'monitoring figures',
  {
    source: words,
    subject: words,
    from: instant,
    to: instant,
    traffic: described(
      'The requests that the target served in that time.',
      record(
        {
          samples: count,
          errors: count,
          latencyMs: record(Object.fromEntries(PERCENTILES.map((share) => [`p${share}`, amount]))),
        },
        ['samples', 'errors'],
      ),
    ),
    resources: described('Saturation and resource use, under names of your choice.', mapOf(amount)),
  },
  ['source', 'from', 'to'],
);

export function readFigures(file: string, subject: string | undefined): Figures {
  const { value, fail } = readOneYaml<Figures>(file, figuresSchema);
  const { traffic, resources = {}, from, to } = value;
  if (Date.parse(to) < Date.parse(from)) fail(['to'], 'to is earlier than from');
  if (!traffic && Object.keys(resources).length === 0) fail([], 'there are no figures: give traffic or resources');
  if (traffic && traffic.errors > traffic.samples) fail(['traffic', 'errors'], 'there are more errors than samples');
  if (subject !== undefined && (value.subject ?? subject) !== subject)
    fail(['subject'], `the figures are about another build than ${subject}`);
  const infinite = Object.keys(resources).find((name) => !Number.isFinite(resources[name]));
  if (infinite) fail(['resources', infinite], 'a figure must be a finite number');
  return value;
}
