import { join } from 'node:path';
import type { Command } from 'commander';
import { settingsOf, targetOf } from '../config/resolve.ts';
import { addExamples, portNumber, repeated } from '../jobs/flags.ts';
import { Recorder } from '../jobs/proxy/record/recorder.ts';
import { relayStdio } from '../jobs/proxy/record/stdio.ts';
import { leadsTo, openTap, type Passage } from '../jobs/proxy/tap.ts';
import { UsageError } from '../model/errors.ts';
import { isUrl } from '../protocol/url.ts';
import { counted, someOf } from '../report/terminal/text.ts';
import { endpointOf } from '../transport/http/endpoint.ts';
import { assertWritable } from '../yaml/files.ts';
import { type Chosen, chooseFrom } from './choose.ts';
import { Exit, interruption, setExitCode, untilInterrupted } from './exit.ts';
import { redactMessage } from './faults.ts';
import type { Flags } from './flags.ts';
import { complain, printLines } from './output.ts';

type RecordFlags = Flags & { port: number; host: string };

const warn = (text: string): void => complain(redactMessage(text));

function recorderFor(
  { choices, secrets, headers, config }: Chosen,
  { out: folder = 'recordings', stdio }: RecordFlags,
): Recorder {
  assertWritable(join(folder, 'read.yaml'));
  const maxBytes = settingsOf(choices).limits.transcriptBytes;
  return new Recorder({
    transport: stdio ? 'stdio' : 'http',
    folder,
    secrets,
    headers,
    facts: config.facts,
    maxBytes,
    warn,
  });
}

/** Saves what is left, and says what a replay will need. */
function summaryOf(recorder: Recorder): { lines: string[]; isEmpty: boolean } {
  const { files, exchanges, documents } = recorder.save();
  const strangers = documents.flatMap(({ steps }) =>
    steps.flatMap(({ identity }) => (identity?.startsWith('unknown') ? identity : [])),
  );
  const lines = [`Recorded ${counted(exchanges, 'exchange')}.`, ...files.map((file) => `Transcript: ${file}`)];
  if (strangers.length > 0) {
    lines.push(
      `We cannot tell who sent ${counted(strangers.length, 'step')} (${someOf([...new Set(strangers)], 3)}). In the files, change that identity to firstIdentity or secondIdentity. With -H, or the config's headers and secondIdentity, record tells them itself.`,
    );
  }
  if (files.length > 0) lines.push('Next, run these cases once with --update-cases, which marks what varies.');
  return { lines, isEmpty: files.length === 0 };
}

async function recordHttp(url: string, chosen: Chosen, flags: RecordFlags): Promise<void> {
  const { port, host } = flags;
  const target = isUrl(url) ? targetOf(chosen.choices) : undefined;
  if (target?.kind !== 'http')
    throw new UsageError("give the server's URL, such as http://localhost:3000/mcp, or --stdio -- <command>");
  const upstream = new URL(url);
  if (leadsTo(upstream, port)) throw new UsageError("--port must differ from the server's own port");
  const recorder = recorderFor(chosen, flags);
  const receive = (passage: Passage): void => {
    const { path = '/', method } = passage.trip.request;
    const [pathname, query] = path.split(/\?(.*)/);
    const isEndpoint = pathname === upstream.pathname;
    passage.forward({ path: isEndpoint && query === undefined ? pathname + upstream.search : path });
    // Other paths serve the sign-in, which is no part of a transcript.
    if (isEndpoint && ['POST', 'GET', 'DELETE'].includes(method)) recorder.add(passage);
  };
  interruption();
  const { limits } = settingsOf(chosen.choices);
  const tap = await openTap({ host, port, upstream: await endpointOf(upstream, target.tls), limits, receive });
  printLines(redactMessage(tap.origin + upstream.pathname));
  complain('Point your client at that URL. Ctrl-C ends the recording.');
  await untilInterrupted();
  tap.close();
  const { lines, isEmpty } = summaryOf(recorder);
  printLines(...lines);
  setExitCode(isEmpty ? Exit.inconclusive : Exit.pass);
}

/** stdout belongs to the protocol, so all that we say goes to stderr. */
async function recordStdio(command: string[], chosen: Chosen, flags: RecordFlags): Promise<void> {
  const recorder = recorderFor(chosen, flags);
  const code = await relayStdio({
    command,
    input: process.stdin,
    output: process.stdout,
    maxBytes: settingsOf(chosen.choices).limits.responseBytes,
    signal: interruption(),
    receive: (call) => recorder.add(call),
    warn,
  });
  const { lines, isEmpty } = summaryOf(recorder);
  complain(lines.join('\n'));
  setExitCode(code || (isEmpty ? Exit.inconclusive : Exit.pass));
}

async function record(target: string[], flags: RecordFlags): Promise<void> {
  const chosen = await chooseFrom(flags, target);
  return flags.stdio ? recordStdio(target, chosen, flags) : recordHttp(target[0] as string, chosen, flags);
}

export function define(command: Command): void {
  command
    .argument('<target...>', "the server's MCP endpoint, or with --stdio its command")
    .option('--stdio', 'run the command after --, and stand between it and the host that started us')
    .option('--port <n>', 'the port for your client; 0 picks a free one', portNumber, 0)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--out <dir>', 'where the transcripts go (default: recordings)')
    .option('-H, --header <header>', "the first identity's credentials, to tell who asked; never sent", repeated)
    .option('--ca <file>', 'trust this certificate authority alone (PEM)')
    .option('--cert <file>', 'a client certificate (PEM)')
    .option('--key <file>', 'its private key (PEM)')
    .option('--config <file>', 'the config (default: mcp-conform.yaml)')
    .action(record);
  addExamples(
    command,
    'record http://localhost:3000/mcp --port 3001 --out cases',
    'record --out cases --stdio -- node server.js',
  );
}
