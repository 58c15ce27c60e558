import type { Detail, Reporter } from '../../../judge/define.ts';
import type { View } from '../../../protocol/view.ts';

/** Reports a fault that many exchanges share only once: in the first such case by name, so that it is the same in every run. */
export function checkOnce(
  reporter: Reporter,
  rule: string,
  views: View[],
  holds: (view: View) => boolean,
  detail: Detail,
): void {
  const byCase = views.toSorted(
    (a, b) => Number(a.exchange.case > b.exchange.case) - Number(a.exchange.case < b.exchange.case),
  );
  const shown = byCase.find((view) => !holds(view)) ?? byCase[0];
  if (shown) reporter.on(shown)(rule, holds(shown), detail);
}
