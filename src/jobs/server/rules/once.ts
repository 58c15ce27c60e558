import type { Detail, Reporter } from '../../../judge/define.ts';
import type { View } from '../../../protocol/view.ts';

/** Reports a habit of the server once, in a case that does not depend on the order in which cases ran. */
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
