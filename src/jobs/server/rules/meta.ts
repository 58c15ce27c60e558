import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { alternatingDifference } from './repeatable.ts';

const META = 'basic/index#meta';
const STATELESS = 'basic/index#statelessness';
const REFUSE = 'Check the namespaced _meta fields on every request and answer -32602.';

const rules = defineRules(
  { era: 'modern' },
  {
    'meta.missing-meta': must(META, 'A request without params._meta gets -32602.', REFUSE),
    'meta.missing-version': must(META, 'A request without the namespaced protocolVersion gets -32602.', REFUSE),
    'meta.missing-capabilities': must(META, 'A request without the namespaced clientCapabilities gets -32602.', REFUSE),
    'meta.missing-status': must(
      META,
      'Missing _meta fields are refused with HTTP 400.',
      'Send this -32602 with status 400.',
      { transport: 'http' },
    ),
    'meta.client-info-optional': must(
      META,
      'A request is served without clientInfo.',
      'Require only protocolVersion and clientCapabilities.',
    ),
    'meta.client-info-neutral': should(
      META,
      'clientInfo does not change what the server does.',
      'Use clientInfo for display and logs only.',
    ),
    'meta.key-format': must(
      META,
      '_meta keys follow the key grammar.',
      'Write keys as com.example/name, starting and ending with a letter or digit.',
      { era: 'both', since: firstWith('metaKeys') },
    ),
    'meta.key-reverse-dns': should(META, '_meta prefixes read like com.example.', 'Reverse the labels of the prefix.', {
      era: 'both',
      since: firstWith('reverseDnsKeys'),
      severity: 'info',
    }),
    'meta.trace-format': must(
      META,
      'Trace context in _meta is in its W3C format.',
      'Copy traceparent, tracestate and baggage from your tracing library unchanged.',
    ),
    'stateless.no-carry-over': must(
      STATELESS,
      'Nothing from an earlier request applies to a later one.',
      'Read the version and capabilities from each request, never from the connection.',
    ),
    'stateless.no-handshake': must(
      'basic/versioning#protocol-version-negotiation',
      'Any request is served as the first one.',
      'Do not wait for server/discover or initialize.',
    ),
    'stateless.any-connection': should(
      STATELESS,
      'Cursors and request state work on another connection.',
      'Put the state in the cursor or requestState itself.',
    ),
    'stateless.interleaving': should(
      STATELESS,
      'Requests in flight together are all served.',
      'Keep the state of a request with that request.',
    ),
  },
);

export const meta: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const { differs, second } of alternatingDifference(traffic.listings, 'usual clientInfo', 'other clientInfo')) {
      reporter.on(second)('meta.client-info-neutral', !differs, 'the list depends on clientInfo');
    }
  },
};
