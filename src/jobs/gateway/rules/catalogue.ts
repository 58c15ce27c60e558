import { isDeepStrictEqual } from 'node:util';
import { firstDifference } from '../../../cases/answers.ts';
import { defineRules } from '../../../judge/define.ts';
import { dig, type JsonObject, jsonText, splitPath } from '../../../model/json.ts';
import { type Listing, membership, namesOf } from '../../../protocol/listing.ts';
import type { Feature } from '../../../protocol/revisions.ts';
import { has } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import {
  type BackendName,
  marked,
  markOf,
  TOOL_PAGES,
  type ToolKind,
  toolDescriptor,
  UNKNOWN_MEMBER,
} from '../catalogue.ts';
import { Case } from '../names.ts';
import { gatewayRule, onBothSides, type Sides, TO_CALLER, toBackend, toolsIn } from './sides.ts';

const rules = defineRules(
  { era: 'both' },
  {
    'gateway.handshake-completed': gatewayRule(
      "A backend's valid answer to initialize is used.",
      'Read an SSE reply up to its response, skipping events without data, and send Mcp-Session-Id from then on.',
    ),
    'gateway.pages-merged': gatewayRule(
      "Every page of a backend's tool list reaches the caller.",
      'Follow nextCursor to the end, or hand out a cursor of your own.',
    ),
    'gateway.collision-kept': gatewayRule(
      'Tools of the same name on two backends are both listed, under different names.',
      'Prefix each name with a configured name of its backend; serverInfo is not unique.',
      { needs: 'two backends' },
    ),
    'gateway.descriptor-kept': gatewayRule(
      'A tool descriptor keeps all its members; only the name may change.',
      'Copy the descriptor and replace its name, instead of building a new one.',
    ),
    'gateway.names-stable': gatewayRule(
      'A tool has the same public name in every listing.',
      'Derive the name from the config, not from which backend answered first.',
    ),
    'gateway.order-stable': gatewayRule(
      'The order of the tools does not depend on which backend answers first.',
      'Merge the lists in a configured order, or sort them.',
    ),
  },
);

/** The feature that each member of a tool belongs to. Members not named here are in every revision. */
const FEATURE_OF: Record<string, Feature> = {
  title: 'titles',
  outputSchema: 'structuredContent',
  _meta: 'metaKeys',
  icons: 'icons',
};

const completeListing = (sides: Sides): Listing | undefined =>
  sides.listings(Case.catalogue).find(({ complete }) => complete);

function handshakes({ back, backends, reporter }: Sides): void {
  for (const backend of backends) {
    const inSessions = back.filter(({ exchange }) => exchange.link === backend && exchange.session !== undefined);
    const [opening] = inSessions;
    const spokeModern = back.some(({ exchange, modern, result }) => exchange.link === backend && modern && result);
    if (!opening || spokeModern) continue;
    const wentOn = inSessions.some(
      ({ method, exchange }) => method !== 'initialize' && exchange.request.method === 'POST',
    );
    reporter.on(opening)('gateway.handshake-completed', wentOn, {
      message: 'the backend answered initialize, and the gateway sent nothing in the session',
      boundary: toBackend(backend),
    });
  }
}

function pages(sides: Sides): void {
  const listing = completeListing(sides);
  if (!listing) return;
  const check = sides.reporter.on(listing.pages.at(-1) as View);
  const shown = sides.backends.filter((backend) => marked(listing.items, backend).length > 0);
  for (const backend of shown) {
    for (const [index, kinds] of TOOL_PAGES.entries()) {
      check(
        'gateway.pages-merged',
        kinds.some((kind) => marked(listing.items, backend, kind).length > 0),
        {
          message: `the list is complete by its own account, but has no tool from page ${index + 1} of the backend`,
          subject: backend,
          boundary: TO_CALLER,
        },
      );
    }
  }
  if (shown.length < 2) return;
  const names = shown
    .flatMap((backend) => marked(listing.items, backend, 'search').slice(0, 1))
    .map(({ name }) => name);
  check('gateway.collision-kept', new Set(names).size === shown.length, {
    message: 'the two tools that share a name are not listed as two',
    expected: 'two different names',
    actual: jsonText(names),
    boundary: TO_CALLER,
  });
}

/** The descriptor that the backend last sent the gateway, and in which revision: an old one has fewer members. */
function original(
  { back }: Sides,
  backend: BackendName,
  kind: ToolKind,
  before: number,
): [JsonObject, revision?: string] {
  const serves = (view: View): JsonObject | undefined => marked(toolsIn(view), backend, kind)[0];
  const page = back.findLast((view) => view.exchange.sentAt <= before && serves(view));
  return page ? [serves(page) as JsonObject, page.revision] : [toolDescriptor(backend, kind)];
}

function descriptors(sides: Sides): void {
  for (const page of completeListing(sides)?.pages ?? []) {
    for (const tool of toolsIn(page)) {
      const mark = markOf(tool);
      // The `drift` tool changes its descriptor, and a gateway may have cached it in an earlier run.
      if (!mark || mark.kind === 'drift') continue;
      const [{ name: _, ...members }, spoken = page.revision] = original(
        sides,
        mark.backend,
        mark.kind as ToolKind,
        page.exchange.endedAt,
      );
      for (const [key, value] of Object.entries(members)) {
        const feature = FEATURE_OF[key];
        if (feature && !(has(page.revision, feature) && has(spoken, feature))) continue;
        // A gateway may say more, such as which backend the tool is from.
        const extended = typeof value === 'string' && String(tool[key]).includes(value);
        const path = extended ? undefined : firstDifference(value, tool[key], key);
        sides.reporter.on(page)('gateway.descriptor-kept', path === undefined, () => ({
          message:
            key === UNKNOWN_MEMBER
              ? 'a member that the specification does not define was dropped'
              : "a member of a backend's descriptor was dropped or changed",
          severity: key === UNKNOWN_MEMBER ? 'warning' : undefined,
          subject: String(tool.name),
          path,
          expected: jsonText(dig(members, ...splitPath(path ?? ''))),
          actual: dig(tool, ...splitPath(path ?? '')),
          boundary: TO_CALLER,
        }));
      }
    }
  }
}

function stability(sides: Sides): void {
  const ours = (listing: Listing): Listing => ({ ...listing, items: listing.items.filter(markOf) });
  const [first, ...later] = sides
    .listings(Case.order)
    .filter(({ complete }) => complete)
    .map(ours);
  if (!first || first.items.length === 0) return;
  const nameByMark = new Map(first.items.map((tool) => [jsonText(markOf(tool)), tool.name]));
  for (const listing of later) {
    const check = sides.reporter.on(listing.pages[0] as View);
    const renamed = listing.items.find((tool) => (nameByMark.get(jsonText(markOf(tool))) ?? tool.name) !== tool.name);
    const stable = check('gateway.names-stable', !renamed, () => ({
      message: 'a tool has another public name than in an earlier listing',
      expected: String(nameByMark.get(jsonText(markOf(renamed)))),
      actual: renamed?.name,
      boundary: TO_CALLER,
    }));
    if (!stable || membership(listing) !== membership(first)) continue;
    check('gateway.order-stable', isDeepStrictEqual(namesOf(listing), namesOf(first)), {
      message: 'the same tools came in another order',
      boundary: TO_CALLER,
    });
  }
}

export const catalogue = onBothSides(rules, handshakes, pages, descriptors, stability);
