import { defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import { isNumber } from '../../../model/json.ts';
import { isListMethod } from '../../../protocol/constants.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import { isRetry } from '../observed.ts';
import { outcomesOf } from './outcomes.ts';
import { after, before, lastOf, type Trial, trialsOf } from './trials.ts';

const PAGING = 'server/utilities/pagination#implementation-guidelines';
const CACHING = 'server/utilities/caching';

const rules = [
  ...defineRules(
    { era: 'both' },
    {
      'client.cursor-opaque': must(PAGING, 'A cursor goes back as it came.', 'Do not trim, decode or build cursors.'),
      'client.cursor-end': should(PAGING, 'A listing ends at the page without nextCursor.', 'Stop when it is missing.'),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'client.cursor-empty': must(
        PAGING,
        'An empty nextCursor is a cursor like any other.',
        'Test whether nextCursor is present, not whether it is empty.',
      ),
      'client.cursor-invalid-restart': should(
        `${CACHING}#interaction-with-pagination`,
        'When a cursor is refused, the pages so far are discarded.',
        'List again from the start, or fail the call.',
      ),
      'client.cache-key': must(
        `${CACHING}#cache-key`,
        'A cached result answers only the same method with the same parameters.',
        'Put the method and its parameters in the key.',
      ),
      'client.cache-no-retries': must(
        `${CACHING}#cache-key`,
        'The result of an input retry is not cached.',
        'Skip the cache for requests with inputResponses or requestState.',
      ),
      'client.cache-freshness': should(
        `${CACHING}#time-to-live-ttl-field`,
        'A result is fetched again once its ttlMs has passed.',
        'Treat a ttlMs of 0 as already stale.',
      ),
    },
  ),
];

function checkCursors(trial: Trial, reporter: Reporter): void {
  const pages = trial.views.filter(({ method }) => isListMethod(method));
  const follows = pages.some(({ params }) => params.cursor);
  for (const page of pages) {
    const check = reporter.on(page);
    const { method: subject, params } = page;
    const sameList = ({ method }: typeof page): boolean => method === subject;
    const next = after(trial, page).filter(sameList);
    if (typeof params.cursor === 'string') {
      const issued = before(trial, page).filter(sameList).map(nextCursor);
      check('client.cursor-opaque', issued.includes(params.cursor), {
        message: 'the server did not issue this cursor',
        subject,
        path: 'params.cursor',
        actual: params.cursor,
      });
    }
    if (nextCursor(page) === '' && follows) {
      const followed = pages.some((other) => sameList(other) && other.params.cursor === '');
      check('client.cursor-empty', followed, {
        message: 'the next page was never fetched',
        subject,
        path: 'result.nextCursor',
      });
    } else if (page.result && nextCursor(page) === undefined) {
      check('client.cursor-end', next[0]?.params.cursor === undefined, {
        message: 'the client went on past the last page',
        subject,
      });
    }
  }
}

function checkCaching(trial: Trial, reporter: Reporter): void {
  for (const { chain, cached, meaning, call } of outcomesOf(trial)) {
    if (!chain || meaning?.state !== 'complete') continue;
    const view = lastOf(chain);
    const check = reporter.on(view);
    const { ttlMs } = meaning.value;
    const detail = { message: 'a later call was given this result again', subject: call.method };
    if (isRetry(view.params)) check('client.cache-no-retries', !cached, detail);
    else if (!isNumber(ttlMs) || ttlMs <= 0) check('client.cache-freshness', !cached, detail);
  }
}

export const lists: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic)) {
      checkCursors(trial, reporter);
      checkCaching(trial, reporter);
    }
  },
};
