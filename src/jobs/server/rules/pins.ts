import { isSelected } from '../../../cases/selection.ts';
import { descriptorDigest, matchesPin, type Pin, pinnedListing } from '../../../evidence/pins.ts';
import { type Check, defineRules, policy, type RuleSet } from '../../../judge/define.ts';
import { changesBetween, excerptOf } from '../../../model/changes.ts';
import { isSecondRun } from '../../../model/eras.ts';
import { type JsonObject, objectsOf } from '../../../model/json.ts';

const CLAUSE = 'docs/config.md#descriptor-pins';
const FIX = 'Review the change, then accept it with --update-pins.';
const CHANGES_PER_TOOL = 5;

const rules = defineRules(
  { era: 'both', always: true, needs: '--pins' },
  {
    'pins.tool-added': policy(CLAUSE, 'Every listed tool is pinned.', FIX),
    'pins.tool-removed': policy(CLAUSE, 'Every pinned tool is listed.', FIX),
    'pins.tool-changed': policy(CLAUSE, 'A tool has the descriptor that was pinned.', FIX),
  },
);

function checkTool(tool: JsonObject, pins: Pin[] | undefined, check: Check): void {
  const subject = String(tool.name);
  check('pins.tool-added', pins !== undefined, { message: 'a tool is not pinned', subject });
  if (!pins?.[0]) return;
  const digest = descriptorDigest(tool);
  const message = 'a tool differs from its pin';
  const holds = matchesPin(tool, pins);
  const { descriptor, digest: expected } = pins[0];
  const changes =
    holds || !descriptor ? [] : changesBetween(descriptor, tool, { most: CHANGES_PER_TOOL, sorted: true });
  if (changes.length === 0) check('pins.tool-changed', holds, { message, subject, expected, actual: digest });
  for (const { path, before, after } of changes.map(excerptOf)) {
    check('pins.tool-changed', false, { message, subject: `${subject}: ${path}`, expected: before, actual: after });
  }
}

/** Judges the listed tools against `input.pins`. */
export const pinRules: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    const given = traffic.input('pins');
    const { recording, opening } = traffic;
    // Pins describe one era, and a server may list its tools otherwise in the second.
    if (given === undefined || !opening || isSecondRun(recording)) return;
    const listing = pinnedListing(traffic.listings);
    const last = listing?.pages.at(-1) ?? opening;
    const selectedIn = (name: string) => rules.some(({ id }) => isSelected(recording.settings, name, id));
    const complete = listing ? listing.complete : traffic.advertises('tools') === false;
    if (!complete || !selectedIn(last.exchange.case)) {
      // Unless the user left the pins out, failing to compare them must not look like a pass.
      const cause = complete ? 'the case that lists the tools is skipped' : 'the tools were not listed in full';
      if (selectedIn('')) reporter.stall(last.exchange.case, `the pins were not compared: ${cause}`);
      return;
    }

    const pins = new Map<string, Pin[]>();
    for (const pin of objectsOf(given) as Pin[]) pins.set(pin.name, [...(pins.get(pin.name) ?? []), pin]);
    for (const page of listing?.pages ?? []) {
      const check = reporter.on(page);
      for (const tool of objectsOf(page.result?.tools)) checkTool(tool, pins.get(String(tool.name)), check);
    }
    const listed = new Set(listing?.items.map(({ name }) => String(name)));
    const check = reporter.on(last);
    for (const subject of pins.keys()) {
      check('pins.tool-removed', listed.has(subject), { message: 'a pinned tool is no longer listed', subject });
    }
  },
};
