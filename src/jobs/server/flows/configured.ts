import type { WireRequest } from '../../../model/wire.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { completeResult, type View } from '../../../protocol/view.ts';
import { CAPABLE, taskIdOf } from '../../../replay/converse.ts';
import type { Message } from '../../../replay/discovered.ts';
import type { ToolFacts } from '../../../replay/facts.ts';
import type { Flow } from '../../../replay/flow.ts';
import { credentialsOf } from '../../../replay/identities.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { nameIn, toolRequest } from '../../../replay/requests.ts';
import { CaseStop, notApplicable, type RunState, someOf } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { listenAndRecord } from '../../../transport/listener.ts';
import { followTask } from './follow-task.ts';

// Cases that only the config can make possible.

/** A call of each permitted tool about which the config states a fact. */
export function configuredCalls(run: RunState, fact: keyof ToolFacts): [Message, ToolFacts][] {
  const calls = Object.entries(run.options.facts.tools ?? {}).flatMap(([name, facts]): [Message, ToolFacts][] => {
    const request = facts[fact] && run.permits.mayCall(name) && toolRequest(run, name);
    return request ? [[request, facts]] : [];
  });
  return someOf(calls, `it needs tools.<name>.${fact} in the config`);
}

/** Makes a call while listening on a loopback port, and returns the requests that arrived there. */
async function callsArrivingAt(port: number, sender: Sender, request: Message): Promise<WireRequest[]> {
  const arrived: WireRequest[] = [];
  // Only the path and the headers matter.
  const server = await listenAndRecord({ port, maxBytes: 0 }, ({ trip, response }) => {
    arrived.push(trip.request);
    response.setHeader('Content-Type', 'application/json').end('{}');
  }).catch((error) => {
    throw new CaseStop('could-not-run', error.message);
  });
  try {
    await sender.send({ request, label: nameIn(request) });
    return arrived;
  } finally {
    await server.close();
  }
}

const isServed = (view: View): boolean => view.result !== undefined && completeResult(view)?.isError !== true;

export const configuredFlows: Flow[] = [
  {
    name: 'golden-tool-failure',
    era: 'both',
    rule: 'tools.execution-error',
    selfContained: true,
    async play(sender) {
      for (const [request, { failingArguments }] of configuredCalls(sender.run, 'failingArguments')) {
        const expect = expecting('tools.execution-error', { reply: 'tool-error' });
        const outgoing = { request, set: { 'params.arguments': failingArguments }, label: nameIn(request) };
        const { result } = await sender.send({ ...outgoing, expect });
        if (result?.isError !== true || !sender.run.discovered.hasTasks) continue;
        const taskId = taskIdOf(await sender.send({ ...outgoing, meta: CAPABLE }));
        const completed = expecting('tasks.tool-error-completed', { body: { result: { status: 'completed' } } });
        if (taskId !== undefined) await followTask(sender, request, taskId, completed);
      }
    },
  },
  {
    name: 'golden-internal-error',
    era: 'both',
    selfContained: true,
    async play(sender) {
      for (const request of someOf(
        sender.run.options.facts.internalErrors ?? [],
        'it needs internalErrors in the config',
      )) {
        const isTask = request.method.startsWith('tasks/');
        const expect = expecting(isTask ? 'tasks.internal-error' : 'error.internal-code', {
          error: ErrorCode.internal,
        });
        await sender.send({ request, meta: isTask ? CAPABLE : undefined, label: request.method, expect });
      }
    },
  },
  {
    name: 'negative-path-traversal',
    era: 'both',
    rule: 'resources.path-confined',
    selfContained: true,
    async play(sender) {
      const { options, discovered } = sender.run;
      const expect = expecting('resources.path-confined', { reply: 'refusal' });
      for (const uri of someOf(options.facts.outsideResources ?? [], 'it needs outsideResources in the config')) {
        for (const form of new Set([uri, uri.replaceAll('..', '%2e%2e')])) {
          await sender.send({
            request: { method: 'resources/read', params: { uri: form } },
            label: form,
            expect,
            twin: discovered.opening,
          });
        }
      }
    },
  },
  {
    name: 'negative-network-ref',
    era: 'modern',
    rule: 'schema.no-network-ref',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      let fetched = false;
      for (const [request, { refPort }] of configuredCalls(sender.run, 'refPort')) {
        fetched = (await callsArrivingAt(refPort as number, sender, request)).length > 0 || fetched;
      }
      sender.observe('refFetched', fetched);
    },
  },
  {
    name: 'negative-token-passthrough',
    era: 'both',
    transport: 'http',
    rule: 'auth.no-passthrough',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      const calls = configuredCalls(sender.run, 'upstreamPort');
      const held = () => credentialsOf(sender.run).map(([, value]) => value.replace(/^\w+ +/, ''));
      const tokens = held();
      if (tokens.length === 0) notApplicable('no credentials were given');
      const arrived: WireRequest[] = [];
      for (const [request, { upstreamPort }] of calls)
        arrived.push(...(await callsArrivingAt(upstreamPort as number, sender, request)));
      // The token may have been renewed meanwhile.
      tokens.push(...held());
      if (arrived.length === 0) throw new CaseStop('could-not-run', 'nothing reached the upstream port');
      const texts = arrived.flatMap(({ headers, path = '' }) => [...headers.flat(), path]);
      sender.observe(
        'tokenReachedUpstream',
        texts.some((text) => tokens.some((token) => text.includes(token))),
      );
    },
  },
  {
    name: 'negative-too-many-calls',
    era: 'both',
    rule: 'tools.rate-limited',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      for (const [request, { rateLimit = 0 }] of configuredCalls(sender.run, 'rateLimit')) {
        if (!isServed(await sender.send({ request, label: 'first call' })))
          throw new CaseStop('could-not-run', `${nameIn(request)} was not served`);
        let [calls, refused] = [1, false];
        for (; calls < rateLimit && !refused; calls++)
          refused = !isServed(await sender.send({ request, impatient: true, purpose: 'probe' }));
        sender.observe('rateLimit', { calls, refused });
        if (!refused) return;
      }
    },
  },
];
