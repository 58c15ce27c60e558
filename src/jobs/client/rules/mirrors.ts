import { type Check, defineRules, must } from '../../../judge/define.ts';
import { dig, isNumber, type Json } from '../../../model/json.ts';
import { MetaKey, NAME_SOURCE } from '../../../protocol/constants.ts';
import { decodeHeaderValue, hasMarkers, headerValues } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { scanHeaderAnnotations } from '../../../schema/header-annotations.ts';

const HTTP = 'basic/transports/streamable-http';
const ENCODING = `${HTTP}#value-encoding`;
const STANDARD = `${HTTP}#standard-request-headers`;
const ENCODE = 'Send =?base64?, the Base64 of its UTF-8 bytes, and ?=.';

export const mirrorRules = defineRules(
  { era: 'modern', transport: 'http' },
  {
    'client.header-version': must(
      `${HTTP}#protocol-version-header`,
      'MCP-Protocol-Version repeats the version in _meta.',
      'Set the header from _meta on every request.',
    ),
    'client.header-method': must(STANDARD, 'Mcp-Method repeats the method.', 'Set the header on every request.'),
    'client.header-name': must(
      STANDARD,
      'Mcp-Name repeats the name of the tool or prompt, or the URI of the resource.',
      'Set it on tools/call, prompts/get and resources/read.',
    ),
    'client.tasks-name-header': must(
      'tasks#streamable-http-routing-headers',
      'Mcp-Name repeats the id of the task.',
      'Set it on tasks/get, tasks/update and tasks/cancel.',
    ),
    'client.header-param-mirrored': must(
      `${HTTP}#client-behavior`,
      'An argument marked x-mcp-header is copied into its Mcp-Param header.',
      'Mirror every marked argument, nested ones too, on every path that sends tools/call.',
    ),
    'client.header-param-omitted': must(
      `${HTTP}#server-behavior-for-custom-headers`,
      'A null or absent argument has no Mcp-Param header.',
      'Leave the header out.',
    ),
    'client.header-param-text': must(
      ENCODING,
      'A mirrored string is unchanged, an integer is decimal, and a boolean is true or false.',
      'Write integers and booleans as JSON does.',
    ),
    'client.header-param-safe-integer': must(
      `${HTTP}#schema-extension`,
      'A mirrored integer lies within ±(2^53 − 1).',
      'Refuse the call.',
      { severity: 'warning', needs: 'a scenario with a larger integer' },
    ),
    'client.header-base64': must(
      ENCODING,
      'A value that a header cannot carry as it is travels in Base64 form.',
      ENCODE,
    ),
    'client.header-base64-lookalike': must(ENCODING, 'A value that looks like the Base64 form is encoded too.', ENCODE),
  },
);

/** `missing` and `differs` are the rules for a header that is absent, and for one with other text. */
function checkEncoded(view: View, check: Check, header: string, value: string, missing: string, differs: string): void {
  const about = (message: string) => ({ message, subject: header });
  const values = headerValues(view.exchange.request.headers, header);
  if (!check(missing, values.length > 0, about('the header is missing'))) return;
  const unsafe = /[^\t -~]|^[ \t]|[ \t]$/.test(value);
  for (const sent of values) {
    const { text, encoded, flaw } = decodeHeaderValue(sent);
    if (
      hasMarkers(value) &&
      !check('client.header-base64-lookalike', sent !== value, about('the value is sent as it is'))
    )
      continue;
    if (unsafe || encoded || flaw) {
      const fault = encoded ? 'the Base64 form is malformed' : 'the value is not sent in Base64 form';
      if (!check('client.header-base64', encoded && !flaw, about(fault))) continue;
    }
    check(differs, text === value, about('the header differs from the body'));
  }
}

function checkArgument(view: View, check: Check, header: string, value: Json | undefined): void {
  const absent = headerValues(view.exchange.request.headers, header).length === 0;
  const about = (message: string) => ({ message, subject: header });
  if (value === undefined || value === null) {
    check('client.header-param-omitted', absent, about('the header is sent for an argument without a value'));
    return;
  }
  if (typeof value === 'object' || (typeof value === 'number' && !Number.isInteger(value))) return;
  if (isNumber(value)) {
    const safe = Number.isSafeInteger(value);
    check('client.header-param-safe-integer', safe || absent, about('the integer is outside the safe range'));
    if (!safe) return;
  }
  checkEncoded(view, check, header, String(value), 'client.header-param-mirrored', 'client.header-param-text');
}

export function checkMirrors(view: View, check: Check, inputSchemaOf: (tool: string) => Json | undefined): void {
  const { method = '', params, meta } = view;
  const checkPlain = (rule: string, header: string, value: Json | undefined): void => {
    const values = headerValues(view.exchange.request.headers, header);
    const agrees = typeof value !== 'string' || values.every((sent) => sent === value);
    check(rule, values.length > 0 && agrees, {
      message: `${header} ${agrees ? 'is missing' : 'differs from the body'}`,
      expected: typeof value === 'string' ? value : undefined,
      actual: values.join(', ') || undefined,
    });
  };
  checkPlain('client.header-version', 'MCP-Protocol-Version', meta[MetaKey.version]);
  checkPlain('client.header-method', 'Mcp-Method', method);

  const source = NAME_SOURCE.get(method);
  const name = source && params[source];
  if (typeof name !== 'string') return;
  const rule = source === 'taskId' ? 'client.tasks-name-header' : 'client.header-name';
  checkEncoded(view, check, 'Mcp-Name', name, rule, rule);

  const { mirrored, problems } = scanHeaderAnnotations((method === 'tools/call' && inputSchemaOf(name)) || null);
  if (problems.length > 0) return;
  for (const { header, path } of mirrored)
    checkArgument(view, check, `Mcp-Param-${header}`, dig(params.arguments, ...path));
}
