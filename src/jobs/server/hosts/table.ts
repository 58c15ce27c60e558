import { arrayOf, entriesOf, type JsonObject } from '../../../model/json.ts';
import type { Limit } from './limit.ts';
import * as schema from './schema-limits.ts';
import * as tool from './tool-limits.ts';

// What each host accepts. To add a host or a restriction, add rows; each row becomes the rule `hosts.<host>-<key>`.

/** The whole list is `refused`, the one tool is `dropped` or cannot be called, or it is silently `altered`. */
export type Effect = 'refused' | 'dropped' | 'altered';

/** A vendor's page or source code, or a public report. The date is that of the code or report, or when we read the page. */
type Source = [url: string, date: string];

export interface Restriction {
  effect: Effect;
  limit: Limit;
  source: Source;
  /** The circumstance in which the effect was seen, if not in all. Such a row is a warning. */
  when?: string;
  /** The effect is certain, but the cause is a choice that a run should not fail for. */
  warns?: true;
}

export interface Host {
  title: string;
  /** For an optional mode, whose own rows are warnings: the host whose rows hold too. */
  modeOf?: string;
  rows: Record<string, Restriction>;
}

const stating =
  (effect: Effect) =>
  (limit: Limit, source: Source, when?: string): Restriction => ({ effect, limit, source, when });
const [refused, dropped, altered] = [stating('refused'), stating('dropped'), stating('altered')];

const github = (path: string, date: string): Source => [`https://github.com/${path}`, date];
const page = (address: string): Source => [`https://${address}`, '2026-12-29'];

const CLAUDE_STRICT = page('platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules');
const CLAUDE_STRICT_SIZES = page('platform.claude.com/docs/en/build-with-claude/structured-outputs');
const claudeCode = (anchor: string) => page(`code.claude.com/docs/en/mcp#${anchor}`);
const CLAUDE_CHECKS = claudeCode('tools-with-invalid-input-schemas');
const CLAUDE_COMBINATORS = claudeCode('tool-input-schemas-with-a-root-level-combinator');
const openAiSdk = (file: string) => github(`openai/openai-node/blob/7b7d6ca71130/src/${file}`, '2026-08-21');
const OPENAI_STRICT = page('developers.openai.com/api/docs/guides/structured-outputs');
const OPENAI_ROOT = page('github.com/langchain-ai/langchainjs/issues/9804');
const geminiSdk = (file: string) =>
  github(`googleapis/python-genai/blob/66807187f212/google/genai/${file}`, '2026-08-21');
const COPILOT = 'microsoft/vscode-copilot-chat/blob/31acd00a8642/src/extension';
const VSCODE_CHAT = github(`${COPILOT}/tools/common/toolSchemaNormalizer.ts`, '2026-03-28');
const VSCODE = page('github.com/microsoft/vscode/blob/0052d689f910/src/vs/workbench/contrib/mcp/common/mcpServer.ts');
const CURSOR_LENGTH = github('ComposioHQ/composio/issues/2788', '2026-02-27');
const TYPESCRIPT_1 = page('www.npmjs.com/package/@modelcontextprotocol/sdk/v/1.32.3');
const TYPESCRIPT_2 = page('www.npmjs.com/package/@modelcontextprotocol/client/v/2.6.0');
const PYTHON = page('pypi.org/project/mcp/2.4.1/');

const COMBINATORS = 'anyOf oneOf allOf';
const CLAUDE_ARGUMENTS = tool.argumentNames(/^[a-zA-Z0-9_.-]{1,64}$/);
const OUTPUT_ROOT = tool.inLegacy(tool.objectRoot('outputSchema'));
const NO_ONE_OF = schema.noKeywords('oneOf', 'Write anyOf.');
const IN_PARAMETERS = 'when it is sent as parameters, and not as parametersJsonSchema';

const isScalar = (value: unknown): boolean => typeof value !== 'object' || value === null;
const charactersIn = ({ properties, $defs, definitions, enum: listed, const: fixed }: JsonObject): number =>
  [...[properties, $defs, definitions].flatMap(entriesOf).map(([name]) => name), ...arrayOf(listed), fixed]
    .filter((text) => typeof text === 'string')
    .join('').length;

