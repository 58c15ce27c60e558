import { isObject } from '../../model/json.ts';
import { MetaKey } from '../constants.ts';
import {
  all,
  anyObject,
  array,
  depart,
  depending,
  fraction,
  given,
  integer,
  is,
  type Members,
  object,
  oneOf,
  record,
  type Shape,
  string,
  tagged,
  text,
  under,
} from '../shape.ts';
import { isUri } from '../uri-template.ts';

const LABEL = /^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$/;
const KEY_NAME = /^([A-Za-z0-9]([\w.-]*[A-Za-z0-9])?)?$/;
const TOKEN = "[\\w!#$%&'*+.^`|~-]+";
const TOP_LEVEL_DOMAINS = ['com', 'org', 'net', 'io', 'dev', 'ai'];

function prefixLabels(key: string): string[] {
  return key.includes('/') ? key.slice(0, key.indexOf('/')).split('.') : [];
}

export function isMetaKey(key: string): boolean {
  return prefixLabels(key).every((label) => LABEL.test(label)) && KEY_NAME.test(key.slice(key.indexOf('/') + 1));
}

function readsLikeHostName(key: string): boolean {
  const labels = prefixLabels(key);
  return TOP_LEVEL_DOMAINS.includes(labels.at(-1) ?? '') && (labels[0]?.length ?? 0) > 3;
}

function traceList(expected: string, member: RegExp): Shape {
  const isMember = (entry: string): boolean => entry.trim() === '' || member.test(entry.trim());
  return is(expected, (value) => typeof value === 'string' && value.split(',').every(isMember));
}

const TRACE_PARENT = /^(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-.*)?$/;
const traceValues = new Map<string, Shape>([
  [
    'traceparent',
    is(
      'a W3C traceparent',
      (value) =>
        typeof value === 'string' && TRACE_PARENT.test(value) && (!value.startsWith('00') || value.length === 55),
    ),
  ],
  ['tracestate', traceList('a W3C tracestate', /^[a-z0-9][a-z0-9_*/@-]*=[ -<>-~]+$/)],
  [
    'baggage',
    traceList('W3C baggage', new RegExp(`^${TOKEN}[ \\t]*=[ \\t]*[!#-+\\--:<-[\\]-~]*([ \\t]*;[\\t -~]*)?$`)),
  ],
]);

/** Judges a key; the departure's path ends in it. */
export function keyShape(expected: string, holds: boolean, key: string): Shape {
  return (_, walk) => {
    if (!holds) depart(walk, expected, key);
  };
}

export const meta = given(
  'metaKeys',
  record((key) => {
    const trace = traceValues.get(key);
    return all(
      under('meta.key-format', keyShape('a well-formed _meta key', isMetaKey(key), key)),
      under('meta.key-reverse-dns', keyShape('a prefix in reverse DNS order', !readsLikeHostName(key), key)),
      ...(trace ? [under('meta.trace-format', trace)] : []),
    );
  }),
);

export const role = oneOf('user', 'assistant');
export const uri = all(string, under('resources.uri-valid', text('an RFC 3986 URI', isUri)));

function isBase64(value: string): boolean {
  const compact = value.replace(/[\r\n]+/g, '').replace(/={1,2}$/, '');
  return !/[^A-Za-z0-9+/]/.test(compact) && compact.length % 4 !== 1;
}

const base64 = all(string, under('content.base64', text('Base64', isBase64)));
const MIME_TYPE = new RegExp(`^${TOKEN}/${TOKEN}\\s*(;.*)?$`);
export const mimeType = text('a MIME type', (value) => MIME_TYPE.test(value));

export const icon = under(
  'content.icon-shape',
  object(
    {
      src: all(
        string,
        text('a URI', (value) => /^data:/i.test(value) || isUri(value)),
      ),
    },
    { mimeType: string, sizes: array(string), theme: oneOf('light', 'dark') },
  ),
);

/** The optional members of everything that is shown to a person. */
export const displayed: Members = {
  title: given('titles', string),
  description: string,
  icons: given('icons', under('content.icon-shape', array(icon))),
};

export const implementation = object(
  { name: string, version: string },
  {
    ...displayed,
    description: given('implementationDetails', string),
    websiteUrl: given('implementationDetails', string),
  },
);

/** Results and notifications had `_meta` before its keys had rules. */
export const messageMeta = given('metaKeys', meta, anyObject);

export const resultMeta = all(
  messageMeta,
  given('resultServerInfo', (value, walk) => {
    if (isObject(value))
      object({}, { [MetaKey.serverInfo]: under('result.server-info-shape', implementation) })(value, walk);
  }),
);

export const annotations = under(
  'content.annotations-shape',
  object({}, { audience: array(role), priority: fraction, lastModified: given('lastModified', string) }),
);
const annotated: Members = { annotations, _meta: meta };

export const resource = object({ uri, name: string }, { ...displayed, ...annotated, mimeType: string, size: integer });

export const resourceContents = depending((value) => {
  const payload: Members =
    typeof value.text === 'string' || value.blob === undefined ? { text: string } : { blob: base64 };
  return object({ uri, ...payload }, { mimeType: string, _meta: meta });
});

const media = object({ data: base64, mimeType: string }, annotated);
export const basicBlocks: Members = { text: object({ text: string }, annotated), image: media, audio: media };

const tooNew = under('legacy.negotiated-only', (value, walk) =>
  depart(walk, `a content type that ${walk.revision} defines`, value),
);

export const contentBlock = under(
  'content.block-shape',
  tagged('type', {
    ...basicBlocks,
    resource_link: given('resourceLinks', resource, tooNew),
    resource: object({ resource: resourceContents }, annotated),
  }),
);

export const settings = record(() => anyObject);
