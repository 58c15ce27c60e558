import type { View } from '../protocol/view.ts';
import { looksUnready } from '../transport/ending.ts';
import { CaseStop } from './run-state.ts';
import type { Sender } from './sender.ts';

// A target that has ceased to work fails every request, and no single case is to blame for that.

const failedBare = ({ status = 0, reply }: View): boolean => status >= 500 && !reply;

/** Repeats a request that was served before, and ends the run if that now fails too. */
async function probe(sender: Sender): Promise<void> {
  const { run } = sender;
  const served = run.discovered.served.find(({ request }) => request.method !== 'tools/call');
  if (!served) return;
  // The lane's own session may be one that its case has ended on purpose.
  const own = sender.fork();
  own.channel.session = run.main.session;
  const view = await own.send({
    request: served.request,
    label: 'a request that was served before',
    expect: { rule: 'rpc.request-answered', anyOf: [{ reply: 'any' }] },
    unjudged: true,
  });
  if (!failedBare(view) || run.halted) return;
  // A front that has lost its server says nothing of conformance. A server that has broken down is told so once.
  if (!looksUnready(view.exchange)) view.exchange.unjudged = undefined;
  run.halt(
    `the target stopped serving: a request that it served before now gets HTTP ${view.status}; if one of ours caused that, --concurrency 1 shows which`,
  );
}

/** Ends the case, with this reply unjudged, if the reply is part of an outage. */
export async function ruleOutOutage(sender: Sender, view: View): Promise<void> {
  const { run } = sender;
  // What an intermediary does with a failure is the very thing under test.
  if (!failedBare(view) || view.exchange.unjudged || run.options.settings.intermediary) return;
  // It is judged only once the probe has cleared the target, and a halt may stop the probe.
  view.exchange.unjudged = true;
  await probe(sender);
  if (run.halted) throw new CaseStop('could-not-run', run.halted);
  view.exchange.unjudged = undefined;
}
