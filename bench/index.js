// Measures whole commands against servers on loopback: node bench/index.js [rounds]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { freePort } from '../test/support/port.js';

const BIN = 'bin/mcp-conform.js';
/** A fresh SDK server needs about this many runs before its own code is compiled and its time is steady. */
const WARM_UP_ROUNDS = 10;
/** Ten starts last about as long as one run, and so meet as many of a shared machine's slow spells. */
const BARE_STARTS = 10;
const rounds = Number(process.argv[2] ?? 15);
if (!Number.isInteger(rounds) || rounds < 1) {
  console.error('The argument is the number of rounds, such as 15.');
  process.exit(2);
}
process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const out = mkdtempSync(join(tmpdir(), 'mcp-conform-bench-'));
const servers = [];

async function urlOfStarted(...args) {
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  servers.push(server);
  const [line] = await once(createInterface(server.stdout), 'line');
  return /http:\S+/.exec(line)[0];
}

/** Only a run that passes is timed, since one that gives up early is quick. */
function finish(args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 120_000 });
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}:\n${stdout}${stderr}`);
  return stderr;
}

function milliseconds(args, times) {
  const start = performance.now();
  for (let count = 0; count < times; count++) finish(args);
  return (performance.now() - start) / times;
}

function peakMegabytes(args) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  return (Number(/peak (\d+)/.exec(finish(['--import', report, ...args]))[1]) * 1024) / 1e6;
}

const median = (values) => values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];
const tool = (...args) => [BIN, ...args, '--out', out];
const reference = (...flags) => urlOfStarted(BIN, 'serve', '--port', '0', ...flags);

async function commandsToMeasure() {
  const originPort = String(await freePort());
  const proxy = ['proxy', await urlOfStarted('bench/relay.js', originPort), '--origin-port', originPort];
  return {
    bare: ['-e', '0'],
    'SDK server': tool('run', await urlOfStarted('examples/sdk-server/http.js', '0')),
    '1,000 tools': tool('run', await reference('--extra-tools', '1000')),
    '10,000 tools': tool('run', await reference('--extra-tools', '10000')),
    direct: tool('run', await reference()),
    proxy: tool(...proxy),
    'proxy --idle 0': tool(...proxy, '--idle', '0'),
  };
}

/** The commands take turns, so that a busy spell slows all of them alike. */
function measure(commands) {
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    for (const [name, args] of Object.entries(commands))
      times[name].push(milliseconds(args, name === 'bare' ? BARE_STARTS : 1));
  }
  return Object.fromEntries(
    Object.entries(commands).map(([name, args]) => {
      const megabytes = Math.round(Math.max(...[1, 2, 3].map(() => peakMegabytes(args))));
      const exchanges = name === 'bare' ? 0 : JSON.parse(readFileSync(join(out, 'evidence.json'))).exchanges.length;
      const [ms, first] = [median(times[name].slice(WARM_UP_ROUNDS)), times[name][0]].map(Math.round);
      return [name, { ms, 'first ms': first, 'peak MB': megabytes, exchanges }];
    }),
  );
}

try {
  const figures = measure(await commandsToMeasure());
  console.log(`Node ${process.version}, ${availableParallelism()} cores, medians of ${rounds} rounds`);
  console.table(figures);
  const ratio = (one, other) => figures[one].ms / figures[other].ms;
  for (const [what, value, limit] of [
    ['SDK server / bare', ratio('SDK server', 'bare'), 10],
    ['SDK server, peak MB', figures['SDK server']['peak MB'], 150],
    ['10,000 tools / 1,000 tools', ratio('10,000 tools', '1,000 tools'), 10],
    ['proxy / direct', ratio('proxy', 'direct'), 2],
    ['proxy --idle 0 / direct', ratio('proxy --idle 0', 'direct'), 2],
  ]) {
    console.log(`${what.padEnd(27)}${value.toFixed(1).padStart(6)}  ${value <= limit ? 'within' : 'OVER'} ${limit}`);
    if (value > limit) process.exitCode = 1;
  }
} finally {
  for (const server of servers) server.kill();
  rmSync(out, { recursive: true });
}
