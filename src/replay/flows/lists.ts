import type { Expectation } from '../../evidence/types.ts';
import { ErrorCode, LIST_METHODS, LISTS, type ListMethod, MetaKey } from '../../protocol/constants.ts';
import { nestsDeeperThan } from '../../protocol/json.ts';
import { type Listing, listingOf, membership, nextCursor } from '../../protocol/listing.ts';
import type { View } from '../../protocol/view.ts';
import type { Flow } from '../flow.ts';
import { type Draft, expecting, type Lane } from '../lane.ts';
import { isLight } from '../offer.ts';
import { INVENTED } from '../permits.ts';
import { notApplicable, type Stage } from '../stage.ts';

const MAX_REPEATED_PAGES = 10;

/** Follows a list to its last page, a repeated cursor or the page limit. `draft.expect` is about the first page. */
export async function listAll(lane: Lane, method: ListMethod, draft: Draft = {}): Promise<Listing> {
  const { limits } = lane.stage.options.settings;
  const pages: View[] = [];
  const seen = new Set<string | undefined>();
  for (let cursor: string | undefined; !seen.has(cursor) && pages.length < limits.pages; ) {
    seen.add(cursor);
    const expect = cursor === undefined ? draft.expect : expecting('page.cursor-stable', { reply: 'result' });
    const page = await lane.send({
      ...draft,
      expect,
      request: { method, params: cursor === undefined ? {} : { cursor } },
    });
    if (nestsDeeperThan(page.result, limits.nesting)) break;
    pages.push(page);
    cursor = nextCursor(page);
  }
  return listingOf(method, pages);
}

/** The lists that are small enough to fetch several times more. */
export function repeatable({ offer }: Stage): Listing[] {
  const listings = LIST_METHODS.flatMap((method) => offer.listings.get(method) ?? []);
  const small = listings.filter(
    ({ complete, pages }) => complete && pages.length <= MAX_REPEATED_PAGES && isLight(...pages),
  );
  return small.length > 0 ? small : notApplicable('there is no list small enough to fetch again and again');
}

/** Lists in two ways. A list may change at any time, so a difference is followed by a second round. */
export async function compareLists(method: ListMethod, ...sides: [Lane, Draft][]): Promise<void> {
  const round = async (): Promise<Set<string>> => {
    const seen = new Set<string>();
    for (const [lane, draft] of sides) seen.add(membership(await listAll(lane, method, draft)));
    return seen;
  };
  if ((await round()).size > 1) await round();
}

function expectationOf(method: ListMethod, { offer }: Stage): Expectation | undefined {
  const { capability } = LISTS[method];
  const unknownMethod = { error: ErrorCode.methodNotFound };
  if (!offer.capabilities) return undefined;
  if (!offer.advertises(capability)) return expecting('capability.undeclared-method', unknownMethod);
  const optional = method === 'resources/templates/list' ? [unknownMethod] : [];
  return expecting(`${capability}.list-answered`, { reply: 'result' }, ...optional);
}

const survey = (method: ListMethod, name: string): Flow => ({
  name,
  era: 'both',
  phase: 'survey',
  async play(lane) {
    const { offer, permits } = lane.stage;
    const listing = await listAll(lane, method, { expect: expectationOf(method, lane.stage) });
    const [first] = listing.pages;
    if (!first?.result) return;
    offer.addListing(listing);
    if (offer.advertises(LISTS[method].capability)) offer.served.push({ request: { method, params: {} }, view: first });
    if (method === 'tools/list') permits.learn(listing.items);
  },
});

function paged({ offer }: Stage): [ListMethod, View, string][] {
  const lists = LIST_METHODS.flatMap((method): [ListMethod, View, string][] => {
    const first = offer.listings.get(method)?.pages[0];
    const cursor = nextCursor(first);
    return first && cursor !== undefined ? [[method, first, cursor]] : [];
  });
  return lists.length > 0 ? lists : notApplicable('no list has a second page');
}

export const listFlows: Flow[] = [
  survey('tools/list', 'golden-list-tools'),
  survey('prompts/list', 'golden-list-prompts'),
  survey('resources/list', 'golden-list-resources'),
  survey('resources/templates/list', 'golden-list-resource-templates'),
  {
    name: 'golden-list-order',
    era: 'modern',
    selfContained: true,
    async play(lane) {
      const first = lane.stage.offer.listings.get('tools/list');
      if (!first?.complete || first.items.length < 2) notApplicable('there are fewer than two tools');
      // A shuffle of a few tools often comes out the same.
      const passes = first.items.length < 6 ? 5 : 1;
      for (let pass = 0; pass < passes; pass++) await listAll(lane, 'tools/list', { label: 'repeated listing' });
    },
  },
  {
    name: 'golden-list-any-connection',
    era: 'modern',
    async play(lane) {
      const { offer, permits, http } = lane.stage;
      const listings = repeatable(lane.stage);
      const calls = offer.servedBy('tools/call');
      const [call] = lane.stage.variableCalls;
      if (!http && calls.some(({ request }) => !permits.isReadOnly(request.params.name))) {
        notApplicable('a tool that is not read-only may have changed the lists of this process');
      }
      await lane.send({ request: call?.request ?? offer.simplest });
      const fresh = lane.fork();
      for (const { method } of listings) {
        await compareLists(method, [lane, { label: 'used connection' }], [fresh, { label: 'new connection' }]);
      }
    },
  },
  {
    name: 'golden-list-any-client',
    era: 'modern',
    selfContained: true,
    async play(lane) {
      const meta = { [MetaKey.clientInfo]: { name: 'another-client', version: '9.9.9' } };
      for (const { method } of repeatable(lane.stage)) {
        await compareLists(method, [lane, { label: 'usual clientInfo' }], [lane, { label: 'other clientInfo', meta }]);
      }
    },
  },
  {
    name: 'golden-cursor-reused',
    era: 'both',
    selfContained: true,
    async play(lane) {
      for (const [method] of paged(lane.stage)) {
        // A fresh cursor, since the first ones may have expired.
        const cursor = nextCursor(await lane.send({ request: { method } }));
        if (cursor === undefined) continue;
        const request = { method, params: { cursor } };
        for (const label of ['first use', 'second use']) {
          await lane.send({ request, label, expect: expecting('page.cursor-stable', { reply: 'result' }) });
        }
        if (lane.stage.offer.era === 'legacy') continue;
        const other = nextCursor(await lane.send({ request: { method } })) ?? cursor;
        const expect = expecting('stateless.any-connection', { reply: 'result' });
        await lane
          .fork()
          .send({ request: { method, params: { cursor: other } }, label: 'a cursor on another connection', expect });
      }
    },
  },
  {
    name: 'negative-invalid-cursor',
    era: 'both',
    rule: 'page.invalid-cursor',
    selfContained: true,
    async play(lane) {
      const expect = expecting('page.invalid-cursor', { error: ErrorCode.invalidParams });
      for (const [method, twin] of paged(lane.stage)) {
        await lane.send({
          request: { method, params: { cursor: `${INVENTED}%not a cursor%` } },
          label: method,
          expect,
          twin,
        });
      }
    },
  },
];
