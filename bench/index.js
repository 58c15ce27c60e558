// Times whole commands against servers on loopback.
// npm run bench -- [--rounds 15] [--cli <another build's bin/mcp-conform.js>]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { parse, stringify } from 'yaml';
import { freePort } from '../test/support/port.js';

const BIN = 'bin/mcp-conform.js';
const JITI = 'node_modules/jiti/lib/jiti-cli.mjs';
const CONCURRENCY = '8';
/** A new SDK server needs about this many runs before its own code is compiled and its time is steady. */
const WARM_UP_RUNS = 10;
/** Makes each result nearly as long as the evidence stores whole. */
const LARGE_ROWS = '8500';
const CLIENT_ROUNDS = 3;
const CHECKED_STEPS = 1100;
const PYTHON = '.cache/interop/mcp/bin/python';
const STDIO_SERVERS = {
  // On stdio the TypeScript SDK breaks two rules, as docs/interop.md tells.
  Node: { command: [process.execPath, 'examples/sdk-server/stdio.js'], exit: 1 },
  Python: { command: [PYTHON, 'test/interop/servers/python/mcp_server.py', 'stdio'], exit: 0 },
};

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '15' }, cli: { type: 'string' } } });
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) {
  console.error('--rounds takes a whole number, such as 15.');
  process.exit(2);
}
const cli = values.cli ? resolve(values.cli) : BIN;
process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// With this set, Node reads certificates at every start, which would raise the floor and flatter the ratio.
delete process.env.NODE_EXTRA_CA_CERTS;
const out = mkdtempSync(join(tmpdir(), 'mcp-conform-bench-'));
const servers = [];

async function urlOfStarted(...args) {
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  servers.push(server);
  const [line] = await once(createInterface(server.stdout), 'line');
  return /http:\S+/.exec(line)[0];
}

/** Only a run that ends as expected is timed, since one that gives up early is quick. */
function finish(args, expected = 0) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 120_000 });
  if (status !== expected) throw new Error(`node ${args.join(' ')} exited with ${status}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

function milliseconds(args, expected) {
  const start = performance.now();
  finish(args, expected);
  return performance.now() - start;
}

function peakMegabytes(args) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  return (Number(/peak (\d+)/.exec(finish(['--import', report, ...args]).stderr)[1]) * 1024) / 1e6;
}

const median = (numbers) => numbers.toSorted((one, other) => one - other)[Math.floor(numbers.length / 2)];
const tool = (...args) => [cli, ...args, '--concurrency', CONCURRENCY, '--out', out];
/** The servers come from this checkout whatever --cli says, so that two builds meet the same ones. */
const reference = (...flags) => urlOfStarted(BIN, 'serve', '--port', '0', ...flags);

/** The command that sends what `run` sends to this server. It gets only the requests, so as not to parse replies. */
function floorOf(url) {
  finish(tool('run', url));
  const { exchanges } = JSON.parse(readFileSync(join(out, 'evidence.json'), 'utf8'));
  // node:http refuses to send a control character in a header. Leaving those few out can only lower the floor.
  const sendable = exchanges.filter(({ request }) => request.headers.every(([, value]) => /^[\t -\xff]*$/.test(value)));
  console.log(`The floor sends ${sendable.length} of the run's ${exchanges.length} requests.`);
  const requests = sendable.map(({ request, response, end, case: name }) => ({
    ...request,
    case: name,
    status: response?.status,
    cancelled: end === 'cancelled',
  }));
  const file = join(out, 'requests.json');
  writeFileSync(file, JSON.stringify(requests));
  const floor = ['bench/floor.js', url, file, CONCURRENCY];
  for (let run = 0; run < WARM_UP_RUNS; run++) finish(floor);
  const { stdout } = finish(floor);
  if (stdout) console.log(`The floor got other answers than the run:\n${stdout}`);
  return floor;
}

/** `check` of one transcript of this many steps. */
function checkOf(steps) {
  const { name, era, description, ...step } = parse(readFileSync('transcripts/golden-modern-tools-list.yaml', 'utf8'));
  const file = join(out, `${steps}.yaml`);
  writeFileSync(file, stringify({ name, era, steps: Array(steps).fill(step) }, { aliasDuplicateObjects: false }));
  console.log(`The transcript of ${steps} steps has ${(statSync(file).size / 1e6).toFixed(1)} MB.`);
  return [cli, 'check', file, '--out', out];
}

async function commandsToMeasure() {
  const sdk = await urlOfStarted('examples/sdk-server/http.js', '0');
  const originPort = String(await freePort());
  const proxy = tool('proxy', await urlOfStarted('bench/relay.js', originPort), '--origin-port', originPort);
  const [config, ...backendPorts] = [join(out, 'gateway.json'), String(await freePort()), String(await freePort())];
  const gateway = tool(
    'gateway',
    await urlOfStarted(JITI, 'bench/gateway.js', config, ...backendPorts),
    '--config',
    config,
  );
  return {
    'wire floor': floorOf(sdk),
    'SDK server': tool('run', sdk),
    '1,000 tools': tool('run', await reference('--extra-tools', '1000')),
    '10,000 tools': tool('run', await reference('--extra-tools', '10000')),
    proxy,
    'proxy, no corpus': [...proxy, '--skip', 'proxy-payload-*'],
    gateway,
    'gateway, no corpus': [...gateway, '--skip', 'gateway-payload-*', '--skip', 'gateway-broken-reply'],
    'check, usual': checkOf(CHECKED_STEPS),
    'check, ten times': checkOf(10 * CHECKED_STEPS),
  };
}

