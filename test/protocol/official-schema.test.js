import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { childPath, dig, splitPath } from '../../src/model/json.ts';
import { LEGACY_REVISIONS, MODERN_REVISION } from '../../src/protocol/constants.ts';
import { walkShape } from '../../src/protocol/shape.ts';
import { contentBlock, resource, resourceContents } from '../../src/protocol/shapes/common.ts';
import {
  elicitParams,
  formField,
  inputRequests,
  inputRequiredResult,
  samplingParams,
} from '../../src/protocol/shapes/input.ts';
import { notificationParams } from '../../src/protocol/shapes/notifications.ts';
import { completeResults, serverCapabilities, tool } from '../../src/protocol/shapes/results.ts';
import { checkSchema } from '../../src/schema/validity.ts';

const folder = process.env.MCP_SCHEMA_DIR ?? fileURLToPath(new URL('../../../shared/spec/official', import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(folder, ...path), 'utf8'));

const REVISIONS = [MODERN_REVISION, ...LEGACY_REVISIONS];
const RESULTS = {
  DiscoverResult: 'server/discover',
  InitializeResult: 'initialize',
  ListToolsResult: 'tools/list',
  ListResourcesResult: 'resources/list',
  ListResourceTemplatesResult: 'resources/templates/list',
  ListPromptsResult: 'prompts/list',
  CallToolResult: 'tools/call',
  ReadResourceResult: 'resources/read',
  GetPromptResult: 'prompts/get',
  CompleteResult: 'completion/complete',
};
const NOTIFICATIONS = {
  ProgressNotification: 'notifications/progress',
  LoggingMessageNotification: 'notifications/message',
  ResourceUpdatedNotification: 'notifications/resources/updated',
  SubscriptionsAcknowledgedNotification: 'notifications/subscriptions/acknowledged',
};

/** Our shape for each whole result or `params`, with its place among the official definitions. */
const messages = [
  ...Object.entries(RESULTS).map(([name, method]) => ({ name, shape: completeResults.get(method) })),
  ...Object.entries(NOTIFICATIONS).map(([name, method]) => ({
    name,
    member: 'params',
    shape: notificationParams(method),
  })),
  { name: 'InputRequiredResult', shape: inputRequiredResult, modernOnly: true },
  { name: 'ElicitRequest', member: 'params', shape: elicitParams },
  { name: 'CreateMessageRequest', member: 'params', shape: samplingParams },
];

const parts = [
  [/^(Text|Image|Audio)Content$|^ResourceLink$|^EmbeddedResource$/, contentBlock],
  [/ResourceContents$/, resourceContents],
  [/Schema$/, formField],
  [/^Resource$/, resource],
  [/^Tool$/, tool],
  [/^ServerCapabilities$/, serverCapabilities],
  [/^InputRequests$/, inputRequests],
];

function examplesOf(name) {
  const directory = `examples-${MODERN_REVISION}/${name}`;
  if (!existsSync(join(folder, directory))) return [];
  return readdirSync(join(folder, directory)).map((file) => readJson(directory, file));
}

function examplesFor({ name, member }) {
  if (member) return [...examplesOf(name).map((message) => message[member]), ...examplesOf(`${name}Params`)];
  return [...examplesOf(name), ...examplesOf(`${name}Response`).map(({ result }) => result)];
}

function departuresOf(shape, value, revision) {
  return walkShape(shape, value, revision, []).departures;
}

const loaded = new Map();

function official(revision) {
  if (!loaded.has(revision)) loaded.set(revision, load(revision));
  return loaded.get(revision);
}

function load(revision) {
  const document = readJson(`schema-${revision}.json`);
  const section = document.$defs ? '$defs' : 'definitions';
  const ajv = new (document.$defs ? Ajv2020 : Ajv)({ strict: false, validateFormats: false, inlineRefs: false });
  ajv.addSchema(document, 'mcp');
  const definitions = document[section];
  return {
    definitions,
    schemaOf: ({ name, member }) => (member ? definitions[name]?.properties[member] : definitions[name]),
    validatorOf: ({ name, member }) => ajv.getSchema(`mcp#/${section}/${name}${member ? `/properties/${member}` : ''}`),
  };
}

const TEXTS = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  uri: 'test://item',
  'uri-template': 'test://{item}',
  byte: 'c2FtcGxl',
  mimeType: 'text/plain',
};

/** Instances with every member the official schema names, since its examples leave most of them out. */
function fullInstances(schema, definitions, key) {
  const of = (inner, innerKey = key) => fullInstances(inner, definitions, innerKey);
  const name = schema.$ref?.split('/').at(-1);
  if (name) return name === 'JSONValue' ? fc.constant('sample') : of(definitions[name]);
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map((branch) => of(branch)));
  if (schema.const ?? schema.enum) return fc.constantFrom(...(schema.enum ?? [schema.const]));
  const [type] = [schema.type].flat();
  if (type === 'array') return fc.tuple(of(schema.items));
  if (type === 'integer' || type === 'number') return fc.constant(1);
  if (type === 'boolean') return fc.boolean();
  if (type !== 'object') return fc.constant(TEXTS[schema.format] ?? TEXTS[key] ?? 'sample');
  const members = Object.entries(schema.properties ?? {});
  if (typeof schema.additionalProperties === 'object') members.push(['com.example/extra', schema.additionalProperties]);
  const generators = members.map(([member, inner]) => [member, of(inner, member)]);
  return fc.record(Object.fromEntries(generators), { noNullPrototype: true });
}

