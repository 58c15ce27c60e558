import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { CONFIG_FILE, defaultConfigFiles, emptyConfig } from '../config/load.ts';
import { configText, SECRET_VARIABLE } from '../config/template.ts';
import { seal } from '../evidence/seal.ts';
import { addExamples } from '../jobs/flags.ts';
import { loadJudge } from '../jobs/index.ts';
import { surveyServer } from '../jobs/server/survey.ts';
import { TargetError, UsageError } from '../model/errors.ts';
import { type OAuthSettings, settingsMistake } from '../oauth/settings.ts';
import { shellWord } from '../report/terminal/reproduce.ts';
import { assertWritable } from '../yaml/files.ts';
import { chooseFrom } from './choose.ts';
import { runOptions } from './context.ts';
import type { Flags } from './flags.ts';
import { addFlags } from './flags.ts';
import { printLines } from './output.ts';

type InitFlags = Flags & Partial<Pick<OAuthSettings, 'issuer' | 'clientId' | 'scope'>>;

/** There is no config yet to hold client credentials, and a secret does not belong on a command line. */
function oauthOf({ issuer, clientId, scope }: InitFlags): OAuthSettings | undefined {
  if ((issuer ?? clientId ?? scope) === undefined) return undefined;
  const clientSecret = process.env[SECRET_VARIABLE];
  if (!issuer || !clientId || !clientSecret)
    throw new UsageError(`client credentials need --issuer, --client-id and ${SECRET_VARIABLE} in the environment`);
  const oauth = { issuer, clientId, clientSecret, ...(scope !== undefined && { scope }) };
  const mistake = settingsMistake(oauth);
  if (mistake) throw new UsageError(mistake[1]);
  return oauth;
}

export function define(command: Command): void {
  addFlags(command, 'target', 'connection')
    .description('Write a commented config from what a server offers. It overwrites nothing.')
    .addOption(
      new Option('--calls <which>', 'which tools to call, to find their arguments').choices(['read-only', 'none']),
    )
    .option('--issuer <url>', 'obtain tokens from this authorization server, by client credentials')
    .option('--client-id <id>', `the client, whose secret is read from ${SECRET_VARIABLE}`)
    .option('--scope <scopes>', 'what to ask for (default: what the server names)')
    .option('--config <file>', `the file to write (default: ${CONFIG_FILE})`)
    .option('--verbose', 'show where a fault of ours arose')
    .action(async (target: string[], flags: InitFlags) => {
      const file = flags.config ?? defaultConfigFiles()[0] ?? CONFIG_FILE;
      if (existsSync(file))
        throw new UsageError(`${file} exists already; remove it, or name another file with --config`);
      assertWritable(file);
      const oauth = oauthOf(flags);
      const chosen = await chooseFrom(flags, target, { ...emptyConfig(), facts: { oauth } });
      const { recording, derived } = await surveyServer(runOptions(chosen));
      const { evidence, redactor } = seal(recording, await loadJudge(recording.job), { secrets: chosen.secrets });
      if (!evidence.era?.chosen || evidence.incomplete) {
        throw new TargetError(`no config was written: ${evidence.incomplete ?? evidence.reason}`);
      }

      const folder = dirname(file);
      const { text, variables } = configText({
        evidence,
        redactor,
        derived,
        folder,
        choices: chosen.choices,
        headerLines: flags.header ?? [],
        oauth,
      });
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
      printLines(
        `Wrote ${file}.`,
        ...(variables.length > 0 ? [`It holds no secret. Set these in the environment: ${variables.join(', ')}`] : []),
        `Next: mcp-conform run${flags.config ? ` --config ${shellWord(file)}` : ''}`,
      );
    });
  addExamples(command, 'init http://localhost:3000/mcp --start "npm start"', 'init --stdio -- python server.py');
}
