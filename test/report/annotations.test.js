import { expect, test } from 'vitest';
import { loadJudge } from '../../src/jobs/index.ts';
import { annotations } from '../../src/report/annotations.ts';
import { outlineOf } from '../../src/report/outline.ts';
import { inert } from '../../src/report/terminal/text.ts';
import { scratch } from '../support/cli.js';
import { SAMPLES } from './samples.js';

test('annotations hold what fails the job, each on one line, whatever the target said', async () => {
  const linesOf = async (sample) => {
    const evidence = await SAMPLES[sample]();
    return annotations(outlineOf(evidence, await loadJudge(evidence.job)), scratch()).match(/.+/g) ?? [];
  };
  expect(await linesOf('pass')).toEqual([]);
  expect(await linesOf('known')).toEqual([]);
  expect(await linesOf('fail')).toEqual([expect.stringMatching(/^::error title=result\.type-present::.*%0AFix: /)]);
  expect(await linesOf('rollback')).toEqual([expect.stringContaining('title=run.verdict')]);
  const hostile = await linesOf('hostile');
  expect(hostile.join()).toContain('forged');
  for (const line of hostile) expect(line).toMatch(/^::error title=[^:,]+::\P{Cc}+$/u);
});

test('two colons are escaped only where a runner would act on them', () => {
  expect(inert('std::vector is a::error b::c::d')).toBe('std::vector is a::error b::c::d');
  expect(inert(' ::error::x')).toBe(' \\u003a:error::x');
});
