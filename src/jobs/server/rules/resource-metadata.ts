import type { Check, Reporter } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, type Json, type JsonObject } from '../../../model/json.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import {
  coversPath,
  documentOf,
  isSecure,
  redirectOf,
  resourceMetadataUrls,
  Step,
  webUrl,
  withoutSlash,
} from '../../../protocol/oauth.ts';
import { describeReply, type View } from '../../../protocol/view.ts';

// The logic of the rules about protected resource metadata, which auth.ts states.

export const metadataViews = (traffic: Traffic): View[] => traffic.labelled(Step.resourceMetadata);

/** A client that is given a pointer must use it, so a well-known URI does not make up for a broken one. */
function checkPointer(pointer: Json, endpoint: URL, attempts: View[], reporter: Reporter): void {
  const url = webUrl(pointer);
  if (url && url.origin !== endpoint.origin) return;
  const onwards = ({ exchange }: View) => redirectOf(exchange, endpoint)?.origin;
  const [first] = attempts as [View];
  const isFollowed = (view: View, index: number): boolean =>
    redirectOf(view.exchange, new URL(endpoint.origin + view.exchange.request.path))?.href ===
    endpoint.origin + attempts[index + 1]?.exchange.request.path;
  const last = url ? (attempts.find((view, index) => !isFollowed(view, index)) as View) : first;
  // The reply to the pointer could not be judged, or sent us to another origin.
  if (
    url &&
    (first.exchange.request.path !== url.pathname + url.search || (onwards(last) ?? url.origin) !== url.origin)
  )
    return;
  reporter.on(last)('auth.metadata-pointer', Boolean(url && documentOf(last.exchange)), {
    message: url ? "the challenge's resource_metadata leads to no metadata" : 'resource_metadata is no absolute URL',
    actual: url ? describeReply(last) : pointer,
  });
}

/** Whether we reached the server at another address than the one under which its clients know it. */
function isAlias(resource: URL, endpoint: URL, pointer: URL | undefined, { exchange }: View): boolean {
  const hosts = ['host', 'x-forwarded-host'].map((name) => headerValue(exchange.request.headers, name));
  if (exchange.transport === 'in-process' && pointer?.origin !== endpoint.origin) return true;
  if (hosts.includes(resource.host) && resource.host !== endpoint.host) return true;
  if (!isLoopbackUrl(endpoint.href)) return false;
  return pointer?.origin === resource.origin || (isLoopbackUrl(resource.href) && resource.port === endpoint.port);
}

function checkResource(claimed: string, endpoint: URL, pointer: URL | undefined, view: View, check: Check): void {
  const resource = claimed.includes('#') ? undefined : webUrl(claimed);
  const detail = { path: 'resource', expected: endpoint.href, actual: claimed };
  const report = (message: string, severity?: 'warning' | 'info') =>
    check('auth.metadata-resource', false, { ...detail, message, severity });
  if (!resource) report('resource is no absolute URL without a fragment');
  else if (!coversPath(resource, endpoint)) report('resource names another endpoint');
  else if (resource.origin !== endpoint.origin && isAlias(resource, endpoint, pointer, view))
    report('resource names another address, so a client cannot sign in at this one', 'info');
  else if (resource.origin !== endpoint.origin) report('resource names another origin');
  else if (!['', withoutSlash(endpoint.pathname)].includes(withoutSlash(resource.pathname)))
    report('resource names a path above the endpoint, which only lenient clients accept', 'warning');
  else check('auth.metadata-resource', true, '');
}

function checkShape(document: JsonObject, endpoint: URL | undefined, check: Check): void {
  const servers = arrayOf(document.authorization_servers);
  const ofServers = { path: 'authorization_servers', actual: document.authorization_servers };
  const urls = servers.map((name) => (/[?#]/.test(String(name)) ? undefined : webUrl(name)));
  check('auth.metadata-shape', typeof document.resource === 'string', {
    message: 'the metadata names no resource',
    path: 'resource',
    actual: document.resource,
  });
  check('auth.metadata-shape', servers.length > 0, {
    ...ofServers,
    message: 'the metadata names no authorization server',
  });
  check('auth.metadata-shape', urls.every(Boolean), {
    ...ofServers,
    message: 'an authorization server is no absolute URL without a query or a fragment',
  });
  if (endpoint?.protocol === 'https:')
    check(
      'auth.metadata-shape',
      urls.every((url) => !url || isSecure(url)),
      { ...ofServers, message: 'an authorization server uses plain HTTP' },
    );
  check('auth.no-offline-access', !arrayOf(document.scopes_supported).includes('offline_access'), {
    message: 'the metadata lists offline_access',
    path: 'scopes_supported',
  });
}

export function checkResourceMetadata(traffic: Traffic, reporter: Reporter, usesFramework: boolean): void {
  const attempts = metadataViews(traffic);
  const last = attempts.at(-1);
  if (!last) return;
  const check = reporter.on(last);
  const unpublished = 'the server asks for credentials but publishes no OAuth resource metadata';
  if (!check('auth.follows-framework', usesFramework, unpublished)) return;
  const observed = (key: string) => traffic.observations(key)[0]?.[1];
  const [endpoint, pointer] = [webUrl(observed('endpoint')), observed('metadataPointer')];
  const document = documentOf(last.exchange);
  // A pointer to another origin is taken on trust, since we send nothing there.
  const elsewhere = observed('metadataElsewhere') !== undefined;
  const found = check('auth.metadata-discoverable', document !== undefined || elsewhere, {
    message: 'neither the challenge nor a well-known URI leads to the metadata',
    actual: describeReply(last),
  });
  if (found && endpoint && pointer !== undefined) checkPointer(pointer, endpoint, attempts, reporter);
  if (!document) return;
  checkShape(document, endpoint, check);
  if (!endpoint || typeof document.resource !== 'string') return;
  // Clients are sent elsewhere, so the document at the root may be that of another endpoint.
  const mayBeAnothers = elsewhere && last.exchange.request.path !== resourceMetadataUrls(endpoint)[0]?.pathname;
  if (!mayBeAnothers) checkResource(document.resource, endpoint, webUrl(pointer), last, check);
}
