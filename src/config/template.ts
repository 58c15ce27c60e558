import { relative } from 'node:path';
import type { Derived } from '../jobs/server/survey.ts';
import { directViews } from '../judge/views.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Json, JsonObject } from '../model/json.ts';
import { jsonText } from '../model/json.ts';
import { packagePath } from '../model/package.ts';
import type { OAuthSettings } from '../oauth/settings.ts';
import { LIST_METHODS, LISTS } from '../protocol/constants.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { listingsIn } from '../protocol/listing.ts';
import { isUrl } from '../protocol/url.ts';
import type { Redactor } from '../redact/index.ts';
import { saysReadOnly } from '../replay/permits.ts';
import { inert, shortened, someOf } from '../report/terminal/text.ts';
import type { Choices } from './types.ts';

export interface Survey {
  evidence: Evidence;
  redactor: Redactor;
  derived: Derived[];
  choices: Choices;
  /** The `-H` lines as typed, with their variables unexpanded. */
  headerLines: string[];
  oauth?: OAuthSettings;
  /** Where the config will be. */
  folder: string;
}

export const SECRET_VARIABLE = 'MCP_CLIENT_SECRET';

const TOOLS_SHOWN = 20;
const REFUSAL_LENGTH = 100;

const OPTIONAL = `
# hardened adds house rules to the specification.
# profile: hardened

# Reports to write beside the evidence, and where.
# format: [html, junit]
# out: reports/mcp

# Known findings, which do not fail the job. Create the file with --update-baseline.
# baseline: mcp-conform.baseline.yaml

# Fail when a tool is added, removed or changed. Create the file with --update-pins.
# pins: mcp-conform.pins.yaml

# Fail when a host would refuse the server or lose a tool.
# hosts: [claude-code, openai, vscode]

# Fail when a change breaks the callers of an earlier release, given by its evidence or pins.
# against: releases/last/evidence.json
`;

/** A YAML value on one line, in which no variable is read. */
const flow = (value: Json): string => inert(jsonText(value).replace(/\$(?=\{\w+\})/g, '$$$$'));
const quoted = (text: unknown): string => flow(String(text));
const variable = (name: string): string => `\${${name}}`;

function connectionLines({ choices, redactor, headerLines, oauth, folder }: Survey): string[] {
  const { target, path, start, server, stdio, tls = {}, timeout, startTimeout } = choices;
  const unlessSecret = (text: string, name: string, redacted = redactor.text(text)) =>
    redacted === text ? quoted(text) : `"${variable(name)}"`;
  const fromFolder = (file: string) => quoted(relative(folder, file) || '.');
  const redactedWords = redactor.value(stdio ?? []);
  const words = stdio?.map((word, index) => unlessSecret(word, `MCP_ARGUMENT_${index}`, redactedWords[index]));
  const headers = new Map(
    headerLines.map((line) => {
      const [name = '', value = ''] = line.split(/:(.*)/s).map((part) => part.trim());
      const [, scheme = '', rest = ''] = /^((?:Bearer|Basic) +)?(.*)$/is.exec(value) ?? [];
      if (/^\$\{\w+\}$/.test(rest)) return [name, `"${scheme}${rest}"`];
      const isPublic = !isCredentialName(name) && !/[\w-]{16}/.test(rest) && redactor.text(value) === value;
      const own = variable(`MCP_${name.toUpperCase().replace(/\W/g, '_')}`);
      return [name, isPublic ? JSON.stringify(value) : `"${scheme}${own}"`];
    }),
  );
  const files = Object.entries(tls).flatMap(([key, file]) => (file ? [`  ${key}: ${fromFolder(file)}`] : []));
  const client = Object.entries(oauth ?? {}).map(
    ([key, value]) => `  ${key}: ${key === 'clientSecret' ? `"${variable(SECRET_VARIABLE)}"` : quoted(value)}`,
  );
  return [
    target && `target: ${isUrl(target) ? unlessSecret(target, 'MCP_URL') : fromFolder(target)}`,
    path && `path: ${unlessSecret(path, 'MCP_PATH')}`,
    start && `start: ${unlessSecret(start, 'MCP_START')}`,
    server && `server: ${quoted(server)}`,
    words && `stdio: [${words.join(', ')}]`,
    timeout && `timeout: ${timeout}`,
    startTimeout && `startTimeout: ${startTimeout}`,
    ...(headers.size > 0 ? ['headers:', ...[...headers].map(([name, value]) => `  ${quoted(name)}: ${value}`)] : []),
    ...(oauth ? ['oauth:', ...client] : []),
    ...(files.length > 0 ? ['tls:', ...files] : []),
  ].filter((line) => typeof line === 'string');
}

