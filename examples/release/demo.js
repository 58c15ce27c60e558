// Plays a whole release on loopback: node examples/release/demo.js [output folder]
import { execFile } from 'node:child_process';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toNodeHandler } from '@modelcontextprotocol/node';
import handle from '../sdk-server/index.js';
import { startEdge } from './edge.js';

const [PREVIOUS, CANDIDATE] = ['1.4.2', '1.5.0'];
const root = fileURLToPath(new URL('../..', import.meta.url));
const folder = resolve(process.argv[2] ?? join(root, 'reports/release-demo'));
const at = (name) => join(folder, name);
const read = (name) => readFileSync(at(name), 'utf8');
const sha256 = (file) => `sha256:${createHash('sha256').update(readFileSync(file)).digest('hex')}`;

/** Runs a command whose output goes to the folder `name`, and insists on its exit code. */
async function conform(name, code, ...args) {
  const words = [join(root, 'bin/mcp-conform.js'), args[0], '--out', at(name), ...args.slice(1)];
  const ended = await new Promise((done) =>
    execFile(process.execPath, words, { cwd: root }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  );
  if (ended.code !== code) throw new Error(`${name} exited with ${ended.code}, not ${code}:\n${ended.output}`);
}

async function observe(name, code, subject, job, ...args) {
  await conform(name, code, job, '--subject', subject, ...args);
  console.log(`  ${name.padEnd(18)} ${job.padEnd(7)} ${subject}  exit ${code}`);
}

async function gate(name, story, code, { proxy, policy, attestation = 'attestation.json' }) {
  const inputs = ['transcripts', 'candidate', 'sdk', proxy, 'canary', attestation].map(at);
  await conform(name, code, 'gate', ...inputs, '--policy', at(policy), '--subject', CANDIDATE, '--format', 'html');
  const { decision, summary } = JSON.parse(read(`${name}/evidence.json`)).derived;
  console.log(`\n${story}\n  ${decision.action.toUpperCase()}`);
  for (const { kind, text } of decision.reasons)
    if (kind !== 'exception') console.log(`  - ${text.replaceAll(at('/'), '')}`);
  for (const line of summary.lines) console.log(`  ${line}`);
}

async function listen(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}/mcp`, close: () => server.close().closeAllConnections() };
}

async function attestPrevious(url) {
  await observe('admission', 0, PREVIOUS, 'run', url, '--pins', at('pins.json'), '--update-pins');
  await observe('previous', 0, PREVIOUS, 'health', url, '--samples', '30', '--rate', '50');
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  writeFileSync(at('release.pub'), publicKey.export({ type: 'spki', format: 'pem' }));
  writeFileSync(at('release.key'), privateKey.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 });
  const record = {
    version: 1,
    previousVersion: PREVIOUS,
    artifactDigest: sha256(join(root, 'examples/sdk-server/server.js')),
    descriptorDigest: sha256(at('pins.json')),
    registryStatus: 'active',
    restore: `route mcp --to ${PREVIOUS}`,
    signer: 'release-team',
  };
  writeFileSync(at('rollback.json'), JSON.stringify(record, null, 2));
  const evidence = ['--admission', at('admission'), '--health', at('previous')];
  await conform('.', 0, 'attest', at('rollback.json'), ...evidence, '--key-file', at('release.key'));
  writeFileSync(at('altered.json'), read('attestation.json').replace(`--to ${PREVIOUS}`, '--to 0.9.0'));
}

mkdirSync(folder, { recursive: true });
for (const name of ['policy.yaml', 'policy-resolved.yaml']) copyFileSync(new URL(name, import.meta.url), at(name));
const [previous, canary] = [
  await listen(toNodeHandler({ fetch: handle })),
  await listen(toNodeHandler({ fetch: handle })),
];
const spare = await listen();
spare.close();
const edge = await startEdge(spare.port);
writeFileSync(at('proxy.yaml'), `proxy: { originPort: ${spare.port}, streamWait: 1000 }\n`);

async function throughEdge(name, fault) {
  edge.fault = fault;
  await observe(name, fault ? 1 : 0, CANDIDATE, 'proxy', edge.url, '--config', at('proxy.yaml'));
}

try {
  console.log('Gathering evidence');
  await attestPrevious(previous.url);
  await observe('transcripts', 0, CANDIDATE, 'check', 'transcripts');
  await observe('candidate', 0, CANDIDATE, 'run', canary.url);
  const baseline = ['--baseline', 'examples/release/sdk-baseline.yaml'];
  await observe('sdk', 0, CANDIDATE, 'client', ...baseline, '--', process.execPath, 'probes/typescript.mjs');
  await observe('canary', 0, CANDIDATE, 'health', canary.url, '--samples', '30', '--rate', '50');
  await throughEdge('proxy-collapsing', 'collapse');
  await throughEdge('proxy-repaired');
  await throughEdge('proxy-buffering', 'buffer');

  const repaired = { proxy: 'proxy-repaired', policy: 'policy.yaml' };
  const resolved = { ...repaired, policy: 'policy-resolved.yaml' };
  await gate('1-two-faults', 'The SDK drops an additive field, and the proxy turns a 400 into a 500.', 1, {
    ...repaired,
    proxy: 'proxy-collapsing',
  });
  await gate('2-proxy-repaired', 'The proxy is repaired.', 1, repaired);
  await gate('3-resolved', 'The policy now accepts the SDK difference, with a reason.', 0, resolved);
  await gate('4-altered', 'The attestation is altered.', 3, { ...resolved, attestation: 'altered.json' });
  await gate('5-buffered', 'The proxy buffers streams.', 1, { ...resolved, proxy: 'proxy-buffering' });
  console.log(`\nEach decision has its evidence and report.html under ${folder}`);
} finally {
  for (const server of [previous, canary, edge]) server.close();
}
