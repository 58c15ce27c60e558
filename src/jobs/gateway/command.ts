import type { Command } from 'commander';
import { chooseFrom } from '../../cli/choose.ts';
import { prepare, runOptions } from '../../cli/context.ts';
import { interruption, untilInterrupted } from '../../cli/exit.ts';
import { finish } from '../../cli/finish.ts';
import {
  addConnectionFlags,
  addExamples,
  addJudgingFlags,
  addReplayFlags,
  type Flags,
  wholeNumber,
} from '../../cli/flags.ts';
import { print, printLines } from '../../cli/output.ts';
import type { Config } from '../../config/types.ts';
import { descriptorDigest } from '../../evidence/pins.ts';
import { UsageError } from '../../model/errors.ts';
import { Backends } from './backend/index.ts';
import { BACKEND_NAMES, TOOL_PAGES, toolDescriptor } from './catalogue.ts';
import { DEFAULT_WAIT_MS, type GatewayConfig, LONGEST_PATIENCE_MS } from './config.ts';
import { replayGateway } from './run.ts';

interface GatewayFlags extends Flags, Pick<GatewayConfig, 'backendHost' | 'legacyBackend' | 'wait'> {
  backendPort?: number[];
  backendsOnly?: boolean;
  printPins?: boolean;
}

function gatewayConfig(flags: GatewayFlags, { sections, facts, fail }: Config): GatewayConfig {
  const section: GatewayConfig = sections.gateway ?? {};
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

function printPins(): void {
  const backends = BACKEND_NAMES.map((backend) => {
    const descriptors = TOOL_PAGES.flat().map((kind) => toolDescriptor(backend, kind));
    const tools = descriptors.map((descriptor) => ({
      name: descriptor.name,
      digest: descriptorDigest(descriptor),
      descriptor,
    }));
    return [backend, { version: 1, tools }];
  });
  print(`${JSON.stringify(Object.fromEntries(backends), null, 2)}\n`);
}

async function serveBackends(flags: GatewayFlags): Promise<void> {
  interruption();
  const backends = await Backends.open(gatewayConfig(flags, (await chooseFrom(flags)).config));
  printLines(...backends.all.map(({ name, url }) => `${name} ${url}`));
  await untilInterrupted();
  await backends.close();
}

async function testGateway(url: string | undefined, flags: GatewayFlags): Promise<void> {
  const context = await prepare(flags, url === undefined ? [] : [url]);
  const { target } = context.choices;
  if (!target) throw new UsageError("no target: give the gateway's URL, or set target in the config");
  const options = runOptions(context);
  if (options.target.kind !== 'http') throw new UsageError(`${target} is no URL: a gateway is tested over HTTP`);
  await finish(await replayGateway(options, gatewayConfig(flags, context.config)), context);
}

export function define(command: Command): void {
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
  addJudgingFlags(addReplayFlags(addConnectionFlags(command))).action(
    async (url: string | undefined, flags: GatewayFlags) => {
      if (flags.printPins) printPins();
      else await (flags.backendsOnly ? serveBackends(flags) : testGateway(url, flags));
    },
  );
  addExamples(
    command,
    `gateway http://localhost:8080/mcp --backend-port 9001 --backend-port 9002 -H 'Authorization: Bearer \${TOKEN}'`,
    'gateway http://localhost:8080/mcp --backend-port 9001 --start "./my-gateway"',
  );
}
