import { createHash } from 'node:crypto';
import { unescape as percentDecoded } from 'node:querystring';
import { arrayOf, isObject, type JsonObject, jsonText, parseJson } from '../../../model/json.ts';
import type { WireRequest, WireResponse } from '../../../model/wire.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import { issuerMetadataUrls, Step } from '../../../protocol/oauth.ts';
import { bare } from '../scripted/stock.ts';
import { Mistake, REGISTERED, type Setup, scopesIn } from './setup.ts';

/** A client that asks again and again is then refused, which ends its loop. */
const MOST_AUTHORIZATIONS = 10;

export interface Answer {
  label?: string;
  response: WireResponse;
}

export const json = (status: number, body: JsonObject): WireResponse => ({ ...bare(status), body: jsonText(body) });
const refusal = (label: string, error: string): Answer => ({ label, response: json(400, { error }) });

/** A native client may listen on any port of a loopback address that it registered. */
function withoutPort(uri: unknown): string {
  return isLoopbackUrl(String(uri)) ? String(uri).replace(/:\d+(?=\/|$)/, '') : String(uri);
}

/** A scripted authorization server. It approves at once, and lets through whatever the rules can see for themselves. */
export class Issuer {
  /** The scopes of each access token that is valid. */
  readonly tokens = new Map<string, string[]>();
  /** Every client id, secret, code and token that it gave out. */
  readonly made = new Set<string>();
  readonly #clients = new Map<string, { secret?: string; redirectUris?: string[] }>();
  readonly #codes = new Map<string, URLSearchParams>();
  readonly #refreshTokens = new Map<string, string[]>();
  readonly #path: string;
  #authorizations = 0;

  constructor(
    readonly url: string,
    readonly setup: Setup,
    /** The issuer that the protected server named before this one. */
    readonly former?: Issuer,
  ) {
    this.#path = new URL(url).pathname.replace(/\/$/, '');
    if (setup.given === 'registered') this.#clients.set(REGISTERED.clientId, { secret: REGISTERED.clientSecret });
  }

  /** Undefined for a path that is not this issuer's. */
  answer(request: WireRequest): Answer | undefined {
    const { pathname, searchParams } = new URL(request.path ?? '', this.url);
    const form = new URLSearchParams(request.body);
    if (pathname === issuerMetadataUrls(new URL(this.url))[this.setup.route]?.pathname)
      return { label: Step.issuerMetadata, response: json(200, this.#metadata()) };
    // These are not the paths that a client would guess.
    if (pathname === `${this.#path}/as/clients`) return this.#register(request);
    if (pathname === `${this.#path}/as/consent`) return this.#authorize(searchParams);
    if (pathname === `${this.#path}/as/grants`) return this.#grant(request, form);
    return undefined;
  }

  #make(kind: string): string {
    const value = `made-up-${kind}-${this.former ? 'b' : 'a'}${String(this.made.size).padStart(3, '0')}`;
    this.made.add(value);
    return value;
  }

  #metadata(): JsonObject {
    const { url, setup } = this;
    return {
      issuer: setup.flaw === 'other issuer' ? `${url}/other` : url,
      authorization_endpoint: `${url}/as/consent`,
      token_endpoint: `${url}/as/grants`,
      registration_endpoint: `${url}/as/clients`,
      jwks_uri: `${url}/as/keys`,
      response_types_supported: ['code'],
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: ['RS256'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      scopes_supported: setup.refreshTokens ? ['offline_access'] : undefined,
      code_challenge_methods_supported: setup.flaw === 'no PKCE' ? undefined : ['S256'],
      token_endpoint_auth_methods_supported: [setup.clientAuth],
      client_id_metadata_document_supported: setup.clientAuth === 'none',
      authorization_response_iss_parameter_supported: setup.announcesIss || undefined,
    };
  }

  #register({ body }: WireRequest): Answer {
    const asked = parseJson(body);
    if (!isObject(asked)) return refusal(Step.registration, 'invalid_client_metadata');
    const { clientAuth } = this.setup;
    const [id, secret] = [this.#make('client'), clientAuth === 'none' ? undefined : this.#make('secret')];
    this.#clients.set(id, { secret, redirectUris: arrayOf(asked.redirect_uris).map(withoutPort) });
    const issued = { client_id: id, client_secret: secret, client_secret_expires_at: secret && 0 };
    return {
      label: Step.registration,
      response: json(201, { ...asked, ...issued, token_endpoint_auth_method: clientAuth }),
    };
  }

  #isFormer(...values: (string | null | undefined)[]): boolean {
    return values.some((value) => this.former?.made.has(value ?? ''));
  }

