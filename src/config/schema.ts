import { JOBS } from '../jobs/index.ts';
import type { JsonObject } from '../model/json.ts';
import { DEFAULT_LIMITS, LONGEST_WAIT_MS } from '../model/limits.ts';
import { factProperties } from '../replay/facts.ts';
import { FORMATS } from '../report/formats.ts';
import { described, flag, listOf, mapOf, oneOf, positive, record, text } from '../yaml/schema.ts';
import type { Choices } from './types.ts';

const filled: JsonObject = { ...text, minLength: 1 };
const milliseconds: JsonObject = { ...positive, maximum: LONGEST_WAIT_MS };

export const choiceProperties: Record<keyof Choices, JsonObject> = {
  target: described('A URL, a file, a project folder, or the config file of a host.', filled),
  path: described('Where a file or a folder serves MCP over HTTP.', filled),
  start: described('A shell command that starts the server at the target URL.', filled),
  stdio: described('A command and its arguments, tested over stdio.', { ...listOf(text), minItems: 1 }),
  server: described("Which server of a host's config file to test.", filled),
  env: described(
    'Environment variables for a target that is started.',
    mapOf({ type: ['string', 'number', 'boolean'] }),
  ),
  headers: described('Sent with every HTTP request.', mapOf(text)),
  timeout: described('Milliseconds to wait for each exchange.', milliseconds),
  startTimeout: described('Milliseconds to wait for the target to start.', milliseconds),
  stopTimeout: described('Milliseconds that a started target has to end after SIGTERM.', milliseconds),
  era: described('Which protocol era may be tested.', oneOf('strict', 'fallback', 'legacy', 'all')),
  legacyAllowlist: described('The only targets that may fall back to legacy. * stands for any text.', listOf(filled)),
  profile: described('hardened adds house rules to the specification.', oneOf('spec', 'hardened')),
  only: described('Judge only these cases or rules.', listOf(filled)),
  skip: described('Leave out these cases or rules.', listOf(filled)),
  failOn: described('The lowest severity that fails a run.', oneOf('error', 'warning')),
  calls: described(
    'Which tools may be called. Only the flag --calls all permits every tool.',
    oneOf('read-only', 'none'),
  ),
  minTools: described('The percentage of the listed tools that must give a real result.', {
    type: 'integer',
    minimum: 0,
    maximum: 100,
  }),
  cases: described('Your own case files and folders.', listOf(filled)),
  onlyCases: described('Replay your own cases without the built-in ones.', flag),
  subject: described('The build that the target stands for, such as a commit or image digest.', filled),
  concurrency: described('How many cases run at once.', positive),
  limits: described(
    'Bounds on what a target may make the run hold or do.',
    record(Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((name) => [name, positive]))),
  ),
  redact: described('Paths of tool arguments to withhold, such as customer.ssn.', listOf(filled)),
  keepData: described("Keep the text of the target's data in the evidence.", flag),
  tls: described(
    'PEM files: a private CA, a client certificate and its key.',
    record({ ca: filled, cert: filled, key: filled }),
  ),
  format: described('Reports to write beside the evidence.', listOf(oneOf(...FORMATS))),
  out: described('The folder for evidence and reports.', filled),
  baseline: described('A file of known findings.', filled),
  pins: described('A file of pinned tool descriptors.', filled),
  hosts: described('The hosts that must load the server, or all.', { ...listOf(filled), type: ['array', 'string'] }),
  against: described('The evidence or pins of an earlier release, whose callers must not break.', filled),
};

export const sectionProperties: Record<string, JsonObject> = Object.fromEntries(
  JOBS.flatMap(({ name, configSection }) => (configSection ? [[name, configSection]] : [])),
);

/** The JSON Schema of mcp-conform.yaml. */
export const configSchema: JsonObject = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'mcp-conform config',
  ...record({
    version: described('The version of this format.', oneOf(1)),
    ...choiceProperties,
    ...factProperties,
    ...sectionProperties,
  }),
};
