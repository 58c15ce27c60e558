import { nestsDeeperThan } from '../../../model/json.ts';
import type { Expectation } from '../../../model/recording.ts';
import { ErrorCode, LIST_METHODS, LISTS, type ListMethod, MetaKey } from '../../../protocol/constants.ts';
import { type Listing, listingOf, membership, nextCursor } from '../../../protocol/listing.ts';
import type { View } from '../../../protocol/view.ts';
import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import { pagedLists } from '../../../replay/requests.ts';
import { notApplicable, type RunState } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';

const MAX_REPEATED_PAGES = 10;

/** Follows a list to its last page, a repeated cursor or the page limit. `outgoing.expect` is about the first page. */
export async function listAll(sender: Sender, method: ListMethod, outgoing: Outgoing = {}): Promise<Listing> {
  const { limits } = sender.run.options.settings;
  const pages: View[] = [];
  const seen = new Set<string | undefined>();
  for (let cursor: string | undefined; !seen.has(cursor) && pages.length < limits.pages; ) {
    seen.add(cursor);
    const expect = cursor === undefined ? outgoing.expect : expecting('page.cursor-stable', { reply: 'result' });
    const page = await sender.send({
      ...outgoing,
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
export function repeatable({ discovered }: RunState): Listing[] {
  const listings = LIST_METHODS.flatMap((method) => discovered.listings.get(method) ?? []);
  const small = listings.filter(
    ({ complete, pages }) => complete && pages.length <= MAX_REPEATED_PAGES && isLight(...pages),
  );
  return small.length > 0 ? small : notApplicable('there is no list small enough to fetch again and again');
}

/** Lists in two ways. A list may change at any time, so a difference is followed by a second round. */
export async function compareLists(method: ListMethod, ...sides: [Sender, Outgoing][]): Promise<void> {
  const round = async (): Promise<Set<string>> => {
    const seen = new Set<string>();
    for (const [sender, outgoing] of sides) seen.add(membership(await listAll(sender, method, outgoing)));
    return seen;
  };
  if ((await round()).size > 1) await round();
}

function expectationOf(method: ListMethod, { discovered }: RunState): Expectation | undefined {
  const { capability } = LISTS[method];
  const unknownMethod = { error: ErrorCode.methodNotFound };
  if (!discovered.capabilities) return undefined;
  if (!discovered.advertises(capability)) return expecting('capability.undeclared-method', unknownMethod);
  const optional = method === 'resources/templates/list' ? [unknownMethod] : [];
  return expecting(`${capability}.list-answered`, { reply: 'result' }, ...optional);
}

const survey = (method: ListMethod, name: string): Flow => ({
  name,
  era: 'both',
  phase: 'survey',
  async play(sender) {
    const { discovered, permits } = sender.run;
    const listing = await listAll(sender, method, { expect: expectationOf(method, sender.run) });
    const [first] = listing.pages;
    if (!first?.result) return;
    discovered.addListing(listing);
    if (discovered.advertises(LISTS[method].capability))
      discovered.served.push({ request: { method, params: {} }, view: first });
    if (method === 'tools/list') permits.learn(listing.items);
  },
});

export const listFlows: Flow[] = [
  survey('tools/list', 'golden-list-tools'),
  survey('prompts/list', 'golden-list-prompts'),
  survey('resources/list', 'golden-list-resources'),
  survey('resources/templates/list', 'golden-list-resource-templates'),
  {
    name: 'golden-list-order',
    era: 'modern',
    selfContained: true,
    async play(sender) {
      const first = sender.run.discovered.listings.get('tools/list');
      if (!first?.complete || first.items.length < 2) notApplicable('there are fewer than two tools');
      // A server that shuffles a few tools often repeats an order by chance, so a short list is fetched more often.
      const passes = first.items.length < 6 ? 5 : 1;
      for (let pass = 0; pass < passes; pass++) await listAll(sender, 'tools/list', { label: 'repeated listing' });
    },
  },
  {
    name: 'golden-list-any-connection',
    late: true,
    era: 'modern',
    async play(sender) {
      const { discovered, permits, http } = sender.run;
      const listings = repeatable(sender.run);
      const calls = discovered.servedBy('tools/call');
      const [call] = sender.run.variableCalls;
      if (!http && calls.some(({ request }) => !permits.isReadOnly(request.params.name))) {
        notApplicable('a tool that is not read-only may have changed the lists of this process');
      }
      await sender.send({ request: call?.request ?? discovered.simplest });
      const fresh = sender.elsewhere();
      for (const { method } of listings) {
        await compareLists(method, [sender, { label: 'used connection' }], [fresh, { label: 'new connection' }]);
      }
    },
  },
  {
    name: 'golden-list-any-client',
    era: 'modern',
    selfContained: true,
    async play(sender) {
      const meta = { [MetaKey.clientInfo]: { name: 'another-client', version: '9.9.9' } };
      for (const { method } of repeatable(sender.run)) {
        await compareLists(
          method,
          [sender, { label: 'usual clientInfo' }],
          [sender, { label: 'other clientInfo', meta }],
        );
      }
    },
  },
  {
    name: 'golden-cursor-reused',
    late: true,
    era: 'both',
    selfContained: true,
    async play(sender) {
      for (const { method } of pagedLists(sender.run)) {
        // A fresh cursor, since the first ones may have expired.
        const cursor = nextCursor(await sender.send({ request: { method } }));
        if (cursor === undefined) continue;
        const request = { method, params: { cursor } };
        for (const label of ['first use', 'second use']) {
          await sender.send({ request, label, expect: expecting('page.cursor-stable', { reply: 'result' }) });
        }
        if (sender.run.discovered.era === 'legacy') continue;
        const other = nextCursor(await sender.send({ request: { method } })) ?? cursor;
        const expect = expecting('stateless.any-connection', { reply: 'result' });
        await sender
          .elsewhere()
          .send({ request: { method, params: { cursor: other } }, label: 'a cursor on another connection', expect });
      }
    },
  },
];
