import type { Command } from 'commander';
import { addExamples, portNumber, wholeNumber } from '../jobs/flags.ts';
import { referenceListener, serveReferenceStdio } from '../reference/server/index.ts';
import { serveUntilInterrupted } from './listen.ts';
import { define as defineGateway } from './serve-gateway.ts';

interface ServeFlags {
  port: number;
  host: string;
  stdio?: boolean;
  legacy?: boolean;
  extraTools?: number;
}

export function define(command: Command): void {
  const examples = ['serve --port 3000', 'serve --stdio --legacy'];
  const server = command
    .command('server', { isDefault: true })
    .description('Run the reference server. This is the default.')
    .option('--port <n>', 'the port; 0 picks a free one', portNumber, 3000)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--stdio', 'speak over stdin and stdout')
    .option('--legacy', 'also serve the legacy era')
    .option('--extra-tools <n>', 'list this many more tools', wholeNumber(0, 100_000))
    .action(async ({ port, host, stdio, legacy, extraTools }: ServeFlags) => {
      if (stdio) await serveReferenceStdio({ legacy, extraTools });
      else await serveUntilInterrupted(referenceListener({ legacy, extraTools }), host, port);
    });
  defineGateway(command.command('gateway').description('Run the reference gateway.'));
  addExamples(server, ...examples);
  addExamples(command, ...examples, 'serve server --help');
}
