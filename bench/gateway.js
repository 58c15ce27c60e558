// The gateway of the benchmark, which is the reference gateway: jiti bench/gateway.js <config to write> <backend ports>
import { writeFileSync } from 'node:fs';
import { asAliceAndBob, referenceSettings, UNPINNED } from '../test/gateway/rig.js';
import { startGateway } from '../test/support/gateway.js';

const [file, ...ports] = process.argv.slice(2);
// Without pins it lists the tools of the corpus too, and without a limit each run is like the last.
const { replace } = UNPINNED;
const { url, tokens } = await startGateway({ ...referenceSettings(ports), limits: [], replace });
const { headers, facts } = asAliceAndBob(tokens);
writeFileSync(file, JSON.stringify({ headers, ...facts, gateway: { roles: true, backendPorts: ports.map(Number) } }));
console.log(url);
