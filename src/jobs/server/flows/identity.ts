import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { actAs, secondIdentity } from '../../../replay/identities.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { toolRequest } from '../../../replay/requests.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import { compareLists, repeatable } from './lists.ts';

const MAX_COMPARED_READS = 10;

export const identityFlows: Flow[] = [
  {
    name: 'golden-private-results',
    era: 'modern',
    transport: 'http',
    rule: 'cache.scope-truthful',
    async play(sender) {
      const sides = [
        { label: 'first identity' },
        { label: 'second identity', identity: secondIdentity(sender.run) },
      ] as const;
      const reads = sender.run.discovered
        .servedBy('resources/read')
        .filter(({ view }) => isLight(view) && view.result?.cacheScope === 'public');
      for (const { request } of reads.slice(0, MAX_COMPARED_READS)) {
        for (const side of [...sides, ...sides]) await sender.send({ request, ...side });
      }
      for (const { method } of repeatable(sender.run))
        await compareLists(method, [sender, sides[0]], [sender, sides[1]]);
    },
  },
  {
    name: 'negative-forbidden-tool',
    era: 'both',
    transport: 'http',
    rule: 'tools.access-controlled',
    selfContained: true,
    async play(sender) {
      const { run } = sender;
      const names =
        run.options.facts.secondIdentity?.forbiddenTools ??
        notApplicable('it needs secondIdentity.forbiddenTools in the config');
      const identity = secondIdentity(run);
      const expect = expecting('tools.access-controlled', { reply: 'refusal' }, { reply: 'tool-error' });
      await actAs(sender, identity, async (own) => {
        for (const request of names.flatMap((name) => toolRequest(run, name) ?? [])) {
          const twin = await sender.send({ request, label: 'first identity' });
          await own.send({ request, identity, label: `${request.params.name} as the second identity`, expect, twin });
        }
      });
    },
  },
  {
    name: 'negative-protected-completion',
    era: 'both',
    transport: 'http',
    rule: 'completion.access-controlled',
    async play(sender) {
      const { run } = sender;
      const hidden =
        run.options.facts.secondIdentity?.hiddenValues ??
        notApplicable('it needs secondIdentity.hiddenValues in the config');
      const identity = secondIdentity(run);
      await actAs(sender, identity, async (own) => {
        for (const { request } of run.discovered.servedBy('completion/complete')) {
          for (const value of new Set(['', ...hidden.map((text) => [...text][0])])) {
            await own.send({ request, set: { 'params.argument.value': value }, identity });
          }
        }
      });
    },
  },
];
