import { settingsOf } from '../../src/config/resolve.ts';
import { probeClients } from '../../src/jobs/client/run.ts';
import { seal } from '../support/seal.js';

const PROBE = `${import.meta.dirname}/probe.js`;

/** The evidence of a client run against a variant of the small client, or against the correct one. */
export async function judgedClient(
  variant,
  { role = 'endpoint', era = 'strict', timeoutMs = 60_000, ...choices } = {},
) {
  const secrets = [];
  const recording = await probeClients({
    probes: [{ name: 'client', command: [process.execPath, PROBE, ...(variant ? [variant] : [])] }],
    settings: settingsOf(choices),
    ...{ role, era, cases: [], timeoutMs, concurrency: 2, secrets },
  });
  return (await seal(recording, { secrets: { values: secrets } })).evidence;
}
