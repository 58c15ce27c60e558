import { mergeHeaders, parseHeader } from '../config/headers.ts';
import { loadConfig } from '../config/load.ts';
import { secretsOf } from '../config/resolve.ts';
import type { Choices, Config } from '../config/types.ts';
import { UsageError } from '../model/errors.ts';
import type { Header } from '../model/wire.ts';
import type { Secrets } from '../redact/secrets.ts';
import { hideInErrors } from './faults.ts';
import type { Flags } from './flags.ts';
import { wrapper } from './wrapper.ts';

/** Flags and config, merged. */
export interface Chosen {
  config: Config;
  choices: Choices;
  headers: Header[];
  /** A job adds the secrets that only it knows. */
  secrets: Secrets;
}

function targetChoices(flags: Flags, words: string[], configured: Choices): Choices {
  const [target] = words;
  if (target === undefined) {
    if (flags.stdio && !configured.stdio) throw new UsageError('--stdio needs a command: --stdio -- node server.js');
    return {};
  }
  if (flags.stdio) return { stdio: words, target: undefined, start: flags.start, server: flags.server };
  if (words.length > 1) throw new UsageError('give one target; to test a command, write: --stdio -- node server.js');
  // The configured start command and server belong to the configured target.
  const sameTarget = !configured.target || configured.target === target;
  const { start, server } = sameTarget ? configured : ({} as Choices);
  return { target, stdio: undefined, start: flags.start ?? start, server: flags.server ?? server };
}

/** `target` holds the command's target argument: a URL or path, or with `--stdio` a command. */
export async function chooseFrom(flags: Flags, target: string[] = [], fixed?: Config): Promise<Chosen> {
  const { config: file, header = [], stdio: _, ca, cert, key, ...plain } = flags;
  const variables: string[] = [];
  const given = header.map((line) => parseHeader(line, variables));
  const config = fixed ?? (await loadConfig(file));
  const configured = config.choices;
  const choices: Choices = {
    ...configured,
    ...plain,
    subject: plain.subject ?? configured.subject ?? wrapper.subject,
    ...targetChoices(flags, target, configured),
    tls: { ca: ca ?? configured.tls?.ca, cert: cert ?? configured.tls?.cert, key: key ?? configured.tls?.key },
    legacyAllowlist: flags.era ? undefined : configured.legacyAllowlist,
  };
  const headers = mergeHeaders(configured.headers, given);
  const secrets = secretsOf(choices, config.facts, headers);
  secrets.values.push(...variables, ...config.secrets);
  secrets.words.push(...process.argv.slice(2));
  hideInErrors(secrets);
  return { config, choices, headers, secrets };
}
