import { basename, dirname, normalize } from 'node:path';
import { anyMatches } from '../cases/selection.ts';
import { UsageError } from '../model/errors.ts';
import type { EraPolicy, Settings } from '../model/recording.ts';
import { DEFAULT_SETTINGS } from '../model/recording.ts';
import type { Header } from '../model/wire.ts';
import { httpUrl, isUrl } from '../protocol/url.ts';
import type { Secrets } from '../redact/secrets.ts';
import { type Facts, secretsIn } from '../replay/facts.ts';
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS, type RunOptions } from '../replay/options.ts';
import type { Target, TlsOptions } from '../transport/types.ts';
import { readText } from '../yaml/files.ts';
import { mergeHeaders } from './headers.ts';
import { isHostFile, readHostFile } from './host-file.ts';
import type { Choices } from './types.ts';

const DEFAULT_START_TIMEOUT_MS = 30_000;

export function settingsOf(choices: Choices): Settings {
  const usual = DEFAULT_SETTINGS;
  const { profile = usual.profile, failOn = usual.failOn, only = [], skip = [], calls = usual.calls, limits } = choices;
  return {
    profile,
    failOn,
    only,
    skip,
    calls,
    minTools: choices.minTools ?? 0,
    limits: { ...usual.limits, ...limits },
    ...(choices.keepData && { keepData: true }),
  };
}

function envOf({ env = {} }: Choices): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
}

export function secretsOf(choices: Choices, facts: Facts, headers: Header[]): Secrets {
  const known = secretsIn(facts);
  return {
    values: [...known.values],
    headers: [...headers, ...known.headers],
    words: [choices.target ?? '', choices.start ?? '', ...(choices.stdio ?? [])],
    env: envOf(choices),
    paths: choices.redact ?? [],
  };
}

function readTls({ ca, cert, key }: TlsOptions): TlsOptions {
  const read = (file: string | undefined) => file && readText(file);
  return { ca: read(ca), cert: read(cert), key: read(key) };
}

export function targetOf(choices: Choices): Target {
  const { target, path, start, stdio, tls } = choices;
  const launch = { env: envOf(choices), stopMs: choices.stopTimeout };
  if (target && isUrl(target)) {
    httpUrl(target);
    return { kind: 'http', url: target, start, tls: tls && readTls(tls), ...launch };
  }
  if (start) throw new UsageError('a start command needs the URL at which the server will listen');
  if (stdio) return { kind: 'stdio', command: stdio, ...launch };
  if (!target)
    throw new UsageError('no target: give a URL, a path or --stdio -- <command>, or set target in the config');
  if (/^(localhost|[\w.-]+:\d+)(\/|$)/.test(target)) throw new UsageError(`a URL needs its scheme: http://${target}`);
  if (path !== undefined && !/^\/[!-~]*$/.test(path))
    throw new UsageError('the path must start with / and hold no spaces');
  return { kind: 'path', file: basename(target) === 'package.json' ? dirname(target) : target, path, ...launch };
}

/** The options of a run against the chosen target. What a host's config file says is added to `secrets`. */
export function liveOptionsOf(choices: Choices, facts: Facts, headers: Header[], secrets: Secrets): RunOptions {
  const { target: file, server: wanted } = choices;
  if (!file || isUrl(file) || !isHostFile(file)) {
    if (wanted !== undefined)
      throw new UsageError("--server needs a host's config file as the target, such as mcp.json");
    return runOptionsOf(targetOf(choices), choices, facts, headers);
  }
  const { name, url, command, cwd, env, variables, headers: own } = readHostFile(file, wanted, envOf(choices));
  secrets.env = { ...secrets.env, ...variables, ...env };
  secrets.words.push(url ?? '', ...command);
  secrets.headers.push(...mergeHeaders(own));
  const target: Target = url
    ? targetOf({ ...choices, target: httpUrl(url) && url })
    : { kind: 'stdio', command, cwd, env, stopMs: choices.stopTimeout, listed: { file, server: name } };
  return runOptionsOf(target, choices, facts, mergeHeaders(own, headers));
}

/** An allowlist decides between strict and fallback. */
export function eraOf({ era = 'strict', legacyAllowlist, target, stdio }: Choices): EraPolicy {
  if (!legacyAllowlist || era === 'legacy' || era === 'all') return era;
  const tidy = (name: string) => (isUrl(name) ? name : normalize(name)).replace(/\/$/, '');
  return anyMatches(legacyAllowlist.map(tidy), tidy(target ?? stdio?.join(' ') ?? '')) ? 'fallback' : 'strict';
}

export function runOptionsOf(target: Target, choices: Choices, facts: Facts, headers: Header[]): RunOptions {
  const { cases = [], onlyCases } = choices;
  if (onlyCases && cases.length === 0) throw new UsageError('--only-cases needs your own cases: give --cases');
  return {
    target,
    headers,
    timeoutMs: choices.timeout ?? DEFAULT_TIMEOUT_MS,
    startTimeoutMs: choices.startTimeout ?? DEFAULT_START_TIMEOUT_MS,
    era: eraOf(choices),
    settings: settingsOf(choices),
    facts,
    cases,
    onlyOwnCases: onlyCases,
    concurrency: choices.concurrency ?? DEFAULT_CONCURRENCY,
    subject: choices.subject,
  };
}
