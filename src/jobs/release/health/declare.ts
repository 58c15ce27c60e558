import { UsageError } from '../../../model/errors.ts';
import type { Verify } from '../../job.ts';
import { trustedEvidence } from '../trusted.ts';
import { type Figures, readFigures } from './figures.ts';
import { successesIn } from './samples.ts';
import type { Bounds, Health, Regression } from './window.ts';

/** The `health` section of the config, with the flags laid over it. */
export type HealthChoices = Partial<Bounds> & {
  rate?: number;
  tools?: string[];
  figures?: string;
  against?: string;
  maxRegression?: Partial<Regression>;
};

/** All that is fixed before the first sample. It is recorded as `input.window`. */
export type Declared = {
  bounds: Bounds;
  rate: number;
  tools?: string[];
  figures?: Figures;
  admitted?: {
    digest: string;
    subject?: string;
    health: Health;
    maxRegression: Regression;
    /** The labels of the calls that succeeded in its window. */
    succeeded?: string[];
  };
};

export const DEFAULTS = { samples: 100, duration: 0, maxErrorRate: 0, percentile: 95, rate: 10 };
const DEFAULT_REGRESSION: Regression = { latency: 0.25, errorRate: 0 };

async function admittedIn(
  file: string,
  verify: Verify,
  allowed: Partial<Regression> = {},
): Promise<Declared['admitted']> {
  const evidence = await trustedEvidence(file, ['health'], verify);
  const { digest, target, derived, verdict } = evidence;
  if (verdict !== 'pass') throw new UsageError(`${file}: its verdict is ${verdict}, so it is no admitted baseline`);
  const health = derived.health as Health;
  if (allowed.resources !== undefined && Object.keys(health.resources ?? {}).length === 0)
    throw new UsageError(`${file}: it holds no resource figures for maxRegression.resources to compare with`);
  return {
    digest,
    subject: target.subject,
    health,
    maxRegression: { ...DEFAULT_REGRESSION, ...allowed },
    succeeded: successesIn(evidence),
  };
}

export async function declareWindow(
  choices: HealthChoices,
  subject: string | undefined,
  verify: Verify,
): Promise<Declared> {
  const { rate, tools, figures, against, maxRegression, ...bounds } = { ...DEFAULTS, ...choices };
  if (maxRegression && against === undefined)
    throw new UsageError('maxRegression needs the health evidence of an admitted build: give --against');
  if (bounds.maxResources && figures === undefined)
    throw new UsageError('maxResources needs figures from your monitoring: give --figures');
  return {
    bounds,
    rate,
    tools,
    figures: figures === undefined ? undefined : readFigures(figures, subject),
    admitted: against === undefined ? undefined : await admittedIn(against, verify, maxRegression),
  };
}
