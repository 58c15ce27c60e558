import type { Era } from '../../../model/case.ts';
import { jsonText } from '../../../model/json.ts';
import type { WireRequest, WireResponse } from '../../../model/wire.ts';
import { LEGACY_REVISIONS, MetaKey } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { Step } from '../../../protocol/oauth.ts';
import { type Reading, readTrip } from '../../../protocol/view.ts';
import type { Cue } from '../scripted/script.ts';
import { bare, stockReply } from '../scripted/stock.ts';
import { Issuer, json } from './issuer.ts';
import type { OAuthScenario } from './scenarios.ts';
import { ENDPOINT, Link, Tool, WELL_KNOWN, WRITE_SCOPE } from './setup.ts';

/** An MCP server of both eras that demands a token, and the authorization server at another origin that gives one. */
export class ProtectedServer {
  readonly #first: Issuer;
  #issuer: Issuer;
  /** The era and revision in which the client last spoke. */
  #spoken: { era: Era; revision?: string } = { era: 'modern' };
  /** The previous call of the tool that expires tokens was refused, so the next is its retry. */
  #expired = false;

  constructor(
    readonly scenario: OAuthScenario,
    readonly issuerOrigin: string,
  ) {
    this.#first = new Issuer(issuerOrigin + scenario.setup.tenant, scenario.setup);
    this.#issuer = this.#first;
  }

  get issuerUrl(): string {
    return this.#issuer.url;
  }

  atIssuer(request: WireRequest): Cue {
    const answer = this.#issuer.answer(request) ?? this.#first.answer(request) ?? { response: bare(404) };
    return { ...this.#spoken, link: Link.issuer, ...answer };
  }

  atResource(request: WireRequest, origin: string): Cue {
    const { resourceMetadata, scopesSupported, flaw } = this.scenario.setup;
    const path = request.path?.split('?')[0];
    if (path === resourceMetadata) {
      // RFC 9728: the document at the root describes the origin.
      const resource = origin + (flaw === 'other resource' ? '/other' : path === WELL_KNOWN ? '' : ENDPOINT);
      const document = { resource, authorization_servers: [this.issuerUrl], scopes_supported: scopesSupported };
      return { ...this.#spoken, link: Link.resource, label: Step.resourceMetadata, response: json(200, document) };
    }
    if (path !== ENDPOINT) return { ...this.#spoken, link: Link.resource, response: bare(404) };
    const asked = readTrip({ request, end: 'complete', sentAt: 0, endedAt: 0 });
    if (asked.meta[MetaKey.version] !== undefined) this.#spoken = { era: 'modern' };
    if (asked.method === 'initialize')
      this.#spoken = {
        era: 'legacy',
        revision: LEGACY_REVISIONS.find((each) => each === asked.params.protocolVersion),
      };
    const token = /^bearer +(.+)/i.exec(headerValue(request.headers, 'authorization') ?? '')?.[1];
    return { ...this.#spoken, response: this.#refusal(asked, token, origin) ?? this.#reply(asked) };
  }

  #refusal({ params: { name } }: Reading, token: string | undefined, origin: string): WireResponse | undefined {
    const { setup } = this.scenario;
    const challenge = (status: number, error: string | undefined, scope: string | undefined): WireResponse => {
      const members = { error, scope, resource_metadata: setup.pointer ? origin + setup.resourceMetadata : undefined };
      const listed = Object.entries(members).flatMap(([key, value]) => (value ? `, ${key}="${value}"` : []));
      return { ...bare(status), headers: [['WWW-Authenticate', `Bearer realm="notes"${listed.join('')}`]] };
    };
    if (name === Tool.move && this.#issuer === this.#first)
      this.#issuer = new Issuer(`${this.issuerOrigin}/second`, setup, this.#first);
    const { tokens } = this.#issuer;
    if (name === Tool.expire && tokens.has(token ?? '')) {
      this.#expired = !this.#expired;
      if (this.#expired) tokens.clear();
    }
    const scopes = tokens.get(token ?? '');
    if (!scopes) return challenge(401, token && 'invalid_token', setup.challengeScope);
    if (name === Tool.write && !scopes.includes(WRITE_SCOPE)) return challenge(403, 'insufficient_scope', WRITE_SCOPE);
    if (name === Tool.forbidden) return challenge(403, 'insufficient_scope', 'notes:admin');
    if (name === Tool.redirect) return { ...bare(307), headers: [['Location', this.issuerOrigin + ENDPOINT]] };
    return undefined;
  }

  #reply(asked: Reading): WireResponse {
    const { era } = this.#spoken;
    if (asked.method !== 'tools/call')
      return stockReply(asked, { ...this.scenario, era, endpoint: ENDPOINT, steps: [] });
    const result = {
      resultType: era === 'modern' ? 'complete' : undefined,
      content: [{ type: 'text', text: 'Done.' }],
    };
    return { ...bare(200), body: jsonText({ jsonrpc: '2.0', id: asked.id ?? null, result }) };
  }
}
