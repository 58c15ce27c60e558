import { join } from 'node:path';
import type { Command } from 'commander';
import { settingsOf, targetOf } from '../config/resolve.ts';
import { addExamples, portNumber } from '../jobs/flags.ts';
import { Recorder } from '../jobs/proxy/record/recorder.ts';
import { leadsTo, openTap } from '../jobs/proxy/tap.ts';
import { UsageError } from '../model/errors.ts';
import { isUrl } from '../protocol/url.ts';
import { counted } from '../report/terminal/text.ts';
import { endpointOf } from '../transport/http/endpoint.ts';
import { assertWritable } from '../yaml/files.ts';
import { chooseFrom } from './choose.ts';
import { Exit, interruption, setExitCode, untilInterrupted } from './exit.ts';
import { redactMessage } from './faults.ts';
import type { Flags } from './flags.ts';
import { complain, printLines } from './output.ts';

type RecordFlags = Flags & { port: number; host: string };

/** YAML takes more room than the JSON that it holds, and a transcript must stay small enough to load. */
const YAML_GROWTH = 3;

async function record(url: string, flags: RecordFlags): Promise<void> {
  const { port, host, out: folder = 'recordings' } = flags;
  const { choices, secrets } = await chooseFrom(flags, [url]);
  const target = isUrl(url) ? targetOf(choices) : undefined;
  if (target?.kind !== 'http') throw new UsageError("give the server's URL, such as http://localhost:3000/mcp");
  const upstream = new URL(url);
  if (leadsTo(upstream, port)) throw new UsageError("--port must differ from the server's own port");
  const name = `recorded-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${process.pid}`;
  assertWritable(join(folder, name));

  const { limits } = settingsOf(choices);
  const warn = (text: string): void => complain(redactMessage(text));
  const recorder = new Recorder({
    upstream,
    folder,
    name,
    secrets,
    maxBytes: limits.transcriptBytes / YAML_GROWTH,
    warn,
  });
  interruption();
  const tap = await openTap({
    host,
    port,
    upstream: await endpointOf(upstream, target.tls),
    limits,
    receive: recorder.receive,
  });
  printLines(redactMessage(tap.origin + upstream.pathname));
  complain('Point your client at that URL. Ctrl-C ends the recording.');
  await untilInterrupted();
  tap.close();

  const { files, exchanges } = recorder.save();
  printLines(`Recorded ${counted(exchanges, 'exchange')}.`, ...files.map((file) => `Transcript: ${file}`));
  setExitCode(files.length > 0 ? Exit.pass : Exit.inconclusive);
}

export function define(command: Command): void {
  command
    .argument('<url>', "the server's MCP endpoint")
    .option('--port <n>', 'the port for your client; 0 picks a free one', portNumber, 0)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--out <dir>', 'where the transcripts go (default: recordings)')
    .option('--ca <file>', 'trust this certificate authority alone (PEM)')
    .option('--cert <file>', 'a client certificate (PEM)')
    .option('--key <file>', 'its private key (PEM)')
    .option('--config <file>', 'the config (default: mcp-conform.yaml)')
    .action(record);
  addExamples(command, 'record http://localhost:3000/mcp --port 3001 --out cases/recorded');
}
