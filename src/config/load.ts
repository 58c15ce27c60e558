import { existsSync } from 'node:fs';
import { UsageError } from '../model/errors.ts';
import type { Config } from './types.ts';

export const CONFIG_FILE = 'mcp-conform.yaml';

export function defaultConfigFiles(): string[] {
  return [CONFIG_FILE, 'mcp-conform.yml'].filter((file) => existsSync(file));
}

/** Without a file, nothing heavy is loaded. */
export async function loadConfig(given: string | undefined): Promise<Config> {
  const [file, rival] = given === undefined ? defaultConfigFiles() : [given];
  if (rival) throw new UsageError(`both ${file} and ${rival} exist; remove one, or choose with --config`);
  if (file !== undefined) return (await import('./read.ts')).readConfig(file);
  return emptyConfig();
}

export function emptyConfig(): Config {
  const fail = (_: unknown, cause: string): never => {
    throw new UsageError(cause);
  };
  return { choices: {}, facts: {}, sections: {}, folder: process.cwd(), secrets: [], fail };
}
