import { dirname, isAbsolute, join, resolve } from 'node:path';
import { UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { isPem, settingsMistake } from '../oauth/settings.ts';
import { isUrl } from '../protocol/url.ts';
import { type Facts, factProperties } from '../replay/facts.ts';
import { firstMistake } from '../yaml/mistakes.ts';
import { readOneYaml } from '../yaml/read.ts';
import { whyBadHeader } from './headers.ts';
import { choiceProperties, configSchema, sectionProperties } from './schema.ts';
import type { Choices, Config } from './types.ts';

/** A variable used anywhere below such a key stands for a credential. */
const SECRET_KEY = /^(headers|auth|secrets|secondIdentity)$/;

function textsUnderSecretKeys(value: unknown, below = false): string[] {
  if (typeof value === 'string') return below ? [value] : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => textsUnderSecretKeys(child, below || SECRET_KEY.test(key)));
}

function withPathsFrom(folder: string, choices: Choices): Choices {
  const at = <T extends string | undefined>(path: T) => (path && !isAbsolute(path) ? join(folder, path) : path) as T;
  const { target, cases, tls, out, baseline, pins, against } = choices;
  return {
    ...choices,
    target: target && isUrl(target) ? target : at(target),
    cases: cases?.map(at),
    tls: tls && { ca: at(tls.ca), cert: at(tls.cert), key: at(tls.key) },
    out: at(out),
    baseline: at(baseline),
    pins: at(pins),
    against: at(against),
  };
}

function pick(value: object, properties: object): object {
  return Object.fromEntries(Object.entries(value).filter(([key]) => Object.hasOwn(properties, key)));
}

/** Holds the library's options to the config's schema. */
export function checkOptions(options: object): Pick<Config, 'choices' | 'facts'> {
  const mistake = firstMistake(configSchema, options as JsonObject);
  if (mistake) throw new UsageError(`options: ${mistake.cause}`);
  const facts: Facts = pick(options, factProperties);
  const [key, cause] = settingsMistake(facts.oauth ?? {}) ?? [];
  if (cause) throw new UsageError(`options: oauth.${key}: ${cause}`);
  return { choices: pick(options, choiceProperties), facts };
}

export function readConfig(file: string): Config {
  const variables = new Set<string>();
  const { value, fail } = readOneYaml<JsonObject>(file, configSchema, { onVariable: (_, text) => variables.add(text) });
  const choices = pick(value, choiceProperties) as Choices;
  if (choices.stdio && choices.target) fail(['stdio'], 'give either target or stdio, not both');
  for (const [name, text] of Object.entries(choices.headers ?? {})) {
    const fault = whyBadHeader(name, text);
    if (fault) fail(['headers', name], fault);
  }
  const facts: Facts = pick(value, factProperties);
  const { oauth } = facts;
  const mistake = oauth && settingsMistake(oauth);
  if (mistake) fail(['oauth', mistake[0]], mistake[1]);
  if (oauth?.privateKey && !isPem(oauth.privateKey)) oauth.privateKey = resolve(dirname(file), oauth.privateKey);
  const secretTexts = textsUnderSecretKeys(value);
  return {
    choices: withPathsFrom(dirname(file), choices),
    facts,
    sections: pick(value, sectionProperties) as Config['sections'],
    folder: resolve(dirname(file)),
    secrets: [...variables]
      .filter((variable) => secretTexts.some((text) => text.includes(variable)))
      .map((text) => text.trim()),
    fail,
  };
}