/** A commented entry with the arguments that were found, marked if they gave no real result. */
function argumentLines(method: string, { derived, redactor }: Survey): string[] {
  const needing = derived.filter(
    (one) => one.method === method && (one.refusal || Object.keys(one.values ?? {}).length > 0),
  );
  return needing.map(({ name, values = {}, refusal }) => {
    const mark = refusal
      ? ` # NOT FOUND, give real ones. The answer was: ${quoted(shortened(redactor.text(refusal), REFUSAL_LENGTH))}`
      : '';
    return `#   ${quoted(name)}: { arguments: ${flow(redactor.value(values))} }${mark}`;
  });
}

function toolLines(tools: JsonObject[], survey: Survey): string[] {
  const called = tools.filter(saysReadOnly).map(({ name }) => quoted(name));
  const others = tools.filter((tool) => !saysReadOnly(tool)).map(({ name }) => quoted(name));
  const [ofTools, ofPrompts] = [argumentLines('tools/call', survey), argumentLines('prompts/get', survey)];
  const paragraph = (items: unknown[], ...lines: string[]): string[] => (items.length > 0 ? ['', ...lines] : []);
  return [
    ...paragraph(
      called,
      `# These tools are marked read-only, so they will be called: ${someOf(called, TOOLS_SHOWN)}.`,
      '# To call no tool at all:',
      '# calls: none',
    ),
    ...paragraph(
      others,
      `# These are not marked read-only, or are marked destructive, so they will not be called: ${someOf(others, TOOLS_SHOWN)}.`,
      '# To let your own cases call one, name it under "tools", with {} as its value.',
    ),
    ...paragraph(
      ofTools,
      '# Each run finds arguments anew. To always send these, remove the # from their lines.',
      '# tools:',
      ...ofTools,
    ),
    ...paragraph(ofPrompts, '# prompts:', ...ofPrompts),
  ];
}

/** A commented config for a surveyed target. Each secret becomes an environment variable. */
export function configText(survey: Survey): { text: string; variables: string[] } {
  const { evidence, choices } = survey;
  const listings = listingsIn(directViews(evidence));
  const itemsOf = (method: string) => listings.find((listing) => listing.method === method)?.items ?? [];
  const offer = LIST_METHODS.map((method) => `${LISTS[method].member}: ${itemsOf(method).length}`);
  const connection = connectionLines(survey);
  const schema = relative(survey.folder, packagePath('schemas/config.json')).replaceAll('\\', '/');
  const text = [
    // A path into another checkout would mean nothing to the rest of the team.
    ...(/^(\.\.\/)*node_modules\//.test(schema) ? [`# yaml-language-server: $schema=${schema}`] : []),
    `# The settings of "mcp-conform run". Flags override them, and ${variable('NAME')} reads the environment.`,
    `# The server is ${evidence.era?.chosen} and lists ${offer.join(', ')}.`,
    'version: 1',
    '',
    ...connection,
    ...(choices.era ? [`era: ${choices.era}`] : []),
    ...toolLines(itemsOf('tools/list'), survey),
    OPTIONAL,
  ].join('\n');
  return { text, variables: connection.join('\n').match(/(?<=(?<!\$)\$\{)\w+(?=\})/g) ?? [] };
}
