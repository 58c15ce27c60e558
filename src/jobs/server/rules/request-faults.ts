import type { Traffic } from '../../../judge/traffic.ts';
import { dig, isObject, type Json } from '../../../model/json.ts';
import { ErrorCode, MetaKey, MODERN_REVISION, NAME_SOURCE } from '../../../protocol/constants.ts';
import { decodeHeaderValue, headerValues } from '../../../protocol/headers.ts';
import { has, isLegacyRevision } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import { scanHeaderAnnotations } from '../../../schema/header-annotations.ts';

/** Something wrong with a modern request, derived from the request alone. */
export interface Fault {
  /** The rule a server breaks by not refusing it. Absent where the server may also serve the request. */
  rule?: string;
  /** The error codes that answer it. */
  codes: number[];
  what: string;
  severity?: 'warning';
  /** An HTTP parser may refuse it before the server sees it. */
  rawBytes?: true;
}

const { headerMismatch, invalidParams, invalidRequest, unsupportedVersion } = ErrorCode;

const headerFault = (rule: string | undefined, what: string): Fault => ({ rule, codes: [headerMismatch], what });
const sentHeaders = (view: View, name: string): string[] => headerValues(view.exchange.request.headers, name);

/** Whether a server that also speaks the legacy era could fairly take this request for legacy traffic. */
export function mayPassForLegacy(view: View, traffic: Traffic): boolean {
  if (!view.modern) return false;
  if (view.method === 'initialize') return true;
  if (traffic.modernOnly) return false;
  const version = view.meta[MetaKey.version];
  const header = view.http ? sentHeaders(view, 'mcp-protocol-version')[0] : undefined;
  if (version === undefined || isLegacyRevision(version)) {
    // A recorded transcript that says it is modern is taken at its word.
    const couldBeDual = traffic.legacyRevisions !== undefined || !traffic.fromFile;
    return couldBeDual && (header === undefined || isLegacyRevision(header));
  }
  return (
    view.http &&
    header === undefined &&
    (traffic.legacyRevisions?.some((revision) => !has(String(revision), 'versionHeader')) ?? false)
  );
}

/** The header names a legacy revision, so a server with both eras may have let its legacy side refuse the request. */
export function refusedByLegacySide(view: View, traffic: Traffic): boolean {
  const [header] = view.http ? sentHeaders(view, 'mcp-protocol-version') : [];
  const refused = String(view.status)[0] === '4' && !view.result;
  const inModernTerms = view.code === headerMismatch || view.code === unsupportedVersion;
  return Boolean(traffic.legacyRevisions?.length) && isLegacyRevision(header) && refused && !inModernTerms;
}

function versionFaults(version: string, traffic: Traffic): Fault[] {
  if (version === MODERN_REVISION || traffic.supportedVersions?.includes(version)) {
    return isLegacyRevision(version) ? [{ codes: [unsupportedVersion], what: 'the version is a legacy one' }] : [];
  }
  const rule = isLegacyRevision(version) && !traffic.modernOnly ? undefined : 'version.unsupported-error';
  return [{ rule, codes: [unsupportedVersion], what: 'the protocol version is not one the server supports' }];
}

function metaFaults({ params, meta, http }: View, traffic: Traffic): Fault[] {
  const versionless = http ? [invalidParams, headerMismatch] : [invalidParams];
  if (params._meta === undefined)
    return [{ rule: 'meta.missing-meta', codes: versionless, what: 'params._meta is missing' }];
  const mistyped: Fault = {
    rule: 'policy.meta-types',
    codes: [...versionless, invalidRequest, unsupportedVersion],
    what: 'a required _meta field has the wrong type',
  };
  if (!isObject(params._meta)) return [mistyped];

  const faults: Fault[] = [];
  const [version, capabilities] = [meta[MetaKey.version], meta[MetaKey.capabilities]];
  if (version === undefined)
    faults.push({ rule: 'meta.missing-version', codes: versionless, what: `_meta lacks ${MetaKey.version}` });
  else faults.push(...(typeof version === 'string' ? versionFaults(version, traffic) : [mistyped]));
  if (capabilities === undefined) {
    faults.push({
      rule: 'meta.missing-capabilities',
      codes: [invalidParams],
      what: `_meta lacks ${MetaKey.capabilities}`,
    });
  } else if (!isObject(capabilities)) faults.push(mistyped);
  return faults;
}

interface Mirror {
  header: string;
  /** The body's value. */
  value: string | number | boolean;
  missing: string;
  mismatch: string;
  /** The header may use the Base64 marker form. */
  encodable: boolean;
}

function compare(sent: string, { header, value, mismatch, encodable }: Mirror): Fault | undefined {
  const decoded = decodeHeaderValue(sent);
  const wanted = String(value);
  if (decoded.flaw === 'raw-bytes') {
    return {
      ...headerFault('header.invalid-characters', `${header} holds control or non-ASCII bytes`),
      rawBytes: true,
    };
  }
  const text = encodable ? decoded.text : sent;
  if (encodable && decoded.flaw === 'bad-base64')
    return headerFault('header.base64-malformed', `${header} holds malformed Base64`);
  if (text === wanted) {
    if (decoded.flaw === 'unpadded')
      return { ...headerFault('header.base64-malformed', `${header} holds unpadded Base64`), severity: 'warning' };
    if (decoded.flaw === 'bad-utf8') return headerFault('policy.base64-utf8', `${header} decodes to invalid UTF-8`);
    return sent === '' ? headerFault(undefined, `${header} is empty`) : undefined;
  }
  if (typeof value === 'number' && text.trim() !== '' && Number(text) === value) {
    return /^-?\d+\.0+$/.test(text) ? undefined : headerFault(undefined, `${header} spells the number another way`);
  }
  if (text.toLowerCase() === wanted.toLowerCase()) {
    return headerFault('header.values-case-sensitive', `${header} differs from the body in letter case`);
  }
  if (text.trim() === wanted.trim())
    return headerFault('header.outer-whitespace', `${header} differs from the body in outer whitespace`);
  if (encodable && !decoded.encoded && /^=\?base64\?|\?=$/i.test(sent)) {
    return headerFault(
      'header.sentinel-exact',
      `${header} has an inexact marker, so it is literal text that differs from the body`,
    );
  }
  return headerFault(mismatch, `${header} differs from the body`);
}

