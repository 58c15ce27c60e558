import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { jsonText } from '../../../model/json.ts';
import { alternatingDifference } from './repeatable.ts';

const CACHING = 'server/utilities/caching';
const CACHEABLE = `${CACHING}#cacheable-results`;
const ADD_HINTS = 'Add ttlMs and cacheScope; 0 and "private" are always safe.';

const rules = defineRules(
  { era: 'modern' },
  {
    'cache.hints-discover': must(CACHEABLE, 'Discovery has ttlMs and cacheScope.', ADD_HINTS),
    'cache.hints-lists': must(CACHEABLE, 'Every list page has ttlMs and cacheScope.', ADD_HINTS),
    'cache.hints-read': must(CACHEABLE, 'A read has ttlMs and cacheScope.', ADD_HINTS),
    'cache.ttl-value': must(
      `${CACHING}#time-to-live-ttl-field`,
      'ttlMs is a whole number, 0 or more.',
      'Round it, and use 0 for "do not cache".',
    ),
    'cache.scope-value': must(
      `${CACHING}#cache-scope-field`,
      'cacheScope is "public" or "private".',
      'Use one of the two, in lower case.',
    ),
    'cache.scope-across-pages': must(
      `${CACHING}#interaction-with-pagination`,
      'The pages of a listing share one cacheScope.',
      'Decide the scope per listing, not per page.',
    ),
    'cache.scope-truthful': should(
      `${CACHING}#security-considerations`,
      'A result that depends on the caller is private.',
      'Set cacheScope to "private".',
      { hardened: true, needs: 'secondIdentity' },
    ),
  },
);

export const cache: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const {
      pages: [first, ...later],
    } of traffic.listings) {
      const scope = first?.result?.cacheScope;
      for (const page of later) {
        const actual = page.result?.cacheScope;
        if (scope === undefined || actual === undefined) continue;
        reporter.on(page)('cache.scope-across-pages', actual === scope, {
          message: 'the scope differs from that of the first page',
          path: 'result.cacheScope',
          expected: jsonText(scope),
          actual,
        });
      }
    }

    const [mine, theirs] = [traffic.labelled('first identity'), traffic.labelled('second identity')];
    const comparisons = alternatingDifference(traffic.listings, 'first identity', 'second identity').map(
      ({ differs, first, second }) => ({ differs, first, second }),
    );
    for (const first of mine.filter(({ method }) => method === 'resources/read')) {
      const [a, b] = [mine, theirs].map((side) => side.filter(({ params }) => params.uri === first.params.uri));
      const [a1, a2, b1, b2] = [a?.[0], a?.[1], b?.[0], b?.[1]].map((view) => view?.result?.contents);
      const differs =
        b1 !== undefined && isDeepStrictEqual(a1, a2) && isDeepStrictEqual(b1, b2) && !isDeepStrictEqual(a1, b1);
      if (b?.[0] && first === a?.[0]) comparisons.push({ differs, first, second: b[0] });
    }
    for (const { differs, first, second } of comparisons) {
      const shared = [first, second].find(({ result }) => result?.cacheScope === 'public');
      reporter.on(shared ?? first)('cache.scope-truthful', !differs || !shared, {
        message: 'a result that differs between callers is marked public',
        path: 'result.cacheScope',
        subject: first.method,
      });
    }
  },
};
