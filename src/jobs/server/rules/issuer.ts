import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, type JsonObject } from '../../../model/json.ts';
import { mediaType } from '../../../protocol/headers.ts';
import {
  isOutage,
  isSameIssuer,
  isSecure,
  issuerDocumentOf,
  offersCodes,
  redirectOf,
  Step,
  webUrl,
} from '../../../protocol/oauth.ts';
import { firstWith, has } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';

const OVERVIEW = 'basic/authorization/index#overview';
const DISCOVERY = 'basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery';
const SECURITY = 'basic/authorization/security-considerations';

const rules = defineRules(
  {
    era: 'both',
    transport: 'http',
    party: 'authorization server',
    needs: "an authorization server that you named, or on the target's origin",
  },
  {
    'oauth.metadata-discoverable': must(
      OVERVIEW,
      "The authorization server's metadata is at a well-known URI.",
      "Serve /.well-known/oauth-authorization-server, followed by the issuer's path, to anyone.",
      { soften: (_, view) => (view && !has(view.revision, 'resourceServer') ? 'warning' : undefined) },
    ),
    'oauth.metadata-shape': must(
      OVERVIEW,
      'The metadata has the members that RFC 8414 requires.',
      'Add the member, and serve the document as application/json.',
    ),
    'oauth.issuer-matches': must(
      DISCOVERY,
      'The issuer in the metadata is identical to the one that was asked.',
      'Spell issuer and the entry in authorization_servers alike, to the last slash.',
    ),
    'oauth.endpoints': must(
      `${SECURITY}#communication-security`,
      'Each endpoint is an absolute URL, with HTTPS unless it is on loopback.',
      "Build the endpoints from the issuer's public https:// address.",
    ),
    'oauth.pkce-offered': must(
      `${SECURITY}#authorization-code-protection`,
      'The metadata offers PKCE with S256.',
      'List S256 in code_challenge_methods_supported; without it, clients refuse to sign in.',
    ),
    'oauth.client-documents': should(
      'basic/authorization/client-registration#client-id-metadata-documents',
      'Client ID metadata documents are supported.',
      'Accept a URL as client_id, and set client_id_metadata_document_supported.',
      { since: firstWith('clientDocuments') },
    ),
  },
);

/** The requests to an authorization server that one case made under one label. */
export const stepsOf = ({ all }: Traffic, caseName: string, label: string): View[] =>
  all.filter(({ exchange }) => exchange.link && exchange.case === caseName && exchange.label === label);

function checkMembers(document: JsonObject, view: View, check: Check): void {
  const member = (path: string, holds: boolean, message = 'a required member is missing or of the wrong type') =>
    check('oauth.metadata-shape', holds, { message, path, actual: document[path] });
  const type = mediaType(view.exchange.response?.headers);
  check('oauth.metadata-shape', type === 'application/json', { message: 'it is not served as JSON', actual: type });
  const codes = offersCodes(document);
  for (const path of ['issuer', 'token_endpoint', ...(codes ? ['authorization_endpoint'] : [])])
    member(path, typeof document[path] === 'string');
  const types = document.response_types_supported;
  if (member('response_types_supported', Array.isArray(types)) && codes)
    member('response_types_supported', arrayOf(types).includes('code'), 'the response type code is not offered');
  if (!codes) return;
  check('oauth.pkce-offered', arrayOf(document.code_challenge_methods_supported).includes('S256'), {
    message: 'S256 is not offered',
    path: 'code_challenge_methods_supported',
    actual: document.code_challenge_methods_supported,
  });
  check('oauth.client-documents', document.client_id_metadata_document_supported === true, {
    message: 'the metadata does not offer them',
    path: 'client_id_metadata_document_supported',
  });
}

function checkEndpoints(document: JsonObject, issuer: URL, check: Check): void {
  for (const [path, actual] of Object.entries(document)) {
    if (!/_endpoint$|^jwks_uri$/.test(path) || typeof actual !== 'string') continue;
    const url = webUrl(actual);
    check('oauth.endpoints', url !== undefined && isSecure(url), {
      message: url ? 'an endpoint uses plain HTTP' : 'an endpoint is no absolute URL',
      path,
      actual,
      // The user chose to reach this server without TLS, as inside a test network.
      severity: url?.origin === issuer.origin ? 'warning' : undefined,
    });
  }
}

function checkMetadata(caseName: string, issuer: string, isImplied: boolean, traffic: Traffic, reporter: Reporter) {
  const attempts = stepsOf(traffic, caseName, Step.issuerMetadata);
  const [last, url] = [attempts.at(-1), webUrl(issuer)];
  if (!last || !url || isOutage(last.exchange)) return;
  const document = issuerDocumentOf(last.exchange);
  // A redirect to another origin is taken on trust, since we send nothing there.
  const leaves = ({ exchange }: View) => (redirectOf(exchange, url)?.origin ?? url.origin) !== url.origin;
  if (!document && attempts.some(leaves)) return;
  const check = reporter.on(document ? last : (attempts[0] as View));
  check('oauth.metadata-discoverable', document !== undefined, {
    message: 'no well-known URI leads to the metadata',
    subject: issuer,
    actual: attempts.map(({ status }) => `HTTP ${status}`).join(', '),
  });
  if (!document) return;
  checkMembers(document, last, check);
  checkEndpoints(document, url, check);
  if (typeof document.issuer !== 'string') return;
  check('oauth.issuer-matches', isImplied ? isSameIssuer(document.issuer, issuer) : document.issuer === issuer, {
    message: 'the metadata names another issuer, so a client must not use it',
    path: 'issuer',
    expected: issuer,
    actual: document.issuer,
  });
}

export const issuerRules: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    // An implied issuer is one that the server did not spell itself.
    for (const key of ['issuer', 'impliedIssuer'])
      for (const [name, issuer] of traffic.observations(key))
        checkMetadata(name, String(issuer), key !== 'issuer', traffic, reporter);
  },
};