function mirrorFaults(view: View, mirror: Mirror): Fault[] {
  const values = sentHeaders(view, mirror.header);
  if (values.length === 0)
    return [headerFault(mirror.value === '' ? undefined : mirror.missing, `${mirror.header} is missing`)];
  const faults = values.map((sent) => compare(sent, mirror));
  if (values.length === 1 || faults.every((fault) => fault?.rule)) return faults.flatMap((fault) => fault ?? []);
  const harmless = new Set(values).size === 1 && !mirror.header.startsWith('Mcp-Param-');
  return [headerFault(harmless ? undefined : 'policy.duplicate-header', `${mirror.header} is sent more than once`)];
}

function standardHeaderFaults(view: View, traffic: Traffic): Fault[] {
  const { method = '', params, meta } = view;
  const mirror = (header: string, value: string, name: string): Fault[] =>
    mirrorFaults(view, {
      header,
      value,
      missing: `header.${name}-missing`,
      mismatch: `header.${name}-mismatch`,
      encodable: name === 'name',
    });
  const faults: Fault[] = [];

  const version = meta[MetaKey.version];
  const versionHeaders = sentHeaders(view, 'mcp-protocol-version');
  if (typeof version === 'string') faults.push(...mirror('MCP-Protocol-Version', version, 'version'));
  const unsupportedHeader = versionHeaders.some((sent) => sent !== version && versionFaults(sent, traffic).length > 0);
  if (unsupportedHeader || (typeof version !== 'string' && versionHeaders.length === 0)) {
    faults.push({ codes: [unsupportedVersion], what: 'the version header names no supported version' });
  }
  faults.push(...mirror('Mcp-Method', method, 'method'));

  const source = NAME_SOURCE.get(method);
  const name = source && params[source];
  if (typeof name !== 'string') {
    if (source || sentHeaders(view, 'mcp-name').length > 0)
      faults.push(headerFault(undefined, 'Mcp-Name has nothing to match'));
  } else if (source !== 'taskId') faults.push(...mirror('Mcp-Name', name, 'name'));
  else {
    const absent = sentHeaders(view, 'mcp-name').length === 0;
    const asTaskFault = (fault: Fault): Fault => ({
      ...fault,
      rule: fault.rule && 'tasks.name-mismatch',
      severity: absent ? 'warning' : fault.severity,
    });
    faults.push(...mirror('Mcp-Name', name, 'name').map(asTaskFault));
  }
  return faults;
}

function argumentFaults(view: View, header: string, value: Json | undefined): Fault[] {
  if (value === undefined || value === null) {
    return sentHeaders(view, header).length > 0
      ? [headerFault('policy.unexpected-param', 'an Mcp-Param header has no argument to match')]
      : [];
  }
  if (typeof value === 'object' || (typeof value === 'number' && !Number.isInteger(value))) {
    return [headerFault(undefined, 'a mirrored argument has no header form')];
  }
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isSafeInteger(value))) {
    return [
      {
        rule: 'policy.unsafe-integer',
        codes: [headerMismatch, invalidParams],
        what: 'a mirrored integer is outside the safe range',
      },
    ];
  }
  return mirrorFaults(view, {
    header,
    value,
    missing: 'header.param-missing',
    mismatch: 'header.param-mismatch',
    encodable: true,
  });
}

function paramHeaderFaults(view: View, traffic: Traffic): Fault[] {
  if (view.method !== 'tools/call') return [];
  const sent = view.exchange.request.headers
    .map(([name]) => name.toLowerCase())
    .filter((name) => name.startsWith('mcp-param-'));
  const { arguments: given = {} } = view.params;
  // Whatever the tool mirrors, such a call has nothing that could differ.
  if (sent.length === 0 && isObject(given) && Object.keys(given).length === 0) return [];
  const tool = traffic.tool(view.params.name);
  const scan = tool && scanHeaderAnnotations(tool.inputSchema ?? null);
  if (!scan || scan.problems.length > 0) return [headerFault(undefined, 'the headers this tool mirrors are not known')];
  const known = new Set(scan.mirrored.map(({ header }) => `mcp-param-${header.toLowerCase()}`));
  const stray = sent.some((name) => !known.has(name));
  return [
    ...scan.mirrored.flatMap(({ header, path }) =>
      argumentFaults(view, `Mcp-Param-${header}`, dig(view.params.arguments, ...path)),
    ),
    ...(stray ? [headerFault(undefined, 'the tool does not declare one of the Mcp-Param headers')] : []),
  ];
}

/** In the order in which the hardened policy wants them checked. */
export function requestFaults(view: View, traffic: Traffic): Fault[] {
  if (!view.modern || view.sent !== 'request') return [];
  const inBody = metaFaults(view, traffic);
  const inHeaders = view.http ? [...standardHeaderFaults(view, traffic), ...paramHeaderFaults(view, traffic)] : [];
  const isVersion = ({ codes }: Fault): boolean => codes[0] === unsupportedVersion;
  const found = [...inBody, ...inHeaders];
  return [...found.filter((fault) => !isVersion(fault)), ...found.filter(isVersion)];
}
