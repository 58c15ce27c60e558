import type { Command } from 'commander';
import type { DiffSections } from '../evidence/diff.ts';
import type { Verification } from '../evidence/verify.ts';
import type { JobRules } from '../judge/define.ts';
import type { Evidence } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import type { EraPolicy, Recording, Settings } from '../model/recording.ts';
import type { Secrets } from '../redact/secrets.ts';
import type { Facts } from '../replay/facts.ts';
import type { RunOptions } from '../replay/options.ts';
import type { Presentation } from '../report/presentation.ts';

/** One kind of testing, with all that the rest of the product must know of it. Its code is loaded on demand. */
export interface Job extends Omit<Presentation, 'rules'> {
  /** Its command, its section of the config, and `job` in its evidence. */
  name: string;
  /** Its line in `--help`. */
  summary: string;
  /** The JSON Schema of its section of the config. */
  configSection?: JsonObject;
  diffSections?: DiffSections;
  /** Whether every result in a recording is scripted by us or comes from the user's files, so that none is withheld. */
  hasOwnData?(recording: Recording): boolean;
  loadRules(): Promise<{ jobRules: JobRules }>;
  /** `define` gives the command its arguments, flags and action. */
  loadCommand(): Promise<{ define(command: Command, cli: Cli): void }>;
}

/** The shared flags that a job reads or overrides. The others pass through it to `prepare`. */
export interface SharedFlags {
  cases?: string[];
  onlyCases?: boolean;
  only?: string[];
  era?: EraPolicy;
  timeout?: number;
  baseline?: string;
}

/** The config file, as far as it concerns one job. */
export interface JobConfig {
  /** The job's section, checked against its schema. */
  section: JsonObject;
  facts: Facts;
  /** What paths in the section are relative to. */
  folder: string;
  /** Throws a UsageError that points at a value in the file. */
  fail(path: (string | number)[], cause: string): never;
}

/** What is said under a run's result. `unfinished` keeps the command from passing. */
export interface Remark {
  text: string;
  unfinished?: true;
  /** Further files for the output folder, by their path within it. The next run into that folder removes them. */
  files?: Record<string, string>;
}

/** A job's last step, which may update a user's file unless `signal` has fired. */
export type Afterwards = (evidence: Evidence) => Remark | Promise<Remark>;

/** One use of a job's command, with its flags and config read and checked. */
export interface Invocation {
  config: JobConfig;
  /** Each from its flag, or else from the config. */
  choices: {
    target?: string;
    subject?: string;
    concurrency?: number;
    pins?: string;
    hosts?: string | string[];
    against?: string;
  };
  settings: Settings;
  /** A job adds the secrets that only it knows. */
  secrets: Secrets;
  /** Fires on Ctrl-C. */
  signal: AbortSignal;
  evidenceFile: string;
  /** The options of a live run against the chosen target. */
  runOptions(): RunOptions;
  /** Seals the recording, writes and prints the result, and sets the exit code. */
  finish(recording: Recording, afterwards?: Afterwards): Promise<void>;
}

export type FlagGroup = 'target' | 'connection' | 'cases' | 'judging' | 'output';

/** What the command line hands to a job's command, which neither prints nor exits by itself. */
export interface Cli {
  /** Adds groups of shared flags. `judging` includes `output`, and each job needs one of the two. */
  addFlags(command: Command, ...groups: FlagGroup[]): Command;
  /** Finds every mistake in flags and config before anything is sent. `target` is the command's target argument. */
  prepare(flags: SharedFlags, target?: string[]): Promise<Invocation>;
  /** For a command that writes no evidence. */
  readConfig(flags: SharedFlags): Promise<JobConfig>;
  /** Verifies the evidence of any job. */
  verify: Verify;
  printLines(...lines: string[]): void;
  /** A line on stderr, for a long wait. */
  complain(text: string): void;
  showProgress(counts: { exchanges: number }): void;
  /** Prints a URL at which a person signs in, and opens it in their browser. */
  browse(url: URL): void;
  untilInterrupted(): Promise<void>;
}

export type Verify = (file: string) => Promise<Verification>;
