import { MetaKey } from '../../../protocol/constants.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import { OLDEST_TESTED } from '../../../protocol/revisions.ts';
import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import { endSession, initialize } from '../../../replay/session.ts';

/** The request without capabilities goes first, since a server might remember those of a request that it refused. */
const FAULTS: Outgoing[] = [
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
    // Finds out whether the server also speaks the legacy era. Several rules apply only if it does not.
    name: 'negative-legacy-opening',
    era: 'modern',
    phase: 'survey',
    ownProcess: true,
    async play(sender) {
      const { exchange, status, error } = await initialize(sender, { purpose: 'era' });
      if (sender.channel.session) {
        await endSession(sender);
        // A server that speaks the oldest revision may serve a request without a version header.
        if (sender.run.http) {
          await initialize(sender, { revision: OLDEST_TESTED, purpose: 'probe' });
          await endSession(sender);
        }
        notApplicable('the server also speaks the legacy era; --era legacy tests that side');
      }
      if (!error && status !== 400 && status !== 404) notApplicable('initialize was neither served nor refused');
      // No legacy session came of it, so this was an exchange with a modern server.
      Object.assign(exchange, { era: 'modern', session: undefined });
      sender.run.discovered.modernOnly = true;
    },
  },
  {
    name: 'golden-no-handshake',
    era: 'modern',
    rule: 'stateless.no-handshake',
    ownProcess: true,
    async play(sender) {
      const { discovered } = sender.run;
      const kind = ['prompts', 'tools', 'resources'].find((name) => discovered.advertises(name));
      const request = { method: `${kind ?? notApplicable('the server advertises no list')}/list` };
      const expect = expecting('stateless.no-handshake', { reply: 'result' });
      const { result } = await sender.send({ request, label: 'the first request on a connection', expect });
      if (result && !sender.run.http) sender.run.second = sender.channel;
      if (result) return;
      await sender.send({ request: discovered.simplest });
      if (!(await sender.send({ request })).result) notApplicable('the list is not served after discovery either');
    },
  },
  {
    name: 'negative-fault-after-good-request',
    era: 'modern',
    rule: 'stateless.no-carry-over',
    ownProcess: true,
    async play(sender) {
      const { discovered } = sender.run;
      const request =
        discovered.representatives.findLast(({ view }) => view.method?.endsWith('/list') && isLight(view))?.request ??
        discovered.simplest;
      const refused: Outgoing[] = [];
      for (const fault of FAULTS) if ((await sender.send({ request, ...fault })).error) refused.push(fault);
      await sender.send({ request: discovered.simplest });
      for (const fault of refused) {
        const twin = await sender.send({ request });
        const expect = expecting('stateless.no-carry-over', { reply: 'refusal' });
        await sender.send({ request, ...fault, label: `${fault.label} after a good request`, expect, twin });
      }
    },
  },
  {
    name: 'golden-interleaved',
    era: 'modern',
    rule: 'stateless.interleaving',
    async play(sender) {
      const { discovered, permits } = sender.run;
      const light = discovered.representatives.filter(
        ({ request, view }) => isLight(view) && permits.callsNoWriter(request),
      );
      const requests = [discovered.simplest, ...light.map(({ request }) => request)];
      const expect = expecting('stateless.interleaving', { reply: 'result' });
      const sent = await Promise.allSettled(
        requests.map((request) => sender.send({ request, label: request.method, expect })),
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
    async play(sender) {
      const { target, facts } = sender.run.options;
      if (!facts.local) notApplicable('the config does not say "local: true"');
      if (target.kind !== 'http' || !isLoopbackUrl(target.url)) notApplicable('the target is no loopback URL');
      const { port, protocol, hostname } = new URL(target.url);
      // Only a server bound to every address answers on a second loopback address.
      const other = hostname === '127.0.0.2' ? '127.0.0.3' : '127.0.0.2';
      sender.observe('acceptsOtherAddress', await accepts(other, Number(port || (protocol === 'https:' ? 443 : 80))));
    },
  },
  {
    name: 'golden-exit-at-eof',
    era: 'both',
    transport: 'stdio',
    rule: 'stdio.exit-on-eof',
    phase: 'finish',
    selfContained: true,
    async play(sender) {
      sender.observe(
        'exitedAtEof',
        await sender.channel.connection.close(Math.min(sender.run.options.timeoutMs, 5_000)),
      );
    },
  },
];
