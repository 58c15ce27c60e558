import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { arrayOf } from '../../../model/json.ts';
import { LIST_METHODS, LISTS } from '../../../protocol/constants.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import { alternatingDifference } from './repeatable.ts';

const PAGINATION = 'server/utilities/pagination';

const rules = defineRules(
  { era: 'both' },
  {
    'page.cursor-type': must(
      'schema#cursor',
      'nextCursor is a string.',
      'Send a string, and leave the member out on the last page.',
    ),
    'page.cursor-stable': should(
      `${PAGINATION}#implementation-guidelines`,
      'An issued cursor keeps working.',
      'Encode the position in the cursor instead of consuming it.',
    ),
    'page.invalid-cursor': should(
      `${PAGINATION}#error-handling`,
      'An invalid cursor gets -32602.',
      'Refuse a cursor that you did not issue.',
      { hardened: true },
    ),
    'page.listing-ends': must(
      `${PAGINATION}#implementation-guidelines`,
      'Following nextCursor reaches a last page.',
      'Honour the cursor (the empty string too), and leave nextCursor out at the end.',
    ),
  },
);

export const page: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const { pages, complete } of traffic.listings) {
      const last = pages.at(-1);
      if (!last) continue;
      const cursors = pages.map(nextCursor);
      const repeats = new Set(cursors).size < cursors.length;
      const { pages: limit } = traffic.recording.settings.limits;
      if (!complete && !repeats && pages.length >= limit)
        reporter.stall(last.exchange.case, `the listing passed the limit of ${limit} pages; raise limits.pages`);
      else
        reporter.on(last)('page.listing-ends', !repeats, {
          message: 'the listing repeats a cursor',
          path: 'result.nextCursor',
          actual: nextCursor(last),
        });
    }
    for (const { method, differs, second } of alternatingDifference(
      traffic.listings,
      'used connection',
      'new connection',
    )) {
      reporter.on(second)(
        `${LISTS[method].capability}.list-connection-independent`,
        !differs,
        'two connections keep getting different lists',
      );
    }
    const firstPasses = LIST_METHODS.flatMap(
      (method) => traffic.listings.find((listing) => listing.method === method) ?? [],
    );
    if (traffic.fromFile || firstPasses.length === 0) return;
    reporter.derive(
      'pages',
      firstPasses.flatMap(({ method, pages }) =>
        pages.map((view) => ({
          method,
          exchange: view.exchange.id,
          cursor: typeof view.params.cursor === 'string' ? view.params.cursor : null,
          items: arrayOf(view.result?.[LISTS[method].member]).length,
          nextCursor: nextCursor(view) ?? null,
        })),
      ),
    );
  },
};
