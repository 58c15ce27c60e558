import { isUtf8 } from 'node:buffer';
import { dig, entriesOf, isInteger, type Json } from '../../model/json.ts';
import { ErrorCode, NAME_SOURCE } from '../../protocol/constants.ts';
import { RpcError } from './errors.ts';
import type { RpcRequest } from './messages.ts';

/** Every copy of each header, by lower-case name. */
type Headers = NodeJS.Dict<string[]>;

export function checkStandardHeaders(headers: Headers, { method, params }: RpcRequest, version: string): void {
  expectHeader(headers, 'MCP-Protocol-Version', (value) => value === version);
  expectHeader(headers, 'Mcp-Method', (value) => value === method);
  const source = NAME_SOURCE.get(method);
  if (source === undefined) return;
  // A request that names nothing in either place is malformed, which is for the dispatcher to say.
  if (typeof params[source] !== 'string' && !headers['mcp-name']) return;
  expectHeader(headers, 'Mcp-Name', (value) => decode('Mcp-Name', value) === params[source]);
}

/** Compares each `x-mcp-header` property of `schema`, at any depth, with its `Mcp-Param-*` header. */
export function checkParamHeaders(headers: Headers, schema: Json | undefined, args: Json | undefined): void {
  for (const [key, property] of entriesOf(dig(schema, 'properties'))) {
    const annotation = dig(property, 'x-mcp-header');
    if (typeof annotation === 'string') checkParam(headers, `Mcp-Param-${annotation}`, dig(args, key));
    checkParamHeaders(headers, property, dig(args, key));
  }
}

function checkParam(headers: Headers, name: string, argument: Json | undefined): void {
  const copies = headers[name.toLowerCase()]?.length ?? 0;
  if (copies > 1) throw mismatch(name, 'is repeated');
  if (argument === undefined || typeof argument === 'object') {
    if (copies > 0) throw mismatch(name, 'has no argument to match');
    return;
  }
  if (isInteger(argument) && !Number.isSafeInteger(argument)) throw mismatch(name, 'is not a safe integer');
  expectHeader(headers, name, (value) => {
    const text = decode(name, value);
    if (Number.isInteger(argument)) return /^-?\d+(\.0+)?$/.test(text) && Number(text) === argument;
    return text === String(argument);
  });
}

function expectHeader(headers: Headers, name: string, matches: (value: string) => boolean): void {
  const values = headers[name.toLowerCase()];
  if (!values) throw mismatch(name, 'is missing');
  if (values.some((value) => /[^\t -~]/.test(value))) throw mismatch(name, 'holds bytes that must be encoded');
  if (!values.every(matches)) throw mismatch(name, 'does not match the body');
}

function decode(name: string, value: string): string {
  const payload = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
  if (payload === undefined) return value;
  const bytes = Buffer.from(payload, 'base64');
  // Buffer skips what it cannot read, so only a round trip shows that the payload was sound.
  if (bytes.toString('base64') !== payload || !isUtf8(bytes)) throw mismatch(name, 'is not Base64 of UTF-8 text');
  return bytes.toString();
}

function mismatch(name: string, problem: string): RpcError {
  return new RpcError(ErrorCode.headerMismatch, `The ${name} header ${problem}`);
}
