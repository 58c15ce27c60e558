// Runs the shell blocks of each page in order, in a project that has what the page assumes.
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, inject, it, onTestFinished } from 'vitest';
import { startEdge } from '../../examples/release/edge.js';
import { referenceListener } from '../../src/reference/server/index.ts';
import { blocksOf, PAGES, textOf } from '../docs/pages.js';
import { referenceSettings } from '../gateway/rig.js';
import { rollbackRecord, SECRET } from '../release/rollback.js';
import { gatewayConfig, listenOn } from '../support/gateway.js';
import { freePort } from '../support/port.js';
import { succeeding } from './shell.js';

const home = inject('home');
const clone = join(home, 'clone');
const installed = join(home, 'installed');
const EXAMPLE = join(clone, 'examples/sdk-server');
const PROBE = join(clone, 'test/client/probe.js');
/** The previous version is slow, so that no busy moment makes the canary a regression. */
const PREVIOUS_DELAY_MS = 400;
const executable = (command) => `#!/bin/sh\nexec ${command}\n`;
const probeModule = `import '${PROBE}';`;

beforeAll(async () => {
  mkdirSync(installed);
  writeFileSync(join(installed, 'package.json'), '{}');
  await succeeding(blocksOf('docs/getting-started.md', 'sh')[0], installed);
});

/** Readers start a server and then type on; a script has to wait until it listens. */
const AWAIT_PORT = `await_port() { for _ in {1..300}; do (: </dev/tcp/127.0.0.1/$1) 2>/dev/null && return; sleep 0.1; done; false; }`;

/** A folder for a page, with a free port in place of each that the docs name. */
async function projectFor(page) {
  const folder = join(home, page.replace(/\W/g, '-'));
  const ports = {};
  for (const port of [3000, 3001, 8080, 9000, 9001, 9002]) ports[port] = await freePort();
  const local = (text) => text.replace(/\b(300[01]|8080|900[012])\b/g, (port) => ports[port]);
  const keep = (server) => {
    onTestFinished(server.close);
    return server;
  };
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
      if (text.startsWith('#!')) chmodSync(join(folder, name), 0o755);
    }
  };
  write({
    'package.json': JSON.stringify({ type: 'module', scripts: { start: local(`node ${EXAMPLE}/http.js 3000`) } }),
  });
  const PATH = [folder, join(installed, 'node_modules/.bin'), process.env.PATH].join(':');
  return {
    ports,
    local,
    write,
    blocks: blocksOf(page, 'sh'),
    async serve(port, delayMs = 0) {
      const listener = referenceListener({});
      return keep(await listenOn((...call) => setTimeout(listener, delayMs, ...call), ports[port]));
    },
    relay: async () => keep(await startEdge(ports[9000])),
    run: (script, env) => succeeding(`${AWAIT_PORT}\n${local([script].flat().join(''))}`, folder, { PATH, ...env }),
  };
}

const passes = (output) => output.match(/^PASS/gm)?.length;

