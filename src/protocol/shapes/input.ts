import {
  all,
  anyObject,
  array,
  boolean,
  depending,
  fraction,
  integer,
  is,
  type Members,
  number,
  object,
  oneOf,
  record,
  type Shape,
  string,
  tagged,
  text,
  under,
} from '../shape.ts';
import { basicBlocks, contentBlock, meta, role } from './common.ts';
import { result, tool } from './results.ts';

const titledOptions = array(object({ const: string, title: string }));

function field(required: Members, optionals: Members): Shape {
  return object(required, { title: string, description: string, ...optionals });
}

const numeric = field({}, { minimum: number, maximum: number, default: number });
const plainText = field(
  {},
  {
    minLength: integer,
    maxLength: integer,
    format: oneOf('email', 'uri', 'date', 'date-time'),
    default: string,
  },
);
const choices = depending((items) =>
  items.anyOf === undefined ? object({ type: oneOf('string'), enum: array(string) }) : object({ anyOf: titledOptions }),
);

/** The official schema reads a field with malformed options as free text, so they get only a warning. */
function singleChoice(member: string, options: Shape): Shape {
  return (value, walk) => {
    const before = walk.departures.length;
    object({ [member]: options })(value, walk);
    const malformed = walk.departures.slice(before);
    for (const departure of malformed) departure.tolerated = true;
    (malformed.length > 0 ? plainText : field({}, { default: string }))(value, walk);
  };
}

export const formField = tagged('type', {
  string: depending((value) => {
    if (value.enum !== undefined) return singleChoice('enum', array(string));
    return value.oneOf === undefined ? plainText : singleChoice('oneOf', titledOptions);
  }),
  number: numeric,
  integer: numeric,
  boolean: field({}, { default: boolean }),
  array: field({ items: choices }, { minItems: integer, maxItems: integer, default: array(string) }),
});

const form = under(
  'elicit.form-shape',
  object(
    {
      message: string,
      requestedSchema: object(
        { type: oneOf('object'), properties: record(() => formField) },
        { required: array(string), $schema: string },
      ),
    },
    { mode: oneOf('form') },
  ),
);
const link = under(
  'elicit.url-shape',
  object({
    message: string,
    url: all(
      string,
      text('a URL', (url) => URL.canParse(url)),
    ),
  }),
);

export const elicitParams = under(
  'elicit.form-shape',
  depending(({ mode }) => (mode === 'url' ? link : form)),
);

const samplingBlock = tagged('type', {
  ...basicBlocks,
  tool_use: object({ id: string, name: string, input: anyObject }, { _meta: meta }),
  tool_result: object({ toolUseId: string, content: array(contentBlock) }, { isError: boolean, _meta: meta }),
});
const samplingContent: Shape = (value, walk) =>
  (Array.isArray(value) ? array(samplingBlock) : samplingBlock)(value, walk);

export const samplingParams = under(
  'sampling.request-shape',
  object(
    { maxTokens: integer, messages: array(object({ role, content: samplingContent }, { _meta: meta })) },
    {
      modelPreferences: object(
        {},
        {
          hints: array(object({}, { name: string })),
          costPriority: fraction,
          speedPriority: fraction,
          intelligencePriority: fraction,
        },
      ),
      systemPrompt: string,
      includeContext: oneOf('none', 'thisServer', 'allServers'),
      temperature: number,
      stopSequences: array(string),
      metadata: anyObject,
      tools: array(tool),
      toolChoice: object({}, { mode: oneOf('auto', 'required', 'none') }),
    },
  ),
);

const inputRequest = under(
  'mrtr.request-kinds',
  tagged('method', {
    'elicitation/create': object({ params: elicitParams }),
    'sampling/createMessage': object({ params: samplingParams }),
    'roots/list': object({}, { params: object({}, { _meta: meta }) }),
  }),
);
export const inputRequests = record(() => inputRequest);

export const inputRequiredResult = all(
  result('mrtr.result-shape', {}, { inputRequests, requestState: string }),
  under(
    'mrtr.result-shape',
    depending((value) =>
      is(
        'inputRequests, requestState or both',
        () => value.inputRequests !== undefined || value.requestState !== undefined,
      ),
    ),
  ),
);
