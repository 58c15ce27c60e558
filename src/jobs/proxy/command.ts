import type { Command } from 'commander';
import { UsageError } from '../../model/errors.ts';
import { httpUrl, isUrl } from '../../protocol/url.ts';
import { addExamples, wholeNumber } from '../flags.ts';
import type { Cli, SharedFlags } from '../job.ts';
import { LONGEST_IDLE_MS, type ProxyConfig } from './config.ts';
import { DEFAULT_IDLE_MS } from './idle.ts';
import { replayThroughProxy } from './run.ts';
import { leadsTo } from './tap.ts';

type ProxyFlags = SharedFlags & Pick<ProxyConfig, 'originPort' | 'originHost' | 'upstream' | 'idle'>;

function checkUpstream(upstream: string, originPort: number, proxy: string): void {
  if (!isUrl(upstream)) throw new UsageError('--upstream needs a URL, such as http://localhost:3000/mcp');
  const url = httpUrl(upstream);
  if (leadsTo(url, originPort) || url.href === new URL(proxy).href)
    throw new UsageError(
      '--upstream must be your server itself: through the proxy or the origin port, requests would circle',
    );
}

export function define(command: Command, cli: Cli): void {
  command
    .argument('[url]', 'the MCP endpoint, as clients reach it through the proxy')
    .optionsGroup('Origin:')
    .option('--origin-port <n>', 'the port to which the proxy forwards', wholeNumber(1, 65_535))
    .option('--origin-host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--upstream <url>', 'your own server, in place of the reference server')
    .option(
      '--idle <ms>',
      `silence that a stream must survive (default: ${DEFAULT_IDLE_MS})`,
      wholeNumber(0, LONGEST_IDLE_MS),
    );
  cli.addFlags(command, 'connection', 'cases', 'judging').action(async (url: string | undefined, flags: ProxyFlags) => {
    const {
      config: { section },
      choices,
      secrets,
      runOptions,
      finish,
    } = await cli.prepare(flags, url === undefined ? [] : [url]);
    const { originPort, ...config } = { ...(section as ProxyConfig), ...flags };
    const options = choices.target === undefined ? undefined : runOptions();
    if (options?.target.kind !== 'http')
      throw new UsageError("give the proxy's URL, such as http://localhost:8080/mcp");
    if (originPort === undefined) throw new UsageError('give --origin-port: the port to which the proxy forwards');
    if (config.upstream !== undefined) {
      secrets.words.push(config.upstream);
      checkUpstream(config.upstream, originPort, options.target.url);
    }
    await finish(await replayThroughProxy(options, { ...config, originPort }));
  });
  addExamples(
    command,
    'proxy http://localhost:8080/mcp --origin-port 9000',
    'proxy http://localhost:8080/mcp --origin-port 9000 --upstream http://localhost:3000/mcp --idle 65000',
  );
}
