import {
  all,
  anyObject,
  array,
  boolean,
  depending,
  fraction,
  given,
  ifObject,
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

const numeric = field({}, { minimum: number, maximum: number, default: given('elicitationModes', number) });
const plainText = field(
  {},
  {
    minLength: integer,
    maxLength: integer,
    format: oneOf('email', 'uri', 'date', 'date-time'),
    default: given('elicitationModes', string),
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
    (malformed.length > 0 ? plainText : field({}, { default: given('elicitationModes', string) }))(value, walk);
  };
}

const primitiveFields = {
  string: depending((value) => {
    if (value.enum !== undefined) return singleChoice('enum', array(string));
    return value.oneOf === undefined
      ? plainText
      : given('elicitationModes', singleChoice('oneOf', titledOptions), plainText);
  }),
  number: numeric,
  integer: numeric,
  boolean: field({}, { default: boolean }),
};
const severalChoices = field({ items: choices }, { minItems: integer, maxItems: integer, default: array(string) });

export const formField = given(
  'elicitationModes',
  tagged('type', { ...primitiveFields, array: severalChoices }),
  tagged('type', primitiveFields),
);

const form = under(
  'elicit.form-shape',
  object(
    {
      message: string,
      requestedSchema: object(
        { type: oneOf('object'), properties: record(() => formField) },
        { required: array(string), $schema: given('elicitationModes', string) },
      ),
    },
    { mode: given('elicitationModes', oneOf('form')) },
  ),
);
const link = under(
  'elicit.url-shape',
  object({
    message: string,
    elicitationId: given('elicitationIds', string),
    url: all(
      string,
      text('a URL', (url) => URL.canParse(url)),
    ),
  }),
);

export const elicitParams = under(
  'elicit.form-shape',
  depending(({ mode }) => (mode === 'url' ? given('elicitationModes', link, form) : form)),
);

/** The error with which a legacy server asks for URL elicitations. */
export const requiredElicitations = under(
  'elicit.url-shape',
  object({ data: object({ elicitations: array(all(object({ mode: oneOf('url') }), ifObject(link))) }) }),
);

const samplingBlock = tagged('type', {
  ...basicBlocks,
  tool_use: object({ id: string, name: string, input: anyObject }, { _meta: meta }),
  tool_result: object(
    { toolUseId: string, content: array(contentBlock) },
    { isError: boolean, structuredContent: given('anyJsonSchema', undefined, anyObject), _meta: meta },
  ),
});
const samplingContent: Shape = (value, walk) =>
  (Array.isArray(value) ? array(samplingBlock) : samplingBlock)(value, walk);

export const samplingParams = under(
  'sampling.request-shape',
  object(
    {
      maxTokens: integer,
      messages: array(
        given(
          'samplingTools',
          object({ role, content: samplingContent }, { _meta: meta }),
          object({ role, content: tagged('type', basicBlocks) }),
        ),
      ),
    },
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
      tools: given('samplingTools', array(tool)),
      toolChoice: given('samplingTools', object({}, { mode: oneOf('auto', 'required', 'none') })),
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
