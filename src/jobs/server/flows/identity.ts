import { headersOf } from '../../../cases/recorded.ts';
import type { Header } from '../../../model/wire.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { toolRequest } from '../../../replay/requests.ts';
import { notApplicable, type RunState } from '../../../replay/run-state.ts';
import { expecting, type Identity, type Sender } from '../../../replay/sender.ts';
import { endSession, openSession } from '../../../replay/session.ts';
import { compareLists, repeatable } from './lists.ts';

const MAX_COMPARED_READS = 10;

export function credentialsOf({ options }: RunState): Header[] {
  return options.headers.filter(([name]) => isCredentialName(name));
}

/** A caller with the user's ordinary headers, and these in place of the user's credentials. */
export function identityWith({ options }: RunState, name: string, credentials: Header[]): Identity {
  const replaced = credentials.map(([header]) => header.toLowerCase());
  const ordinary = options.headers.filter(
    ([header]) => !isCredentialName(header) && !replaced.includes(header.toLowerCase()),
  );
  return { name, headers: [...ordinary, ...credentials] };
}

export function secondIdentity(run: RunState): Identity {
  const { headers } = run.options.facts.secondIdentity ?? notApplicable('it needs secondIdentity in the config');
  return run.http ? identityWith(run, 'second', headersOf(headers)) : notApplicable('stdio has one caller');
}

/** Works as another caller: in the legacy era, in that caller's own session. */
export async function actAs(
  sender: Sender,
  identity: Identity,
  work: (own: Sender) => Promise<unknown>,
): Promise<void> {
  const own = sender.fork();
  const legacy = sender.run.discovered.era === 'legacy';
  if (legacy) await openSession(own, { identity });
  await work(own);
  if (legacy) await endSession(own, { identity });
}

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
