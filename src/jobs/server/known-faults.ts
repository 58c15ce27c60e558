import type { Finding } from '../../model/evidence.ts';
import type { Exchange } from '../../model/recording.ts';

// The faults of SDKs that docs/interop.md lists. A server does not say what it is built on, so each is told by its look.

interface KnownFault {
  rules: string[];
  looksLike(exchange: Exchange): boolean;
  sdks: string;
  remedy: string;
}

const wasServed = ({ response }: Exchange): boolean =>
  [response?.body, ...(response?.events ?? []).map(({ data }) => data)].some((text) => text?.includes('"result"'));

const FAULTS: KnownFault[] = [
  {
    rules: ['header.invalid-characters'],
    looksLike: (exchange) =>
      wasServed(exchange) && exchange.request.headers.some(([, value]) => /[\x80-\xff]/.test(value)),
    sdks: 'the TypeScript SDK 2.6.0, Python mcp 2.4.1 and fastmcp 4.2.10, which accept raw bytes that match the body',
    remedy: 'refuse an Mcp-* header outside ASCII before the SDK sees it, as examples/sdk-server/index.js does',
  },
  {
    rules: ['stateless.no-carry-over', 'version.unsupported-error'],
    looksLike: (exchange) =>
      exchange.transport === 'stdio' && wasServed(exchange) && exchange.request.body.includes('"1999-01-01"'),
    sdks: 'the TypeScript SDK 2.6.0 on stdio, which checks the version only until it has served a request',
    remedy: 'try a later release of the SDK',
  },
  {
    rules: ['version.unsupported-error'],
    looksLike: ({ response }) =>
      response?.body.startsWith('Bad Request: Unsupported protocol version (supported versions') === true,
    sdks: 'the Go SDK 1.9.1 over HTTP, which refuses a version in plain text',
    remedy: 'answer an unsupported MCP-Protocol-Version with -32022 in a handler before the SDK',
  },
];

export function knownFault({ rule }: Finding, exchange: Exchange): string | undefined {
  const fault = FAULTS.find(({ rules, looksLike }) => rules.includes(rule) && looksLike(exchange));
  return (
    fault &&
    `It looks like a known fault of ${fault.sdks}. If you build on that, ${fault.remedy}, or list it with --baseline known.yaml --update-baseline until it is fixed.`
  );
}
