import { groupBy } from '../model/collections.ts';
import type { Evidence, Finding } from '../model/evidence.ts';
import { MODERN_REVISION } from '../protocol/constants.ts';
import { NEWEST_LEGACY } from '../protocol/revisions.ts';
import type { Rule } from './define.ts';

/** Where a clause stood in the newest legacy revision. The first whose start matches applies; the rest have not moved. */
const MOVED = Object.entries({
  'basic#meta': 'basic#_meta',
  'basic/authorization/authorization-server-discovery': 'basic/authorization',
  'basic/authorization/client-registration': 'basic/authorization',
  'basic/authorization/security-considerations': 'basic/authorization',
  'basic/patterns/cancellation#timeouts': 'basic/lifecycle#timeouts',
  'basic/patterns/': 'basic/utilities/',
  'basic/transports#messages': 'basic/transports',
  'basic/transports/stdio#shutdown': 'basic/lifecycle#shutdown',
  'basic/transports/stdio': 'basic/transports#stdio',
  'basic/transports/streamable-http#security--endpoint': 'basic/transports#security-warning',
  'basic/transports/streamable-http#sending-messages': 'basic/transports#sending-messages-to-the-server',
  'basic/transports/streamable-http': 'basic/transports#streamable-http',
  'server/utilities/logging#per-request-log-level': 'server/utilities/logging#setting-log-level',
  // The legacy schemas leave these errors to JSON-RPC, which this clause makes binding.
  'schema#invalidrequesterror': 'basic#messages',
  'schema#methodnotfounderror': 'basic#messages',
  'schema#parseerror': 'basic#messages',
});

/** Clauses that only the modern revision words. */
const NEW = /#(composition-keyword-resource-use|authorization-response-validation|refresh-tokens|server-validation)$/;

/** A rule of both eras, with the clause that a legacy implementation is held to. */
function withLegacyClause(rule: Rule): Rule {
  const [site, page] = rule.clause.split(`/${MODERN_REVISION}/`);
  if (rule.era !== 'both' || page === undefined || NEW.test(page)) return rule;
  const [from = '', to = ''] = MOVED.find(([start]) => page.startsWith(start)) ?? [];
  return { ...rule, clause: `${site}/${NEWEST_LEGACY}/${to}${page.slice(from.length)}` };
}

/** The rules as a report cites them: one that only the legacy era broke links that era's text. */
export function rulesAsCited(
  rules: ReadonlyMap<string, Rule>,
  { findings, exchanges, era }: Evidence,
): Map<string, Rule> {
  const eraOfCase = new Map(exchanges.map((exchange) => [exchange.case, exchange.era]));
  const isLegacy = (finding: Finding): boolean =>
    (exchanges[finding.exchange ?? -1]?.era ?? eraOfCase.get(finding.case) ?? era?.chosen) === 'legacy';
  const cited = new Map(rules);
  for (const [id, found] of groupBy(findings, ({ rule }) => rule)) {
    const rule = rules.get(id);
    if (rule && found.every(isLegacy)) cited.set(id, withLegacyClause(rule));
  }
  return cited;
}
