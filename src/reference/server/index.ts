import type { RequestListener } from 'node:http';
import { frontListener } from '../front/index.ts';
import { ANYONE, authenticate, resourceMetadata } from './auth.ts';
import { createCore } from './core.ts';
import { LegacyHttp } from './legacy/http.ts';
import type { ReferenceOptions } from './options.ts';

export { serveReferenceStdio } from './stdio.ts';
export type { ReferenceOptions };

/** The reference server over HTTP, at `/mcp`. */
export function referenceListener(options: ReferenceOptions = {}): RequestListener {
  const { tokens, pace, allowedHosts } = options;
  const core = createCore(options);
  const legacy = options.legacy ? new LegacyHttp(core, pace) : undefined;
  return frontListener({
    authenticate: (request) => (tokens ? authenticate(request, tokens) : ANYONE),
    document: tokens && resourceMetadata,
    inputSchemaOf: core.inputSchemaOf,
    dispatch: core.dispatch,
    legacy: legacy?.serve.bind(legacy),
    pace,
    allowedHosts,
  });
}

export default referenceListener();
