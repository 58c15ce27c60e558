import { relative } from 'node:path';
import { directViews } from '../judge/views.ts';
import type { Evidence } from '../model/evidence.ts';
import { arrayOf, dig, type JsonObject } from '../model/json.ts';
import { packagePath } from '../model/package.ts';
import { LIST_METHODS, LISTS } from '../protocol/constants.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { listingsIn } from '../protocol/listing.ts';
import { isUrl } from '../protocol/url.ts';
import type { Redactor } from '../redact/index.ts';
import { saysReadOnly } from '../replay/permits.ts';
import { counted, inert, someOf } from '../report/terminal/text.ts';
import type { Choices } from './types.ts';

export interface Survey {
  evidence: Evidence;
  redactor: Redactor;
  choices: Choices;
  /** The `-H` lines as typed, with their variables unexpanded. */
  headerLines: string[];
  /** Where the config will be. */
  folder: string;
}

const TOOLS_SHOWN = 20;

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
`;

/** A YAML string on one line, in which no variable is read. */
const quoted = (text: unknown): string => inert(JSON.stringify(String(text)).replace(/\$(?=\{\w+\})/g, '$$$$'));
const variable = (name: string): string => `\${${name}}`;

function connectionLines({ choices, redactor, headerLines, folder }: Survey): string[] {
  const { target, path, start, stdio, tls = {}, timeout, startTimeout } = choices;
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
  return [
    target && `target: ${isUrl(target) ? unlessSecret(target, 'MCP_URL') : fromFolder(target)}`,
    path && `path: ${unlessSecret(path, 'MCP_PATH')}`,
    start && `start: ${unlessSecret(start, 'MCP_START')}`,
    words && `stdio: [${words.join(', ')}]`,
    timeout && `timeout: ${timeout}`,
    startTimeout && `startTimeout: ${startTimeout}`,
    ...(headers.size > 0 ? ['headers:', ...[...headers].map(([name, value]) => `  ${quoted(name)}: ${value}`)] : []),
    ...(files.length > 0 ? ['tls:', ...files] : []),
  ].filter((line) => typeof line === 'string');
}

function toolLines(tools: JsonObject[]): string[] {
  const called = tools.filter(saysReadOnly).map(({ name }) => quoted(name));
  const others = tools.filter((tool) => !saysReadOnly(tool));
  const entries = others.slice(0, TOOLS_SHOWN).map((tool) => {
    const required = arrayOf(dig(tool, 'inputSchema', 'required')).map(quoted);
    return `#   ${quoted(tool.name)}: { arguments: {} }${required.length > 0 ? ` # needs ${someOf(required, TOOLS_SHOWN)}` : ''}`;
  });
  return [
    ...(called.length > 0
      ? [
          '',
          `# These tools are marked read-only, so they will be called: ${someOf(called, TOOLS_SHOWN)}.`,
          '# To call no tool at all:',
          '# calls: none',
        ]
      : []),
    ...(others.length > 0
      ? [
          '',
          `# Not marked read-only, or marked destructive, and called only if you name them here: ${counted(others.length, 'tool')}.`,
          '# tools:',
          ...entries,
        ]
      : []),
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
    ...toolLines(itemsOf('tools/list')),
    OPTIONAL,
  ].join('\n');
  return { text, variables: connection.join('\n').match(/(?<=(?<!\$)\$\{)\w+(?=\})/g) ?? [] };
}
