import { LEGACY_REVISIONS, MetaKey } from '../../protocol/constants.ts';
import { isLoopbackUrl } from '../../transport/loopback.ts';
import type { Flow } from '../flow.ts';
import { type Draft, expecting } from '../lane.ts';
import { isLight, isQuick } from '../offer.ts';
import { endSession, initialize } from '../session.ts';
import { notApplicable } from '../stage.ts';

/** In this order, since a server might remember the capabilities of a request that it refused. */
const FAULTS: Draft[] = [
  { label: 'no clientCapabilities', meta: { [MetaKey.capabilities]: null } },
  { label: 'an unsupported version', meta: { [MetaKey.version]: '1999-01-01' } },
];

async function accepts(host: string, port: number): Promise<boolean> {
  const socket = (await import('node:net')).connect({ host, port, timeout: 1_000 });
  return new Promise<boolean>((resolve) => {
    socket.on('connect', () => resolve(true));
    for (const event of ['error', 'timeout']) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}

export const statelessFlows: Flow[] = [
  {
    // Several rules bind only a server without a legacy side, and only this tells.
    name: 'negative-legacy-opening',
    era: 'modern',
    phase: 'survey',
    ownProcess: true,
    async play(lane) {
      const { exchange, status, error } = await initialize(lane, { unjudged: true });
      if (lane.link.session) {
        await endSession(lane);
        // A server that speaks the oldest revision may serve a request without a version header.
        if (lane.stage.http) {
          await initialize(lane, { revision: LEGACY_REVISIONS[2], unjudged: true });
          await endSession(lane);
        }
        notApplicable('the server also speaks the legacy era; --era legacy tests that side');
      }
      if (!error && status !== 400 && status !== 404) notApplicable('initialize was neither served nor refused');
      Object.assign(exchange, { era: 'modern', session: undefined, unjudged: undefined });
      lane.stage.offer.modernOnly = true;
    },
  },
  {
    name: 'golden-no-handshake',
    era: 'modern',
    rule: 'stateless.no-handshake',
    ownProcess: true,
    async play(lane) {
      const { offer } = lane.stage;
      const kind = ['prompts', 'tools', 'resources'].find((name) => offer.advertises(name));
      const request = { method: `${kind ?? notApplicable('the server advertises no list')}/list` };
      const first = await lane.send({ request, label: 'the first request on a connection' });
      if (!first.result) {
        await lane.send({ request: offer.simplest });
        if (!(await lane.send({ request })).result) notApplicable('the list is not served after discovery either');
      }
      first.exchange.expect = expecting('stateless.no-handshake', { reply: 'result' });
    },
  },
  {
    name: 'negative-fault-after-good-request',
    era: 'modern',
    rule: 'stateless.no-carry-over',
    ownProcess: true,
    async play(lane) {
      const { offer } = lane.stage;
      const request =
        offer.representatives.findLast(({ view }) => view.method?.endsWith('/list') && isLight(view))?.request ??
        offer.simplest;
      const refused: Draft[] = [];
      for (const fault of FAULTS) if ((await lane.send({ request, ...fault })).error) refused.push(fault);
      await lane.send({ request: offer.simplest });
      for (const fault of refused) {
        const twin = await lane.send({ request });
        const expect = expecting('stateless.no-carry-over', { reply: 'refusal' });
        await lane.send({ request, ...fault, label: `${fault.label} after a good request`, expect, twin });
      }
    },
  },
  {
    name: 'golden-interleaved',
    era: 'modern',
    rule: 'stateless.interleaving',
    async play(lane) {
      const { offer, permits } = lane.stage;
      const quick = offer.representatives.filter(
        ({ request, view }) => isQuick(view) && isLight(view) && permits.callsNoWriter(request),
      );
      const requests = [offer.simplest, ...quick.map(({ request }) => request)];
      const expect = expecting('stateless.interleaving', { reply: 'result' });
      const sent = await Promise.allSettled(
        requests.map((request) => lane.send({ request, label: request.method, expect })),
      );
      for (const outcome of sent) if (outcome.status === 'rejected') throw outcome.reason;
    },
  },
  {
    name: 'golden-loopback-only',
    era: 'both',
    transport: 'http',
    rule: 'http.loopback-bind',
    selfContained: true,
    async play(lane) {
      const { target, facts } = lane.stage.options;
      if (!facts.local) notApplicable('the config does not say "local: true"');
      if (target.kind !== 'http' || !isLoopbackUrl(target.url)) notApplicable('the target is no loopback URL');
      const { port, protocol, hostname } = new URL(target.url);
      // Only a server bound to every address answers on a second loopback address.
      const other = hostname === '127.0.0.2' ? '127.0.0.3' : '127.0.0.2';
      lane.observe('acceptsOtherAddress', await accepts(other, Number(port || (protocol === 'https:' ? 443 : 80))));
    },
  },
  {
    name: 'golden-exit-at-eof',
    era: 'both',
    transport: 'stdio',
    rule: 'stdio.exit-on-eof',
    phase: 'finish',
    selfContained: true,
    async play(lane) {
      lane.observe('exitedAtEof', await lane.link.connection.close(Math.min(lane.stage.options.timeoutMs, 5_000)));
    },
  },
];
