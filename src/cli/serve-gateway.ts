import type { Command } from 'commander';
import { addExamples, portNumber } from '../jobs/flags.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { jsonText } from '../model/json.ts';
import type { GatewayConfig } from '../reference/gateway/config.ts';
import { Exit, interruption, setExitCode } from './exit.ts';
import { serveUntilInterrupted } from './listen.ts';
import { complain, print } from './output.ts';

interface GatewayFlags {
  config: string;
  port: number;
  host: string;
  printPins?: string;
}

export function define(command: Command): void {
  command
    .requiredOption('--config <file>', "the gateway's config")
    .option('--port <n>', 'the port; 0 picks a free one', portNumber, 3000)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--print-pins <backend>', "print a pins file for this backend's present tools, and stop")
    .action(async ({ config: file, port, host, printPins }: GatewayFlags) => {
      const { loadGatewayConfig } = await import('../reference/gateway/load.ts');
      // The pins file may be the one that is being written.
      const config = loadGatewayConfig(file, { withPins: printPins === undefined });
      await (printPins === undefined ? serve(config, host, port) : showPins(config, printPins));
    });
  addExamples(
    command,
    'serve gateway --config gateway.yaml',
    'serve gateway --config gateway.yaml --print-pins weather',
  );
}

/** JSON in which no character can steer a terminal or hide from a reviewer. */
function asciiJson(value: unknown, indent?: number): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${jsonText(value, indent).replace(/[^\n -~]/g, escaped)}\n`;
}

async function serve(config: GatewayConfig, host: string, port: number): Promise<void> {
  const { backendsOf, whyNotAdmitted } = await import('../reference/gateway/admit.ts');
  const { gatewayListener } = await import('../reference/gateway/index.ts');
  for (const backend of backendsOf(config)) {
    const reason = whyNotAdmitted(backend, config);
    if (reason) complain(`The backend ${backend.name} is not admitted: ${reason}.`);
    else if (!backend.admission?.pins?.length)
      complain(`The backend ${backend.name} has no pins, so none of its tools is offered.`);
  }
  if (!config.policy) complain('The config has no policy, so nobody may use anything.');
  await serveUntilInterrupted(gatewayListener(config, { audit: (line) => print(asciiJson(line)) }), host, port);
}

async function showPins(config: GatewayConfig, name: string): Promise<void> {
  const { backendsOf, whyNotAdmitted } = await import('../reference/gateway/admit.ts');
  const { currentPins } = await import('../reference/gateway/index.ts');
  const backend = backendsOf(config).find((candidate) => candidate.name === name);
  if (!backend)
    throw new UsageError(`there is no backend ${name}; use one of: ${Object.keys(config.backends).join(', ')}`);
  const reason = whyNotAdmitted(backend, config);
  if (reason) throw new UsageError(`the backend ${name} is not admitted: ${reason}`);
  try {
    print(asciiJson({ version: 1, tools: await currentPins(config, backend, interruption()) }, 2));
  } catch (error) {
    complain(`${messageOf(error)}.`);
    setExitCode(Exit.inconclusive);
  }
}
