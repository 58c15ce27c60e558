import { arrayOf, dig } from '../../../model/json.ts';
import { MetaKey, MODERN_REVISION } from '../../../protocol/constants.ts';
import { firstWith, isAtLeast, isLegacyRevision, OLDEST_TESTED } from '../../../protocol/revisions.ts';
import { readRequest } from '../../../protocol/view.ts';
import type { Flow } from '../../../replay/flow.ts';
import { notApplicable, someOf } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { endSession, initialize } from '../../../replay/session.ts';
import { IN_AGREED, IN_PREFERRED } from '../rules/offers.ts';
import { inOwnSession, legacyFlow } from './legacy-session.ts';

// Whether each version that the server offers is then served.

const MOST_VERSIONS = 6;

/** Sends a request that the run's first session was served. A failure is repeated, with that session as its control. */
export async function useAgreedRevision(sender: Sender): Promise<boolean> {
  const probe = { request: sender.run.discovered.harmless, purpose: 'probe', needsControl: () => false } as const;
  if ((await sender.send({ ...probe, label: IN_AGREED })).result) return true;
  const { result } = await sender.send({ ...probe, label: IN_AGREED });
  await sender.aside().send({ ...probe, label: IN_PREFERRED });
  return result !== undefined;
}

async function useListedVersions(sender: Sender): Promise<void> {
  const { discovered, exchanges } = sender.run;
  const offered = exchanges
    .filter((exchange) => exchange.case === 'negative-legacy-opening')
    .map(({ request }) => dig(readRequest(request), 'params', 'protocolVersion'));
  const untried = [...new Set(arrayOf(discovered.opening?.result?.supportedVersions))].filter(
    (version): version is string =>
      typeof version === 'string' &&
      /^\d{4}-\d\d-\d\d$/.test(version) &&
      isAtLeast(version, OLDEST_TESTED) &&
      ![MODERN_REVISION, ...offered].includes(version),
  );
  const use = async (version: string): Promise<void> => {
    const own = sender.fork();
    const notes = { label: `the listed version ${version}`, purpose: 'probe' } as const;
    if (!isLegacyRevision(version))
      return void (await own.send({ request: discovered.simplest, meta: { [MetaKey.version]: version }, ...notes }));
    await initialize(own, { revision: version, ...notes });
    await endSession(own);
  };
  await Promise.all(someOf(untried, 'it lists no further version').slice(0, MOST_VERSIONS).map(use));
}

export const versionFlows: Flow[] = [
  {
    name: 'golden-listed-versions',
    era: 'modern',
    rule: 'version.listed-served',
    selfContained: true,
    play: useListedVersions,
  },
  // The oldest revision is used by the case about batches.
  legacyFlow(
    'golden-legacy-older-revision',
    (sender) => {
      const revision = firstWith('versionHeader');
      if (isAtLeast(revision, sender.run.main.session?.revision)) notApplicable('the server prefers no newer revision');
      return inOwnSession(sender, { revision, purpose: 'probe' }, () => useAgreedRevision(sender));
    },
    { rule: 'legacy.version-served', selfContained: true },
  ),
];