function measure(commands) {
  const entries = Object.entries(commands);
  // Memory comes first, so that these runs also warm the servers up.
  const megabytes = entries.map(([, args]) => Math.max(peakMegabytes(args), peakMegabytes(args)));
  // The commands take turns, so that a busy spell slows all of them alike.
  const times = Array.from({ length: rounds }, () => entries.map(([, args]) => milliseconds(args)));
  return Object.fromEntries(
    entries.map(([name], index) => [
      name,
      { ms: Math.round(median(times.map((round) => round[index]))), 'peak MB': Math.round(megabytes[index]) },
    ]),
  );
}

/** Peak memory above Node's own, as a multiple of the evidence, for a server with long results that are kept. */
async function memoryRatio() {
  const url = await urlOfStarted(JITI, 'bench/large.js', LARGE_ROWS);
  const peak = peakMegabytes(tool('run', url, '--keep-data'));
  const evidence = statSync(join(out, 'evidence.json')).size / 1e6;
  console.log(`Long results: ${Math.round(peak)} MB at the peak, for ${Math.round(evidence)} MB of evidence`);
  return (peak - peakMegabytes(['-e', '0'])) / evidence;
}

/** From starting a stdio server to its first answer. */
async function ownStart([program, ...args]) {
  const start = performance.now();
  const server = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  servers.push(server);
  server.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await once(server.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  const ms = performance.now() - start;
  server.kill();
  await once(server, 'exit');
  return ms;
}

/** A whole run over stdio, as a multiple of the server's own start. */
async function stdioRatio(name) {
  const { command, exit } = STDIO_SERVERS[name];
  const [starts, runs] = [[], []];
  for (let round = 0; round < rounds; round++) {
    starts.push(await ownStart(command));
    runs.push(milliseconds([...tool('run'), '--stdio', '--', ...command], exit));
  }
  const [start, run] = [median(starts), median(runs)];
  console.log(`${name} over stdio: it starts in ${Math.round(start)} ms, and a run takes ${Math.round(run)} ms`);
  return run / start;
}

/** A whole `client` run, less the sign-ins that a probe may leave out. The TypeScript SDK breaks some rules. */
function timeClient() {
  const args = [cli, 'client', '--out', out, '--skip', 'oauth-*', '--', process.execPath, 'probes/typescript.mjs'];
  const [whole, bare] = [args, args.toSpliced(2, 0, '--skip', 'payloads-*')].map((each) =>
    (median(Array.from({ length: CLIENT_ROUNDS }, () => milliseconds(each, 1))) / 1000).toFixed(1),
  );
  console.log(`client, with the TypeScript probe and no sign-ins: ${whole} s, and ${bare} s without the corpus`);
}

try {
  if (!existsSync(PYTHON)) throw new Error('The Python server is missing: run test/interop/servers/install.sh');
  const figures = measure(await commandsToMeasure());
  console.log(`${cli}, Node ${process.version}, ${availableParallelism()} cores, medians of ${rounds} rounds`);
  console.table(figures);
  timeClient();
  const ratio = (one, other) => figures[one].ms / figures[other].ms;
  for (const [what, value, budget, goal] of [
    ['SDK server / wire floor', ratio('SDK server', 'wire floor'), 4, 2],
    ['SDK server, peak MB', figures['SDK server']['peak MB'], 150],
    ['memory / large evidence', await memoryRatio(), 5],
    ['10,000 tools / 1,000 tools', ratio('10,000 tools', '1,000 tools'), 10],
    ['proxy / without corpus', ratio('proxy', 'proxy, no corpus'), 1.5],
    ['proxy, peak MB', figures.proxy['peak MB'], 250],
    ['gateway / without corpus', ratio('gateway', 'gateway, no corpus'), 1.5],
    ['gateway, peak MB', figures.gateway['peak MB'], 250],
    ['check, ten times / usual', ratio('check, ten times', 'check, usual'), 10],
    ['check, ten times, peak MB', figures['check, ten times']['peak MB'], 400],
    ['stdio run / start, Node', await stdioRatio('Node'), 4],
    ['stdio run / start, Python', await stdioRatio('Python'), 4],
  ]) {
    const verdict = `${value <= budget ? 'within' : 'OVER'} ${budget}${goal ? ` (goal ${goal})` : ''}`;
    console.log(`${what.padEnd(27)}${value.toFixed(2).padStart(7)}  ${verdict}`);
    if (value > budget) process.exitCode = 1;
  }
} finally {
  for (const server of servers) server.kill();
  rmSync(out, { recursive: true });
}