const PLAYS = {
  async 'docs/hosts.md'({ blocks, serve, run }) {
    await serve(3000);
    expect(passes(await run(blocks))).toBe(2);
  },

  async 'docs/compatibility.md'({ blocks, serve, run }) {
    await serve(3000);
    expect(passes(await run(blocks))).toBe(2);
  },

  async 'docs/getting-started.md'({ blocks, write, serve, run }) {
    write({
      'target/package.json': '{ "type": "module", "main": "index.js" }',
      'target/index.js': `export { default } from '${EXAMPLE}/index.js';`,
      'server.js': `import { main } from '${clone}/dist/cli.js';\nawait main(['serve', '--stdio']);`,
      'mcp.json': '{ "mcpServers": { "notes": { "command": "node", "args": ["server.js"] } } }',
    });
    const commands = textOf('docs/getting-started.md').match(/(?<=^\| `)mcp-conform .*?(?=`)/gm);
    const running = commands.find((command) => command.endsWith('/mcp'));
    expect(passes(await run(commands.filter((command) => command !== running).join('\n')))).toBe(4);
    await serve(3000);
    expect(passes(await run([`${running}\n`, ...blocks.slice(1)]))).toBe(3);
  },

  async 'docs/config.md'({ blocks, write, serve, run }) {
    await serve(3000);
    expect(passes(await run(blocks))).toBe(4);
    write({ 'mcp-conform.yaml': blocksOf('docs/config.md', 'yaml')[0].replace(/^target: .*\nstart: .*\n/m, '') });
    expect(await run('mcp-conform run http://localhost:3000/mcp', { MCP_TOKEN: 'made-up-token' })).toContain(
      'junit.xml',
    );
  },

  async 'docs/transcripts.md'({ blocks, write, serve, run }) {
    const [forecast, listedAgain, described, recorded] = blocksOf('docs/transcripts.md', 'yaml');
    write({
      'cases/forecast.yaml': forecast,
      'cases/again.yaml': listedAgain,
      'cases/described.yaml': described,
      'recorded.yaml': recorded,
      'mcp-conform.yaml': 'tools: { get_forecast: { call: true } }',
    });
    await serve(3000);
    expect(passes(await run([...blocks, 'mcp-conform check recorded.yaml']))).toBe(2);
  },

  async 'docs/evidence.md'({ blocks, serve, run }) {
    await serve(3000);
    const runs = 'for name in ci main branch; do mcp-conform run http://localhost:3000/mcp --out reports/$name; done\n';
    expect((await run([runs, ...blocks])).match(/^VERIFIED/gm)).toHaveLength(2);
  },

  async 'docs/fuzz.md'({ blocks: [search, replay], write, run }) {
    write({
      'src/server.ts': `export { default } from '${EXAMPLE}/buggy.js';`,
      python: executable('mcp-conform serve --stdio'),
    });
    const [buggy, sound] = search.split('\n');
    const failing = (command) => `${command.trim()} || [ $? = 1 ]\n`;
    const output = await run([failing(`${buggy} --out .`), failing(replay), sound.replace('fuzz', 'fuzz --time 10')]);
    expect(output.match(/^(PASS|FAIL)/gm)).toEqual(['FAIL', 'FAIL', 'PASS']);
  },

  async 'docs/proxy.md'({ blocks: [proxy], relay, run }) {
    expect(passes(await run(proxy.replace('http://localhost:8080/mcp', (await relay()).url)))).toBe(1);
  },

  async 'docs/goldens.md'({ blocks: [record, ...replays], serve, run }) {
    await serve(3000);
    const converse = `await_port 3001\necho '{"calls": [{"method": "tools/list"}]}' | node ${PROBE} http://127.0.0.1:3001/mcp\n`;
    const recording = `${record.trim()} &\n${converse}kill -INT $!\nwait $!\n`;
    expect(passes(await run([recording, ...replays]))).toBe(2);
  },

  // The real SDKs have faults, and tests of their own. A correct client stands in for each of them here.
  async 'docs/clients.md'({ blocks, write, run }) {
    write({
      'probes/typescript.mjs': probeModule,
      python: executable(`node ${PROBE} "$2"`),
      probe: executable(`node ${PROBE} "$1"`),
      'cases/forecast.yaml': blocksOf('docs/clients.md', 'yaml')[1],
      'mcp-conform.yaml': 'client: { cases: [cases] }\nonly: ["forecast*"]',
    });
    expect(passes(await run(blocks))).toBe(2);
  },

  async 'docs/gateway.md'({ blocks, ports, write, run }) {
    const audience = `http://127.0.0.1:${ports[8080]}/mcp`;
    const { config, tokens } = await gatewayConfig({ audience, ...referenceSettings([ports[9001], ports[9002]]) });
    write({
      'gateway.json': JSON.stringify(config),
      'my-gateway': executable(`mcp-conform serve gateway --config gateway.json --port ${ports[8080]}`),
    });
    expect(passes(await run(blocks, { TOKEN: tokens.alice }))).toBe(1);
  },

  async 'docs/reference-gateway.md'({ blocks: [start, pins], ports, local, write, run }) {
    await run(`mkdir examples\nln -s ${clone}/{bin,node_modules} .\nln -s ${EXAMPLE} examples`);
    for (const name of readdirSync(join(clone, 'examples/gateway'))) {
      write({ [`examples/gateway/${name}`]: local(readFileSync(join(clone, 'examples/gateway', name), 'utf8')) });
    }
    const waiting = start.replace(
      'gateway.yaml &',
      `gateway.yaml --port ${ports[3000]} &\nawait_port 3001\nawait_port 3000`,
    );
    const output = await run([waiting, 'cd examples/gateway\n', pins, 'cat new.pins.json']);
    expect(passes(output)).toBe(1);
    expect(output).toContain('"name": "get_weather"');
  },

  async 'docs/release.md'({ blocks: [demo, pipeline], local, write, serve, relay, run }) {
    // The gate's own tests play the demo.
    expect(JSON.parse(textOf('package.json')).scripts[/npm run (\S+)/.exec(demo)[1]]).toContain('release/demo.js');
    const signer = { name: 'release-team', algorithm: 'hmac-sha256', keyEnv: 'RELEASE_KEY' };
    write({
      'src/server.ts': `export { default } from '${EXAMPLE}/index.js';`,
      'dist/server': executable(local(`node ${EXAMPLE}/http.js 3000`)),
      'probe.js': probeModule,
      deploy: executable('echo deploy "$@"'),
      'rollback.yaml': JSON.stringify(rollbackRecord({ healthy: undefined, healthCheckedAt: undefined })),
      'mcp-conform.yaml': 'health: { samples: 20, rate: 100 }',
      'policy.yaml': JSON.stringify({ version: 1, rollback: { signers: [signer] } }),
    });
    const script = pipeline
      .replace('https://staging.example.com/mcp', (await relay()).url)
      .replace('https://previous.example.com/mcp', (await serve(3001, PREVIOUS_DELAY_MS)).url)
      .replace('https://canary.example.com/mcp', (await serve(8080)).url)
      .replace('--duration 10m', '--duration 3s');
    const commit =
      'git init -q\ngit -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m build\n';
    expect(await run([commit, script], { PREVIOUS: '1.4.2', RELEASE_KEY: SECRET })).toMatch(/^deploy promote \w{40}$/m);
  },
};

it('knows every page that has commands', () => {
  const withCommands = PAGES.filter((page) => page !== 'README.md' && blocksOf(page, 'sh').length > 0);
  expect(Object.keys(PLAYS).sort()).toEqual(withCommands.sort());
});

it.each(Object.keys(PLAYS))('runs the commands of %s', async (page) => {
  await PLAYS[page](await projectFor(page));
});
