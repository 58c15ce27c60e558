import type { Check, Reporter } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { entriesOf, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { type Listing, membership, namesOf } from '../../../protocol/listing.ts';
import type { View } from '../../../protocol/view.ts';
import { checkSchema } from '../../../schema/validity.ts';
import { checkAnnotations } from './header.ts';

function checkSchemas(tool: JsonObject, path: string, subject: string | undefined, view: View, check: Check): string[] {
  const broken: string[] = [];
  for (const [member, rule] of [
    ['inputSchema', 'tools.input-schema-valid'],
    ['outputSchema', 'tools.output-schema-valid'],
  ] as const) {
    const schema = tool[member];
    if (!isObject(schema)) continue;
    const verdict = checkSchema(schema, view.revision);
    const at = `${path}.${member}`;
    if (verdict.status === 'invalid') {
      broken.push(rule);
      check(rule, false, {
        message: `the ${member} is not a valid JSON Schema`,
        path: `${at}${/^($|\[)/.test(verdict.path) ? '' : '.'}${verdict.path}`,
        subject,
        actual: verdict.message,
      });
    } else if (verdict.status === 'valid') check(rule, true, '');
    check('schema.judgeable', verdict.status !== 'unknown', () => ({
      message: `the ${member} could not be checked`,
      path: at,
      subject,
      actual: (verdict as { reason: string }).reason,
    }));
  }
  return broken;
}

/** Judges one descriptor, and returns the rules for which a client would drop it. */
function checkTool(tool: JsonObject, path: string, view: View, check: Check, hardened: boolean): string[] {
  const { name, description, inputSchema } = tool;
  const subject = typeof name === 'string' ? name : undefined;
  if (subject !== undefined) {
    check('tools.name-format', /^[\w.-]{1,128}$/.test(subject), () => ({
      message: 'the name has another length or other characters',
      path: `${path}.name`,
      subject,
    }));
  }
  if (!isObject(inputSchema)) return ['tools.list-shape'];
  if (hardened) {
    check('policy.tool-described', Boolean(subject) && typeof description === 'string' && description.trim() !== '', {
      message: 'the tool lacks a name or a description',
      path,
      subject,
    });
    const takesArguments =
      entriesOf(inputSchema.properties).length > 0 ||
      ['$ref', 'allOf', 'anyOf', 'oneOf', 'patternProperties'].some((key) => key in inputSchema) ||
      isObject(inputSchema.additionalProperties);
    if (!takesArguments)
      check('policy.closed-empty-schema', inputSchema.additionalProperties === false, {
        message: 'a tool without arguments accepts any',
        path: `${path}.inputSchema`,
        subject,
      });
  }
  return [
    ...(subject === undefined || inputSchema.type !== 'object' ? ['tools.list-shape'] : []),
    ...checkSchemas(tool, path, subject, view, check),
    ...(view.modern ? checkAnnotations(tool, path, subject, check) : []),
  ];
}

function checkUnique({ pages }: Listing, reporter: Reporter): void {
  const names = new Set<Json | undefined>();
  for (const page of pages) {
    const check = reporter.on(page);
    for (const [index, { name }] of indexedTools(page)) {
      if (typeof name === 'string')
        check('tools.name-unique', !names.has(name), () => ({
          message: 'the name is listed twice',
          path: `result.tools[${index}].name`,
          subject: name,
        }));
      names.add(name);
    }
  }
}

function indexedTools({ result }: View): [number, JsonObject][] {
  return Array.isArray(result?.tools)
    ? ([...result.tools.entries()].filter(([, tool]) => isObject(tool)) as [number, JsonObject][])
    : [];
}

function checkOrder(first: Listing, listings: Listing[], reporter: Reporter): void {
  const [order, members] = [namesOf(first).join(), membership(first)];
  const again = listings.filter((other) => other !== first && other.complete && !other.pages[0]?.exchange.identity);
  // The listing made for this rule is tried first, so that the finding stays in one case from run to run.
  const repeated = again.filter(({ pages }) => pages[0]?.exchange.label === 'repeated listing');
  const reordered = [...repeated, ...again].find(
    (other) => namesOf(other).join() !== order && membership(other) === members,
  );
  const page = (reordered ?? repeated[0] ?? again[0])?.pages[0];
  if (page) reporter.on(page)('tools.list-order', !reordered, 'the same tools came in another order');
}

export function checkDescriptors(traffic: Traffic, reporter: Reporter): void {
  const listings = traffic.listings.filter(({ method }) => method === 'tools/list');
  const [first] = listings;
  const admission: Json[] = [];
  // Many cases list the same tools. Each distinct descriptor is judged once, where it first appeared.
  const judged = new Set<string>();
  for (const page of traffic.views.filter(({ method }) => method === 'tools/list')) {
    const check = reporter.on(page);
    const inFirstPass = first?.pages.includes(page);
    for (const [index, tool] of indexedTools(page)) {
      const text = jsonText(tool);
      if (judged.has(text)) continue;
      judged.add(text);
      const droppedFor = checkTool(tool, `result.tools[${index}]`, page, check, traffic.hardened);
      if (inFirstPass)
        admission.push({
          name: typeof tool.name === 'string' ? tool.name : null,
          admitted: droppedFor.length === 0,
          droppedFor,
        });
    }
  }
  if (!first) return;
  checkUnique(first, reporter);
  if (!traffic.fromFile) reporter.derive('tools', admission);

  checkOrder(first, listings, reporter);
}