  #authorize(query: URLSearchParams): Answer {
    const [id, uri, state] = ['client_id', 'redirect_uri', 'state'].map((name) => query.get(name));
    if (this.#isFormer(id)) return refusal(Mistake.otherIssuer, 'invalid_client');
    // An id that it does not know stands for a client that was registered in some other way.
    const registered = this.#clients.get(id ?? '')?.redirectUris;
    if (uri && registered && !registered.includes(withoutPort(uri)))
      return refusal(Mistake.redirect, 'invalid_request');
    const back = URL.parse(uri ?? registered?.[0] ?? '');
    if (!back || ++this.#authorizations > MOST_AUTHORIZATIONS) return refusal(Step.authorization, 'invalid_request');

    const code = this.#make('code');
    this.#codes.set(code, query);
    const iss = { right: this.url, absent: null, other: `${this.url}/other`, 'with a slash': `${this.url}/` };
    const members = {
      code,
      state: this.setup.flaw === 'other state' ? 'another-state' : state,
      iss: iss[this.setup.iss],
    };
    for (const [name, value] of Object.entries(members)) if (value) back.searchParams.set(name, value);
    return { label: Step.authorization, response: { ...bare(302), headers: [['Location', back.href]] } };
  }

  #grant({ headers }: WireRequest, form: URLSearchParams): Answer {
    const basic = /^basic +(.+)/i.exec(headerValue(headers, 'authorization') ?? '')?.[1];
    const inHeader = basic ? Buffer.from(basic, 'base64').toString().split(':') : undefined;
    const [id, secret] = inHeader?.map(percentDecoded) ?? [form.get('client_id'), form.get('client_secret')];
    const refreshToken = form.get('refresh_token') ?? '';
    if (this.#isFormer(id, secret, refreshToken)) return refusal(Mistake.otherIssuer, 'invalid_client');
    const wanted = this.#clients.get(id ?? '')?.secret;
    const byMethod = Boolean(inHeader) === (this.setup.clientAuth === 'client_secret_basic');
    if (!id || (wanted && (secret !== wanted || !byMethod))) return refusal(Mistake.clientAuth, 'invalid_client');

    if (form.get('grant_type') === 'refresh_token') {
      const scopes = this.#refreshTokens.get(refreshToken);
      this.#refreshTokens.delete(refreshToken);
      if (scopes) return this.#issue(Step.refresh, scopes);
      return refusal(this.made.has(refreshToken) ? Mistake.spentRefresh : Step.refresh, 'invalid_grant');
    }
    if (form.get('grant_type') !== 'authorization_code')
      return refusal(Step.clientCredentials, 'unsupported_grant_type');
    const asked = this.#codes.get(form.get('code') ?? '');
    if (!asked) return refusal(Step.code, 'invalid_grant');
    const verifier = form.get('code_verifier') ?? '';
    const isProved =
      /^[\w.~-]{43,128}$/.test(verifier) &&
      createHash('sha256').update(verifier).digest('base64url') === asked.get('code_challenge');
    if (asked.get('code_challenge_method') === 'S256' && !isProved) return refusal(Mistake.verifier, 'invalid_grant');
    return this.#issue(Step.code, scopesIn(asked.get('scope')));
  }

  #issue(label: string, scopes: string[]): Answer {
    const [access, refresh] = [this.#make('access'), this.setup.refreshTokens ? this.#make('refresh') : undefined];
    this.tokens.set(access, scopes);
    if (refresh) this.#refreshTokens.set(refresh, scopes);
    const tokens = { access_token: access, token_type: 'Bearer', expires_in: 3600, refresh_token: refresh };
    return { label, response: json(200, { ...tokens, scope: scopes.join(' ') || undefined }) };
  }
}