export const HOSTS: Record<string, Host> = {
  anthropic: {
    title: 'Anthropic API',
    rows: {
      name: refused(
        tool.toolName(/^[a-zA-Z0-9_-]{1,128}$/, 128),
        page('platform.claude.com/docs/agents-and-tools/tool-use/define-tools'),
      ),
      'root-combinator': refused(schema.noRootKeywords(COMBINATORS), CLAUDE_COMBINATORS),
      'argument-name': refused(CLAUDE_ARGUMENTS, CLAUDE_CHECKS),
      'valid-schema': refused(schema.validIn('2020-12'), github('anomalyco/opencode/issues/2082', '2025-08-19')),
    },
  },
  'anthropic-strict': {
    title: 'Anthropic API (strict)',
    modeOf: 'anthropic',
    rows: {
      closed: refused(schema.closedObjects, CLAUDE_STRICT),
      keyword: refused(
        schema.noKeywords('not minimum maximum multipleOf minLength maxLength maxItems uniqueItems'),
        CLAUDE_STRICT,
      ),
      'one-of': refused(NO_ONE_OF, CLAUDE_STRICT),
      'any-of': refused(
        schema.alone('anyOf', 'no type or properties', (other) => other !== 'type' && other !== 'properties'),
        CLAUDE_STRICT,
      ),
      'min-items': refused(schema.smallMinItems, CLAUDE_STRICT),
      enum: refused(schema.enumOf('scalars', 'List a name for each value.', isScalar), CLAUDE_STRICT),
      format: refused(schema.formats('date-time time date duration email hostname uri ipv4 ipv6 uuid'), CLAUDE_STRICT),
      pattern: refused(
        schema.patternsWithout('lookaround, backreferences or word boundaries', /\(\?<?[=!]|\\[1-9bB]/),
        CLAUDE_STRICT,
      ),
      recursion: refused(schema.noRecursion, CLAUDE_STRICT),
      'external-ref': refused(schema.localReferences, CLAUDE_STRICT),
      count: refused(tool.toolCount(20), CLAUDE_STRICT_SIZES),
      optional: refused(
        tool.total(24, 'optional properties', 'server', (one) => tool.optionalIn(one).length),
        CLAUDE_STRICT_SIZES,
      ),
      unions: refused(
        tool.total(16, 'unions', 'server', ({ anyOf, type }) => Number(Array.isArray(anyOf ?? type))),
        CLAUDE_STRICT_SIZES,
      ),
    },
  },
  'claude-desktop': {
    title: 'Claude Desktop',
    rows: {
      name: refused(tool.toolName(/^[a-zA-Z0-9_-]{1,64}$/), github('evoila/meho/issues/2745', '2026-08-02')),
      'valid-schema': refused(schema.validIn('2020-12'), github('KelvinTegelaar/CIPP/issues/6133', '2026-06-08')),
      'root-combinator': refused(
        schema.noRootKeywords(COMBINATORS),
        github('marianfoo/mcp-sap-docs/pull/51', '2026-05-21'),
        'when the connector is used from its Office add-ins',
      ),
      'output-root': refused(
        OUTPUT_ROOT,
        github('anthropics/claude-ai-mcp/issues/485', '2026-06-23'),
        'when the server has an MCP Apps tool',
      ),
      'output-dialect': dropped(
        schema.outputDialect(['2020-12']),
        github('anthropics/claude-code/issues/86142', '2026-08-15'),
        'in some versions',
      ),
    },
  },
  'claude-code': {
    title: 'Claude Code',
    rows: {
      'name-length': dropped(
        tool.nameLength('mcp__<server>__<tool> to have at most 128 characters', () => 128 - 'mcp__x__'.length),
        claudeCode('tools-with-names-longer-than-128-characters'),
      ),
      name: altered(tool.toolName(/^[^.]*$/), github('barryw/ImmichMCP/pull/8', '2026-05-07')),
      'argument-name': dropped(CLAUDE_ARGUMENTS, CLAUDE_CHECKS),
      'valid-schema': dropped(
        schema.validIn('2020-12', (stated = '2020-12') => String(stated).includes('2020-12')),
        CLAUDE_CHECKS,
      ),
      'root-combinator': altered(schema.noRootKeywords(COMBINATORS), CLAUDE_COMBINATORS),
      description: altered(tool.descriptionLength(4096), claudeCode('tool-search-for-mcp-server-authors')),
    },
  },
  openai: {
    title: 'OpenAI API',
    rows: {
      name: refused(tool.toolName(/^[a-zA-Z0-9_-]{1,64}$/), openAiSdk('resources/shared.ts')),
      count: refused(tool.toolCount(128), github('0x4m4/hexstrike-ai/issues/89', '2025-10-12')),
      'root-type': refused(tool.objectRoot('inputSchema'), OPENAI_ROOT),
      'root-combinator': refused(schema.noRootKeywords(`${COMBINATORS} enum not`), OPENAI_ROOT),
      'array-items': refused(schema.arrayItems, github('spacelift-io/spacectl/issues/402', '2026-03-18')),
      'root-properties': refused(
        schema.rootProperties,
        github('enechange/collmbo/pull/384', '2025-10-07'),
        'unless the client adds them, as many do',
      ),
      pattern: refused(
        schema.patternsWithout('lookaround', /\(\?<?[=!]/),
        github('cline/cline/issues/14013', '2026-09-09'),
      ),
    },
  },
  'openai-strict': {
    title: 'OpenAI API (strict)',
    modeOf: 'openai',
    rows: {
      closed: refused(schema.closedObjects, OPENAI_STRICT),
      required: refused(schema.allRequired, OPENAI_STRICT),
      keyword: refused(
        schema.noKeywords(`allOf not if dependentRequired dependentSchemas dependencies patternProperties propertyNames
          minProperties maxProperties unevaluatedProperties prefixItems contains uniqueItems unevaluatedItems
          contentEncoding contentMediaType $anchor $dynamicRef`),
        openAiSdk('lib/transform.ts'),
      ),
      'one-of': refused(NO_ONE_OF, github('openai/openai-agents-python/pull/1884', '2025-10-11')),
      format: refused(schema.formats('date-time time date duration email hostname ipv4 ipv6 uuid'), OPENAI_STRICT),
      depth: refused(schema.objectDepth(10), OPENAI_STRICT),
      properties: refused(
        tool.total(5000, 'properties', 'tool', ({ properties }) => entriesOf(properties).length),
        OPENAI_STRICT,
      ),
      'enum-values': refused(
        tool.total(1000, 'enum values', 'tool', (one) => arrayOf(one.enum).length),
        OPENAI_STRICT,
      ),
      characters: refused(tool.total(120_000, 'characters of names and values', 'tool', charactersIn), OPENAI_STRICT),
    },
  },
  gemini: {
    title: 'Gemini API',
    rows: {
      name: refused(tool.toolName(/^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$/, 128), geminiSdk('types.py')),
      count: refused(tool.toolCount(512), geminiSdk('types.py')),
      'array-items': refused(schema.arrayItems, github('NousResearch/hermes-agent/issues/77617', '2026-08-03')),
      enum: refused(
        schema.enumOf(
          'strings',
          'List the values as strings, or state a range and name them in the description.',
          (value) => typeof value === 'string' || value === null,
        ),
        github('router-for-me/CLIProxyAPI/pull/1076', '2026-01-17'),
      ),
      type: refused(schema.typedProperties, github('brightwave-inc/tidebreak/pull/1537', '2026-08-04')),
      'object-keywords': refused(schema.propertiesOnObjects, github('anomalyco/opencode/issues/11889', '2026-02-03')),
      recursion: refused(schema.noRequiredRecursion, github('juspay/juspay-mcp/pull/132', '2026-05-27')),
      'ref-siblings': refused(
        schema.alone('$ref', 'only description and default', (other) => other === 'description' || other === 'default'),
        github('anomalyco/opencode/issues/12295', '2026-02-05'),
        'unless the client inlines references',
      ),
      ref: refused(
        schema.noKeywords('$ref', 'Inline what it refers to.'),
        github('pydantic/pydantic-ai/issues/1598', '2025-04-28'),
        IN_PARAMETERS,
      ),
      'type-list': refused(schema.oneType, github('nanbingxyz/5ire/issues/218', '2025-04-26'), IN_PARAMETERS),
      'argument-name': refused(tool.argumentNames(/^[a-zA-Z_]\w{0,63}$/), geminiSdk('types.py'), IN_PARAMETERS),
      format: refused(
        schema.formats('enum date-time'),
        github('google-gemini/gemini-cli/issues/2237', '2025-06-27'),
        IN_PARAMETERS,
      ),
      'unknown-keyword': refused(
        schema.noKeywords('const exclusiveMinimum exclusiveMaximum multipleOf uniqueItems'),
        github('pizza-bot-app/pizza-bot/issues/62', '2026-09-07'),
        IN_PARAMETERS,
      ),
      keyword: altered(
        schema.noKeywords(
          'const allOf not if exclusiveMinimum exclusiveMaximum multipleOf prefixItems patternProperties',
        ),
        geminiSdk('_mcp_utils.py'),
        "when Google's Python SDK passes it on",
      ),
    },
  },
  vscode: {
    title: 'VS Code',
    rows: {
      'array-items': refused(schema.inlineArrayItems, VSCODE_CHAT),
      'valid-schema': dropped(schema.validIn('draft-07'), VSCODE),
      count: refused(
        tool.toolCount(128),
        github(`${COPILOT}/prompt/node/chatMLFetcher.ts`, '2026-03-28'),
        'unless it groups or searches tools',
      ),
      name: altered(tool.toolName(/^[a-zA-Z0-9_-]*$/), VSCODE),
      'name-length': altered(
        tool.nameLength(
          'mcp_<server>_<tool> to have at most 64 characters',
          (server) => 64 - Math.min(18, `mcp_${server}_`.length),
        ),
        VSCODE,
      ),
      'root-combinator': altered(schema.noRootKeywords(`${COMBINATORS} not if`), VSCODE_CHAT),
      required: altered(schema.declaredRequired, VSCODE_CHAT),
    },
  },
  cursor: {
    title: 'Cursor',
    rows: {
      'name-length': dropped(
        tool.nameLength("a name that leaves room for the server's in 59 characters", () => 58),
        CURSOR_LENGTH,
      ),
      'full-name-length': dropped(
        tool.nameLength(
          "at most 59 characters in the server's and the tool's name together",
          (server) => 59 - server.length,
        ),
        CURSOR_LENGTH,
        'when its user calls the server by the name that it gives itself',
      ),
      name: dropped(
        tool.toolName(/^[a-zA-Z0-9_-]*$/),
        github('webstudio-is/webstudio/issues/5960', '2026-07-30'),
        'if it acts on the error that it shows',
      ),
      'required-list': refused(tool.requiredList, page('github.com/MervinPraison/PraisonAI/issues/3111')),
      count: dropped(
        tool.toolCount(40),
        github('anyproto/anytype-mcp/issues/5', '2025-06-25'),
        'in versions up to mid-2025',
      ),
      'root-combinator': refused(
        schema.noRootKeywords(COMBINATORS),
        github('code-yeongyu/senpi/issues/952', '2026-08-18'),
        'with a Claude model',
      ),
      'type-list': dropped(
        schema.oneType,
        github('cursor/cursor/issues/3778', '2025-11-13'),
        'in some versions, once that argument is given',
      ),
    },
  },
  'typescript-sdk-1': {
    title: 'TypeScript SDK 1.x',
    rows: {
      'root-type': refused(tool.objectRoot('inputSchema'), TYPESCRIPT_1),
      'output-root': refused(OUTPUT_ROOT, TYPESCRIPT_1),
      'boolean-input': refused(schema.noBooleanProperties('inputSchema'), TYPESCRIPT_1),
      'boolean-output': refused(schema.noBooleanProperties('outputSchema'), TYPESCRIPT_1),
      'required-list': refused(tool.requiredList, TYPESCRIPT_1),
      null: refused(tool.noNulls, TYPESCRIPT_1),
      'output-schema': refused(schema.compilableOutput, TYPESCRIPT_1),
      era: { ...refused(tool.legacyEra, TYPESCRIPT_1), warns: true },
    },
  },
  'typescript-sdk': {
    title: 'TypeScript SDK 2.x',
    rows: {
      'root-type': refused(tool.objectRoot('inputSchema'), TYPESCRIPT_2),
      null: refused(tool.noNulls, TYPESCRIPT_2),
      'required-list': refused(tool.inLegacy(tool.requiredList), TYPESCRIPT_2),
      'output-root': refused(OUTPUT_ROOT, TYPESCRIPT_2),
      'output-schema': dropped(schema.compilableOutput, TYPESCRIPT_2),
      'output-dialect': dropped(schema.outputDialect(['2020-12', '2019-09', 'draft-07', 'draft-06']), TYPESCRIPT_2),
      header: dropped(tool.validHeaderAnnotations, TYPESCRIPT_2),
    },
  },
  'python-sdk': {
    title: 'Python SDK',
    rows: {
      'root-type': refused(tool.objectRoot('inputSchema'), PYTHON),
      'output-root': refused(OUTPUT_ROOT, PYTHON),
      'output-schema': dropped(schema.validOutput, PYTHON),
      header: dropped(tool.validHeaderAnnotations, PYTHON),
    },
  },
  'go-sdk': {
    title: 'Go SDK',
    rows: {
      header: dropped(
        tool.validHeaderAnnotations,
        page('pkg.go.dev/github.com/modelcontextprotocol/go-sdk@v1.9.1/mcp'),
      ),
    },
  },
};
