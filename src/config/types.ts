import type { JsonObject } from '../model/json.ts';
import type { Limits } from '../model/limits.ts';
import type { EraPolicy, Profile, Settings } from '../model/recording.ts';
import type { Facts } from '../replay/facts.ts';
import type { TlsOptions } from '../transport/types.ts';

/** What flags, the config file and the library's options can all choose. See docs/config.md. */
export interface Choices {
  target?: string;
  path?: string;
  start?: string;
  stdio?: string[];
  server?: string;
  env?: Record<string, string | number | boolean>;
  headers?: Record<string, string>;
  timeout?: number;
  startTimeout?: number;
  stopTimeout?: number;
  era?: EraPolicy;
  legacyAllowlist?: string[];
  profile?: Profile;
  only?: string[];
  skip?: string[];
  failOn?: Settings['failOn'];
  calls?: Settings['calls'];
  minTools?: number;
  cases?: string[];
  onlyCases?: boolean;
  subject?: string;
  concurrency?: number;
  limits?: Partial<Limits>;
  redact?: string[];
  keepData?: boolean;
  /** Paths of PEM files. */
  tls?: TlsOptions;
  format?: string[];
  out?: string;
  baseline?: string;
  pins?: string;
  hosts?: string | string[];
  against?: string;
}

export interface Config {
  /** With paths already resolved. */
  choices: Choices;
  facts: Facts;
  /** The jobs' sections as written, checked against their schemas. */
  sections: Record<string, JsonObject>;
  /** What paths in `sections` are relative to. */
  folder: string;
  /** The values of the `${VAR}` that stand for credentials. */
  secrets: string[];
  /** Throws a UsageError that points at a value in the file. */
  fail(path: (string | number)[], cause: string): never;
}
