import { isCredentialName } from '../../evidence/redact/names.ts';
import type { Header } from '../../protocol/headers.ts';
import { headersOf } from '../../transcript/recorded.ts';
import type { Flow } from '../flow.ts';
import { expecting, type Identity, type Lane } from '../lane.ts';
import { isLight } from '../offer.ts';
import { toolRequest } from '../requests.ts';
import { endSession, openSession } from '../session.ts';
import { notApplicable, type Stage } from '../stage.ts';
import { compareLists, repeatable } from './lists.ts';

const MAX_COMPARED_READS = 10;

export function credentialsOf({ options }: Stage): Header[] {
  return options.headers.filter(([name]) => isCredentialName(name));
}

/** A caller with the user's ordinary headers, and these in place of the user's credentials. */
export function identityWith({ options }: Stage, name: string, credentials: Header[]): Identity {
  const replaced = credentials.map(([header]) => header.toLowerCase());
  const ordinary = options.headers.filter(
    ([header]) => !isCredentialName(header) && !replaced.includes(header.toLowerCase()),
  );
  return { name, headers: [...ordinary, ...credentials] };
}

export function secondIdentity(stage: Stage): Identity {
  const { headers } = stage.options.facts.secondIdentity ?? notApplicable('it needs secondIdentity in the config');
  return stage.http ? identityWith(stage, 'second', headersOf(headers)) : notApplicable('stdio has one caller');
}

/** Works as another caller: in the legacy era, in that caller's own session. */
export async function actAs(lane: Lane, identity: Identity, work: (own: Lane) => Promise<unknown>): Promise<void> {
  const own = lane.fork();
  const legacy = lane.stage.offer.era === 'legacy';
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
    async play(lane) {
      const sides = [
        { label: 'first identity' },
        { label: 'second identity', identity: secondIdentity(lane.stage) },
      ] as const;
      const reads = lane.stage.offer
        .servedBy('resources/read')
        .filter(({ view }) => isLight(view) && view.result?.cacheScope === 'public');
      for (const { request } of reads.slice(0, MAX_COMPARED_READS)) {
        for (const side of [...sides, ...sides]) await lane.send({ request, ...side });
      }
      for (const { method } of repeatable(lane.stage)) await compareLists(method, [lane, sides[0]], [lane, sides[1]]);
    },
  },
  {
    name: 'negative-forbidden-tool',
    era: 'both',
    transport: 'http',
    rule: 'tools.access-controlled',
    selfContained: true,
    async play(lane) {
      const { stage } = lane;
      const names =
        stage.options.facts.secondIdentity?.forbiddenTools ??
        notApplicable('it needs secondIdentity.forbiddenTools in the config');
      const identity = secondIdentity(stage);
      const expect = expecting('tools.access-controlled', { reply: 'refusal' }, { reply: 'tool-error' });
      await actAs(lane, identity, async (own) => {
        for (const request of names.flatMap((name) => toolRequest(stage, name) ?? [])) {
          const twin = await lane.send({ request, label: 'first identity' });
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
    async play(lane) {
      const { stage } = lane;
      const hidden =
        stage.options.facts.secondIdentity?.hiddenValues ??
        notApplicable('it needs secondIdentity.hiddenValues in the config');
      const identity = secondIdentity(stage);
      await actAs(lane, identity, async (own) => {
        for (const { request } of stage.offer.servedBy('completion/complete')) {
          for (const value of new Set(['', ...hidden.map((text) => [...text][0])])) {
            await own.send({ request, set: { 'params.argument.value': value }, identity });
          }
        }
      });
    },
  },
];
