import { defineRules, must, policy, should } from '../../../judge/define.ts';
import { firstWith } from '../../../protocol/revisions.ts';

const HTTP = 'basic/transports/streamable-http';
const DOCS = 'docs/proxy.md#rules';

const KEEP_HEADERS =
  'Forward the header as it is. nginx: remove proxy_set_header for it, and proxy_pass_request_headers off. HAProxy: remove http-request del-header or set-header. Caddy: remove header_up. Traefik: remove it from customRequestHeaders.';
const RELAY = 'Relay the body as bytes, or parse it into a type that keeps unknown members.';

export const UNDERSCORE_FIX = `By default nginx drops a header with an underscore in its name: set underscores_in_headers on. Otherwise: ${KEEP_HEADERS}`;
export const COMPRESSION_FIX =
  'Do not compress text/event-stream, or flush each event. nginx: take it out of gzip_types and set proxy_buffering off. HAProxy: take it out of compression type. Caddy: exclude it from encode. Traefik: add it to compress.excludedContentTypes.';

const specified = defineRules(
  { era: 'modern', transport: 'http' },
  {
    'proxy.forward-unknown-param': must(
      `${HTTP}#server-behavior-for-custom-headers`,
      'An intermediary forwards every Mcp-Param header unchanged.',
      KEEP_HEADERS,
    ),
    'proxy.decode-before-use': must(
      `${HTTP}#value-encoding`,
      'An intermediary that acts on Mcp-Name or Mcp-Param decodes the Base64 form first.',
      'Decode =?base64?…?= before comparing or routing.',
    ),
    'proxy.validation-status': must(
      `${HTTP}#server-validation`,
      'An intermediary that refuses a faulty request uses an HTTP error status.',
      'Refuse with HTTP 400.',
    ),
    'proxy.body-reader-validates': must(
      `${HTTP}#server-behavior-for-custom-headers`,
      'An intermediary that acts on the body checks the mirrored headers against it.',
      'Refuse a request whose headers disagree with its body, before forwarding it.',
      { needs: 'proxy.readsBody' },
    ),
    'proxy.distrust-old-versions': should(
      `${HTTP}#server-validation`,
      'An intermediary that bases policy on mirrored headers refuses requests of older versions.',
      `Refuse a request whose MCP-Protocol-Version is missing or older than ${firstWith('mirroredHeaders')}.`,
      { needs: 'proxy.routesOnHeaders', era: 'both' },
    ),
    'proxy.private-cache': must(
      'server/utilities/caching#cache-scope-field',
      'A private result is never served to another identity.',
      'Do not cache the MCP endpoint, or put the credentials in the key. nginx: proxy_cache off, or add $http_authorization to proxy_cache_key. HAProxy: remove cache-use.',
    ),
  },
);

const fidelity = defineRules(
  { era: 'both', transport: 'http', always: true },
  {
    'proxy.request-header': policy(
      DOCS,
      'The request headers that carry the protocol reach the origin unchanged.',
      KEEP_HEADERS,
    ),
    'proxy.header-body-parity': policy(
      DOCS,
      'Headers and a body that agreed at the ingress agree at the origin.',
      `Change neither, or both. ${KEEP_HEADERS}`,
    ),
    'proxy.request-body': policy(
      DOCS,
      'The HTTP method and every member of a request reach the origin unchanged.',
      RELAY,
    ),
    'proxy.request-meta': policy(
      DOCS,
      "Every entry of a request's _meta reaches the origin, trace context included.",
      RELAY,
    ),
    'proxy.id': policy(DOCS, 'The id of a message is the same on both sides.', 'Leave ids alone.'),
    'proxy.forwarded': policy(
      DOCS,
      'A well-formed request is forwarded, unless a cache may answer it.',
      'Forward every method on the MCP route, and cache only results that have a ttlMs, by method and params.',
    ),
    'proxy.call-repeated': policy(
      DOCS,
      'A tool call that the origin has served is not sent again.',
      'Do not mirror or retry POST. nginx: remove mirror, and non_idempotent from proxy_next_upstream. HAProxy: set retry-on conn-failure.',
    ),
    'proxy.error-collapsed': policy(
      DOCS,
      "The origin's JSON-RPC error reaches the client as an error.",
      'Pass error replies through. nginx: set proxy_intercept_errors off, or remove error_page. HAProxy: remove http-response return or deny. Caddy: remove handle_response. Traefik: remove the errors middleware.',
    ),
    'proxy.status': policy(
      DOCS,
      "The client gets the origin's HTTP status.",
      'Pass the status through. nginx: set proxy_intercept_errors off. HAProxy: remove http-response set-status or return. Caddy: remove replace_status. Traefik: remove the errors middleware.',
    ),
    'proxy.error': policy(DOCS, "An error's code, message and data reach the client unchanged.", RELAY),
    'proxy.result': policy(DOCS, 'Every member of a result, known or not, reaches the client unchanged.', RELAY),
    'proxy.cache-scope': policy(
      DOCS,
      'The cache scope and lifetime of a result reach the client unchanged.',
      'Leave cacheScope and ttlMs alone, and do not mark a private result as public in Cache-Control.',
    ),
    'proxy.response-header': policy(
      DOCS,
      'The challenge, session and content type headers reach the client unchanged.',
      'Pass the header through under its own name. nginx: remove proxy_hide_header. HAProxy: remove http-response del-header. Caddy: remove header_down. Traefik: remove it from customResponseHeaders.',
    ),
    'proxy.notification-reply': policy(DOCS, 'A notification gains no reply.', "Pass the origin's empty 202 through."),
    'proxy.redirect': policy(
      DOCS,
      'A redirect keeps the HTTP method, and leads to the address that the client used.',
      'Serve the endpoint with no redirect, or use 307 or 308 and a relative Location. nginx: write the location without a final slash, and set absolute_redirect off or proxy_redirect.',
    ),
    'proxy.stream-buffered': policy(
      DOCS,
      'Each event reaches the client without waiting for the next.',
      'Turn response buffering off. nginx: set proxy_buffering off and proxy_http_version 1.1, on every hop. HAProxy: remove http-response wait-for-body. Caddy: set flush_interval -1. Traefik: remove the buffering middleware.',
    ),
    'proxy.stream-events': policy(
      DOCS,
      'The events of a stream reach the client unchanged, once each and in order.',
      'Relay the stream as bytes.',
    ),
    'proxy.stream-cut': policy(
      DOCS,
      'A reply lasts as long as the origin and the client keep it open.',
      'Raise the idle or write timeout. nginx: proxy_read_timeout. HAProxy: timeout server and timeout client. Caddy: read_timeout of the transport, and write under timeouts. Traefik: respondingTimeouts.writeTimeout.',
    ),
    'proxy.disconnect': policy(
      DOCS,
      "A client's disconnect, which cancels its request, reaches the origin.",
      "Close the origin's connection when the client leaves. nginx: set proxy_ignore_client_abort off. HAProxy: add option abortonclose.",
      { era: 'modern' },
    ),
  },
);

export const proxyRules = [...specified, ...fidelity];
