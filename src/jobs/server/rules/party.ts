import type { Check, Reporter } from '../../../judge/define.ts';
import type { View } from '../../../protocol/view.ts';

/** Checks whose findings name the party of the authorization chain that is at fault. */
export function blaming(
  party: 'resource server' | 'authorization server',
  reporter: Reporter,
  on: View | string,
): Check {
  const check = reporter.on(on);
  return (rule, holds, detail) =>
    check(rule, holds, () => {
      const given = typeof detail === 'function' ? detail() : detail;
      return { ...(typeof given === 'string' ? { message: given } : given), boundary: party };
    });
}