function instancesOf(message, revision, numRuns) {
  const { definitions, schemaOf } = official(revision);
  return schemaOf(message) ? fc.sample(fullInstances(schemaOf(message), definitions), { seed: 2026, numRuns }) : [];
}

const REPLACEMENTS = [undefined, null, true, -1, 0.5, 2, 'other', [], ['other'], [1], {}];

/** Every way to remove or replace one part of a value. */
function* mutations(value, path = '') {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const at = childPath(path, key);
    const put = (next) => {
      if (Array.isArray(value)) return next === undefined ? value.toSpliced(key, 1) : value.with(key, next);
      const { [key]: _, ...others } = value;
      return next === undefined ? others : { ...others, [key]: next };
    };
    for (const replacement of REPLACEMENTS) yield { at, replacement, mutant: put(replacement) };
    for (const inner of mutations(child, at)) yield { ...inner, mutant: put(inner.mutant) };
  }
}

const TEXT_FORMS = ['an RFC 3986 URI', 'a URI', 'a URL', 'Base64', 'a MIME type'];

/** Departures that the official schema does not see. */
const STRICTER = {
  'text has the form that a format or the prose names': ({ expected, actual }) =>
    TEXT_FORMS.includes(expected) && actual === 'other',
  'an embedded resource without a MIME type is a warning': ({ rule, tolerated }) =>
    rule === 'prompts.embedded-resource' && tolerated,
  'malformed options of a text field are a warning': ({ rule, tolerated }) => rule === 'elicit.form-shape' && tolerated,
  'the prose wants an input round to hold something': ({ expected }) =>
    expected === 'inputRequests, requestState or both',
  'the legacy base notification defines _meta': ({ path }, revision) => path === '_meta' && revision < '2025-11-25',
};

/** Changes that the official schema refuses and our shapes let through. */
const LAXER = {
  "the validity of a tool's schema has rules of its own, which do object": (at, _, mutant) =>
    /^tools\[\d+\]\.(in|out)putSchema\./.test(at) &&
    checkSchema(dig(mutant, ...splitPath(at).slice(0, 3))).status === 'invalid',
  'rules of their own judge resultType and the subscription id': (at) =>
    /^resultType$|^_meta\["io.modelcontextprotocol\/subscriptionId"\]$/.test(at),
  'the authoritative TypeScript schema allows null and fractions in settings': (at, replacement) =>
    /^capabilities\.(logging|completions|(experimental|extensions)\[.*\])\[|(^|\.)metadata\[/.test(at) &&
    [null, 0.5].includes(replacement),
  'we never declare tasks, or pass on progress, for the requests of a legacy server': (at) =>
    /^(task\b|_meta$|_meta\.progressToken)/.test(at),
};

describe.skipIf(!existsSync(folder))('our shapes and the official schema', () => {
  test('every official example of something we have a shape for passes', () => {
    const names = readdirSync(join(folder, `examples-${MODERN_REVISION}`));
    const examples = [
      ...messages.flatMap((message) => examplesFor(message).map((value) => [message.name, message.shape, value])),
      ...parts.flatMap(([pattern, shape]) =>
        names.filter((name) => pattern.test(name)).flatMap((name) => examplesOf(name).map((one) => [name, shape, one])),
      ),
    ];
    expect(examples.length).toBeGreaterThan(60);
    const refused = examples.filter(([, shape, value]) => departuresOf(shape, value, MODERN_REVISION).length > 0);
    // One example of a read leaves out the cache hints, which its own definition requires.
    const validateRead = official(MODERN_REVISION).validatorOf({ name: 'ReadResourceResult' });
    expect(refused.filter(([name, , value]) => name !== 'ReadResourceResult' || validateRead(value))).toEqual([]);
  });

  test.each(REVISIONS)('mutations get the same answer in %s', (revision) => {
    const { schemaOf, validatorOf } = official(revision);
    const modern = revision === MODERN_REVISION;
    const disagreements = new Set();
    const agreed = { accepted: 0, refused: 0 };
    for (const message of messages.filter((one) => schemaOf(one) && (modern || !one.modernOnly))) {
      const validate = validatorOf(message);
      // Instances of the other revisions show whether we judge a member that this one does not define.
      const generated = REVISIONS.flatMap((other) => instancesOf(message, other, other === revision ? 30 : 2));
      const originals = new Map([...examplesFor(message), ...generated].map((one) => [JSON.stringify(one), one]));
      for (const original of [...originals.values()].filter((one) => validate(one))) {
        for (const { at, replacement, mutant } of [{ at: '', mutant: original }, ...mutations(original)]) {
          const departures = departuresOf(message.shape, mutant, revision);
          const accepted = departures.length === 0;
          const intended = accepted
            ? Object.values(LAXER).some((applies) => applies(at, replacement, mutant))
            : departures.every((one) => Object.values(STRICTER).some((applies) => applies(one, revision)));
          const ours = accepted ? 'accepted' : 'refused';
          if (validate(mutant) === accepted) agreed[ours]++;
          else if (!intended) disagreements.add(`we ${ours} ${message.name} ${at} = ${JSON.stringify(replacement)}`);
        }
      }
    }
    expect([...disagreements]).toEqual([]);
    expect(Math.min(agreed.accepted, agreed.refused)).toBeGreaterThan(1000);
  });
});
