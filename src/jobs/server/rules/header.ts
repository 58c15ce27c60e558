import { type Check, defineRules, must, type Rule, should } from '../../../judge/define.ts';
import type { Json, JsonObject } from '../../../model/json.ts';
import { looksSensitive, scanHeaderAnnotations } from '../../../schema/header-annotations.ts';
import { HTTP } from './http.ts';

const VALIDATION = `${HTTP}#server-validation`;
const VERSION = `${HTTP}#protocol-version-header`;
const ENCODING = `${HTTP}#value-encoding`;
const CUSTOM = `${HTTP}#server-behavior-for-custom-headers`;
const EXTENSION = `${HTTP}#schema-extension`;
const CASE = `${HTTP}#case-sensitivity`;
const refuse = (header: string): string =>
  `Compare ${header} with the body before dispatch; answer HTTP 400 with -32020 and the request's id.`;
const mirroring = { needs: 'a callable tool with an x-mcp-header argument' };

/** The parity rules are judged in refusal.ts, from the faults that request-faults.ts derives. */
export const headerRules: Rule[] = [
  ...defineRules(
    { era: 'modern', transport: 'http' },
    {
      'header.version-missing': must(
        VERSION,
        'A request without MCP-Protocol-Version is refused.',
        refuse('MCP-Protocol-Version'),
      ),
      'header.version-mismatch': must(
        VERSION,
        'MCP-Protocol-Version must equal the version in _meta.',
        refuse('MCP-Protocol-Version'),
      ),
      'header.method-missing': must(VALIDATION, 'A request without Mcp-Method is refused.', refuse('Mcp-Method')),
      'header.method-mismatch': must(VALIDATION, 'Mcp-Method must equal the method.', refuse('Mcp-Method')),
      'header.name-missing': must(
        VALIDATION,
        'A call, prompt or read without Mcp-Name is refused.',
        refuse('Mcp-Name'),
      ),
      'header.name-mismatch': must(VALIDATION, 'Mcp-Name must equal params.name or params.uri.', refuse('Mcp-Name')),
      'header.names-case-insensitive': must(
        CASE,
        'Header names work in any letter case.',
        'Look headers up without regard to case.',
      ),
      'header.values-case-sensitive': must(
        CASE,
        'A value in another letter case is a mismatch.',
        'Compare header values exactly.',
      ),
      'header.outer-whitespace': must(
        'seps/2243-http-standardization#headerbody-mismatch',
        'Whitespace around a header value is not part of it.',
        'Trim the header, never the body, before comparing.',
      ),
      'header.name-base64': must(
        ENCODING,
        'Mcp-Name in marker form is decoded before comparing.',
        'Decode =?base64?…?= as UTF-8, then compare.',
      ),
      'header.sentinel-exact': must(
        ENCODING,
        'Only a value with both lower-case markers is decoded.',
        'Treat any other value as literal text.',
      ),
      'header.base64-malformed': must(
        VALIDATION,
        'Malformed Base64 between the markers is refused.',
        'Check the alphabet and padding; many decoders skip what they do not know.',
        { hardened: true },
      ),
      'header.invalid-characters': must(
        VALIDATION,
        'Raw control or non-ASCII bytes in a mirrored header are refused.',
        'Accept only visible ASCII, space and tab before comparing.',
      ),
      'header.param-missing': must(
        CUSTOM,
        'A mirrored argument without its Mcp-Param header is refused.',
        refuse('each Mcp-Param header'),
        mirroring,
      ),
      'header.param-mismatch': must(
        CUSTOM,
        'An Mcp-Param header must equal its argument.',
        refuse('each Mcp-Param header'),
        mirroring,
      ),
      'header.param-match-accepted': must(
        CUSTOM,
        'An Mcp-Param header that equals its argument is accepted.',
        'Decode the marker form, and follow nested property paths.',
        mirroring,
      ),
      'header.param-absent-not-expected': must(
        CUSTOM,
        'A null or absent argument needs no header.',
        'Demand the header only for an argument with a value.',
        mirroring,
      ),
      'header.param-integer-numeric': should(
        VALIDATION,
        'Integers are compared by value, so 42.0 equals 42.',
        'Parse the header as a number before comparing.',
        mirroring,
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'header.annotation-token': must(
        EXTENSION,
        'An x-mcp-header value is an HTTP token.',
        'Use letters, digits and hyphens. Clients drop this tool.',
      ),
      'header.annotation-unique': must(
        EXTENSION,
        "A tool's x-mcp-header values differ in more than case.",
        'Rename one of them. Clients drop this tool.',
      ),
      'header.annotation-type': must(
        EXTENSION,
        'Only strings, integers and booleans are mirrored.',
        'Change the type or remove the annotation. Clients drop this tool.',
      ),
      'header.annotation-reachable': must(
        EXTENSION,
        'An annotated property is reached through properties alone.',
        'Move it out of items, $ref, composition or conditionals. Clients drop this tool.',
      ),
      'header.annotation-not-sensitive': should(
        'server/tools#x-mcp-header',
        'Secrets and personal data are not mirrored.',
        'Remove the annotation: every intermediary sees headers.',
        { hardened: true },
      ),
    },
  ),
];

const ANNOTATION_KINDS = ['token', 'unique', 'type', 'reachable'];

/** Judges a descriptor's annotations, and returns why an HTTP client would have to drop it. */
export function checkAnnotations(tool: JsonObject, path: string, subject: string | undefined, check: Check): string[] {
  const { count, problems, mirrored } = scanHeaderAnnotations(tool.inputSchema as Json);
  if (tool.outputSchema !== undefined) {
    check('policy.annotation-in-output', scanHeaderAnnotations(tool.outputSchema).count === 0, {
      message: 'outputSchema holds an x-mcp-header annotation',
      path: `${path}.outputSchema`,
      subject,
    });
  }
  if (count === 0) return [];
  for (const kind of ANNOTATION_KINDS) check(`header.annotation-${kind}`, true, '');
  for (const problem of problems) {
    const at = `${path}.inputSchema${/^($|\[)/.test(problem.path) ? '' : '.'}${problem.path}`;
    check(`header.annotation-${problem.kind}`, false, {
      message: 'an x-mcp-header annotation is invalid',
      path: at,
      subject,
      actual: problem.message,
    });
  }
  for (const { header, path: property } of mirrored) {
    const at = { path: `${path}.inputSchema`, subject, actual: property.join('.') };
    check('header.annotation-not-sensitive', ![header, ...property.slice(-1)].some(looksSensitive), {
      message: 'the name of a mirrored argument suggests a secret',
      ...at,
    });
    check('policy.annotation-top-level', property.length === 1, { message: 'a nested property is mirrored', ...at });
  }
  return [...new Set(problems.map(({ kind }) => `header.annotation-${kind}`))];
}
