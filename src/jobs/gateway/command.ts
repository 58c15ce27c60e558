import type { Command } from 'commander';
import { descriptorDigest } from '../../evidence/pins.ts';
import { UsageError } from '../../model/errors.ts';
import { addExamples, wholeNumber } from '../flags.ts';
import type { Cli, JobConfig, SharedFlags } from '../job.ts';
import { Backends } from './backend/index.ts';
import { BACKEND_NAMES, TOOL_PAGES, toolDescriptor } from './catalogue.ts';
import { DEFAULT_WAIT_MS, type GatewayConfig, LONGEST_PATIENCE_MS } from './config.ts';
import { replayGateway } from './run.ts';

interface GatewayFlags extends SharedFlags, Pick<GatewayConfig, 'backendHost' | 'legacyBackend' | 'wait'> {
  backendPort?: number[];
  backendsOnly?: boolean;
  printPins?: boolean;
}

function gatewayConfig(flags: GatewayFlags, { section: written, facts, fail }: JobConfig): GatewayConfig {
  const section: GatewayConfig = written;
  const {
    backendPort: backendPorts = section.backendPorts ?? [],
    backendHost = section.backendHost,
    legacyBackend = section.legacyBackend,
    wait = section.wait,
  } = flags;
  if (backendPorts.length === 0 || backendPorts.length > BACKEND_NAMES.length)
    throw new UsageError('give --backend-port once or twice: the ports at which the gateway expects its backends');
  if (backendPorts[0] === backendPorts[1]) throw new UsageError('the two backends need different ports');
  if (section.roles && !facts.secondIdentity) fail(['gateway', 'roles'], 'roles needs secondIdentity');
  return { ...section, backendPorts, backendHost, legacyBackend, wait };
}

function printPins(cli: Cli): void {
  const backends = BACKEND_NAMES.map((backend) => {
    const descriptors = TOOL_PAGES.flat().map((kind) => toolDescriptor(backend, kind));
    const tools = descriptors.map((descriptor) => ({
      name: descriptor.name,
      digest: descriptorDigest(descriptor),
      descriptor,
    }));
    return [backend, { version: 1, tools }];
  });
  cli.printLines(...JSON.stringify(Object.fromEntries(backends), null, 2).split('\n'));
}

async function serveBackends(flags: GatewayFlags, cli: Cli): Promise<void> {
  const backends = await Backends.open(gatewayConfig(flags, await cli.readConfig(flags)));
  cli.printLines(...backends.all.map(({ name, url }) => `${name} ${url}`));
  await cli.untilInterrupted();
  await backends.close();
}

async function testGateway(url: string | undefined, flags: GatewayFlags, cli: Cli): Promise<void> {
  const { choices, config, runOptions, finish } = await cli.prepare(flags, url === undefined ? [] : [url]);
  const { target } = choices;
  if (!target) throw new UsageError("no target: give the gateway's URL, or set target in the config");
  const options = runOptions();
  if (options.target.kind !== 'http') throw new UsageError(`${target} is no URL: a gateway is tested over HTTP`);
  await finish(await replayGateway(options, gatewayConfig(flags, config)));
}

export function define(command: Command, cli: Cli): void {
  const port = wholeNumber(1, 65_535);
  command
    .argument('[url]', "the gateway's MCP endpoint")
    .optionsGroup('Backends:')
    .option(
      '--backend-port <n>',
      'host a scripted backend on this port: first alpha, then beta',
      (text, earlier: number[] = []) => [...earlier, port(text)],
    )
    .option('--backend-host <address>', 'where the backends listen (default: 127.0.0.1)')
    .option('--legacy-backend', 'the last backend speaks only the legacy era')
    .option(
      '--wait <ms>',
      `time for the gateway to list their tools (default: ${DEFAULT_WAIT_MS})`,
      wholeNumber(1, LONGEST_PATIENCE_MS),
    )
    .option('--backends-only', 'serve the backends until interrupted, and test nothing')
    .option('--print-pins', "print the backends' tool descriptors and their digests, and test nothing");
  cli
    .addFlags(command, 'connection', 'cases', 'judging')
    .action(async (url: string | undefined, flags: GatewayFlags) => {
      if (flags.printPins) printPins(cli);
      else await (flags.backendsOnly ? serveBackends(flags, cli) : testGateway(url, flags, cli));
    });
  addExamples(
    command,
    `gateway http://localhost:8080/mcp --backend-port 9001 --backend-port 9002 -H 'Authorization: Bearer \${TOKEN}'`,
    'gateway http://localhost:8080/mcp --backend-port 9001 --start "./my-gateway"',
  );
}
